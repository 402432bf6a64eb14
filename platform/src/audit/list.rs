//! Finding entries.

use std::time::Duration;

use sea_orm::sea_query::{Expr, ExprTrait, Func, LikeExpr, Query};
use sea_orm::{ColumnTrait, Condition, EntityTrait, QueryFilter, QueryOrder, QuerySelect, Select};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use uuid::Uuid;

use super::{Entry, Outcome, chain};
use crate::access::{Action, Grant};
use crate::ids::{RunId, UserId};
use crate::page::{Page, Paging};
use crate::store::dialect::total;
use crate::store::tables::audit_entries::{self, Column};
use crate::store::tables::{agents, users};
use crate::text::storable;
use crate::time::{self, Time};
use crate::{Access, Caller, Error, Result};

#[derive(Clone, Debug, Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Filter {
    /// An action such as `tool.called`, or a family such as `tool`.
    pub action: Option<String>,
    #[param(inline)]
    pub outcome: Option<Outcome>,
    /// An id, an agent's name or a person's email.
    pub actor: Option<String>,
    /// A person's id or email.
    pub on_behalf_of: Option<String>,
    pub tool: Option<String>,
    #[param(inline)]
    pub run_id: Option<RunId>,
    #[param(inline)]
    pub parent_run_id: Option<RunId>,
    /// From this time on.
    #[param(inline)]
    pub since: Option<Time>,
    /// Before this time.
    #[param(inline)]
    pub until: Option<Time>,
    /// Text that occurs in the entry.
    pub q: Option<String>,
}

/// An entry, and the cursor that stands just past it in the list that it came from.
#[derive(Clone, Debug)]
pub struct Listed {
    pub cursor: i64,
    pub entry: Entry,
}

/// The entries of one agent's chain, or those of the team and all its agents in the order that they were committed.
pub async fn list(access: &Access, agent: Option<&str>, filter: &Filter, paging: &Paging) -> Result<Page<Listed>> {
    page(&scope(access, agent).await?, filter, paging).await
}

/// What concerns no team, such as accounts and sign-ins.
pub async fn list_installation(caller: &Caller, filter: &Filter, paging: &Paging) -> Result<Page<Listed>> {
    page(&caller.on_installation(Action::ManageInstallation)?, filter, paging).await
}

/// One entry of an agent's chain, or of the team's own.
pub async fn get(access: &Access, agent: Option<&str>, seq: i64) -> Result<Entry> {
    let grant = scope(access, agent).await?;
    let row = of_chain(&grant).filter(Column::Seq.eq(seq)).one(grant.db()).await?;
    read(&row.ok_or_else(|| Error::not_found("audit entry", seq))?)
}

pub(super) fn of_chain(grant: &Grant) -> Select<audit_entries::Entity> {
    audit_entries::Entity::find().filter(Column::ChainId.eq(grant.chain()))
}

fn read(row: &audit_entries::Model) -> Result<Entry> {
    let changed =
        |_| chain::broken(format!("Entry {} of chain {} was changed: it can't be read.", row.seq, row.chain_id));
    serde_json::from_str(&row.entry).map_err(changed)
}

#[derive(Clone, Copy, Debug, Serialize, ToSchema)]
pub struct Bucket {
    pub start: Time,
    pub entries: i64,
    /// Those that were denied or ended in an error.
    pub problems: i64,
}

/// How many entries match in each span of time. Spans without any are left out.
pub async fn activity(access: &Access, agent: Option<&str>, filter: &Filter, span: Duration) -> Result<Vec<Bucket>> {
    let grant = scope(access, agent).await?;
    let width = Ord::max(time::millis(span), 1);
    // A literal, because PostgreSQL can't tell that two parameters group alike.
    let bucket = || Expr::col(Column::Time).div(Expr::Constant(width.into()));
    let problem = Expr::case(Column::Outcome.eq(Outcome::Ok), 0).finally(1);
    let counted = matching(&grant, filter).select_only().expr(bucket()).expr(Column::Seq.count()).expr(total(problem));
    let rows: Vec<(i64, i64, i64)> =
        counted.group_by(bucket()).order_by_asc(bucket()).into_tuple().all(grant.db()).await?;
    Ok(rows
        .into_iter()
        .map(|(index, entries, problems)| Bucket { start: Time(index * width), entries, problems })
        .collect())
}

pub(super) async fn scope(access: &Access, agent: Option<&str>) -> Result<Grant> {
    access.on_agent_or_team(agent, Action::ReadAudit, Action::InspectTeam).await
}

async fn page(grant: &Grant, filter: &Filter, paging: &Paging) -> Result<Page<Listed>> {
    let one_chain = grant.agent().is_ok();
    let key = |row: &audit_entries::Model| if one_chain { row.seq } else { row.position };
    let column = if one_chain { Column::Seq } else { Column::Position };
    let rows = paging.fetch(grant.db(), matching(grant, filter), column, key).await?;
    rows.try_map(|row| Ok(Listed { cursor: key(&row), entry: read(&row)? }))
}

fn matching(grant: &Grant, filter: &Filter) -> Select<audit_entries::Entity> {
    let typed = |text: &Option<String>| text.as_deref().map(str::trim).filter(|text| !text.is_empty()).map(storable);
    let conditions = [
        Some(grant.agent().map_or(Column::TeamId.eq(grant.team()), |agent| Column::ChainId.eq(agent))),
        typed(&filter.action).map(|action| Column::Action.eq(&action).or(Column::Action.like(like("", &action, ".%")))),
        filter.outcome.map(|outcome| Column::Outcome.eq(outcome)),
        typed(&filter.actor).map(|who| is(Column::ActorId, &who, grant)),
        typed(&filter.on_behalf_of).map(|who| is(Column::OnBehalfOf, &who, grant)),
        typed(&filter.tool).map(|tool| Column::Tool.eq(tool)),
        filter.run_id.map(|run| Column::RunId.eq(run)),
        filter.parent_run_id.map(|run| Column::ParentRunId.eq(run)),
        filter.since.map(|time| Column::Time.gte(time)),
        filter.until.map(|time| Column::Time.lt(time)),
        typed(&filter.q).map(|text| mentions(&text)),
    ];
    audit_entries::Entity::find().filter(conditions.into_iter().fold(Condition::all(), Condition::add_option))
}

/// SQLite folds the case of ASCII only, so the text as it was typed is tried as well.
fn mentions(text: &str) -> Expr {
    let as_stored = serde_json::Value::from(crate::text::clip(text, 200)).to_string();
    let as_stored = &as_stored[1..as_stored.len() - 1];
    let folded = Func::lower(Expr::col(Column::Entry)).like(like("%", &as_stored.to_lowercase(), "%"));
    folded.or(Column::Entry.like(like("%", as_stored, "%")))
}

fn like(before: &str, literal: &str, after: &str) -> LikeExpr {
    let escaped = literal.replace('!', "!!").replace('%', "!%").replace('_', "!_");
    LikeExpr::new(format!("{before}{escaped}{after}")).escape('!')
}

fn is(column: Column, who: &str, grant: &Grant) -> Expr {
    if let Ok(id) = who.parse::<Uuid>() {
        return column.eq(UserId(id));
    }
    let (who, mut ids) = (who.to_lowercase(), Query::select());
    if who.contains('@') {
        ids.column(users::Column::Id).from(users::Entity).and_where(users::Column::Email.eq(who));
    } else {
        let named = agents::Column::TeamId.eq(grant.team()).and(agents::Column::Name.eq(who));
        ids.column(agents::Column::Id).from(agents::Entity).and_where(named);
    }
    column.in_subquery(ids)
}
