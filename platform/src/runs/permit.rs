//! A running agent's authority: the permit for one tool call, and the effects that a permit can make.

use delegant_policies::team::{Attempt, Occasion, Party, Prohibition};
use delegant_policies::{Action, AgentFacts, Denial, Principal, Resource};

use super::Journal;
use super::batch::Lease;
use crate::access::Grant;
use crate::agents::State;
use crate::agents::bootstrap::Finishing;
use crate::agents::snapshot::{Linked, Snapshot};
use crate::ids::{RunId, TeamId};
use crate::inbox::Ended;
use crate::members::{Member, Role};
use crate::memory::{Forgetting, Saving};
use crate::schedules::Revision;
use crate::store::Commit;
use crate::store::tables::long_results;
use crate::text::Name;
use crate::tools::ToolFacts;
use crate::workspace::proposals::Proposing;
use crate::workspace::{FileName, Writing};
use crate::{Error, Result, approvals, text};

/// Proof that one call of one run is allowed. It reaches that agent's own files, memory and tasks, and no other's.
#[derive(Clone)]
pub struct ToolPermit {
    pub(crate) grant: Grant,
    pub(crate) lease: Lease,
    pub(super) call: u32,
    agent: AgentFacts,
    pub(super) writes: bool,
    pub(crate) parent: Option<Name>,
    /// The person that the run is for, while they are in the team.
    pub(crate) person: Option<Member>,
    is_unattended: bool,
    /// The run is for a person who may not change the agent, so neither may the agent on their word.
    pub(crate) needs_review: bool,
}

impl Journal {
    /// A run stays read-only once it began so, and becomes so if its agent's profile does.
    pub fn is_read_only(&self, snapshot: &Snapshot) -> bool {
        self.assignment().read_only || snapshot.agent.profile.is_read_only()
    }

    /// The person that the run is for, while they are in the team.
    pub fn person<'a>(&self, snapshot: &'a Snapshot) -> Option<&'a Member> {
        snapshot.team.people.get(&self.row.person_id?)
    }

    /// Whether the person that the run is for is an admin now.
    pub fn is_for_admin(&self, snapshot: &Snapshot) -> bool {
        self.person(snapshot).is_some_and(|person| person.role == Role::Admin)
    }

    /// Asks the authorizer about a call, and then the team's own policies. `granted` says whether the tool is among those
    /// that the run has now.
    pub fn permit(
        &self,
        snapshot: &Snapshot,
        call: u32,
        tool: ToolFacts<'_>,
        arguments: Option<&serde_json::Map<String, serde_json::Value>>,
        granted: bool,
    ) -> Result<ToolPermit> {
        let (agent, resource) = (snapshot.agent.facts(), tool.resource(granted, self.is_read_only(snapshot)));
        let decision = self.platform.authorizer.decide(&Principal::Agent(agent), Action::UseTool, &resource);
        let permit = decision.map_err(|denial| refusal(denial, format!("You do not have the tool {}.", tool.name)))?;
        let grant = Grant::new(permit, &self.platform, self.team(), snapshot.revision, self.author());
        let parent = self.assignment().task.as_ref().and_then(|task| task.parent.as_ref());
        let permit = ToolPermit {
            grant: grant.about(self.row.agent_id).kept_for(snapshot.agent.keeps_for(self.row.person_id)),
            lease: self.lease,
            call,
            agent,
            writes: tool.writes,
            parent: parent.map(|(name, ..)| name.clone()),
            person: self.person(snapshot).cloned(),
            is_unattended: self.assignment().trigger.is_some(),
            needs_review: self.row.person_id.is_some() && !self.is_for_admin(snapshot),
        };
        if !snapshot.team.policies.is_empty() {
            // Arguments that can't be read are refused next, and never run.
            let arguments = arguments.cloned().unwrap_or_default().into();
            let parent = parent.map(|(name, profile, _)| Party { name, subagent: false, profile: profile.as_str() });
            snapshot.check_call(&permit.occasion(snapshot, parent), tool, arguments).map_err(forbidden)?;
        }
        Ok(permit)
    }
}

impl ToolPermit {
    /// The call's number in its run.
    pub fn call(&self) -> u32 {
        self.call
    }

    fn ask(&self, action: Action, resource: &Resource<'_>, otherwise: impl FnOnce() -> String) -> Result<()> {
        let decision = self.grant.platform().authorizer.decide(&Principal::Agent(self.agent), action, resource);
        decision.map(drop).map_err(|denial| refusal(denial, otherwise()))
    }

    fn occasion<'a>(&'a self, snapshot: &'a Snapshot, parent: Option<Party<'a>>) -> Occasion<'a> {
        let person = self.person.as_ref().map(|member| (member.email.as_str(), member.role.as_str()));
        Occasion { agent: snapshot.agent.party(), parent, person, unattended: self.is_unattended }
    }

    pub fn may_write(&self, file: FileName) -> Result<()> {
        self.ask(file.write_action(), &Resource::Agent(self.agent), || format!("You may not write {file}."))
    }

    /// The link to the subagent that a model named, in whatever case and between whatever quotes or brackets.
    pub fn may_delegate<'a>(&self, snapshot: &'a Snapshot, typed: &str) -> Result<&'a Linked> {
        let name = typed.trim_matches(|c: char| c.is_whitespace() || "\"'`“”‘’[](){}<>@".contains(c)).to_lowercase();
        let Some(linked) = snapshot.links.iter().find(|linked| *linked.subagent.name == *name) else {
            let roster: Vec<&str> = snapshot.roster().take(50).map(|linked| linked.subagent.name.as_str()).collect();
            let choice = if roster.is_empty() {
                "You have none.".to_owned()
            } else {
                format!("You have: {}.", roster.join(", "))
            };
            return Err(Error::forbidden(format!(
                "{:?} is not one of your subagents. {choice}",
                text::clip(typed, 80)
            )));
        };
        let subagent = &linked.subagent;
        let resource = Resource::Subagent { agent: subagent.facts(), linked: subagent.state == State::Active };
        self.ask(Action::Delegate, &resource, || {
            format!("{} is {}, so it takes no tasks.", subagent.name, subagent.state)
        })?;
        if !snapshot.team.policies.is_empty() {
            let (occasion, attempt) = (self.occasion(snapshot, None), Attempt::Delegate(subagent.party()));
            snapshot.team.policies.check(&occasion, &attempt).map_err(forbidden)?;
        }
        Ok(linked)
    }

    pub(crate) async fn begin(&self) -> Result<Commit> {
        self.lease.begin(self.grant.platform()).await
    }
}

fn forbidden(prohibition: Prohibition) -> Error {
    Error::forbidden(prohibition.message)
}

fn refusal(denial: Denial, otherwise: String) -> Error {
    Error::forbidden(denial.reason.unwrap_or(otherwise))
}

/// A change that is made in the commit that records its cause, such as a tool's result, and so happens exactly once.
#[derive(Clone)]
pub struct Effect(pub(super) Change);

#[derive(Clone)]
pub(super) enum Change {
    Write(Writing),
    Save(Saving),
    Forget(Forgetting),
    Propose(Proposing),
    FinishBootstrap(Finishing),
    Schedule(Revision),
    Ask(Grant, Box<approvals::approvals::Model>),
    Withdraw(TeamId, RunId),
    Tell(Box<Ended>),
    KeepResult(long_results::Model),
}

impl Effect {
    pub(crate) fn write(writing: Writing) -> Self {
        Self(Change::Write(writing))
    }

    pub(crate) fn save(saving: Saving) -> Self {
        Self(Change::Save(saving))
    }

    pub(crate) fn forget(forgetting: Forgetting) -> Self {
        Self(Change::Forget(forgetting))
    }

    pub(crate) fn propose(proposing: Proposing) -> Self {
        Self(Change::Propose(proposing))
    }

    pub(crate) fn finish_bootstrap(finishing: Finishing) -> Self {
        Self(Change::FinishBootstrap(finishing))
    }

    pub(crate) fn schedule(revision: Revision) -> Self {
        Self(Change::Schedule(revision))
    }

    pub(super) async fn apply(self, commit: &mut Commit) -> Result<()> {
        match self.0 {
            Change::Write(writing) => writing.apply(commit).await.map(drop),
            Change::Save(saving) => saving.apply(commit).await.map(drop),
            Change::Forget(forgetting) => forgetting.apply(commit).await,
            Change::Propose(proposing) => proposing.apply(commit).await,
            Change::FinishBootstrap(finishing) => finishing.apply(commit).await,
            Change::Schedule(revision) => revision.apply(commit).await,
            Change::Ask(grant, approval) => approval.request(commit, &grant).await,
            Change::Withdraw(team, run) => approvals::close(commit, team, run, true).await,
            Change::Tell(ended) => ended.tell(commit).await,
            Change::KeepResult(whole) => commit.insert(whole).await,
        }
    }
}
