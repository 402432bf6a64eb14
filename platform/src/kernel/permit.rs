//! A running agent's authority for one tool call.

use delegant_policies::{Action, AgentFacts, Denial, Principal, Resource};
use sea_orm::EntityTrait;

use crate::kernel::access::Grant;
use crate::kernel::commit::Commit;
use crate::kernel::lease::Lease;
use crate::kernel::share::Share;
use crate::model::addresses::Destination;
use crate::model::files::FileName;
use crate::model::ids::{RunId, TeamId};
use crate::model::people::Member;
use crate::model::tables::ledgers;
use crate::model::text::Name;
use crate::{Error, Result};

/// Proof that one call of one run is allowed. It reaches that agent's own files, memory and tasks, and no other's.
#[derive(Clone)]
pub struct ToolPermit {
    pub(crate) grant: Grant,
    pub(crate) lease: Lease,
    pub(crate) call: u32,
    pub(crate) agent: AgentFacts,
    pub(crate) writes: bool,
    pub(crate) parent: Option<Name>,
    /// The person that the run is for, while they are in the team.
    pub(crate) person: Option<Member>,
    pub(crate) is_unattended: bool,
    /// The run is for a person who may not change the agent, so neither may the agent on their word.
    pub(crate) needs_review: bool,
}

impl ToolPermit {
    /// The call's number in its run.
    pub fn call(&self) -> u32 {
        self.call
    }

    pub fn run(&self) -> RunId {
        self.lease.run
    }

    /// An address that the agent chose, and so no operator has vouched for.
    pub fn destination(&self, url: &str) -> Result<Destination> {
        self.grant.platform().destination(url, false)
    }

    pub fn team(&self) -> TeamId {
        self.grant.team()
    }

    /// The team's share of the node's memory.
    pub fn share(&self) -> Share {
        self.grant.platform().share_of(self.grant.team())
    }

    pub(crate) fn ask(
        &self,
        action: Action,
        resource: &Resource<'_>,
        otherwise: impl FnOnce() -> String,
    ) -> Result<()> {
        let decision = self.grant.platform().authorizer.decide(
            &Principal::Agent(self.agent),
            action,
            resource,
        );
        decision
            .map(drop)
            .map_err(|denial| refusal(denial, otherwise()))
    }

    /// The team's revision, if its settings have changed since this permit was given.
    pub async fn newer_revision(&self) -> Result<Option<i64>> {
        let ledger = ledgers::Entity::find_by_id(self.grant.team())
            .one(self.grant.db())
            .await?;
        Ok(ledger
            .map(|ledger| ledger.revision)
            .filter(|revision| *revision > self.grant.revision))
    }

    pub fn may_write(&self, file: FileName) -> Result<()> {
        self.ask(file.write_action(), &Resource::Agent(self.agent), || {
            format!("You may not write {file}.")
        })
    }

    pub(crate) async fn begin(&self) -> Result<Commit> {
        self.lease.begin(self.grant.platform()).await
    }
}

pub(crate) fn refusal(denial: Denial, otherwise: String) -> Error {
    Error::forbidden(denial.reason.unwrap_or(otherwise))
}
