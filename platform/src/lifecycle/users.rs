//! An operator's changes to an account. Disabling one ends all that goes on in the person's name, in every team.

use sea_orm::{ColumnTrait, EntityTrait, QueryFilter};
use secrecy::SecretString;
use serde::Deserialize;
use utoipa::ToSchema;

use crate::automation::schedules;
use crate::kernel::access::{Action, Grant};
use crate::kernel::commit::Commit;
use crate::model::audit::Event;
use crate::model::ids::{TeamId, UserId};
use crate::model::people::{DisabledBy, User};
use crate::model::tables::{invitations, runs, users};
use crate::people::attempts::{self, Tally};
use crate::people::{accounts, members, passwords, second_factor};
use crate::resources::connections;
use crate::work::runs::control;
use crate::work::trials;
use crate::{Caller, Result};

/// Enabling the person resumes the schedules that were paused for this reason.
const OWNER_IS_DISABLED: &str = "Its owner's account is disabled.";

#[derive(Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct UserChange {
    /// Resets the password, ends the person's logins and API keys, and turns their one-time codes off.
    #[schema(value_type = Option<String>)]
    pub password: Option<SecretString>,
    pub operator: Option<bool>,
    /// Ends their logins, keys, grants and runs, and pauses their schedules. `false` lets them in again and resumes those.
    pub disabled: Option<bool>,
}

pub async fn update(caller: &Caller, email: &str, change: UserChange) -> Result<User> {
    let grant = caller.on_installation(Action::ManageInstallation)?;
    let hash = match change.password {
        Some(password) => Some(passwords::hash("password", password).await?),
        None => None,
    };
    let id = accounts::existing(grant.db(), email).await?.id;
    let mut commit = begin(&grant, id, []).await?;
    accounts::must_not_be_in_erasure(&commit, id).await?;
    let mut row = accounts::by_id(&commit, id).await?;
    if let Some(operator) = change.operator.filter(|operator| *operator != row.operator) {
        accounts::must_not_be_last_operator(&commit, &row, "step down").await?;
        row.operator = operator;
        commit.record(
            &grant,
            Event::UserUpdated {
                user_id: id,
                operator,
            },
        );
    }
    if let Some(hash) = hash {
        row.password_hash = hash;
        // A reset may be the answer to a stolen account, and the thief may have made keys.
        accounts::end_credentials(&commit, id).await?;
        second_factor::remove(&commit, id).await?;
        attempts::forget_attempts(&commit, Tally::Email(&row.email)).await?;
        attempts::forget_attempts(&commit, Tally::Owner(&row.email)).await?;
        commit.record(&grant, Event::PasswordReset { user_id: id });
    }
    commit.save(row.clone()).await?;
    match change.disabled {
        Some(true) => {
            disable(&mut commit, &grant, &mut row, DisabledBy::Operator).await?;
        }
        Some(false) => enable(&mut commit, &grant, &mut row, DisabledBy::Operator).await?,
        None => {}
    }
    commit.finish_if_recorded().await?;
    Ok(row.into())
}

/// Opens a commit in the installation, in all of the person's teams and in these others.
pub(super) async fn begin(
    grant: &Grant,
    user: UserId,
    others: impl IntoIterator<Item = TeamId>,
) -> Result<Commit> {
    let mut teams = Vec::from_iter(others.into_iter().chain([TeamId::INSTALLATION]));
    loop {
        teams.extend(members::teams_of(grant.db(), user).await?);
        let commit = Commit::across(grant, teams.clone()).await?;
        // They may have joined another while this waited for its locks.
        if members::teams_of(&commit, user)
            .await?
            .iter()
            .all(|team| teams.contains(team))
        {
            return Ok(commit);
        }
    }
}

/// Says how many tokens it ended. The commit is one from [`begin`].
pub(super) async fn disable(
    commit: &mut Commit,
    grant: &Grant,
    row: &mut users::Model,
    by: DisabledBy,
) -> Result<u64> {
    if row.disabled_by >= Some(by) {
        return Ok(0);
    }
    accounts::must_not_be_last_operator(commit, row, "be disabled or erased").await?;
    let user_id = row.id;
    row.disabled_by = Some(by);
    commit.save(row.clone()).await?;
    commit.record(grant, Event::UserDisabled { user_id, by });
    let mut tokens = accounts::end_credentials(commit, user_id).await?;
    invitations::Entity::delete_many()
        .filter(invitations::Column::InvitedBy.eq(user_id))
        .exec(commit)
        .await?;
    for team in members::teams_of(commit, user_id).await? {
        let grant = grant.within(team);
        commit.revise(team)?;
        commit.record(&grant, Event::MemberDisabled { user_id });
        tokens += connections::tokens::forget_all_of(commit, &grant, user_id).await?;
        trials::stop_all(
            commit,
            trials::begun_by(team, user_id.0),
            "The account of the person who began it is disabled.",
        )
        .await?;
        let theirs = runs::Column::PersonId.eq(user_id);
        control::stop_where(
            commit,
            team,
            theirs,
            "The account of the person it was for is disabled.",
        )
        .await?;
        schedules::pause_all_of(commit, &grant, user_id.0, OWNER_IS_DISABLED).await?;
    }
    Ok(tokens)
}

pub(super) async fn enable(
    commit: &mut Commit,
    grant: &Grant,
    row: &mut users::Model,
    by: DisabledBy,
) -> Result<()> {
    if row.disabled_by.is_none_or(|disabled_by| disabled_by > by) {
        return Ok(());
    }
    let user_id = row.id;
    row.disabled_by = None;
    commit.save(row.clone()).await?;
    commit.record(grant, Event::UserEnabled { user_id });
    for team in members::teams_of(commit, user_id).await? {
        let grant = grant.within(team);
        commit.revise(team)?;
        commit.record(&grant, Event::MemberEnabled { user_id });
        schedules::resume_all_of(commit, &grant, user_id.0, OWNER_IS_DISABLED).await?;
    }
    Ok(())
}
