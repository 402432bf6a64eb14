//! What the runs for one person may spend in a team.

use super::{Budget, cap_updated, read, save, with_spend};
use crate::kernel::access::Action;
use crate::kernel::commit::Commit;
use crate::model::ids::UserId;
use crate::model::money::{Caps, Holder, Payer};
use crate::model::people::Member;
use crate::people::members;
use crate::resources::caps::TeamCaps;
use crate::{Access, Result};

/// The caps of each person who has none of their own.
pub async fn for_each(access: &Access) -> Result<Caps> {
    let grant = access.on_team(Action::ViewTeam)?;
    let caps = TeamCaps::load(grant.db(), grant.team()).await?;
    Ok(caps.set_for(Payer::Person(UserId::EVERYBODY)))
}

/// A member's own caps, and what was spent for them. Anybody may read their own.
pub async fn get(access: &Access, email: &str) -> Result<Budget> {
    let is_own = access
        .caller()
        .user()
        .is_some_and(|user| user.email.eq_ignore_ascii_case(email.trim()));
    let grant = access.on_team(if is_own {
        Action::ViewTeam
    } else {
        Action::InspectTeam
    })?;
    let member = members::find(grant.db(), &grant, email).await?;
    read(&grant, Payer::Person(member.user_id)).await
}

/// The same for each of these members.
pub async fn of_all(access: &Access, members: &[Member]) -> Result<Vec<Budget>> {
    let grant = access.on_team(Action::InspectTeam)?;
    let caps = TeamCaps::load(grant.db(), grant.team()).await?;
    let mut budgets = Vec::new();
    for member in members {
        let payer = Payer::Person(member.user_id);
        budgets.push(with_spend(&grant, payer, caps.set_for(payer)).await?);
    }
    Ok(budgets)
}

/// For one member, or else for each who has none of their own.
pub async fn put(access: &Access, email: Option<&str>, caps: Caps) -> Result<()> {
    let grant = access.on_team(Action::ManageTeam)?;
    let mut commit = Commit::begin(&grant).await?;
    let person = match email {
        Some(email) => Some(members::find(&commit, &grant, email).await?.user_id),
        None => None,
    };
    save(
        &mut commit,
        grant.team(),
        person.unwrap_or(UserId::EVERYBODY).0,
        caps,
    )
    .await?;
    commit
        .finish(&grant, cap_updated(Holder::Person, person, None, caps))
        .await
}
