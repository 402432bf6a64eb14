//! Approvals: calls that wait, with their exact arguments, until an admin or an approver allows or denies them. A call
//! waits in the same way for its person to sign in to a connection.

mod in_runs;

use std::collections::HashMap;
use std::time::Duration;

use delegant_policies::Resource;
pub(crate) use in_runs::{ApprovalRequest, Withdrawal, close, decided, time_waited};
use sea_orm::sea_query::{Expr, ExprTrait};
use sea_orm::{
    ColumnTrait, Condition, EntityTrait, QueryFilter, QueryOrder, QuerySelect, QueryTrait, Select,
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use utoipa::{IntoParams, ToSchema};

use self::approvals::{Column, Entity, Model};
use crate::kernel::access::{Action, Grant};
use crate::kernel::commit::Commit;
use crate::kernel::signals::Control;
use crate::model::agents::Appointees;
use crate::model::audit::Event;
use crate::model::audit::details::{ApprovalDetail, DecisionDetail};
use crate::model::columns::{AsJson, table, words};
use crate::model::ids::{AgentId, ApprovalId, ConversationId, RunId, TeamId, UserId};
use crate::model::page::{Page, Paging};
use crate::model::runs::ApprovalStatus;
use crate::model::tables::{agents, runs};
use crate::model::text::{self, Name};
use crate::model::time::{DAY, Time};
use crate::model::tools::Tool;
use crate::work::conversations;
use crate::{Access, Error, Result};

/// A request that nobody answers for this long is denied.
pub(crate) const LIFETIME: Duration = DAY;

words! {
    pub enum Decision as "lowercase" { Approve, Deny }
}

table!(approvals "approvals" { id: ApprovalId } {
    pub team_id: TeamId,
    pub agent_id: AgentId,
    pub agent: Name,
    pub run_id: RunId,
    pub parent_run_id: Option<RunId>,
    pub conversation_id: ConversationId,
    pub person_id: Option<UserId>,
    pub call: i64,
    pub tool: String,
    pub arguments: String,
    pub status: ApprovalStatus,
    pub decided_by: Option<UserId>,
    pub reason: Option<String>,
    pub created_at: Time,
    pub expires_at: Time,
    pub decided_at: Option<Time>,
    pub sign_in_to: Option<Name>,
});

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Approval {
    pub id: ApprovalId,
    pub agent: Name,
    pub run_id: RunId,
    pub parent_run_id: Option<RunId>,
    pub conversation_id: ConversationId,
    pub on_behalf_of: Option<UserId>,
    pub tool: String,
    #[schema(value_type = Object)]
    pub arguments: Value,
    pub status: ApprovalStatus,
    pub decided_by: Option<UserId>,
    pub reason: Option<String>,
    pub created_at: Time,
    pub expires_at: Time,
    /// If present, the call waits for its person to sign in to this connection, and for no approval.
    pub sign_in_to: Option<Name>,
    /// The emails of those who may answer, beside the admins.
    pub approvers: Vec<String>,
    /// Whether the caller may.
    pub may_answer: bool,
}

impl From<Model> for Approval {
    fn from(row: Model) -> Self {
        Self {
            id: row.id,
            agent: row.agent,
            run_id: row.run_id,
            parent_run_id: row.parent_run_id,
            conversation_id: row.conversation_id,
            on_behalf_of: row.person_id,
            tool: row.tool,
            arguments: serde_json::from_str(&row.arguments).unwrap_or_else(|_| json!({})),
            status: row.status,
            decided_by: row.decided_by,
            reason: row.reason,
            created_at: row.created_at,
            expires_at: row.expires_at,
            sign_in_to: row.sign_in_to,
            approvers: Vec::new(),
            may_answer: false,
        }
    }
}

#[derive(Clone, Debug, Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct ApprovalFilter {
    /// `pending` unless given.
    #[param(inline)]
    pub status: Option<ApprovalStatus>,
    #[param(inline)]
    pub conversation_id: Option<ConversationId>,
}

#[derive(Clone, Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Ruling {
    pub decision: Decision,
    /// The agent is told it with a denial.
    pub reason: Option<String>,
}

/// Asks whether the caller may answer. A request to sign in is its person's alone.
fn to_answer(access: &Access, row: &Model, approvers: &Appointees) -> Result<Grant> {
    let caller = access.caller().id();
    let is_own = row.person_id.is_some_and(|person| person.0 == caller);
    match row.sign_in_to {
        Some(_) if is_own => access.on_team(Action::ViewTeam),
        Some(_) => Err(Error::forbidden(
            "It waits for the run's person to sign in.",
        )),
        None => {
            let facts = Resource::Approval {
                team: row.team_id.0,
                approves: approvers.has(caller),
                is_own,
            };
            access.decide(Action::AnswerApproval, &facts)
        }
    }
}

async fn approvers_of(grant: &Grant, rows: &[Model]) -> Result<HashMap<AgentId, Appointees>> {
    if rows.is_empty() {
        return Ok(HashMap::new());
    }
    let asking = agents::Entity::find()
        .filter(agents::Column::Id.is_in(rows.iter().map(|row| row.agent_id)));
    let pairs = asking
        .select_only()
        .columns([agents::Column::Id, agents::Column::Approvers])
        .into_tuple();
    let pairs: Vec<(AgentId, AsJson<Appointees>)> = pairs.all(grant.db()).await?;
    Ok(pairs
        .into_iter()
        .map(|(agent, AsJson(approvers))| (agent, approvers))
        .collect())
}

/// Sharing a conversation does not share what the agent keeps for its owner.
fn shown(access: &Access, mut row: Model, approvers: &HashMap<AgentId, Appointees>) -> Approval {
    let mut approvers = approvers.get(&row.agent_id).cloned().unwrap_or_default();
    let may_answer = to_answer(access, &row, &approvers).is_ok();
    let is_own = row
        .person_id
        .is_some_and(|person| person.0 == access.caller().id());
    let may_read = is_own || may_answer || access.can(Action::InspectTeam);
    if row.tool.parse().is_ok_and(Tool::is_private) && !may_read {
        row.arguments.clear();
    }
    if let Some(person) = row.person_id {
        approvers.remove(person);
    }
    let approvers = if row.sign_in_to.is_some() {
        Vec::new()
    } else {
        approvers.emails()
    };
    Approval {
        approvers,
        may_answer,
        ..row.into()
    }
}

/// A member sees those of the conversations that are open to them, and those of the agents that they approve for.
fn visible(access: &Access) -> Result<(Grant, Select<Entity>)> {
    let grant = access.on_team(Action::ViewTeam)?;
    let open = || {
        let theirs = crate::agents::of_team(grant.team())
            .filter(agents::Column::Approvers.contains(access.caller().id().to_string()))
            .select_only()
            .column(agents::Column::Id);
        let to_approve = Column::AgentId
            .in_subquery(theirs.into_query())
            .and(Column::SignInTo.is_null());
        Column::ConversationId
            .in_subquery(conversations::ids_open_to(access, grant.team()))
            .or(to_approve)
    };
    let wanted = Condition::all()
        .add(Column::TeamId.eq(grant.team()))
        .add_option((!access.can(Action::InspectTeam)).then(open));
    Ok((grant, Entity::find().filter(wanted)))
}

pub async fn list(
    access: &Access,
    filter: &ApprovalFilter,
    paging: &Paging,
) -> Result<Page<Approval>> {
    let (grant, rows) = visible(access)?;
    let wanted = Condition::all().add(Column::Status.eq(filter.status.unwrap_or_default()));
    let rows = rows.filter(
        wanted.add_option(
            filter
                .conversation_id
                .map(|id| Column::ConversationId.eq(id)),
        ),
    );
    let page = paging
        .fetch(grant.db(), rows, Column::Id, |row| row.id)
        .await?;
    let approvers = approvers_of(&grant, &page.items).await?;
    Ok(page.map(|row| shown(access, row, &approvers)))
}

/// The latest hundred that a run or its children asked for, whatever became of them.
pub async fn of_run_and_children(access: &Access, run: RunId) -> Result<Vec<Approval>> {
    let (grant, rows) = visible(access)?;
    let rows = rows
        .filter(Column::RunId.eq(run).or(Column::ParentRunId.eq(run)))
        .order_by_desc(Column::Id)
        .limit(100);
    let rows = rows.all(grant.db()).await?;
    let approvers = approvers_of(&grant, &rows).await?;
    Ok(rows
        .into_iter()
        .rev()
        .map(|row| shown(access, row, &approvers))
        .collect())
}

async fn find(access: &Access, id: ApprovalId) -> Result<(Model, HashMap<AgentId, Appointees>)> {
    let (grant, rows) = visible(access)?;
    let found = rows.filter(Column::Id.eq(id)).one(grant.db()).await?;
    let row = found.ok_or_else(|| Error::not_found("approval", id))?;
    let approvers = approvers_of(&grant, std::slice::from_ref(&row)).await?;
    Ok((row, approvers))
}

pub async fn get(access: &Access, id: ApprovalId) -> Result<Approval> {
    let (row, approvers) = find(access, id).await?;
    Ok(shown(access, row, &approvers))
}

/// Lets the calls go on that wait for this person to sign in to this connection.
pub(crate) async fn note_sign_in(
    commit: &mut Commit,
    grant: &Grant,
    connection: &Name,
    person: UserId,
) -> Result<()> {
    let waiting = Entity::find()
        .filter(Column::TeamId.eq(grant.team()))
        .filter(Column::Status.eq(ApprovalStatus::Pending))
        .filter(Column::SignInTo.eq(connection.clone()))
        .filter(Column::PersonId.eq(person));
    for row in waiting.all(commit).await? {
        settle(
            commit,
            grant,
            Model {
                status: ApprovalStatus::Approved,
                decided_by: Some(person),
                ..row
            },
        )
        .await?;
    }
    Ok(())
}

pub async fn decide(access: &Access, id: ApprovalId, ruling: Ruling) -> Result<Approval> {
    let (row, approvers) = find(access, id).await?;
    let grant = to_answer(
        access,
        &row,
        &approvers.get(&row.agent_id).cloned().unwrap_or_default(),
    )?;
    if let (Some(connection), Decision::Approve) = (&row.sign_in_to, ruling.decision) {
        return Err(Error::invalid(
            "decision",
            format!("The call goes on once you have signed in to {connection}."),
        ));
    }
    let reason = ruling.reason.filter(|reason| !reason.trim().is_empty());
    let reason = reason
        .map(|reason| text::phrase("reason", &reason, 1000))
        .transpose()?;
    let mut commit = Commit::begin(&grant).await?;
    let row = Entity::find_by_id(id)
        .one(&commit)
        .await?
        .ok_or_else(|| Error::not_found("approval", id))?;
    if row.status != ApprovalStatus::Pending || row.expires_at <= commit.now {
        let status = if row.status == ApprovalStatus::Pending {
            ApprovalStatus::Expired
        } else {
            row.status
        };
        return Err(Error::conflict(
            "already_decided",
            format!("The request is already {status}."),
        ));
    }
    let status = if ruling.decision == Decision::Approve {
        ApprovalStatus::Approved
    } else {
        ApprovalStatus::Denied
    };
    let row = settle(
        &mut commit,
        &grant,
        Model {
            status,
            reason,
            decided_by: grant.author.on_behalf_of,
            ..row
        },
    )
    .await?;
    commit.finish_if_recorded().await?;
    Ok(shown(access, row, &approvers))
}

/// Stores how a request ended, and wakes its run.
async fn settle(commit: &mut Commit, grant: &Grant, row: Model) -> Result<Model> {
    // Not when it expired: the run could not go on before now, so an outage must not count against its time limit.
    let row = Model {
        decided_at: Some(commit.now),
        ..row
    };
    let detail = DecisionDetail {
        approval: row.detail(grant),
        reason: row.reason.as_deref(),
    };
    let event = match row.status {
        status if let Some(connection) = &row.sign_in_to => Event::ConsentEnded {
            approval_id: row.id,
            connection,
            status,
        },
        ApprovalStatus::Approved => Event::ApprovalApproved(detail),
        ApprovalStatus::Denied => Event::ApprovalDenied(detail),
        ApprovalStatus::Expired => Event::ApprovalExpired(detail),
        ApprovalStatus::Pending | ApprovalStatus::Withdrawn => Event::ApprovalWithdrawn(detail),
    };
    let mut draft = grant
        .about(row.agent_id)
        .draft(event)
        .in_run(row.run_id, row.parent_run_id);
    draft.author.on_behalf_of = row.person_id;
    commit.record_all([draft]);
    let counted = runs::Entity::update_many().col_expr(
        runs::Column::Decisions,
        Expr::col(runs::Column::Decisions).add(1),
    );
    for run in counted
        .filter(runs::Column::Id.eq(row.run_id))
        .exec_with_returning(commit)
        .await?
    {
        commit
            .tell(
                &[run.id],
                Control {
                    decisions: run.decisions,
                    ..Control::default()
                },
            )
            .await?;
    }
    commit.save(row.clone()).await?;
    Ok(row)
}

impl Model {
    fn detail(&self, grant: &Grant) -> ApprovalDetail<'_> {
        let arguments_digest = grant.digest(&self.arguments);
        ApprovalDetail {
            approval_id: self.id,
            tool: &self.tool,
            call: self.call,
            arguments_digest,
        }
    }
}
