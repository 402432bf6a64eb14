//! Changing a person's role or removing them, which undoes what they may no longer do.

use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QuerySelect, QueryTrait};
use serde_json::json;

use super::grants;
use crate::automation::schedules;
use crate::automation::webhooks::inbound;
use crate::kernel::access::{Action, Grant};
use crate::kernel::commit::Commit;
use crate::model::audit::Event;
use crate::model::ids::{TeamId, UserId};
use crate::model::people::{Member, Role, User};
use crate::model::tables::{self, invitations, members};
use crate::people::{self, accounts};
use crate::resources::connections;
use crate::work::runs::control;
use crate::{Access, Error, Result};

/// Adds an existing user to the team, or changes their role.
pub async fn put(access: &Access, email: &str, role: Role) -> Result<Member> {
    let grant = access.on_team(Action::ManageTeam)?;
    let mut commit = Commit::begin(&grant).await?;
    let user = User::from(accounts::existing(&commit, email).await?);
    set_role(&mut commit, &grant, &user, Some(role)).await?;
    let member = people::members::find(&commit, &grant, email).await?;
    commit.finish_if_recorded().await?;
    Ok(member)
}

/// Ends a person's access, API keys, invitations and unfinished runs in the team, and pauses their schedules.
pub async fn remove(access: &Access, email: &str) -> Result<()> {
    let grant = access.on_team(Action::ManageTeam)?;
    let mut commit = Commit::begin(&grant).await?;
    let user = accounts::existing(
        &commit,
        &people::members::find(&commit, &grant, email).await?.email,
    )
    .await?;
    set_role(&mut commit, &grant, &user.into(), None).await?;
    commit.finish_if_recorded().await
}

/// With no role, the person is no longer in the team.
pub(crate) async fn set_role(
    commit: &mut Commit,
    grant: &Grant,
    user: &User,
    role: Option<Role>,
) -> Result<()> {
    let present = members::Entity::find_by_id((grant.team(), user.id))
        .one(commit)
        .await?;
    match (present, role) {
        (None, Some(role)) => people::members::admit(commit, grant, user, role)
            .await
            .map(drop)?,
        (Some(row), Some(role)) if row.role != role => {
            withdraw_powers(commit, grant, user.id, row.role, Some(role)).await?;
            commit.record(
                grant,
                Event::MemberUpdated {
                    user_id: user.id,
                    role,
                    was: row.role,
                },
            );
            commit.save(members::Model { role, ..row }).await?;
        }
        (Some(row), None) => {
            withdraw_powers(commit, grant, user.id, row.role, None).await?;
            members::Entity::delete_by_id((grant.team(), user.id))
                .exec(commit)
                .await?;
            commit.record(grant, Event::MemberRemoved { user_id: user.id });
        }
        _ => {}
    }
    Ok(())
}

/// One who is disabled does not count.
pub(super) async fn has_other_admin(commit: &Commit, team: TeamId, user: UserId) -> Result<bool> {
    let enabled = tables::users::Entity::find().filter(tables::users::Column::DisabledBy.is_null());
    let others = members::Entity::find()
        .filter(members::Column::TeamId.eq(team))
        .filter(members::Column::Role.eq(Role::Admin))
        .filter(members::Column::UserId.ne(user))
        .filter(
            members::Column::UserId.in_subquery(
                enabled
                    .select_only()
                    .column(tables::users::Column::Id)
                    .into_query(),
            ),
        );
    Ok(others.one(commit).await?.is_some())
}

/// Undoes what a person set going that their new role, if they have one, could not.
async fn withdraw_powers(
    commit: &mut Commit,
    grant: &Grant,
    user: UserId,
    was: Role,
    now: Option<Role>,
) -> Result<()> {
    if was == Role::Admin {
        if !has_other_admin(commit, grant.team(), user).await? {
            return Err(Error::conflict(
                "last_admin",
                "A team needs an admin. Appoint another first.",
            )
            .on("role"));
        }
        let theirs =
            invitations::Entity::delete_many().filter(invitations::Column::InvitedBy.eq(user));
        theirs
            .filter(invitations::Column::TeamId.eq(grant.team()))
            .exec(commit)
            .await?;
        schedules::withdraw_admin_powers(commit, grant, user.0).await?;
        inbound::record_pauses(commit, grant, user.0).await?;
    }
    commit.revise(grant.team())?;
    if now.is_none_or(|role| role == Role::Auditor) {
        grants::change(commit, grant, "owners", |agent| {
            agent
                .owners
                .0
                .remove(user)
                .then(|| json!(agent.owners.0.ids()))
        })
        .await?;
        grants::change(commit, grant, "approvers", |agent| {
            agent
                .approvers
                .0
                .remove(user)
                .then(|| json!(agent.approvers.0.ids()))
        })
        .await?;
        connections::tokens::forget_all_of(commit, grant, user).await?;
        let reason = "The person it was for may no longer run this team's agents.";
        control::stop_where(
            commit,
            grant.team(),
            tables::runs::Column::PersonId.eq(user),
            reason,
        )
        .await?;
        schedules::pause_all_of(
            commit,
            grant,
            user.0,
            "Its owner may no longer run this team's agents.",
        )
        .await?;
    }
    Ok(())
}
