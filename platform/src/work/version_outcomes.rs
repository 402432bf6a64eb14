//! How an agent's runs ended under each of its versions, and what they cost.

use std::collections::BTreeMap;

use sea_orm::sea_query::{Expr, ExprTrait};
use sea_orm::{ColumnTrait, Condition, QueryFilter, QueryOrder, QuerySelect};
use serde::Serialize;
use utoipa::ToSchema;

use crate::agents::versioning::{self, agent_versions};
use crate::kernel::access::Action;
use crate::kernel::store::dialect::total;
use crate::model::audit::Actor;
use crate::model::ids::RunId;
use crate::model::money::Money;
use crate::model::page::{Page, Paging};
use crate::model::report::ReportStatus;
use crate::model::runs::RunStatus;
use crate::model::tables::runs::Column;
use crate::model::time::Time;
use crate::work::runs;
use crate::{Access, Result};

/// Only so many of an agent's latest runs are counted, so that a page takes no longer as they grow.
const MOST_COUNTED: u64 = 20_000;

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct VersionOutcomes {
    pub version: i64,
    pub time: Time,
    pub actor: Actor,
    /// Live runs that started under it and have ended, among the agent's latest 20,000.
    pub runs: i64,
    /// How many ended each way: a task by its report, and another run by its status.
    pub outcomes: BTreeMap<ReportStatus, i64>,
    /// With that of their children.
    pub cost_usd: Money,
    /// A model had no price, so the cost leaves out its calls.
    pub unpriced: bool,
}

pub async fn list(access: &Access, agent: &str, paging: &Paging) -> Result<Page<VersionOutcomes>> {
    let (grant, agent) = access.on_agent(Action::ReadAudit, agent).await?;
    let versions = paging
        .fetch(
            grant.db(),
            versioning::of_agent(agent.id),
            agent_versions::Column::Version,
            |row| row.version,
        )
        .await?;
    let own = || {
        runs::of_team(grant.team())
            .filter(Column::AgentId.eq(agent.id))
            .select_only()
    };
    let too_old = own()
        .column(Column::Id)
        .order_by_desc(Column::Id)
        .offset(MOST_COUNTED);
    let too_old: Option<RunId> = too_old.into_tuple().one(grant.db()).await?;
    let keys = [Column::AgentVersion, Column::Status, Column::ReportStatus];
    let counted = own()
        .filter(Condition::all().add_option(too_old.map(|id| Column::Id.gt(id))))
        .filter(Column::AgentVersion.is_in(versions.items.iter().map(|row| row.version)))
        .filter(Column::TrialId.is_null())
        .filter(Column::FinishedAt.is_not_null())
        .columns(keys)
        .expr(Column::Id.count())
        .expr(total(
            Expr::col(Column::Cost).add(Expr::col(Column::ChildrenCost)),
        ))
        .expr(total(Expr::case(Expr::col(Column::Unpriced), 1).finally(0)));
    let groups: Vec<(i64, RunStatus, Option<ReportStatus>, i64, Money, i64)> = keys
        .into_iter()
        .fold(counted, QuerySelect::group_by)
        .into_tuple()
        .all(grant.db())
        .await?;
    Ok(versions.map(|row| {
        let mut line = VersionOutcomes {
            version: row.version,
            time: row.created_at,
            actor: row.author.0,
            runs: 0,
            outcomes: BTreeMap::new(),
            cost_usd: Money(0),
            unpriced: false,
        };
        for (_, status, reported, count, cost, unpriced) in
            groups.iter().filter(|group| group.0 == row.version)
        {
            line.runs += count;
            *line
                .outcomes
                .entry(reported.unwrap_or((*status).into()))
                .or_default() += count;
            line.cost_usd += *cost;
            line.unpriced |= *unpriced > 0;
        }
        line
    }))
}
