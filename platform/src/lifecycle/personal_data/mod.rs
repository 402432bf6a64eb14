//! A person's data: erasing it with a signed statement of what went, and handing it to them.
//!
//! One commit shuts the person out and notes the erasure. The rest goes in small ones, which any worker takes up after
//! a crash, and the account goes last.

mod download;
mod in_team;
mod statement;

use std::collections::BTreeMap;
use std::time::Duration;

pub use download::{FILE_NAME, download};
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter};
use serde::Deserialize;
pub use statement::{Erasure, list};
use tokio::time::Instant;
use utoipa::IntoParams;

use self::in_team::TeamErasure;
use super::erasing::delete_all;
use super::{members, users};
use crate::kernel::access::{Action, Grant};
use crate::kernel::commit::Commit;
use crate::model::audit::Event;
use crate::model::columns::AsJson;
use crate::model::ids::{TeamId, UserId};
use crate::model::people::{DisabledBy, PersonalData, Role, User};
use crate::model::tables::{self, erased_people, teams};
use crate::people::attempts::{self, Tally};
use crate::people::directory::directory_users;
use crate::people::single_sign_on::identities;
use crate::people::{self, accounts, second_factor};
use crate::{Caller, Error, Platform, Result};

/// How long a request waits for the person's runs to stop. After that, a worker finishes the erasure.
const PATIENCE: Duration = Duration::from_secs(10);
const LOOK_EVERY: Duration = Duration::from_millis(100);

#[derive(Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Handover {
    /// The email of the user who becomes an admin of each team in which the person is the last.
    pub successor: Option<String>,
}

/// Asking again for somebody whose erasure has not finished goes on with it.
pub async fn erase(caller: &Caller, email: &str, handover: Handover) -> Result<Erasure> {
    let grant = caller.on_installation(Action::ManageInstallation)?;
    let person = accounts::existing(grant.db(), email).await?.id;
    begin(&grant, person, handover).await?;
    let platform = caller.platform();
    let deadline = Instant::now() + PATIENCE;
    while !advance(platform, person).await? && Instant::now() < deadline {
        tokio::time::sleep(LOOK_EVERY).await;
    }
    statement::of(platform, person).await
}

pub(super) async fn resume(platform: &Platform) -> Result<()> {
    let unfinished =
        erased_people::Entity::find().filter(erased_people::Column::FinishedAt.is_null());
    for erasure in unfinished.all(platform.db()).await? {
        advance(platform, erasure.user_id).await?;
    }
    Ok(())
}

async fn begin(grant: &Grant, person: UserId, handover: Handover) -> Result<()> {
    if erased_people::Entity::find_by_id(person)
        .one(grant.db())
        .await?
        .is_some()
    {
        return Ok(());
    }
    let mut shared_memories = 0;
    for team in teams::Entity::find().all(grant.db()).await? {
        let in_team = TeamErasure::new(grant.platform(), team.id, person)?;
        if team.hold && in_team.has_anything().await? {
            return Err(in_team::on_hold(&team));
        }
        shared_memories += in_team.shared_memories().await?;
    }

    let mut commit = users::begin(grant, person, []).await?;
    if erased_people::Entity::find_by_id(person)
        .one(&commit)
        .await?
        .is_some()
    {
        return Ok(());
    }
    let mut row = accounts::by_id(&commit, person).await?;
    let tokens = users::disable(&mut commit, grant, &mut row, DisabledBy::Operator).await?;
    let user = User::from(row);
    let teams = people::members::teams_of(&commit, person).await?;
    for &team in &teams {
        let grant = grant.within(team);
        hand_over(&mut commit, &grant, &user, &handover).await?;
        members::set_role(&mut commit, &grant, &user, None).await?;
        commit.record(&grant, Event::MemberErased { user_id: person });
    }
    directory_users::Entity::delete_by_id(person)
        .exec(&commit)
        .await?;
    let erased = [
        (PersonalData::Tokens, tokens),
        (PersonalData::Memberships, teams.len() as u64),
    ];
    commit
        .insert(erased_people::Model {
            user_id: person,
            erased: AsJson(BTreeMap::from(erased)),
            shared_memories: shared_memories.cast_signed(),
            begun_at: commit.now,
            finished_at: None,
        })
        .await?;
    commit
        .finish(grant, Event::ErasureBegun { user_id: person })
        .await
}

/// Leaves the team with an admin.
async fn hand_over(
    commit: &mut Commit,
    grant: &Grant,
    user: &User,
    handover: &Handover,
) -> Result<()> {
    let is_admin = people::members::find(commit, grant, &user.email)
        .await?
        .role
        == Role::Admin;
    if !is_admin || members::has_other_admin(commit, grant.team(), user.id).await? {
        return Ok(());
    }
    let Some(email) = &handover.successor else {
        let team = people::teams::row(commit, grant.team()).await?.name;
        let detail = format!("They are the last admin of the team {team}. Name a successor.");
        return Err(Error::conflict("last_admin", detail).on("successor"));
    };
    let successor = accounts::by_email(commit, email)
        .await?
        .filter(|row| row.disabled_by.is_none());
    let successor = successor.ok_or_else(|| {
        Error::invalid(
            "successor",
            "The successor must be another user, who is not disabled.",
        )
    })?;
    members::set_role(commit, grant, &successor.into(), Some(Role::Admin)).await
}

/// Says whether the erasure has finished. It can't while a run of the person's has yet to stop.
async fn advance(platform: &Platform, person: UserId) -> Result<bool> {
    let Some(account) = tables::users::Entity::find_by_id(person)
        .one(platform.db())
        .await?
    else {
        return Ok(true);
    };
    let teams = teams::Entity::find().all(platform.db()).await?;
    let teams = teams
        .iter()
        .map(|team| TeamErasure::new(platform, team.id, person))
        .collect::<Result<Vec<_>>>()?;
    let mut are_at_work = false;
    for team in &teams {
        are_at_work |= team.stop_runs().await?;
    }
    if are_at_work {
        return Ok(false);
    }
    for team in &teams {
        team.erase(&account.email).await?;
    }

    let grant = platform.on_own_account(TeamId::INSTALLATION)?;
    let commit = Commit::begin(&grant).await?;
    let unfinished = erased_people::Entity::find_by_id(person)
        .filter(erased_people::Column::FinishedAt.is_null());
    let Some(mut erasure) = unfinished.one(&commit).await? else {
        return Ok(true);
    };
    delete_all::<identities::Entity>(&commit, identities::Column::UserId.eq(person)).await?;
    accounts::end_credentials(&commit, person).await?;
    second_factor::remove(&commit, person).await?;
    attempts::forget_failures(&commit, person).await?;
    attempts::forget_attempts(&commit, Tally::Email(&account.email)).await?;
    attempts::forget_attempts(&commit, Tally::Owner(&account.email)).await?;
    tables::users::Entity::delete_by_id(person)
        .exec(&commit)
        .await?;
    erasure.erased.0.insert(PersonalData::Accounts, 1);
    erasure.finished_at = Some(commit.now);
    commit.save(erasure.clone()).await?;
    commit
        .finish(
            &grant,
            Event::ErasureFinished {
                user_id: person,
                erased: &erasure.erased.0,
            },
        )
        .await?;
    platform.store.empty_log().await?;
    Ok(true)
}
