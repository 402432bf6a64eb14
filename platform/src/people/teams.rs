//! Teams, which are the tenants.

use sea_orm::sea_query::Query;
use sea_orm::{ColumnTrait, ConnectionTrait, EntityTrait, QueryFilter};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::kernel::access::{Action, Grant, Identity};
use crate::kernel::commit::Commit;
use crate::model::audit::Event;
use crate::model::ids::TeamId;
use crate::model::page::{Page, Paging};
use crate::model::people::{Role, User};
use crate::model::tables::{members, teams};
use crate::model::text::{self, Name};
use crate::model::time::Time;
use crate::people::accounts;
use crate::people::members::admit;
use crate::{Access, Caller, Error, Platform, Result};

pub(crate) const MAX_TITLE_CHARS: usize = 100;

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Team {
    pub id: TeamId,
    pub name: Name,
    pub title: String,
    /// Its agents use the rehearsal provider until the team adds one of its own.
    pub rehearses: bool,
    /// The caller's role. An operator is also shown teams in which they have none.
    pub role: Option<Role>,
    pub created_at: Time,
}

impl Team {
    fn new(row: teams::Model, role: Option<Role>) -> Self {
        Self {
            id: row.id,
            name: row.name,
            title: row.title,
            rehearses: row.rehearses,
            role,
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
}

pub async fn create(caller: &Caller, new: NewTeam) -> Result<Team> {
    let grant = caller.on_installation(Action::ManageInstallation)?;
    let mut commit = Commit::begin(&grant).await?;
    let row = found(&mut commit, &grant, &new.name, new.title.as_deref(), false).await?;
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
    Ok(rows.map(|row| Team::new(row.clone(), role_in(row.id))))
}

pub async fn get(access: &Access) -> Result<Team> {
    let grant = access.on_team(Action::ViewTeam)?;
    Ok(Team::new(
        row(grant.db(), grant.team()).await?,
        access.role(),
    ))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct TeamChange {
    pub title: String,
}

pub async fn update(access: &Access, change: TeamChange) -> Result<Team> {
    let grant = access.on_team(Action::ManageTeam)?;
    let title = text::phrase("title", &change.title, MAX_TITLE_CHARS)?;
    let commit = Commit::begin(&grant).await?;
    let row = teams::Model {
        title,
        ..row(&commit, grant.team()).await?
    };
    commit.save(row.clone()).await?;
    commit
        .finish(&grant, Event::TeamUpdated { title: &row.title })
        .await?;
    Ok(Team::new(row, access.role()))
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
