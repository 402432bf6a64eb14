//! Whether delegating over a link pays: how its tasks ended, what they took, and how much they kept from the parent.

use std::collections::BTreeMap;

use sea_orm::sea_query::{Expr, ExprTrait};
use sea_orm::{ColumnTrait, Condition, FromQueryResult, QueryFilter, QuerySelect};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::kernel::access::Action;
use crate::kernel::store::dialect::total;
use crate::model::ids::AgentId;
use crate::model::money::Money;
use crate::model::report::ReportStatus;
use crate::model::tables::runs::Column;
use crate::model::text::Name;
use crate::model::time::{DAY, Time};
use crate::work::runs;
use crate::{Access, Result, agents};

/// Below this, the subagent hands back at least half of all that it read and wrote.
const RATIO_NEAR_ONE: f64 = 2.0;
/// Fewer complete tasks than this are no ground for advice against a link.
const TELLING_TASKS: i64 = 5;

#[derive(Clone, Debug, Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct OutcomeQuery {
    pub parent: Option<String>,
    pub subagent: Option<String>,
    /// Without it, the last 30 days.
    #[param(inline)]
    pub since: Option<Time>,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct LinkOutcomes {
    pub parent: Name,
    pub subagent: Name,
    /// Tasks that have ended.
    pub tasks: i64,
    /// How many ended with each report status.
    pub outcomes: BTreeMap<ReportStatus, i64>,
    pub mean_milliseconds: i64,
    pub cost_usd: Money,
    /// Tasks whose model had no price. The cost leaves them out.
    pub unpriced_tasks: i64,
    pub tokens_consumed: i64,
    /// What the subagent read in tool results and wrote, counted once. Its fixed prompt is left out, because the parent
    /// would not have needed that.
    pub tokens_worked: i64,
    pub tokens_returned: i64,
    /// Tokens worked for each that was returned.
    pub ratio: f64,
    pub cheaper_inline: bool,
    /// The ratio in plain words.
    pub verdict: String,
    pub last_task_at: Time,
}

#[derive(FromQueryResult)]
struct Group {
    parent_agent_id: AgentId,
    agent_id: AgentId,
    report_status: ReportStatus,
    tasks: i64,
    milliseconds: i64,
    spent: Money,
    unpriced_tasks: i64,
    consumed: i64,
    worked: i64,
    returned: i64,
    latest: Time,
}

/// One line for each pair of parent and subagent between which a task has ended.
pub async fn outcomes(access: &Access, query: &OutcomeQuery) -> Result<Vec<LinkOutcomes>> {
    let grant = access.on_team(Action::InspectTeam)?;
    let since = query
        .since
        .unwrap_or_else(|| access.platform().clock.now().before(DAY * 30));
    let mut wanted = Condition::all()
        .add(Column::ReportStatus.is_not_null())
        .add(Column::TrialId.is_null())
        .add(Column::CreatedAt.gte(since));
    for (name, column) in [
        (&query.parent, Column::ParentAgentId),
        (&query.subagent, Column::AgentId),
    ] {
        if let Some(name) = name {
            wanted = wanted.add(column.eq(agents::find(grant.db(), grant.team(), name).await?.id));
        }
    }
    let keys = [Column::ParentAgentId, Column::AgentId, Column::ReportStatus];
    let grouped = keys.into_iter().fold(
        runs::of_team(grant.team()).filter(wanted),
        QuerySelect::group_by,
    );
    let groups: Vec<Group> = grouped
        .select_only()
        .columns(keys)
        .expr_as(Column::Id.count(), "tasks")
        .expr_as(
            total(Expr::col(Column::FinishedAt).sub(Expr::col(Column::StartedAt))),
            "milliseconds",
        )
        .expr_as(total(Expr::col(Column::Cost)), "spent")
        .expr_as(
            total(Expr::case(Expr::col(Column::Unpriced), 1).finally(0)),
            "unpriced_tasks",
        )
        .expr_as(
            total(Expr::col(Column::InputTokens).add(Expr::col(Column::OutputTokens))),
            "consumed",
        )
        .expr_as(total(Expr::col(Column::TokensReturned)), "returned")
        .expr_as(total(Expr::col(Column::TokensWorked)), "worked")
        .expr_as(Column::CreatedAt.max(), "latest")
        .into_model()
        .all(grant.db())
        .await?;

    let names = agents::names(access).await?;
    let mut by_link = BTreeMap::<(&Name, &Name), Vec<Group>>::new();
    for group in groups {
        if let Some(ends) = names
            .get(&group.parent_agent_id)
            .zip(names.get(&group.agent_id))
        {
            by_link.entry(ends).or_default().push(group);
        }
    }
    Ok(by_link
        .into_iter()
        .map(|((parent, subagent), groups)| summarize(parent, subagent, &groups))
        .collect())
}

fn summarize(parent: &Name, subagent: &Name, groups: &[Group]) -> LinkOutcomes {
    let sum = |of: fn(&Group) -> i64| groups.iter().map(of).sum::<i64>();
    let tasks = sum(|group| group.tasks);
    let consumed = sum(|group| group.consumed);
    let returned = sum(|group| group.returned);
    let worked = sum(|group| group.worked);
    let ratio = (worked as f64 / Ord::max(returned, 1) as f64 * 10.0).round() / 10.0;
    let complete = groups
        .iter()
        .filter(|group| group.report_status == ReportStatus::Complete);
    let is_telling = complete.map(|group| group.tasks).sum::<i64>() >= TELLING_TASKS;
    let cheaper_inline = consumed > 0 && ratio < RATIO_NEAR_ONE && is_telling;
    let verdict = if consumed == 0 {
        "No model has worked on these tasks, so there is nothing to compare.".to_owned()
    } else if cheaper_inline {
        format!(
            "{subagent} returns about as much as it reads, so this work would be cheaper done inline by {parent}."
        )
    } else if ratio < RATIO_NEAR_ONE {
        "Too few tasks were complete to tell whether delegating pays.".to_owned()
    } else {
        format!(
            "{subagent} works through {ratio} tokens for each one that reaches the context of {parent}."
        )
    };
    LinkOutcomes {
        parent: parent.clone(),
        subagent: subagent.clone(),
        tasks,
        outcomes: groups
            .iter()
            .map(|group| (group.report_status, group.tasks))
            .collect(),
        mean_milliseconds: sum(|group| group.milliseconds) / Ord::max(tasks, 1),
        cost_usd: Money(sum(|group| group.spent.0)),
        unpriced_tasks: sum(|group| group.unpriced_tasks),
        tokens_consumed: consumed,
        tokens_worked: worked,
        tokens_returned: returned,
        ratio,
        cheaper_inline,
        verdict,
        last_task_at: groups
            .iter()
            .map(|group| group.latest)
            .max()
            .unwrap_or_default(),
    }
}
