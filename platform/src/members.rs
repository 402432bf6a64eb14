//! Who belongs to a team, and in which role.

use std::collections::HashMap;

use sea_orm::{ColumnTrait, ConnectionTrait, EntityTrait, JoinType, PaginatorTrait, QueryFilter, QuerySelect};
use serde::Serialize;
use serde_json::json;
use utoipa::ToSchema;

use crate::access::{Action, Grant};
use crate::ids::{TeamId, UserId};
use crate::page::{Page, Paging};
use crate::runs::control;
use crate::store::tables::{self, invitations, members};
use crate::store::{Commit, words};
use crate::time::Time;
use crate::users::{self, User};
use crate::{Access, Error, Result, schedules};

words! {
    /// An admin does everything in the team. A member talks to its agents. An auditor reads everything and changes nothing.
    pub enum Role as "lowercase" { Admin, Member, Auditor }
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Member {
    pub user_id: UserId,
    pub email: String,
    pub role: Role,
    pub created_at: Time,
}

impl Member {
    fn new(row: members::Model, email: String) -> Self {
        Self { user_id: row.user_id, email, role: row.role, created_at: row.created_at }
    }
}

pub async fn list(access: &Access, paging: &Paging) -> Result<Page<Member>> {
    let grant = access.on_team(Action::InspectTeam)?;
    let rows = paging.fetch(grant.db(), of_team(&grant), members::Column::UserId, |row| row.user_id).await?;
    let mut emails = users::emails(access, rows.items.iter().map(|row| row.user_id).collect::<Vec<_>>()).await?;
    Ok(rows.map(|row| Member::new(row.clone(), emails.remove(&row.user_id).unwrap_or_default())))
}

pub async fn get(access: &Access, email: &str) -> Result<Member> {
    let grant = access.on_team(Action::InspectTeam)?;
    find(grant.db(), &grant, email).await
}

/// Adds an existing user to the team, or changes their role.
pub async fn put(access: &Access, email: &str, role: Role) -> Result<Member> {
    let grant = access.on_team(Action::ManageTeam)?;
    let mut commit = Commit::begin(&grant).await?;
    let user = User::from(users::existing(&*commit, email).await?);
    set_role(&mut commit, &grant, &user, Some(role)).await?;
    let member = find(&*commit, &grant, email).await?;
    commit.finish().await?;
    Ok(member)
}

/// With no role, the person is no longer in the team.
pub(crate) async fn set_role(commit: &mut Commit, grant: &Grant, user: &User, role: Option<Role>) -> Result<()> {
    let present = members::Entity::find_by_id((grant.team(), user.id)).one(&**commit).await?;
    match (present, role) {
        (None, Some(role)) => admit(commit, grant, user, role).await.map(drop)?,
        (Some(row), Some(role)) if row.role != role => {
            withdraw_powers(commit, grant, user.id, row.role, Some(role)).await?;
            commit.record(grant, "member.updated", json!({"user_id": user.id, "role": role, "was": row.role}));
            commit.save(members::Model { role, ..row }).await?;
        }
        (Some(row), None) => {
            withdraw_powers(commit, grant, user.id, row.role, None).await?;
            members::Entity::delete_by_id((grant.team(), user.id)).exec(&**commit).await?;
            commit.record(grant, "member.removed", json!({"user_id": user.id}));
        }
        _ => {}
    }
    Ok(())
}

/// Ends a person's access, API keys, invitations and unfinished runs in the team, and pauses their schedules.
pub async fn remove(access: &Access, email: &str) -> Result<()> {
    let grant = access.on_team(Action::ManageTeam)?;
    let mut commit = Commit::begin(&grant).await?;
    let user = users::existing(&*commit, &find(&*commit, &grant, email).await?.email).await?;
    set_role(&mut commit, &grant, &user.into(), None).await?;
    commit.finish().await
}

pub(crate) async fn admit(commit: &mut Commit, grant: &Grant, user: &User, role: Role) -> Result<members::Model> {
    // An invitation that stayed open would let the person back in after being removed.
    let spent = invitations::Entity::delete_many().filter(invitations::Column::TeamId.eq(grant.team()));
    spent.filter(invitations::Column::Email.eq(&user.email)).exec(&**commit).await?;
    let row = members::Model { team_id: grant.team(), user_id: user.id, role, created_at: commit.now };
    commit.insert(row.clone()).await?;
    commit.revise(grant.team())?;
    commit.record(grant, "member.added", json!({"user_id": user.id, "role": role}));
    Ok(row)
}

/// Undoes what a person set going that their new role, if they have one, could not.
async fn withdraw_powers(commit: &mut Commit, grant: &Grant, user: UserId, was: Role, now: Option<Role>) -> Result<()> {
    if was == Role::Admin {
        if of_team(grant).filter(members::Column::Role.eq(Role::Admin)).count(&**commit).await? == 1 {
            return Err(Error::conflict("last_admin", "A team needs an admin. Appoint another first.").on("role"));
        }
        let theirs = invitations::Entity::delete_many().filter(invitations::Column::InvitedBy.eq(user));
        theirs.filter(invitations::Column::TeamId.eq(grant.team())).exec(&**commit).await?;
    }
    commit.revise(grant.team())?;
    if now.is_none_or(|role| role == Role::Auditor) {
        let reason = "The person it was for may no longer run this team's agents.";
        control::stop_where(commit, grant.team(), tables::runs::Column::PersonId.eq(user), reason).await?;
        schedules::pause_all_of(commit, grant, user.0, "Its owner may no longer run this team's agents.").await?;
    }
    Ok(())
}

/// Everybody in the team.
pub(crate) async fn all(database: &impl ConnectionTrait, team: TeamId) -> Result<HashMap<UserId, Member>> {
    let user =
        members::Entity::belongs_to(tables::users::Entity).from(members::Column::UserId).to(tables::users::Column::Id);
    let rows = members::Entity::find().filter(members::Column::TeamId.eq(team)).join(JoinType::InnerJoin, user.into());
    let rows = rows.select_also(tables::users::Entity).all(database).await?;
    Ok(rows.into_iter().filter_map(|(row, user)| Some((row.user_id, Member::new(row, user?.email)))).collect())
}

fn of_team(grant: &Grant) -> sea_orm::Select<members::Entity> {
    members::Entity::find().filter(members::Column::TeamId.eq(grant.team()))
}

pub(crate) async fn find(database: &impl ConnectionTrait, grant: &Grant, email: &str) -> Result<Member> {
    let absent = || Error::not_found("member", email.trim());
    let user = users::by_email(database, email).await?.ok_or_else(absent)?;
    let row = members::Entity::find_by_id((grant.team(), user.id)).one(database).await?.ok_or_else(absent)?;
    Ok(Member::new(row, user.email))
}
