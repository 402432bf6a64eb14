//! Signing in a person whom an OpenID provider has vouched for, and giving them the roles that their groups stand for.

use std::collections::BTreeMap;
use std::str::FromStr;

use sea_orm::{ColumnTrait, EntityTrait, QueryFilter};
use serde_json::json;

use self::identities::{Column, Entity, Model};
use crate::access::{Action, Grant};
use crate::ids::{TeamId, UserId};
use crate::logins::{self, Login};
use crate::members::{self, Role};
use crate::store::tables::{credentials, teams, users};
use crate::store::{Commit, table};
use crate::text::{self, Name};
use crate::users::User;
use crate::{Error, Platform, Result, second_factor};

table!(identities "identities" { issuer: String, subject: String } {
    pub user_id: UserId,
});

/// What a verified ID token says.
pub struct Vouched {
    pub issuer: String,
    pub subject: String,
    pub email: Option<String>,
    pub email_verified: Option<bool>,
    pub groups: Vec<String>,
}

/// Written `group=team:role`.
#[derive(Clone, Debug)]
pub struct GroupRole {
    group: String,
    team: Name,
    role: Role,
}

impl FromStr for GroupRole {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let read = || {
            let (group, place) = text.rsplit_once('=')?;
            let (team, role) = place.split_once(':')?;
            Some(Self { group: group.trim().to_owned(), team: Name::new(team).ok()?, role: role.trim().parse().ok()? })
        };
        read().ok_or("expected GROUP=TEAM:ROLE, where the role is admin, member or auditor")
    }
}

pub async fn sign_in(platform: &Platform, vouched: Vouched, mapping: &[GroupRole]) -> Result<Login> {
    let named = teams::Column::Name.is_in(mapping.iter().map(|rule| rule.team.clone()));
    let mut roles = BTreeMap::new();
    for team in teams::Entity::find().filter(named).all(platform.db()).await? {
        let held = mapping.iter().filter(|rule| rule.team == team.name && vouched.groups.contains(&rule.group));
        roles.insert(team.id, held.map(|rule| rule.role).min());
    }
    let grant = platform.system().on_installation(Action::ManageInstallation)?;
    let mut commit = Commit::across(platform, roles.keys().copied().chain([TeamId::INSTALLATION])).await?;
    let user = match Entity::find_by_id((vouched.issuer.clone(), vouched.subject.clone())).one(&*commit).await? {
        Some(known) => users::Entity::find_by_id(known.user_id)
            .one(&*commit)
            .await?
            .ok_or_else(|| Error::internal("no user"))?
            .into(),
        None => first_time(&mut commit, &grant, vouched).await?,
    };
    for (team, role) in roles {
        match members::set_role(&mut commit, &grant.within(team), &user, role).await {
            Err(refusal) if refusal.code == "last_admin" => {}
            outcome => outcome?,
        }
    }
    let login = logins::open(&mut commit, user).await?;
    commit.finish().await?;
    Ok(login)
}

/// The email is used this once, to name a new account or to find the one that the person already has.
async fn first_time(commit: &mut Commit, grant: &Grant, vouched: Vouched) -> Result<User> {
    let unusable = || Error::forbidden("The provider gave no verified email address, and an account needs one.");
    let email = vouched.email.filter(|_| vouched.email_verified != Some(false)).ok_or_else(unusable)?;
    let row = match crate::users::by_email(&**commit, &email).await? {
        Some(row) => {
            let linked = Entity::find().filter(Column::UserId.eq(row.id)).filter(Column::Issuer.eq(&vouched.issuer));
            if vouched.email_verified != Some(true) || linked.one(&**commit).await?.is_some() {
                return Err(Error::forbidden(format!(
                    "{} belongs to an account that this sign-in can't be shown to own.",
                    row.email
                )));
            }
            // Nobody had proved the address when the account was made, so whoever made it must not keep a way in.
            credentials::Entity::delete_many().filter(credentials::Column::UserId.eq(row.id)).exec(&**commit).await?;
            second_factor::remove(commit, row.id).await?;
            users::Model { password_hash: String::new(), ..row }
        }
        None => {
            let (id, email) = (UserId::generate(), text::email("email", &email)?);
            commit.record(grant, "user.created", json!({"user_id": id, "operator": false}));
            users::Model { id, email, password_hash: String::new(), operator: false, created_at: commit.now }
        }
    };
    commit.save(row.clone()).await?;
    commit.record(grant, "identity.linked", json!({"user_id": row.id, "issuer": vouched.issuer}));
    commit.insert(Model { issuer: vouched.issuer, subject: text::storable(&vouched.subject), user_id: row.id }).await?;
    Ok(row.into())
}
