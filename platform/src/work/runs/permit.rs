//! Deciding whether a running agent may make a call, or delegate.

use delegant_policies::team::{Attempt, Occasion, Party, Prohibition};
use delegant_policies::{Action, Principal, Resource};

use super::Journal;
use crate::agents::links::Linked;
use crate::agents::snapshot::Snapshot;
use crate::kernel::access::Grant;
use crate::kernel::permit::{ToolPermit, refusal};
use crate::model::agents::State;
use crate::model::text;
use crate::model::tools::ToolFacts;
use crate::{Error, Result};

/// Asks the authorizer about a call, and then the team's own policies. `granted` says whether the tool is among those
/// that the run has now.
pub fn for_call(
    journal: &Journal,
    snapshot: &Snapshot,
    call: u32,
    tool: ToolFacts<'_>,
    arguments: Option<&serde_json::Map<String, serde_json::Value>>,
    granted: bool,
) -> Result<ToolPermit> {
    let agent = snapshot.agent.facts();
    let resource = tool.resource(granted, journal.is_read_only(snapshot));
    let decision =
        journal
            .platform
            .authorizer
            .decide(&Principal::Agent(agent), Action::UseTool, &resource);
    let permit = decision
        .map_err(|denial| refusal(denial, format!("You do not have the tool {}.", tool.name)))?;
    let grant = Grant::new(
        permit,
        &journal.platform,
        journal.team(),
        snapshot.revision,
        journal.author(),
    );
    let parent = journal
        .assignment()
        .task
        .as_ref()
        .and_then(|task| task.parent.as_ref());
    let permit = ToolPermit {
        grant: grant
            .about(journal.row.agent_id)
            .kept_for(snapshot.agent.keeps_for(journal.row.person_id)),
        lease: journal.lease,
        call,
        agent,
        writes: tool.writes,
        parent: parent.map(|(name, ..)| name.clone()),
        person: journal.person(snapshot).cloned(),
        is_unattended: journal.assignment().trigger.is_some(),
        needs_review: journal
            .row
            .person_id
            .is_some_and(|person| !snapshot.agent.owners.has(person.0))
            && !journal.is_for_admin(snapshot),
    };
    if !snapshot.team.policies.is_empty() {
        // Arguments that can't be read are refused next, and never run.
        let arguments = arguments.cloned().unwrap_or_default().into();
        let parent = parent.map(|(name, profile, _)| Party {
            name,
            subagent: false,
            profile: profile.as_str(),
        });
        snapshot
            .team
            .check_call(&permit.occasion(snapshot, parent), tool, arguments)
            .map_err(forbidden)?;
    }
    Ok(permit)
}

impl ToolPermit {
    fn occasion<'a>(&'a self, snapshot: &'a Snapshot, parent: Option<Party<'a>>) -> Occasion<'a> {
        let person = self
            .person
            .as_ref()
            .map(|member| (member.email.as_str(), member.role.as_str()));
        Occasion {
            agent: snapshot.agent.party(),
            parent,
            person,
            unattended: self.is_unattended,
        }
    }

    /// The link to the subagent that a model named, in whatever case and between whatever quotes or brackets.
    pub fn may_delegate<'a>(&self, snapshot: &'a Snapshot, typed: &str) -> Result<&'a Linked> {
        let name = typed
            .trim_matches(|c: char| c.is_whitespace() || "\"'`“”‘’[](){}<>@".contains(c))
            .to_lowercase();
        let Some(linked) = snapshot
            .links
            .iter()
            .find(|linked| *linked.subagent.name == *name)
        else {
            let roster: Vec<&str> = snapshot
                .roster()
                .take(50)
                .map(|linked| linked.subagent.name.as_str())
                .collect();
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
        let resource = Resource::Subagent {
            agent: subagent.facts(),
            linked: subagent.state == State::Active,
        };
        self.ask(Action::Delegate, &resource, || {
            format!(
                "{} is {}, so it takes no tasks.",
                subagent.name, subagent.state
            )
        })?;
        if !snapshot.team.policies.is_empty() {
            let occasion = self.occasion(snapshot, None);
            let attempt = Attempt::Delegate(subagent.party());
            snapshot
                .team
                .policies
                .check(&occasion, &attempt)
                .map_err(forbidden)?;
        }
        Ok(linked)
    }
}

fn forbidden(prohibition: Prohibition) -> Error {
    Error::forbidden(prohibition.message)
}
