//! Who belongs to a team, and in which role.

use std::collections::HashMap;

use sea_orm::{ColumnTrait, ConnectionTrait, EntityTrait, JoinType, QueryFilter, QuerySelect};

use crate::kernel::access::{Action, Grant};
use crate::kernel::commit::Commit;
use crate::model::audit::Event;
use crate::model::ids::{TeamId, UserId};
use crate::model::page::{Page, Paging};
use crate::model::people::{Member, Role, User};
use crate::model::tables::{self, invitations, members};
use crate::people::accounts;
use crate::{Access, Error, Result};

impl Member {
    fn new(row: members::Model, user: tables::users::Model) -> Self {
        Self {
            user_id: row.user_id,
            email: user.email,
            disabled: user.disabled_by.is_some(),
            role: row.role,
            created_at: row.created_at,
        }
    }
}

pub async fn list(access: &Access, paging: &Paging) -> Result<Page<Member>> {
    let grant = access.on_team(Action::InspectTeam)?;
    let rows = paging
        .fetch(
            grant.db(),
            of_team(&grant),
            members::Column::UserId,
            |row| row.user_id,
        )
        .await?;
    let ids = rows.items.iter().map(|row| row.user_id);
    let users = tables::users::Entity::find()
        .filter(tables::users::Column::Id.is_in(ids))
        .all(grant.db())
        .await?;
    let mut users: HashMap<_, _> = users.into_iter().map(|user| (user.id, user)).collect();
    let with_user =
        |row: members::Model| Some(Member::new(row.clone(), users.remove(&row.user_id)?));
    Ok(Page {
        items: rows.items.into_iter().filter_map(with_user).collect(),
        next_cursor: rows.next_cursor,
    })
}

pub async fn get(access: &Access, email: &str) -> Result<Member> {
    let grant = access.on_team(Action::InspectTeam)?;
    find(grant.db(), &grant, email).await
}

pub(crate) async fn admit(
    commit: &mut Commit,
    grant: &Grant,
    user: &User,
    role: Role,
) -> Result<members::Model> {
    accounts::must_not_be_in_erasure(commit, user.id).await?;
    // An invitation that stayed open would let the person back in after being removed.
    let spent =
        invitations::Entity::delete_many().filter(invitations::Column::TeamId.eq(grant.team()));
    spent
        .filter(invitations::Column::Email.eq(&user.email))
        .exec(commit)
        .await?;
    let row = members::Model {
        team_id: grant.team(),
        user_id: user.id,
        role,
        created_at: commit.now,
    };
    commit.insert(row.clone()).await?;
    commit.revise(grant.team())?;
    commit.record(
        grant,
        Event::MemberAdded {
            user_id: user.id,
            role,
        },
    );
    Ok(row)
}

/// Everybody in the team.
pub(crate) async fn all(
    database: &impl ConnectionTrait,
    team: TeamId,
) -> Result<HashMap<UserId, Member>> {
    let user = members::Entity::belongs_to(tables::users::Entity)
        .from(members::Column::UserId)
        .to(tables::users::Column::Id);
    let rows = members::Entity::find()
        .filter(members::Column::TeamId.eq(team))
        .join(JoinType::InnerJoin, user.into());
    let rows = rows
        .select_also(tables::users::Entity)
        .all(database)
        .await?;
    Ok(rows
        .into_iter()
        .filter_map(|(row, user)| Some((row.user_id, Member::new(row, user?))))
        .collect())
}

/// The teams that a person is in.
pub(crate) async fn teams_of(database: &impl ConnectionTrait, user: UserId) -> Result<Vec<TeamId>> {
    let rows = members::Entity::find()
        .filter(members::Column::UserId.eq(user))
        .all(database)
        .await?;
    Ok(rows.into_iter().map(|row| row.team_id).collect())
}

pub(crate) fn of_team(grant: &Grant) -> sea_orm::Select<members::Entity> {
    members::Entity::find().filter(members::Column::TeamId.eq(grant.team()))
}

pub(crate) async fn find(
    database: &impl ConnectionTrait,
    grant: &Grant,
    email: &str,
) -> Result<Member> {
    let absent = || Error::not_found("member", email.trim());
    let user = accounts::by_email(database, email)
        .await?
        .ok_or_else(absent)?;
    let row = members::Entity::find_by_id((grant.team(), user.id))
        .one(database)
        .await?
        .ok_or_else(absent)?;
    Ok(Member::new(row, user))
}

impl Access {
    /// The same caller, reaching what agents with personal memory keep for somebody else: a member by their email,
    /// anybody by their id, or nobody in particular with `shared`.
    pub async fn for_person(self, who: Option<&str>) -> Result<Self> {
        let Some(who) = who.map(str::trim).filter(|who| !who.is_empty()) else {
            return Ok(self);
        };
        let grant = self.on_team(Action::InspectTeam)?;
        let person = match who.parse() {
            _ if who == "shared" => None,
            Ok(id) => Some(id),
            Err(_) => Some(find(grant.db(), &grant, who).await?.user_id),
        };
        self.inspecting(person)
    }
}
