//! Runs of one agent mostly start with the same instructions. While they overlap they share one copy, which is written
//! out and digested once.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use delegant_platform::Result;
use delegant_platform::model::ids::AgentId;
use delegant_platform::work::runs::{Journal, Prompt, prompt};
use parking_lot::Mutex;

use super::Instructions;

/// The instructions with which each agent's latest run started.
#[derive(Default)]
pub struct Shared(Mutex<HashMap<AgentId, Weak<Instructions>>>);

impl Shared {
    pub fn share(&self, agent: AgentId, new: Instructions) -> Arc<Instructions> {
        let mut latest = self.0.lock();
        let same = |known: &Arc<Instructions>| {
            known.system == new.system && known.tools == new.tools && known.person == new.person
        };
        latest
            .get(&agent)
            .and_then(Weak::upgrade)
            .filter(same)
            .unwrap_or_else(|| {
                let new = Arc::new(new);
                latest.insert(agent, Arc::downgrade(&new));
                new
            })
    }
}

impl Instructions {
    pub fn as_stored(&self, journal: &Journal) -> Result<Prompt> {
        if let Some(prompt) = self.stored.get() {
            return Ok(prompt.clone());
        }
        let prompt = prompt::of(journal, serde_json::to_string(self)?, self.person);
        Ok(self.stored.get_or_init(|| prompt).clone())
    }
}
