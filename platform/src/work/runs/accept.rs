//! Accepting a run. Once this has answered, the run will be carried out, whatever happens to this process.

use std::time::Duration;

use sea_orm::{ColumnTrait, ConnectionTrait, QueryFilter};
use serde_json::json;

use super::batch::{Act, Writes};
use super::driving::Driving;
use super::new_row::{blank, conversation_of, request_of, take_turn};
use super::{Guard, Journal, Run, leases};
use crate::agents::snapshot::Snapshot;
use crate::agents::{self, AgentChange, drafts};
use crate::kernel::access::{Action, Grant};
use crate::kernel::commit::Commit;
use crate::kernel::signals::Signal;
use crate::kernel::store::dialect;
use crate::model::agents::State;
use crate::model::attachments::FileRef;
use crate::model::audit::Event;
use crate::model::audit::details::RunOrigin;
use crate::model::ids::{ConversationId, FileId, TeamId};
use crate::model::reply::ToolCall;
use crate::model::runs::{Assignment, Variant};
use crate::model::tables::runs::{self, Column};
use crate::model::tools::Tool;
use crate::model::transcript::{Content, Item, Recorded, Source};
use crate::model::{text, zones};
use crate::resources::repositories;
use crate::work::conversations;
use crate::work::files::{self, Origin};
use crate::{Access, Error, ErrorKind, Result};

pub(super) const MAX_MESSAGE_BYTES: usize = 4 * 1024 * 1024;

#[derive(Clone, Debug)]
pub enum Opening {
    Message(String),
    /// A message that is sent only to learn whom the parent would choose for it.
    RoutingTest(String),
    /// The platform's request for a text, which the agent answers without tools.
    Drafting {
        title: String,
        request: String,
    },
    /// The platform's request that an agent speak first. Accepting it begins the agent's bootstrap.
    Bootstrap(String),
    /// A call of `Task` or a companion, with its arguments as JSON, from a parent that runs elsewhere.
    Delegation {
        tool: Tool,
        arguments: String,
        title: String,
    },
}

#[derive(Clone, Debug)]
pub struct NewRun {
    pub opening: Opening,
    /// Without it, the run begins a conversation. With it, the run waits for those before it to end.
    pub conversation_id: Option<ConversationId>,
    pub read_only: bool,
    /// The agent works as its draft would have it.
    pub draft: bool,
    /// In place of the one that the conversation has had so far, or else the agent's own.
    pub repository: Option<String>,
    /// The branch, tag or commit of that repository.
    pub git_ref: Option<String>,
    /// They go with the message.
    pub files: Vec<FileId>,
    /// That of the person who asks, in place of the one that the conversation has had so far.
    pub timezone: Option<String>,
    pub idempotency_key: Option<String>,
}

impl From<Opening> for NewRun {
    fn from(opening: Opening) -> Self {
        Self {
            opening,
            conversation_id: None,
            read_only: false,
            draft: false,
            repository: None,
            git_ref: None,
            files: Vec::new(),
            timezone: None,
            idempotency_key: None,
        }
    }
}

pub struct Accepted {
    pub run: Run,
    /// Present if the run was leased to the caller, who must then drive it.
    pub journal: Option<Journal>,
}

/// What the node that accepts a run can do with it.
pub struct Intake {
    /// The term for which it would lease the run at once, if it has room.
    pub lease: Option<Duration>,
    /// The most runs of one team that may wait.
    pub max_queued: u64,
}

/// `begin` may stage the start of a run that is leased at once, which then costs no commit of its own.
pub async fn accept(
    access: &Access,
    agent: &str,
    new: NewRun,
    intake: impl FnOnce(TeamId) -> Intake,
    begin: impl AsyncFnOnce(&mut Journal, &Snapshot) -> Result<()>,
) -> Result<Accepted> {
    let action = match new.opening {
        Opening::Delegation { .. } => Action::DelegateAs,
        _ if new.draft => Action::TuneAgent,
        Opening::Drafting { .. } | Opening::Bootstrap(_) => Action::ConfigureAgent,
        Opening::Message(_) | Opening::RoutingTest(_) => Action::StartRun,
    };
    let (grant, mut snapshot) = access.on_snapshot(action, agent).await?;
    let platform = grant.platform();
    if new.draft {
        let draft = drafts::find(grant.db(), snapshot.agent.id)
            .await?
            .ok_or_else(|| drafts::lacking(agent).on("draft"))?;
        drafts::must_be_all_theirs(access, &snapshot.agent, &draft.parts.0)?;
        let drafted = platform
            .snapshot(
                grant.team(),
                snapshot.agent.id,
                Variant::Draft,
                grant.revision,
            )
            .await?;
        // An operator may have taken the network from the live agent since the draft was saved.
        let asked = AgentChange {
            network: Some(drafted.agent.network),
            ..AgentChange::default()
        };
        asked.must_be_for(access, &snapshot.agent)?;
        snapshot = drafted;
    }
    let agent = &snapshot.agent;
    let now = grant.platform().clock.now();
    let intake = intake(grant.team());

    let read_only = new.read_only || agent.profile.is_read_only();
    let repository = match &new.repository {
        Some(name) => Some(repositories::named(grant.db(), grant.team(), name).await?),
        None => agent.repository.clone(),
    };
    let timezone = new
        .timezone
        .as_deref()
        .map(zones::named)
        .transpose()?
        .map(|zone| zone.name().to_owned());
    let git_ref = new
        .git_ref
        .as_deref()
        .map(|typed| repositories::checked_ref("ref", typed))
        .transpose()?;
    let (given, digests) = files::for_message(access, &new.files).await?;
    let assignment = Assignment {
        read_only,
        git_ref,
        only_routes: matches!(new.opening, Opening::RoutingTest(_)),
        draft_of: new.draft.then_some(agent.id),
        words_only: matches!(new.opening, Opening::Drafting { .. }),
        repository,
        timezone,
        ..Assignment::default()
    };
    let mut row = blank(agent, access.caller().id(), now, assignment);
    row.person_id = grant.author.on_behalf_of;
    row.request = Some(request_of(title(&new, &given)));
    if let Some(id) = new.conversation_id {
        let (_, conversation) = conversations::authorize(access, Action::ControlRun, id).await?;
        if conversation.agent_id != agent.id {
            return Err(Error::invalid(
                "conversation_id",
                format!("That conversation is with {}.", conversation.agent),
            ));
        }
        if conversation.owner_id != access.caller().id() && snapshot.is_personal() {
            let detail = "The conversation may hold its owner's personal memories or use their credentials, so only they can continue it.";
            return Err(Error::forbidden(detail));
        }
        row.conversation_id = id;
    }
    if let Some(key) = &new.idempotency_key {
        row.idempotency_key = Some(text::phrase("Idempotency-Key", key, 255)?);
        let mut request = json!([
            agent.id,
            new.opening.text(),
            new.conversation_id,
            new.read_only,
            new.repository
        ]);
        if new.draft {
            request = json!({"draft": request});
        }
        // By their contents, because a form that is sent twice uploads its files twice.
        if !digests.is_empty() || new.git_ref.is_some() {
            request = json!([request, digests, new.git_ref]);
        }
        row.request_digest = Some(grant.digest(&request.to_string()));
    }
    // A request that is sent again gets its run, even if a new one would now be refused.
    if let Some(earlier) = repeated(grant.db(), &row).await? {
        return Ok(Accepted {
            run: earlier.into(),
            journal: None,
        });
    }
    check(&snapshot, &new)?;
    let may_wait = intake.lease.is_none() || new.conversation_id.is_some();
    if may_wait && leases::queue_length(platform, grant.team()).await? >= intake.max_queued {
        let detail = format!(
            "The team already has {} runs waiting. Try again when some have started.",
            intake.max_queued
        );
        return Err(Error::new(ErrorKind::TooFast, "queue_full", detail));
    }
    if let Some(term) = intake.lease {
        (row.epoch, row.leased_until) = (1, dialect::lease_time(grant.db()).await? + term);
    }

    // Mark the run as driven by this node before storing it, because its lease may lapse while the commit waits.
    let driving = intake
        .lease
        .and_then(|_| Driving::begin(platform, row.team_id, (row.id, row.epoch), 0));

    let first = new.opening.item(given.clone());
    let is_bootstrap = matches!(new.opening, Opening::Bootstrap(_));
    let mut journal = if new.conversation_id.is_none()
        && new.idempotency_key.is_none()
        && !is_bootstrap
        && given.is_empty()
    {
        must_have_repository(&row)?;
        let writes = writes(&grant, &row, &new, &given);
        let mut journal = Journal::unstored(
            platform,
            row.clone(),
            row.epoch,
            grant.revision,
            first,
            writes,
        );
        if intake.lease.is_some() {
            begin(&mut journal, &snapshot).await?;
        }
        // A change of settings takes back the start, and not the run.
        let mut guard = Guard::Going {
            revision: snapshot.revision,
            waiting: false,
        };
        while journal.commit(guard).await?.is_err() {
            guard = Guard::Unconditional;
        }
        journal
    } else {
        // These depend on the runs before them or on files, or change the agent, so they can't share a batch.
        let mut commit = Commit::begin(&grant).await?;
        if let Some(earlier) = repeated(&commit, &row).await? {
            return Ok(Accepted {
                run: earlier.into(),
                journal: None,
            });
        }
        if new.conversation_id.is_some() {
            take_turn(&commit, &mut row, new.repository.is_none()).await?;
        }
        must_have_repository(&row)?;
        files::attach(&commit, &row, &given, Origin::Given).await?;
        let mut revision = grant.revision;
        if is_bootstrap {
            let change = AgentChange {
                state: Some(State::Bootstrapping),
                ..AgentChange::default()
            };
            agents::find(&commit, grant.team(), &agent.name)
                .await?
                .must_be_able_to_run()?;
            agents::amend(&mut commit, &grant, &agent.name, change).await?;
            revision = commit.revision(grant.team())?;
            row.created_at = commit.now;
        }
        let writes = writes(&grant, &row, &new, &given);
        let first = Recorded {
            seq: 1,
            time: now,
            item: first,
        };
        let items = vec![first.row(row.team_id, row.id)?];
        Writes {
            runs: vec![row.clone()],
            items,
            ..writes
        }
        .apply(&mut commit)
        .await?;
        commit.finish_if_recorded().await?;
        Journal::new(platform, row.clone(), row.epoch, revision, vec![first])
    };
    journal.driving = driving;

    if journal.epoch() == 0 {
        platform.signals.send(Signal::Queued);
    }
    Ok(Accepted {
        run: journal.run(),
        journal: (journal.epoch() > 0).then_some(journal),
    })
}

fn check(snapshot: &Snapshot, new: &NewRun) -> Result<()> {
    let agent = &snapshot.agent;
    let check_input = if new.files.is_empty() {
        text::message
    } else {
        text::document
    };
    check_input("input", new.opening.text(), MAX_MESSAGE_BYTES)?;
    agent.must_be_able_to_run()?;
    match (&new.opening, &snapshot.source) {
        (Opening::Delegation { .. }, _) | (_, Ok(_)) => Ok(()),
        (_, Err(why)) => Err(Error::conflict("no_provider", why)),
    }
}

fn must_have_repository(row: &runs::Model) -> Result<()> {
    match &row.assignment.0 {
        Assignment {
            git_ref: Some(_),
            repository: None,
            ..
        } => Err(Error::invalid(
            "ref",
            "The run has no repository for this ref. Name one.",
        )),
        _ => Ok(()),
    }
}

/// A message that is only files is called after the first.
fn title<'a>(new: &'a NewRun, given: &'a [FileRef]) -> &'a str {
    let title = new.opening.title();
    given
        .first()
        .filter(|_| title.trim().is_empty())
        .map_or(title, |file| &file.name)
}

impl Opening {
    fn text(&self) -> &str {
        let (Self::Message(text)
        | Self::RoutingTest(text)
        | Self::Bootstrap(text)
        | Self::Drafting { request: text, .. }
        | Self::Delegation {
            arguments: text, ..
        }) = self;
        text
    }

    fn title(&self) -> &str {
        match self {
            Self::Message(title)
            | Self::RoutingTest(title)
            | Self::Drafting { title, .. }
            | Self::Delegation { title, .. } => title,
            Self::Bootstrap(_) => "Bootstrap",
        }
    }

    fn item(&self, files: Vec<FileRef>) -> Item {
        match self.clone() {
            Self::Message(text)
            | Self::RoutingTest(text)
            | Self::Drafting { request: text, .. } => Item::Message {
                source: Source::Input,
                content: Content::with_files(text, files),
            },
            Self::Bootstrap(text) => Item::Message {
                source: Source::Bootstrap,
                content: text.into(),
            },
            Self::Delegation {
                tool, arguments, ..
            } => Item::Requested {
                call: ToolCall {
                    id: "external".to_owned(),
                    name: tool.to_string(),
                    arguments,
                    native: None,
                },
            },
        }
    }
}

/// The run that an earlier request with the same key made.
async fn repeated(
    database: &impl ConnectionTrait,
    row: &runs::Model,
) -> Result<Option<runs::Model>> {
    let Some(key) = &row.idempotency_key else {
        return Ok(None);
    };
    let theirs = super::of_team(row.team_id).filter(Column::OwnerId.eq(row.owner_id));
    match theirs
        .filter(Column::IdempotencyKey.eq(key))
        .one(database)
        .await?
    {
        Some(earlier) if earlier.request_digest != row.request_digest => Err(Error::conflict(
            "idempotency_key_reused",
            "This Idempotency-Key was used with another request.",
        )),
        earlier => Ok(earlier),
    }
}

/// What is stored beside the run and its first item.
fn writes(grant: &Grant, row: &runs::Model, new: &NewRun, given: &[FileRef]) -> Writes {
    let title = title(new, given);
    let event = Event::RunRequested {
        conversation_id: row.conversation_id,
        read_only: row.assignment.0.read_only,
        input_digest: grant.digest(new.opening.text()),
        origin: RunOrigin::Request {
            repository: row.assignment.0.repository.as_deref(),
            git_ref: row.assignment.0.git_ref.as_deref(),
            files: given.iter().map(|file| file.id).collect(),
        },
    };
    Writes {
        conversations: Vec::from_iter(
            new.conversation_id
                .is_none()
                .then(|| conversation_of(row, title)),
        ),
        acts: vec![Act::Record(grant.draft(event).in_run(row.id, None))],
        ..Writes::default()
    }
}
