//! The page that imports agent files.

use askama::Template;
use delegant_platform::Result;
use delegant_platform::agents::import::Imported;
use delegant_platform::model::agents::Agent;

use crate::{Frame, choices, show};

#[derive(Template)]
#[template(path = "agents/import.html")]
pub struct Import {
    pub frame: Frame,
    pub parents: Vec<Agent>,
    pub parent: Option<String>,
    pub outcomes: Vec<Outcome>,
    /// The outcomes are no longer a preview.
    pub is_saved: bool,
}

pub struct Outcome {
    pub filename: String,
    pub content: String,
    pub imported: Result<Imported>,
}

impl Import {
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
