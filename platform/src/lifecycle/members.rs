//! Changing a person's role or removing them, which undoes what they may no longer do.

use std::collections::BTreeMap;

use sea_orm::{ColumnTrait, EntityTrait, PaginatorTrait, QueryFilter};

use serde_json::json;

use super::grants;
use crate::automation::schedules;
use crate::automation::webhooks::inbound;
use crate::kernel::access::{Action, Grant};
use crate::kernel::commit::Commit;
use crate::model::audit::Event;
use crate::model::ids::{TeamId, UserId};
use crate::model::people::{Member, Role, User};
use crate::model::tables::{self, invitations, members, teams};
use crate::people::logins::{self, Login};
use crate::people::single_sign_on::{self, GroupRole, Vouched};
use crate::people::{self, accounts};
use crate::resources::connections;
use crate::work::runs::control;
use crate::{Access, Error, Platform, Result};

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

/// Undoes what a person set going that their new role, if they have one, could not.
async fn withdraw_powers(
    commit: &mut Commit,
    grant: &Grant,
    user: UserId,
    was: Role,
    now: Option<Role>,
) -> Result<()> {
    if was == Role::Admin {
        if people::members::of_team(grant)
            .filter(members::Column::Role.eq(Role::Admin))
            .count(commit)
            .await?
            == 1
        {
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
        grants::revoke(commit, grant, "owners", |agent| {
            agent
                .owners
                .0
                .remove(user)
                .then(|| json!(agent.owners.0.ids()))
        })
        .await?;
        grants::revoke(commit, grant, "approvers", |agent| {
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

/// Signs in a person whom an OpenID provider has vouched for, with the roles that their groups stand for.
pub async fn sign_in(
    platform: &Platform,
    vouched: Vouched,
    mapping: &[GroupRole],
) -> Result<Login> {
    let named = teams::Column::Name.is_in(mapping.iter().map(|rule| rule.team.clone()));
    let mut roles = BTreeMap::new();
    for team in teams::Entity::find()
        .filter(named)
        .all(platform.db())
        .await?
    {
        let held = mapping
            .iter()
            .filter(|rule| rule.team == team.name && vouched.groups.contains(&rule.group));
        roles.insert(team.id, held.map(|rule| rule.role).min());
    }
    let grant = platform
        .system()
        .on_installation(Action::ManageInstallation)?;
    let mut commit =
        Commit::across(&grant, roles.keys().copied().chain([TeamId::INSTALLATION])).await?;
    let user = single_sign_on::account_of(&mut commit, &grant, vouched).await?;
    for (team, role) in roles {
        match set_role(&mut commit, &grant.within(team), &user, role).await {
            Err(refusal) if refusal.code == "last_admin" => {}
            outcome => outcome?,
        }
    }
    let login = logins::open(&mut commit, user).await?;
    commit.finish_if_recorded().await?;
    Ok(login)
}
