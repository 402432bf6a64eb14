//! A team's own Cedar policies, which forbid calls that its agents could otherwise make. Every revision is kept.

pub use delegant_policies::team::TEAM_SCHEMA as SCHEMA;
use delegant_policies::team::TeamPolicies;
use sea_orm::sea_query::Expr;
use sea_orm::{ColumnTrait, ConnectionTrait, EntityTrait, QueryFilter, QueryOrder, Select};
use serde::Serialize;
use utoipa::ToSchema;

use self::policy_revisions::{Column, Entity, Model};
use crate::kernel::access::{Action, Grant};
use crate::kernel::commit::Commit;
use crate::model::audit::{Actor, Event};
use crate::model::columns::{AsJson, table};
use crate::model::ids::TeamId;
use crate::model::page::{Page, Paging};
use crate::model::text::{self, Name};
use crate::model::time::Time;
use crate::{Access, Error, Result};

const MAX_BYTES: usize = 8 * 1024;
const MAX_POLICIES: usize = 100;

table!(policy_revisions "policy_revisions" { team_id: TeamId, name: Name, revision: i64 } {
    pub source: String,
    pub in_force: bool,
    pub author: AsJson<Actor>,
    pub created_at: Time,
});

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Policy {
    pub name: Name,
    pub source: String,
    pub revision: i64,
    pub in_force: bool,
    pub author: Actor,
    pub updated_at: Time,
}

impl From<Model> for Policy {
    fn from(
        Model {
            name,
            source,
            revision,
            in_force,
            author,
            created_at,
            ..
        }: Model,
    ) -> Self {
        Self {
            name,
            source,
            revision,
            in_force,
            author: author.0,
            updated_at: created_at,
        }
    }
}

pub async fn list(access: &Access, paging: &Paging) -> Result<Page<Policy>> {
    let grant = access.on_team(Action::InspectTeam)?;
    paging.slice(in_force(grant.db(), grant.team()).await?)
}

pub async fn get(access: &Access, name: &str) -> Result<Policy> {
    let grant = access.on_team(Action::InspectTeam)?;
    let found = history(grant.team(), &Name::of("policy", name)?)
        .filter(Column::InForce.eq(true))
        .one(grant.db());
    found
        .await?
        .map(Policy::from)
        .ok_or_else(|| Error::not_found("policy", name))
}

/// Those of a deleted policy too.
pub async fn revisions(access: &Access, name: &str, paging: &Paging) -> Result<Page<Policy>> {
    let grant = access.on_team(Action::InspectTeam)?;
    let all = history(grant.team(), &Name::of("policy", name)?);
    Ok(paging
        .fetch(grant.db(), all, Column::Revision, |row| row.revision)
        .await?
        .map(Policy::from))
}

pub async fn put(access: &Access, name: &str, source: String) -> Result<Policy> {
    let grant = access.on_team(Action::ManageTeam)?;
    let mut commit = Commit::begin(&grant).await?;
    let policy = enact(&mut commit, &grant, name, source).await?;
    commit.finish_if_recorded().await?;
    Ok(policy)
}

pub(crate) fn must_be_valid(source: &str) -> Result<()> {
    text::message("source", source, MAX_BYTES)?;
    let invalid = |why: String| {
        Error::invalid(
            "source",
            format!("The policy is not valid: {}.", text::clip(&why, 600)),
        )
    };
    TeamPolicies::validate(source).map_err(invalid)
}

pub(crate) async fn enact(
    commit: &mut Commit,
    grant: &Grant,
    name: &str,
    source: String,
) -> Result<Policy> {
    let name = Name::new(name)?;
    must_be_valid(&source)?;
    let newest = history(grant.team(), &name)
        .order_by_desc(Column::Revision)
        .one(commit)
        .await?;
    if let Some(same) = newest
        .clone()
        .filter(|row| row.in_force && row.source == source)
    {
        return Ok(same.into());
    }
    if !retire(commit, grant, &name).await?
        && in_force(commit, grant.team()).await?.len() >= MAX_POLICIES
    {
        return Err(Error::conflict(
            "too_many",
            format!("A team has at most {MAX_POLICIES} policies."),
        ));
    }
    let revision = newest.map_or(1, |row| row.revision + 1);
    let author = AsJson(grant.author.actor.clone());
    let row = Model {
        team_id: grant.team(),
        name,
        revision,
        source,
        in_force: true,
        author,
        created_at: commit.now,
    };
    let event = Event::PolicyUpdated {
        name: &row.name,
        revision,
        digest: grant.digest(&row.source),
    };
    commit.record(grant, event);
    commit.insert(row.clone()).await?;
    Ok(row.into())
}

pub async fn delete(access: &Access, name: &str) -> Result<()> {
    let grant = access.on_team(Action::ManageTeam)?;
    let mut commit = Commit::begin(&grant).await?;
    repeal(&mut commit, &grant, name).await?;
    commit.finish_if_recorded().await
}

pub(crate) async fn repeal(commit: &mut Commit, grant: &Grant, name: &str) -> Result<()> {
    let name = Name::of("policy", name)?;
    if !retire(commit, grant, &name).await? {
        return Err(Error::not_found("policy", name));
    }
    commit.record(grant, Event::PolicyDeleted { name: &name });
    Ok(())
}

/// Says whether a revision was in force.
async fn retire(commit: &mut Commit, grant: &Grant, name: &Name) -> Result<bool> {
    commit.revise(grant.team())?;
    let retired = Entity::update_many()
        .col_expr(Column::InForce, Expr::value(false))
        .filter(Column::InForce.eq(true));
    let retired = retired
        .filter(Column::TeamId.eq(grant.team()))
        .filter(Column::Name.eq(name.clone()));
    Ok(retired.exec(commit).await?.rows_affected > 0)
}

pub(crate) async fn in_force(database: &impl ConnectionTrait, team: TeamId) -> Result<Vec<Policy>> {
    let rows = Entity::find()
        .filter(Column::TeamId.eq(team))
        .filter(Column::InForce.eq(true));
    Ok(rows
        .order_by_asc(Column::Name)
        .all(database)
        .await?
        .into_iter()
        .map(Policy::from)
        .collect())
}

fn history(team: TeamId, name: &Name) -> Select<Entity> {
    Entity::find()
        .filter(Column::TeamId.eq(team))
        .filter(Column::Name.eq(name.clone()))
}
