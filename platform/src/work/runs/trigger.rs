//! Runs that start by themselves: what started one, whose authority it has, and what it may not do with nobody there.

use sea_orm::EntityTrait;
use uuid::Uuid;

use super::Run;
use super::batch::{Act, Writes};
use crate::kernel::access::{Action, Grant, Identity};
use crate::kernel::commit::Commit;
use crate::kernel::signals::Signal;
use crate::model::agents::Agent;
use crate::model::audit::details::RunOrigin;
use crate::model::audit::{Author, Event};
use crate::model::ids::{ConversationId, TeamId, UserId};
use crate::model::runs::{AlertSummary, Assignment, Trigger, TriggerKind};
use crate::model::tables::{conversations, runs, users};
use crate::model::transcript::{Content, Item, Recorded, Source};
use crate::people::teams;
use crate::work::runs::new_row;
use crate::{Platform, Result, agents};

/// A grant to start the agent's run with what the owner may do now, or `None` if that is too little. The record names
/// the system as the actor and the owner as whom it was for.
pub(crate) async fn authority(
    platform: &Platform,
    team: TeamId,
    agent: &str,
    owner: Uuid,
    kind: TriggerKind,
) -> Result<Option<(Grant, Agent)>> {
    let agent = agents::find(platform.db(), team, agent).await?;
    let identity = match users::Entity::find_by_id(UserId(owner))
        .one(platform.db())
        .await?
    {
        Some(user) => Identity::User(user.into()),
        None if owner == agent.id.0 && agent.has_token => Identity::Agent(Box::new(agent.clone())),
        None => return Ok(None),
    };
    let action = if kind == TriggerKind::Schedule {
        Action::StartRun
    } else {
        Action::ConfigureAgent
    };
    let team = teams::row(platform.db(), team).await?.name;
    let decided = async {
        platform
            .caller(identity)
            .enter(&team)
            .await?
            .on_agent(action, &agent.name)
            .await
    };
    match decided.await {
        Ok((mut grant, agent)) => {
            grant.author.actor = Author::of(&platform.system()).actor;
            Ok(Some((grant, agent)))
        }
        Err(error) if error.is_ours() => Err(error),
        Err(_) => Ok(None),
    }
}

pub(crate) struct Triggered {
    pub trigger: Trigger,
    pub owner: Uuid,
    pub message: String,
    pub timezone: Option<String>,
    pub alert: Option<AlertSummary>,
    /// The conversation that it continues.
    pub conversation: Option<ConversationId>,
    /// Whether a conversation that it begins is shared with the team.
    pub shared: bool,
}

impl Triggered {
    pub async fn queue(self, commit: &mut Commit, grant: &Grant, agent: &Agent) -> Result<Run> {
        let Self {
            trigger,
            owner,
            message,
            timezone,
            alert,
            conversation,
            shared,
        } = self;
        let read_only = agent.profile.is_read_only();
        let title = alert
            .as_ref()
            .map_or(&trigger.name, |alert| &alert.title)
            .clone();
        let assignment = Assignment {
            read_only,
            trigger: Some(trigger.clone()),
            alert: alert.map(Box::new),
            timezone,
            repository: agent.repository.clone(),
            ..Assignment::default()
        };
        let mut row = new_row::blank(agent, owner, commit.now, assignment);
        row.person_id = grant.author.on_behalf_of;
        row.request = Some(new_row::request_of(&title));
        if let Some(id) = conversation {
            row.conversation_id = id;
            new_row::take_turn(commit, &mut row, true).await?;
        } else {
            commit
                .insert(conversations::Model {
                    shared,
                    ..new_row::conversation_of(&row, &title)
                })
                .await?;
        }
        queue(
            commit,
            grant,
            row,
            message,
            RunOrigin::Trigger { trigger: &trigger },
        )
        .await
    }
}

/// Stores a run that no request is waiting for, and leaves it for any worker.
pub(crate) async fn queue(
    commit: &mut Commit,
    grant: &Grant,
    row: runs::Model,
    message: impl Into<Content>,
    origin: RunOrigin<'_>,
) -> Result<Run> {
    let content: Content = message.into();
    let event = Event::RunRequested {
        conversation_id: row.conversation_id,
        read_only: row.assignment.0.read_only,
        input_digest: grant.digest(&content.text()),
        origin,
    };
    let first = Recorded {
        seq: 1,
        time: commit.now,
        item: Item::Message {
            source: Source::Input,
            content,
        },
    };
    let writes = Writes {
        runs: vec![row.clone()],
        items: vec![first.row(row.team_id, row.id)?],
        acts: vec![Act::Record(grant.draft(event).in_run(row.id, None))],
        ..Writes::default()
    };
    writes.apply(commit).await?;
    commit.then(Signal::Queued);
    Ok(row.into())
}
