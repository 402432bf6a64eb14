//! The conversation in which a new agent asks an admin what it is for, and writes its own files.
//!
//! Setting an agent's state to `bootstrapping` begins that again, and setting it to `active` skips it.

use sea_orm::EntityTrait;

use crate::agents::links;
use crate::kernel::access::Grant;
use crate::kernel::commit::Commit;
use crate::kernel::effect::{Effect, PendingWrite};
use crate::kernel::permit::ToolPermit;
use crate::model::agents::State;
use crate::model::audit::Event;
use crate::model::tables::agents;
use crate::model::text;
use crate::{Error, Result};

pub fn finish_own(permit: &ToolPermit, capability: Option<&str>) -> Result<Effect> {
    let capability = capability.filter(|line| !line.trim().is_empty());
    let capability = capability
        .map(|line| text::phrase("capability", line, links::MAX_CAPABILITY_CHARS))
        .transpose()?;
    Ok(Effect::of(Finishing {
        grant: permit.grant.clone(),
        capability,
    }))
}

#[derive(Clone)]
pub(crate) struct Finishing {
    grant: Grant,
    capability: Option<String>,
}

impl PendingWrite for Finishing {
    async fn write(self, commit: &mut Commit) -> Result<()> {
        let id = self.grant.agent()?;
        let row = agents::Entity::find_by_id(id)
            .one(commit)
            .await?
            .ok_or_else(|| Error::not_found("agent", id))?;
        if row.state == State::Bootstrapping {
            commit.record(
                &self.grant,
                Event::BootstrapFinished {
                    capability: self.capability.as_deref(),
                },
            );
            commit
                .save(agents::Model {
                    state: State::Active,
                    proposed_capability: self.capability,
                    ..row
                })
                .await?;
            commit.revise(self.grant.team())?;
        }
        Ok(())
    }
}
