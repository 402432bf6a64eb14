//! A user, and their place in a team.

use serde::Serialize;
use utoipa::ToSchema;

use crate::model::columns::words;
use crate::model::ids::UserId;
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
    pub created_at: Time,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct User {
    pub id: UserId,
    pub email: String,
    /// Operators add users and teams. That does not make them members of any team.
    pub operator: bool,
    pub created_at: Time,
}
