//! Runs. A run is a row and an append-only transcript, and it is also the job that a worker leases.
//!
//! People and programs start, read and stop runs through the operations here. The worker that holds a run's lease
//! advances it through its [`Journal`].

pub(crate) mod accept;
pub mod allowance;
pub mod asking;
pub(crate) mod batch;
pub mod board;
pub mod branches;
pub mod control;
mod driving;
mod follow;
pub mod history;
pub(crate) mod items;
mod journal;
pub mod leases;
mod long_results;
pub(crate) mod new_row;
pub mod parking;
pub mod past;
pub mod patches;
pub mod permit;
pub mod prompt;
pub mod recall;
pub(crate) mod redacting;
pub mod remote;
mod sharing;
mod steps;
pub(crate) mod trigger;

pub use accept::{Accepted, Intake, NewRun, Opening, accept};
pub use allowance::{Allowance, Budgets};
pub use follow::{
    Follower, Transcript, Update, events, first_message, instructions, progress, transcript, wait,
};
pub(crate) use history::Histories;
pub use history::History;
pub use journal::{Guard, Journal, Refusal};
pub use prompt::Prompt;
pub use recall::EndedTask;
use sea_orm::sea_query::{Expr, ExprTrait};
use sea_orm::{
    ColumnTrait, Condition, ConnectionTrait, EntityTrait, QueryFilter, QueryOrder, QuerySelect,
    QueryTrait, Select,
};
use serde::{Deserialize, Serialize};
pub use steps::{Conclusion, NewTask, Unanswered};
use utoipa::{IntoParams, ToSchema};
use uuid::Uuid;

use crate::kernel::access::{Action, Grant};
use crate::kernel::store::search::{each_word, occurs_in};
use crate::model::attachments::FileRef;
use crate::model::ids::{ConversationId, RunId, TeamId, TrialId, UserId};
use crate::model::money::Money;
use crate::model::page::{Page, Paging};
use crate::model::report::{Report, ReportStatus};
use crate::model::runs::{AlertSummary, RunStatus, Trigger};
use crate::model::tables;
use crate::model::tables::runs::{self, Column};
use crate::model::text::Name;
use crate::model::time::Time;
use crate::work::conversations;
use crate::{Access, Error, Result, agents};

#[derive(Clone, Copy, Debug, Default, Serialize, ToSchema)]
pub struct Usage {
    pub input_tokens: i64,
    pub output_tokens: i64,
    pub cost_usd: Money,
    /// A model had no price, so the cost leaves out its calls.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub unpriced: bool,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Run {
    pub id: RunId,
    pub agent: Name,
    pub conversation_id: ConversationId,
    pub parent_run_id: Option<RunId>,
    /// For a delegated run, the parent's few words for the task.
    pub description: Option<String>,
    /// The start of its first message, a task's description, or the name of what started it.
    pub request: Option<String>,
    /// What started it or its parent, if no request did.
    pub trigger: Option<Trigger>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub alert: Option<Box<AlertSummary>>,
    pub status: RunStatus,
    pub output: Option<String>,
    pub error: Option<String>,
    /// For a delegated run that has ended.
    pub report: Option<Report>,
    /// Those that it shared. Its tasks' are in their reports.
    pub files: Vec<FileRef>,
    /// The run's own, and that of its children that have ended.
    pub usage: Usage,
    pub read_only: bool,
    /// The agent's version when the run started. It is `null` under a draft, and for a run of the first release.
    pub agent_version: Option<i64>,
    /// An admin ran it with the agent's draft.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub draft: bool,
    /// The replay or check run that it is part of.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trial_id: Option<TrialId>,
    pub repository: Option<Name>,
    /// The branch, tag or commit that it started from, if that is not the repository's usual branch.
    #[serde(rename = "ref")]
    pub git_ref: Option<String>,
    /// The person, or the agent by its token, who started it or its parent.
    pub owner_id: Uuid,
    pub on_behalf_of: Option<UserId>,
    pub created_at: Time,
    pub started_at: Option<Time>,
    pub finished_at: Option<Time>,
}

impl From<runs::Model> for Run {
    fn from(row: runs::Model) -> Self {
        Self {
            id: row.id,
            agent: row.agent,
            conversation_id: row.conversation_id,
            parent_run_id: row.parent_run_id,
            description: row.assignment.0.task.map(|task| task.description),
            request: row.request,
            trigger: row.assignment.0.trigger,
            alert: row.assignment.0.alert,
            status: row.status,
            output: row.output,
            error: row.error,
            report: row.report.map(|report| report.0),
            files: row.files.map(|files| files.0).unwrap_or_default(),
            git_ref: row.assignment.0.git_ref,
            usage: Usage {
                input_tokens: row.input_tokens + row.children_input_tokens,
                output_tokens: row.output_tokens + row.children_output_tokens,
                cost_usd: row.cost + row.children_cost,
                unpriced: row.unpriced,
            },
            read_only: row.assignment.0.read_only,
            agent_version: row.agent_version,
            draft: row.assignment.0.draft_of == Some(row.agent_id),
            trial_id: row.trial_id,
            repository: row.assignment.0.repository,
            owner_id: row.owner_id,
            on_behalf_of: row.person_id,
            created_at: row.created_at,
            started_at: row.started_at,
            finished_at: row.finished_at,
        }
    }
}

#[derive(Clone, Debug, Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct RunFilter {
    pub agent: Option<String>,
    #[param(inline)]
    pub status: Option<RunStatus>,
    #[param(inline)]
    pub parent_run_id: Option<RunId>,
    #[param(inline)]
    pub conversation_id: Option<ConversationId>,
    /// Only runs that a parent delegated, or only the others.
    pub delegated: Option<bool>,
    /// How it ended: for a task by its report, and for another run by its status.
    #[param(inline)]
    pub outcome: Option<ReportStatus>,
    /// Text that occurs in its `request`, among the team's latest 50,000 runs.
    pub q: Option<String>,
    /// Also the runs of replays and checks.
    #[serde(default)]
    pub trials: bool,
}

/// No index helps a search, so it looks at no more runs than this.
const MOST_SEARCHED: u64 = 50_000;

fn ended_as(outcome: ReportStatus) -> Expr {
    let status = match outcome {
        ReportStatus::Complete => Some(RunStatus::Completed),
        ReportStatus::Failed => Some(RunStatus::Failed),
        ReportStatus::Cancelled => Some(RunStatus::Cancelled),
        ReportStatus::Running | ReportStatus::Partial | ReportStatus::TimedOut => None,
    };
    let without_report = Column::ReportStatus
        .is_null()
        .and(Column::Status.is_in(status));
    Column::ReportStatus.eq(outcome).or(without_report)
}

/// Those of these runs that the caller may see.
pub async fn among(access: &Access, ids: impl IntoIterator<Item = RunId>) -> Result<Vec<Run>> {
    let (grant, rows) = visible(access)?;
    let rows = rows.filter(Column::Id.is_in(ids)).all(grant.db()).await?;
    Ok(rows.into_iter().map(Run::from).collect())
}

fn visible(access: &Access) -> Result<(Grant, Select<runs::Entity>)> {
    let (grant, sees_all) = access.on_run_list()?;
    let mut rows = of_team(grant.team());
    if !sees_all {
        rows = rows.filter(
            Column::ConversationId.in_subquery(conversations::ids_open_to(access, grant.team())),
        );
    }
    Ok((grant, rows))
}

pub async fn list(access: &Access, filter: &RunFilter, paging: &Paging) -> Result<Page<Run>> {
    let (grant, rows) = visible(access)?;
    let delegated = |yes| {
        if yes {
            Column::ParentRunId.is_not_null()
        } else {
            Column::ParentRunId.is_null()
        }
    };
    let mut wanted = Condition::all()
        .add_option((!filter.trials).then(|| Column::TrialId.is_null()))
        .add_option(filter.outcome.map(ended_as))
        .add_option(filter.status.map(|status| Column::Status.eq(status)))
        .add_option(
            filter
                .status
                .filter(|status| !status.has_ended())
                .map(|_| Column::FinishedAt.is_null()),
        )
        .add_option(
            filter
                .parent_run_id
                .map(|parent| Column::ParentRunId.eq(parent)),
        )
        .add_option(filter.conversation_id.map(in_conversation))
        .add_option(filter.delegated.map(delegated));
    if let Some(name) = &filter.agent {
        wanted =
            wanted.add(Column::AgentId.eq(agents::find(grant.db(), grant.team(), name).await?.id));
    }
    if let Some(text) = &filter.q {
        let latest = of_team(grant.team())
            .order_by_desc(Column::Id)
            .offset(MOST_SEARCHED)
            .select_only()
            .column(Column::Id);
        let too_old: Option<RunId> = latest.into_tuple().one(grant.db()).await?;
        wanted = wanted
            .add(each_word(text, |word| occurs_in(Column::Request, word)))
            .add_option(too_old.map(|id| Column::Id.gt(id)));
    }
    Ok(paging
        .fetch(grant.db(), rows.filter(wanted), Column::Id, |row| row.id)
        .await?
        .map(Run::from))
}

pub async fn get(access: &Access, id: RunId) -> Result<Run> {
    Ok(authorize(access, Action::ViewRun, id).await?.1.into())
}

pub(crate) async fn authorize(
    access: &Access,
    action: Action,
    id: RunId,
) -> Result<(Grant, runs::Model)> {
    let database = access.platform().db();
    let load = async |team| {
        let run = find(database, team, id).await?;
        // The runs of a deleted conversation stay for those who may read everybody's.
        let deleted = || tables::conversations::Model {
            owner_id: Uuid::max(),
            ..new_row::conversation_of(&run, "")
        };
        let facts = conversations::find(database, team, run.conversation_id)
            .await?
            .unwrap_or_else(deleted)
            .facts(run.agent_id);
        Ok((run, facts))
    };
    let (grant, run) = access
        .on_owned(action, || Error::not_found("run", id), load)
        .await?;
    Ok((grant.about(run.agent_id), run))
}

pub(crate) fn of_team(team: TeamId) -> Select<runs::Entity> {
    runs::Entity::find().filter(Column::TeamId.eq(team))
}

pub(crate) async fn find(
    database: &impl ConnectionTrait,
    team: TeamId,
    id: RunId,
) -> Result<runs::Model> {
    of_team(team)
        .filter(Column::Id.eq(id))
        .one(database)
        .await?
        .ok_or_else(|| Error::not_found("run", id))
}

impl runs::Model {
    /// The conversation and the turn that it goes on from. For a replay, those are the past run's.
    fn place(&self) -> (ConversationId, i64) {
        match self.assignment.0.past() {
            Some(past) => (past.conversation, past.turn),
            None => (self.conversation_id, self.turn),
        }
    }

    /// The conversations whose tasks it may name.
    fn conversations(&self) -> [ConversationId; 2] {
        [self.conversation_id, self.place().0]
    }
}

/// The runs of a conversation that nobody delegated: its turns.
pub(crate) fn turns(conversation: ConversationId) -> Select<runs::Entity> {
    runs::Entity::find()
        .filter(Column::ConversationId.eq(conversation))
        .filter(Column::ParentRunId.is_null())
}

/// A conversation's turns and their children, found through the indexes of each.
pub(crate) fn in_conversation(conversation: ConversationId) -> Expr {
    let ids = || {
        turns(conversation)
            .select_only()
            .column(Column::Id)
            .into_query()
    };
    Column::Id
        .in_subquery(ids())
        .or(Column::ParentRunId.in_subquery(ids()))
}
