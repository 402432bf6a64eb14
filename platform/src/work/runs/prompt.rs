//! A run's system prompt and tool list as they are stored: once, under their digest, however many runs they start.

use std::sync::Arc;

use sea_orm::EntityTrait;

use super::Journal;
use crate::model::ids::{TeamId, UserId};
use crate::model::tables::prompts;
use crate::model::transcript::{Item, Recorded};
use crate::{Error, Platform, Result};

#[derive(Clone)]
pub struct Prompt(pub(super) Arc<prompts::Model>);

impl Prompt {
    /// One that is may be erased at any time, so each run writes it again.
    pub(super) fn is_personal(&self) -> bool {
        self.0.person_id.is_some()
    }

    pub(super) fn key(&self) -> (TeamId, String) {
        (self.0.team_id, self.0.digest.clone())
    }
}

/// Any run of this one's team can start with it. If it has a person's own files in it, it is erased with them.
pub fn of(journal: &Journal, content: String, person_id: Option<UserId>) -> Prompt {
    Prompt(Arc::new(prompts::Model {
        team_id: journal.team(),
        digest: journal.platform.keys.digest(&content),
        content,
        person_id,
    }))
}

/// The text of the prompt that the run started with, if it has.
pub async fn started_with(journal: &Journal) -> Result<Option<String>> {
    instructions(&journal.platform, journal.team(), journal.items()).await
}

pub(super) async fn instructions(
    platform: &Platform,
    team: TeamId,
    items: &[Recorded],
) -> Result<Option<String>> {
    for recorded in items {
        if let Item::Started { prompt, .. } = &recorded.item {
            let row = prompts::Entity::find_by_id((team, prompt.clone()))
                .one(platform.db())
                .await?;
            let altered = || Error::internal(format!("prompt {prompt} was altered"));
            return match row {
                // It had a person's own files in it, and was erased with them.
                None if matches!(
                    items.last(),
                    Some(Recorded {
                        item: Item::Ended { .. },
                        ..
                    })
                ) =>
                {
                    Ok(None)
                }
                Some(row) if platform.keys.digest(&row.content) == *prompt => Ok(Some(row.content)),
                _ => Err(altered()),
            };
        }
    }
    Ok(None)
}
