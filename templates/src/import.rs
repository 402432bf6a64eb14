//! The page that imports agent files.

use askama::Template;
use delegant_platform::agents::import::Imported;
use delegant_platform::model::agents::Agent;
use delegant_platform::{Access, Result};
use serde_json::{Value, json};

use crate::{Frame, choices, show};

#[derive(Template)]
#[template(path = "agents/import.html")]
pub struct Import {
    pub frame: Frame,
    pub parents: Vec<Agent>,
    pub parent: Option<String>,
    pub outcomes: Vec<Outcome>,
    pub stage: Stage,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Stage {
    Preview,
    /// The team changed after the last preview, so that the import would not have been what that showed.
    PreviewAgain,
    Saved,
}

pub struct Outcome {
    pub filename: String,
    pub content: String,
    pub imported: Result<Imported>,
}

impl Outcome {
    /// The same for two previews in which the same subagents would be made or changed in the same way.
    pub fn edition_of(outcomes: &[Self], access: &Access) -> String {
        let accepted = outcomes
            .iter()
            .filter_map(|outcome| outcome.imported.as_ref().ok());
        let shown = accepted.map(
            |Imported {
                 agent,
                 warnings,
                 changes,
                 ..
             }| json!([agent.name, agent.provider, agent.model, warnings, changes]),
        );
        access
            .platform()
            .edition_of(&Value::from_iter(shown).to_string())
    }
}

impl Import {
    fn edition(&self) -> String {
        self.frame
            .access
            .iter()
            .map(|access| Outcome::edition_of(&self.outcomes, access))
            .collect()
    }

    /// What importing does, or has done: "2 subagents", or "1 subagent and 1 update".
    fn in_words(&self) -> String {
        let updates = self
            .outcomes
            .iter()
            .filter(|outcome| {
                outcome
                    .imported
                    .as_ref()
                    .is_ok_and(|imported| imported.changes.is_some())
            })
            .count();
        let parts = [(self.accepted() - updates, "subagent"), (updates, "update")]
            .into_iter()
            .filter(|(count, _)| *count > 0);
        Vec::from_iter(parts.map(|(count, noun)| show::counted(count, noun))).join(" and ")
    }
    fn accepted(&self) -> usize {
        self.outcomes
            .iter()
            .filter(|outcome| outcome.imported.is_ok())
            .count()
    }

    fn chosen_parent(&self) -> &str {
        self.parent
            .as_deref()
            .or(self.parents.first().map(|parent| parent.name.as_str()))
            .unwrap_or_default()
    }
}
