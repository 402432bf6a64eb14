//! The roles that people get from their groups, at an OpenID provider or in a directory.

use std::collections::BTreeMap;

use sea_orm::{ColumnTrait, EntityTrait, QueryFilter};

use super::members::set_role;
use crate::kernel::access::Grant;
use crate::kernel::commit::Commit;
use crate::model::ids::TeamId;
use crate::model::people::{GroupRole, User};
use crate::model::tables::teams;
use crate::people::directory;
use crate::people::logins::{self, Login};
use crate::people::single_sign_on::{self, Vouched};
use crate::{Platform, Result};

/// The operator's rules, for each team that they name and that exists.
pub(super) struct Mapping(BTreeMap<TeamId, Vec<GroupRole>>);

impl Mapping {
    pub async fn load(platform: &Platform) -> Result<Self> {
        let rules = platform.group_roles();
        let named = teams::Column::Name.is_in(rules.iter().map(|rule| rule.team.clone()));
        let found = teams::Entity::find()
            .filter(named)
            .all(platform.db())
            .await?;
        let rules_of = |team: teams::Model| {
            (
                team.id,
                rules
                    .iter()
                    .filter(|rule| rule.team == team.name)
                    .cloned()
                    .collect(),
            )
        };
        Ok(Self(found.into_iter().map(rules_of).collect()))
    }

    pub fn teams(&self) -> impl Iterator<Item = TeamId> {
        self.0.keys().copied()
    }

    /// For the teams in which one of these groups stands for a role.
    pub fn concerning(&self, groups: &[String]) -> Self {
        let mut teams = self.0.clone();
        teams.retain(|_, rules| rules.iter().any(|rule| groups.contains(&rule.group)));
        Self(teams)
    }

    /// Gives the person the highest role of these groups and of their groups in the directory, in each of the teams, or
    /// removes them. A team's last admin stays.
    pub async fn apply(
        &self,
        commit: &mut Commit,
        grant: &Grant,
        user: &User,
        mut groups: Vec<String>,
    ) -> Result<()> {
        groups.extend(directory::group_names_of(commit, user.id).await?);
        for (team, rules) in &self.0 {
            let role = rules
                .iter()
                .filter(|rule| groups.contains(&rule.group))
                .map(|rule| rule.role)
                .min();
            match set_role(commit, &grant.within(*team), user, role).await {
                Err(refusal) if refusal.code == "last_admin" => {}
                outcome => outcome?,
            }
        }
        Ok(())
    }
}

/// Signs in a person whom an OpenID provider has vouched for. If their groups are unknown, their roles stay as they are.
pub async fn sign_in(platform: &Platform, mut vouched: Vouched) -> Result<Login> {
    let mapping = Mapping::load(platform).await?;
    let grant = platform.on_own_account(TeamId::INSTALLATION)?;
    let mut commit = Commit::across(&grant, mapping.teams().chain([TeamId::INSTALLATION])).await?;
    let groups = vouched.groups.take();
    let user = single_sign_on::account_of(&mut commit, &grant, vouched).await?;
    if let Some(groups) = groups {
        mapping.apply(&mut commit, &grant, &user, groups).await?;
    }
    let login = logins::open(&mut commit, user).await?;
    commit.finish_if_recorded().await?;
    Ok(login)
}
