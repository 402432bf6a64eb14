//! What was spent, kept as one row per day, agent, parent and model, and as one per day and person.

use std::collections::BTreeMap;

use sea_orm::sea_query::{Expr, ExprTrait, Query};
use sea_orm::{ColumnTrait, Condition, ConnectionTrait, EntityTrait, QueryFilter};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use uuid::Uuid;

use crate::kernel::access::Action;
use crate::kernel::commit::Commit;
use crate::kernel::store;
use crate::kernel::store::dialect::total;
use crate::model::columns::words;
use crate::model::ids::{AgentId, TeamId, UserId};
use crate::model::money::{Money, Payer};
use crate::model::tables::spend::{self, Column};
use crate::model::tables::{person_spend, teams};
use crate::model::text::Name;
use crate::model::time::Time;
use crate::{Access, Result, agents};

pub(crate) const NOT_DELEGATED: AgentId = AgentId(Uuid::nil());

words! {
    #[derive(Default)]
    pub enum Grouping as "lowercase" { #[default] Team, Agent, Link, Model, Day }
}

#[derive(Clone, Debug, Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct UsageQuery {
    #[serde(default)]
    #[param(inline)]
    pub by: Grouping,
    /// The first day to count. Without it, the start of this month.
    #[param(inline)]
    pub since: Option<Time>,
    /// Days that begin at or after this time are left out.
    #[param(inline)]
    pub until: Option<Time>,
}

/// What the rows of a line have in common. The other fields are absent.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, ToSchema)]
pub struct Group {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub day: Option<Time>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parent: Option<Name>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent: Option<Name>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, ToSchema)]
pub struct UsageLine {
    #[serde(flatten)]
    pub group: Group,
    pub calls: i64,
    pub input_tokens: i64,
    pub output_tokens: i64,
    pub cache_read_tokens: i64,
    pub cache_write_tokens: i64,
    /// Calls to a model that had no price add nothing here.
    pub cost_usd: Money,
    pub unpriced_calls: i64,
}

/// The team's usage. Each call is counted once, under the agent that made it.
pub async fn usage(access: &Access, query: &UsageQuery) -> Result<Vec<UsageLine>> {
    let grant = access.on_team(Action::InspectTeam)?;
    let start = query.since.map_or_else(
        || access.platform().clock.now().start_of_month(),
        Time::start_of_day,
    );
    let days = Condition::all()
        .add(Column::Day.gte(start))
        .add_option(query.until.map(|end| Column::Day.lt(end)));
    let rows = spend::Entity::find()
        .filter(Column::TeamId.eq(grant.team()))
        .filter(days)
        .all(grant.db())
        .await?;
    let names = agents::names(access).await?;
    let name = |id: AgentId| names.get(&id).cloned();

    let mut lines = BTreeMap::<Group, UsageLine>::new();
    for row in rows {
        let group = match query.by {
            Grouping::Team => Group::default(),
            Grouping::Agent => Group {
                agent: name(row.agent_id),
                ..Group::default()
            },
            Grouping::Link if row.parent_id == NOT_DELEGATED => continue,
            Grouping::Link => Group {
                parent: name(row.parent_id),
                agent: name(row.agent_id),
                ..Group::default()
            },
            Grouping::Model => Group {
                model: Some(row.model),
                ..Group::default()
            },
            Grouping::Day => Group {
                day: Some(row.day),
                ..Group::default()
            },
        };
        let line = lines.entry(group).or_default();
        line.calls += row.calls;
        line.unpriced_calls += row.unpriced_calls;
        line.input_tokens += row.input_tokens;
        line.output_tokens += row.output_tokens;
        line.cache_read_tokens += row.cache_read_tokens;
        line.cache_write_tokens += row.cache_write_tokens;
        line.cost_usd += row.cost;
    }
    Ok(lines
        .into_iter()
        .map(|(group, line)| UsageLine { group, ..line })
        .collect())
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Spent {
    pub cost: Money,
    pub calls: i64,
    /// The cost leaves these out.
    pub unpriced_calls: i64,
}

/// What a payer in the team has spent from a day on.
pub(crate) async fn since(
    database: &impl ConnectionTrait,
    team: TeamId,
    payer: Payer,
    day: Time,
) -> Result<Spent> {
    let [team_id, agent_id, parent_id, person_id] =
        ["team_id", "agent_id", "parent_id", "person_id"].map(Expr::col);
    let mut sums = Query::select();
    match payer {
        // By way of the teams, so that the key finds each one's recent days.
        Payer::Installation => sums.from(spend::Entity).and_where(
            team_id.in_subquery(
                Query::select()
                    .column(teams::Column::Id)
                    .from(teams::Entity)
                    .take(),
            ),
        ),
        Payer::Operator | Payer::Team => sums.from(spend::Entity).and_where(team_id.eq(team)),
        Payer::Agent(id) => sums
            .from(spend::Entity)
            .and_where(team_id.eq(team).and(agent_id.eq(id).or(parent_id.eq(id)))),
        Payer::Person(id) => sums
            .from(person_spend::Entity)
            .and_where(team_id.eq(team).and(person_id.eq(id))),
    };
    sums.and_where(Expr::col("day").gte(day))
        .exprs(["cost", "calls", "unpriced_calls"].map(|column| total(Expr::col(column))));
    let row = database.query_one(&sums).await?;
    let (cost, calls, unpriced_calls) = row
        .map(|row| row.try_get_many_by_index())
        .transpose()?
        .unwrap_or_default();
    Ok(Spent {
        cost,
        calls,
        unpriced_calls,
    })
}

/// Adds calls to their days' rows. Each comes with the person whom it was for.
pub(crate) async fn add(
    commit: &Commit,
    calls: impl IntoIterator<Item = (spend::Model, Option<UserId>)>,
) -> Result<()> {
    // One statement may not update a row twice.
    let mut merged = BTreeMap::new();
    let mut by_person = BTreeMap::new();
    for (call, person) in calls {
        if let Some(person_id) = person {
            let (team_id, day) = (call.team_id, call.day);
            let nothing = person_spend::Model {
                team_id,
                person_id,
                day,
                calls: 0,
                unpriced_calls: 0,
                cost: Money(0),
            };
            let sum = by_person
                .entry((team_id, person_id, day))
                .or_insert(nothing);
            sum.calls += call.calls;
            sum.unpriced_calls += call.unpriced_calls;
            sum.cost += call.cost;
        }
        let key = (call.day, call.agent_id, call.parent_id, call.model.clone());
        let merge = |sum: &mut spend::Model| {
            sum.calls += call.calls;
            sum.unpriced_calls += call.unpriced_calls;
            sum.input_tokens += call.input_tokens;
            sum.output_tokens += call.output_tokens;
            sum.cache_read_tokens += call.cache_read_tokens;
            sum.cache_write_tokens += call.cache_write_tokens;
            sum.cost += call.cost;
        };
        merged.entry(key).and_modify(merge).or_insert(call);
    }
    let sums = &["calls", "unpriced_calls", "cost"];
    store::insert(commit, by_person.into_values(), store::SameKey::AddTo(sums)).await?;
    let sums = &[
        "calls",
        "unpriced_calls",
        "input_tokens",
        "output_tokens",
        "cache_read_tokens",
        "cache_write_tokens",
        "cost",
    ];
    store::insert(commit, merged.into_values(), store::SameKey::AddTo(sums)).await
}
