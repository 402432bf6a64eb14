//! Teams, which are the tenants.

use sea_orm::sea_query::Query;
use sea_orm::{ColumnTrait, ConnectionTrait, EntityTrait, QueryFilter};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::kernel::access::{Action, Grant, Identity};
use crate::kernel::commit::Commit;
use crate::kernel::store;
use crate::model::audit::Event;
use crate::model::ids::TeamId;
use crate::model::page::{Page, Paging};
use crate::model::patch::Patch;
use crate::model::people::{Role, User};
use crate::model::tables::{ledgers, members, teams};
use crate::model::text::{self, Name};
use crate::model::time::Time;
use crate::people::accounts;
use crate::people::members::admit;
use crate::{Access, Caller, Error, Platform, Result};

pub(crate) const MAX_TITLE_CHARS: usize = 100;
/// So that no admin can have last week's record removed.
pub const MIN_AUDIT_DAYS: i64 = 30;
pub const MAX_DAYS: i64 = 36_500;

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Team {
    pub id: TeamId,
    pub name: Name,
    pub title: String,
    /// Its agents use the rehearsal provider until the team adds one of its own.
    pub rehearses: bool,
    /// The caller's role. An operator is also shown teams in which they have none.
    pub role: Option<Role>,
    /// Conversations go this long after their last run, with their runs and files. With `null` they stay.
    pub retention_days: Option<i64>,
    /// The same for audit entries.
    pub audit_retention_days: Option<i64>,
    /// Nothing expires, and nobody is erased.
    pub hold: bool,
    /// New audit entries hold tasks' descriptions, errors and the like as text, which can't be erased.
    pub audit_text: bool,
    pub created_at: Time,
}

impl Team {
    fn new(row: teams::Model, audit_text: bool, role: Option<Role>) -> Self {
        Self {
            id: row.id,
            name: row.name,
            title: row.title,
            rehearses: row.rehearses,
            role,
            retention_days: row.retention_days,
            audit_retention_days: row.audit_retention_days,
            hold: row.hold,
            audit_text,
            created_at: row.created_at,
        }
    }
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewTeam {
    pub name: String,
    pub title: Option<String>,
    /// The email of an existing user.
    pub admin: String,
    /// On unless given.
    pub audit_text: Option<bool>,
}

pub async fn create(caller: &Caller, new: NewTeam) -> Result<Team> {
    let grant = caller.on_installation(Action::ManageInstallation)?;
    let mut commit = Commit::begin(&grant).await?;
    let row = found(&mut commit, &grant, &new.name, new.title.as_deref(), false).await?;
    let audit_text = new.audit_text.unwrap_or(true);
    *commit.audit_text(row.id)? = audit_text;
    let unknown = || {
        Error::invalid(
            "admin",
            format!("No user has the email {:?}.", text::clip(&new.admin, 80)),
        )
    };
    let admin = User::from(
        accounts::by_email(&commit, &new.admin)
            .await?
            .ok_or_else(unknown)?,
    );
    admit(&mut commit, &grant.within(row.id), &admin, Role::Admin).await?;
    commit.finish_if_recorded().await?;
    Ok(Team::new(
        row,
        audit_text,
        (admin.id.0 == caller.id()).then_some(Role::Admin),
    ))
}

/// Adds a team that has no members yet.
pub(crate) async fn found(
    commit: &mut Commit,
    grant: &Grant,
    name: &str,
    title: Option<&str>,
    rehearses: bool,
) -> Result<teams::Model> {
    let name = Name::new(name)?;
    let title = text::phrase("title", title.unwrap_or(&name), MAX_TITLE_CHARS)?;
    if teams::Entity::find()
        .filter(teams::Column::Name.eq(name.clone()))
        .one(commit)
        .await?
        .is_some()
    {
        return Err(Error::conflict(
            "name_taken",
            format!("There is already a team named {name}."),
        )
        .on("name"));
    }
    let row = teams::Model {
        id: TeamId::generate(),
        name,
        title,
        rehearses,
        retention_days: None,
        audit_retention_days: None,
        hold: false,
        retention_seal: None,
        created_at: commit.now,
    };
    commit.insert(row.clone()).await?;
    commit.open_ledger(row.id).await?;
    commit.record(
        &grant.within(row.id),
        Event::TeamCreated { name: &row.name },
    );
    Ok(row)
}

/// The teams that the caller can enter and, for an operator, all the others.
pub async fn list(caller: &Caller, paging: &Paging) -> Result<Page<Team>> {
    let database = caller.platform().db();
    let mut memberships = members::Entity::find()
        .filter(members::Column::UserId.eq(caller.id()))
        .all(database)
        .await?;
    memberships.retain(|member| {
        caller
            .api_key
            .is_none_or(|(_, team)| team == member.team_id)
    });
    let query = match caller.identity() {
        _ if caller.can(Action::ManageInstallation) => teams::Entity::find(),
        Identity::Agent(agent) => teams::Entity::find_by_id(agent.team_id),
        _ => teams::Entity::find()
            .filter(teams::Column::Id.is_in(memberships.iter().map(|member| member.team_id))),
    };
    let role_in = |team| {
        memberships
            .iter()
            .find(|member| member.team_id == team)
            .map(|member| member.role)
    };
    let rows = paging
        .fetch(database, query, teams::Column::Id, |row| row.id)
        .await?;
    let with_text =
        with_audit_text(database, rows.items.iter().map(|row| row.id).collect()).await?;
    Ok(rows.map(|row| Team::new(row.clone(), with_text.contains(&row.id), role_in(row.id))))
}

async fn with_audit_text(
    database: &impl ConnectionTrait,
    among: Vec<TeamId>,
) -> Result<Vec<TeamId>> {
    let rows = ledgers::Entity::find()
        .filter(ledgers::Column::TeamId.is_in(among))
        .all(database)
        .await?;
    Ok(rows
        .into_iter()
        .filter(|row| row.audit_text)
        .map(|row| row.team_id)
        .collect())
}

pub async fn get(access: &Access) -> Result<Team> {
    let grant = access.on_team(Action::ViewTeam)?;
    let audit_text = !with_audit_text(grant.db(), vec![grant.team()])
        .await?
        .is_empty();
    Ok(Team::new(
        row(grant.db(), grant.team()).await?,
        audit_text,
        access.role(),
    ))
}

/// What is left out stays as it is.
#[derive(Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct TeamChange {
    pub title: Option<String>,
    #[serde(default)]
    #[schema(value_type = Option<i64>)]
    pub retention_days: Patch<i64>,
    #[serde(default)]
    #[schema(value_type = Option<i64>)]
    pub audit_retention_days: Patch<i64>,
    pub hold: Option<bool>,
    pub audit_text: Option<bool>,
}

pub async fn update(access: &Access, change: TeamChange) -> Result<Team> {
    let grant = access.on_team(Action::ManageTeam)?;
    let mut commit = Commit::begin(&grant).await?;
    let old = row(&commit, grant.team()).await?;
    let mut row = teams::Model {
        retention_days: change.retention_days.over(old.retention_days),
        audit_retention_days: change.audit_retention_days.over(old.audit_retention_days),
        hold: change.hold.unwrap_or(old.hold),
        ..old.clone()
    };
    check_periods(row.retention_days, row.audit_retention_days)?;
    let had_text = *commit.audit_text(row.id)?;
    let audit_text = change.audit_text.unwrap_or(had_text);
    if row != old || audit_text != had_text {
        *commit.audit_text(row.id)? = audit_text;
        row.retention_seal = Some(retention_seal(&commit.platform, &row));
        let teams::Model {
            retention_days,
            audit_retention_days,
            hold,
            ..
        } = row;
        commit.record(
            &grant,
            Event::RetentionUpdated {
                retention_days,
                audit_retention_days,
                hold,
                audit_text,
            },
        );
    }
    if let Some(title) = change.title {
        row.title = text::phrase("title", &title, MAX_TITLE_CHARS)?;
        commit.record(&grant, Event::TeamUpdated { title: &row.title });
    }
    commit.save(row.clone()).await?;
    commit.finish_if_recorded().await?;
    Ok(Team::new(row, audit_text, access.role()))
}

/// What a row has in `retention_seal` if its periods and its hold are as an admin set them.
pub(crate) fn retention_seal(platform: &Platform, row: &teams::Model) -> String {
    let settings = serde_json::json!([
        row.id,
        row.retention_days,
        row.audit_retention_days,
        row.hold
    ]);
    platform.keys.mac("retention", &settings.to_string())
}

pub(crate) fn check_periods(
    retention_days: Option<i64>,
    audit_retention_days: Option<i64>,
) -> Result<()> {
    let periods = [
        ("retention_days", retention_days, 1),
        ("audit_retention_days", audit_retention_days, MIN_AUDIT_DAYS),
    ];
    for (field, days, least) in periods {
        if days.is_some_and(|days| !(least..=MAX_DAYS).contains(&days)) {
            return Err(Error::invalid(
                field,
                format!("That period is from {least} to {MAX_DAYS} days."),
            ));
        }
    }
    Ok(())
}

pub(crate) async fn named(database: &impl ConnectionTrait, name: &str) -> Result<teams::Model> {
    store::named(database, teams::Entity::find(), "team", name).await
}

pub(crate) async fn row(database: &impl ConnectionTrait, team: TeamId) -> Result<teams::Model> {
    teams::Entity::find_by_id(team)
        .one(database)
        .await?
        .ok_or_else(|| Error::not_found("team", team))
}

/// Teams that were made before there was an operator, as the sample team can be. They go to the first.
pub(crate) struct Unowned(Vec<TeamId>);

impl Unowned {
    /// Opens a commit in the installation and in these teams.
    pub async fn begin(platform: &Platform) -> Result<(Commit, Self)> {
        let peopled = Query::select()
            .column(members::Column::TeamId)
            .from(members::Entity)
            .to_owned();
        let rows = teams::Entity::find()
            .filter(teams::Column::Id.not_in_subquery(peopled))
            .all(platform.db())
            .await?;
        let teams: Vec<_> = rows.into_iter().map(|row| row.id).collect();
        Ok((
            Commit::across(
                &platform.on_own_account(TeamId::INSTALLATION)?,
                teams.iter().copied().chain([TeamId::INSTALLATION]),
            )
            .await?,
            Self(teams),
        ))
    }

    pub async fn give_to(self, commit: &mut Commit, grant: &Grant, user: &User) -> Result<()> {
        for team in self.0.into_iter().filter(|_| user.operator) {
            admit(commit, &grant.within(team), user, Role::Admin).await?;
        }
        Ok(())
    }
}
