//! A user, and their place in a team.

use std::str::FromStr;

use serde::Serialize;
use utoipa::ToSchema;

use crate::model::columns::words;
use crate::model::ids::UserId;
use crate::model::text::Name;
use crate::model::time::Time;

words! {
    /// An admin does everything in the team. A member talks to its agents. An auditor reads everything and changes nothing.
    pub enum Role as "lowercase" { Admin, Member, Auditor }
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Member {
    pub user_id: UserId,
    pub email: String,
    pub role: Role,
    /// Their account is disabled. They keep their place in the team, and can do nothing in it.
    pub disabled: bool,
    pub created_at: Time,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct User {
    pub id: UserId,
    pub email: String,
    /// Operators add users and teams. That does not make them members of any team.
    pub operator: bool,
    /// They can't sign in, and nothing runs in their name.
    pub disabled: bool,
    pub created_at: Time,
}

words! {
    /// A directory can undo only its own disabling, so that a routine sync never overrules an operator.
    pub enum DisabledBy as "lowercase" { Directory, Operator }
}

words! {
    /// The kinds of things that are erased with a person.
    pub enum PersonalData as "snake_case" {
        Accounts,
        Memberships,
        Tokens,
        Invitations,
        Conversations,
        Runs,
        Messages,
        Files,
        Memories,
        PersonalFiles,
        Proposals,
        Checks,
        Schedules,
    }
}

/// The role in a team that a group of an OpenID provider or a directory stands for. Written `group=team:role`.
#[derive(Clone, Debug)]
pub struct GroupRole {
    pub group: String,
    pub team: Name,
    pub role: Role,
}

impl FromStr for GroupRole {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let read = || {
            let (group, place) = text.rsplit_once('=')?;
            let (team, role) = place.split_once(':')?;
            Some(Self {
                group: group.trim().to_owned(),
                team: Name::new(team).ok()?,
                role: role.trim().parse().ok()?,
            })
        };
        read().ok_or("expected GROUP=TEAM:ROLE, where the role is admin, member or auditor")
    }
}
