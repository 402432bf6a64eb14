//! Warning of a budget that is nearly spent, in the inbox and at the webhooks, once in its day or month.

use sea_orm::sea_query::ExprTrait;
use sea_orm::{ColumnTrait, ConnectionTrait, EntityTrait, QueryFilter, QuerySelect, Select};
use serde::Serialize;
use serde_json::json;
use utoipa::ToSchema;
use uuid::Uuid;

use self::budget_warnings::{Column, Entity, Model};
use crate::automation::webhooks::{Announcement, Topic};
use crate::kernel::access::{Action, Grant};
use crate::kernel::commit::Commit;
use crate::kernel::effect::PendingWrite;
use crate::model::audit::Event;
use crate::model::columns::table;
use crate::model::ids::{AgentId, TeamId, UserId, WarningId};
use crate::model::money::{Holder, Money, Payer, Period};
use crate::model::page::{Page, Paging};
use crate::model::tables::{agents, person_spend, spend as days, teams, users};
use crate::model::time::Time;
use crate::resources::caps::{TeamCaps, payers_above_agents};
use crate::work::spend;
use crate::{Access, Error, Platform, Result};

const PERCENT: i64 = 80;

table!(budget_warnings "budget_warnings" { id: WarningId } {
    pub team_id: TeamId,
    pub holder: Holder,
    pub holder_id: Uuid,
    pub period: Period,
    pub cap: Money,
    pub dismissed: bool,
    pub ends_at: Time,
    pub created_at: Time,
});

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct BudgetWarning {
    pub id: WarningId,
    pub holder: Holder,
    /// The agent's name or the person's email.
    pub name: Option<String>,
    pub period: Period,
    /// `null` for the installation's, which is no one team's business.
    pub cap_usd: Option<Money>,
    pub message: String,
    /// When the day or the month ends, and the warning with it.
    pub ends_at: Time,
    pub created_at: Time,
}

impl Model {
    async fn shown(self, database: &impl ConnectionTrait) -> Result<BudgetWarning> {
        let Self {
            id,
            holder,
            holder_id,
            period,
            cap,
            ends_at,
            created_at,
            ..
        } = self;
        let name = match holder {
            Holder::Agent => agents::Entity::find_by_id(AgentId(holder_id))
                .one(database)
                .await?
                .map(|agent| agent.name.to_string()),
            Holder::Person => users::Entity::find_by_id(UserId(holder_id))
                .one(database)
                .await?
                .map(|user| user.email),
            _ => None,
        };
        let budget = match (holder, &name) {
            (Holder::Installation, _) => {
                format!("the {period} budget of the installation, which all its teams share,")
            }
            (Holder::Operator, _) => {
                format!("the {period} budget of {cap} that an operator has set for the team")
            }
            (_, Some(name)) => format!("the {period} budget of {cap} for {name}"),
            (_, None) => format!("the team's {period} budget of {cap}"),
        };
        Ok(BudgetWarning {
            id,
            holder,
            name,
            period,
            cap_usd: (holder != Holder::Installation).then_some(cap),
            message: format!("At least {PERCENT}% of {budget} is spent."),
            ends_at,
            created_at,
        })
    }
}

/// Those that still stand. A member sees only those of their own budget.
fn visible(access: &Access) -> Result<(Grant, Select<Entity>)> {
    let grant = access.on_team(Action::ViewTeam)?;
    let mut rows = Entity::find()
        .filter(Column::TeamId.eq(grant.team()))
        .filter(Column::EndsAt.gt(access.platform().clock.now()))
        .filter(Column::Dismissed.eq(false));
    if !access.can(Action::InspectTeam) {
        rows = rows.filter(Column::HolderId.eq(access.caller().id()));
    }
    Ok((grant, rows))
}

pub async fn list(access: &Access, paging: &Paging) -> Result<Page<BudgetWarning>> {
    let (grant, rows) = visible(access)?;
    let Page {
        items: rows,
        next_cursor,
    } = paging
        .fetch(grant.db(), rows, Column::Id, |row| row.id)
        .await?;
    let mut items = Vec::new();
    for row in rows {
        items.push(row.shown(grant.db()).await?);
    }
    Ok(Page { items, next_cursor })
}

/// For everybody who sees it.
pub async fn dismiss(access: &Access, id: WarningId) -> Result<()> {
    let grant = access.on_team(Action::ManageTeam)?;
    let commit = Commit::begin(&grant).await?;
    let row = visible(access)?
        .1
        .filter(Column::Id.eq(id))
        .one(&commit)
        .await?;
    let row = row.ok_or_else(|| Error::not_found("warning", id))?;
    commit
        .save(Model {
            dismissed: true,
            ..row
        })
        .await?;
    commit
        .finish(&grant, Event::WarningDismissed { warning_id: id })
        .await
}

/// Looks at the budgets of everybody who has spent something today.
pub async fn raise_due(platform: &Platform) -> Result<()> {
    let now = platform.clock.now();
    let all_teams = teams::Entity::find()
        .select_only()
        .column(teams::Column::Id);
    let today = days::Entity::find()
        .filter(days::Column::TeamId.in_subquery(sea_orm::QueryTrait::into_query(all_teams)))
        .filter(days::Column::Day.eq(now.start_of_day()));
    let busy: Vec<TeamId> = today
        .select_only()
        .column(days::Column::TeamId)
        .distinct()
        .into_tuple()
        .all(platform.db())
        .await?;
    for team in busy {
        let caps = TeamCaps::load(platform.db(), team).await?;
        for payer in payers(platform, team, now).await? {
            for (period, cap) in caps.binding(payer).each() {
                let spent = spend::since(platform.db(), team, payer, period.start(now))
                    .await?
                    .cost;
                if spent > Money(0) && spent.0 >= cap.0 * PERCENT / 100 {
                    let (holder, id) = payer.holder();
                    let warning = Model {
                        id: WarningId::generate(),
                        team_id: team,
                        holder,
                        holder_id: id.unwrap_or_default(),
                        period,
                        cap,
                        dismissed: false,
                        ends_at: period.end(now),
                        created_at: now,
                    };
                    raise(platform, warning).await?;
                }
            }
        }
    }
    Ok(())
}

async fn payers(platform: &Platform, team: TeamId, now: Time) -> Result<Vec<Payer>> {
    let people = person_spend::Entity::find()
        .filter(person_spend::Column::TeamId.eq(team))
        .filter(person_spend::Column::Day.eq(now.start_of_day()));
    let people = people
        .select_only()
        .column(person_spend::Column::PersonId)
        .into_tuple()
        .all(platform.db())
        .await?;
    let agents = crate::agents::of_team(team)
        .select_only()
        .column(agents::Column::Id)
        .into_tuple()
        .all(platform.db())
        .await?;
    Ok(payers_above_agents(None)
        .chain(agents.into_iter().map(Payer::Agent))
        .chain(people.into_iter().map(Payer::Person))
        .collect())
}

/// Unless it was raised before. A cap that was changed gets a warning of its own.
async fn raise(platform: &Platform, warning: Model) -> Result<()> {
    let same = Entity::find()
        .filter(Column::TeamId.eq(warning.team_id))
        .filter(
            Column::Holder
                .eq(warning.holder)
                .and(Column::HolderId.eq(warning.holder_id)),
        )
        .filter(
            Column::Period
                .eq(warning.period)
                .and(Column::EndsAt.eq(warning.ends_at)),
        )
        .filter(Column::Cap.eq(warning.cap));
    if same.clone().one(platform.db()).await?.is_some() {
        return Ok(());
    }
    let team = warning.team_id;
    let grant = platform.on_own_account(team)?;
    let mut commit = Commit::begin(&grant).await?;
    // Another node may have been quicker.
    if same.one(&commit).await?.is_some() {
        return Ok(());
    }
    let past = Column::TeamId.eq(team).and(Column::EndsAt.lte(commit.now));
    Entity::delete_many().filter(past).exec(&commit).await?;
    commit.insert(warning.clone()).await?;
    let shown = warning.shown(&commit).await?;
    let announcement = Announcement {
        team,
        event: Topic::Budget,
        headline: "A budget is nearly spent".to_owned(),
        text: shown.message.clone(),
        page: "inbox".to_owned(),
        data: json!(shown),
    };
    announcement.write(&mut commit).await?;
    commit
        .finish(
            &grant,
            Event::WarningRaised {
                warning_id: shown.id,
                holder: shown.holder,
                period: shown.period,
            },
        )
        .await
}
