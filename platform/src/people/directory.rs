//! The users and groups that an organization's directory keeps here over SCIM, as it has told of them.

use std::collections::BTreeSet;

use sea_orm::sea_query::Expr;
use sea_orm::{
    ColumnTrait, Condition, ConnectionTrait, EntityTrait, PaginatorTrait, QueryFilter, QueryOrder,
    QuerySelect, QueryTrait,
};
use secrecy::ExposeSecret;
use serde::{Deserialize, Serialize};

use crate::kernel::access::{Action, Grant};
use crate::kernel::keys;
use crate::model::columns::{AsJson, table};
use crate::model::ids::{GroupId, TeamId, UserId};
use crate::model::tables::users;
use crate::model::text;
use crate::model::time::Time;
use crate::{Caller, Error, Platform, Result};

table!(directory_users "directory_users" { user_id: UserId } {
    pub name_key: String,
    pub external_id: Option<String>,
    pub profile: AsJson<Profile>,
    pub created_at: Time,
    pub updated_at: Time,
});

table!(directory_groups "directory_groups" { id: GroupId } {
    pub name: String,
    pub name_key: String,
    pub external_id: Option<String>,
    pub created_at: Time,
    pub updated_at: Time,
});

table!(directory_members "directory_members" { group_id: GroupId, user_id: UserId } {});

/// The attributes of a user that are kept. A directory sends more, such as phone numbers, which nothing here needs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Profile {
    pub user_name: String,
    pub external_id: Option<String>,
    pub active: Option<bool>,
    pub display_name: Option<String>,
    pub name: Option<FullName>,
    pub emails: Vec<Email>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FullName {
    formatted: Option<String>,
    given_name: Option<String>,
    family_name: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Email {
    value: Option<String>,
    #[serde(rename = "type")]
    kind: Option<String>,
    primary: Option<bool>,
}

impl Profile {
    /// That of the account: the primary email, or else the one for work, the first or the user's name.
    pub(crate) fn address(&self) -> Result<String> {
        let emails = || self.emails.iter().filter(|email| email.value.is_some());
        let primary = emails().rfind(|email| email.primary == Some(true));
        let work = emails().find(|email| email.kind.as_deref() == Some("work"));
        match primary
            .or(work)
            .or(emails().next())
            .and_then(|email| email.value.as_deref())
        {
            Some(address) => text::email("emails", address),
            None => text::email("emails", &self.user_name).map_err(|_| missing("emails")),
        }
    }
}

/// The code of the error for an attribute that must be there.
pub const MISSING: &str = "missing";

pub(crate) fn missing(attribute: &'static str) -> Error {
    Error {
        code: MISSING,
        ..Error::invalid(attribute, format!("{attribute} is required."))
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Group {
    pub name: String,
    pub external_id: Option<String>,
    pub members: BTreeSet<UserId>,
}

impl Group {
    /// Those by which `--oidc-groups` can name it. Entra's tokens have its id and Okta's its name.
    pub fn names(&self) -> Vec<String> {
        self.external_id
            .iter()
            .chain([&self.name])
            .cloned()
            .collect()
    }
}

pub struct Stored<Id, T> {
    pub id: Id,
    pub content: T,
    pub created_at: Time,
    pub updated_at: Time,
}

pub type StoredUser = Stored<UserId, Profile>;
pub type StoredGroup = Stored<GroupId, Group>;

impl From<directory_users::Model> for StoredUser {
    fn from(row: directory_users::Model) -> Self {
        Self {
            id: row.user_id,
            content: row.profile.0,
            created_at: row.created_at,
            updated_at: row.updated_at,
        }
    }
}

/// Something that a user or a group must be equal in.
pub enum Equal {
    Id(String),
    Name(String),
    ExternalId(String),
    Email(String),
    Member(String),
}

#[derive(Default)]
pub struct Search {
    pub all_of: Vec<Equal>,
    pub skip: u64,
    pub most: u64,
    pub with_members: bool,
}

/// The right to read and change them.
pub struct Directory(pub(crate) Grant);

impl Directory {
    /// For the holder of the SCIM token.
    pub fn admit(platform: &Platform, token: Option<&str>) -> Result<Self> {
        let Some(expected) = &platform.settings.scim_token else {
            return Err(Error::unauthenticated(
                "SCIM is off. An operator turns it on with DELEGANT_SCIM_TOKEN.",
            ));
        };
        if !token
            .is_some_and(|token| !token.is_empty() && keys::same(token, expected.expose_secret()))
        {
            return Err(Error::unauthenticated(
                "Send the SCIM token as a bearer token.",
            ));
        }
        Ok(Self(platform.on_own_account(TeamId::INSTALLATION)?))
    }

    /// For an operator, unless SCIM is off.
    pub fn of(caller: &Caller) -> Result<Option<Self>> {
        let grant = caller.on_installation(Action::ManageInstallation)?;
        Ok(caller
            .platform()
            .settings
            .scim_token
            .as_ref()
            .map(|_| Self(grant)))
    }

    pub async fn user(&self, id: UserId) -> Result<StoredUser> {
        Ok(user(self.0.db(), id).await?.into())
    }

    pub async fn group(&self, id: GroupId, with_members: bool) -> Result<StoredGroup> {
        group(self.0.db(), id, with_members).await
    }

    /// With how many match in all.
    pub async fn users(&self, search: &Search) -> Result<(Vec<StoredUser>, u64)> {
        use directory_users::{Column, Entity};
        let condition = |equal: &Equal| match equal {
            Equal::Id(id) => Column::UserId.is_in(id.parse::<UserId>().ok()),
            Equal::Name(name) => Column::NameKey.eq(name_key(name)),
            Equal::ExternalId(id) => Column::ExternalId.eq(text::storable(id)),
            Equal::Email(email) => {
                let account =
                    users::Entity::find().filter(users::Column::Email.eq(name_key(email)));
                Column::UserId
                    .in_subquery(account.select_only().column(users::Column::Id).into_query())
            }
            Equal::Member(_) => Expr::value(false),
        };
        let found = Entity::find().filter(
            search
                .all_of
                .iter()
                .map(condition)
                .fold(Condition::all(), Condition::add),
        );
        let rows = found
            .clone()
            .order_by_asc(Column::UserId)
            .offset(search.skip)
            .limit(search.most)
            .all(self.0.db())
            .await?;
        Ok((
            rows.into_iter().map(Into::into).collect(),
            found.count(self.0.db()).await?,
        ))
    }

    pub async fn groups(&self, search: &Search) -> Result<(Vec<StoredGroup>, u64)> {
        use directory_groups::{Column, Entity};
        let condition = |equal: &Equal| match equal {
            Equal::Id(id) => Column::Id.is_in(id.parse::<GroupId>().ok()),
            Equal::Name(name) => Column::NameKey.eq(name_key(name)),
            Equal::ExternalId(id) => Column::ExternalId.eq(text::storable(id)),
            Equal::Member(id) => id.parse().map_or(Expr::value(false), has_member),
            Equal::Email(_) => Expr::value(false),
        };
        let found = Entity::find().filter(
            search
                .all_of
                .iter()
                .map(condition)
                .fold(Condition::all(), Condition::add),
        );
        let mut groups = Vec::new();
        for row in found
            .clone()
            .order_by_asc(Column::Id)
            .offset(search.skip)
            .limit(search.most)
            .all(self.0.db())
            .await?
        {
            groups.push(row.stored(self.0.db(), search.with_members).await?);
        }
        Ok((groups, found.count(self.0.db()).await?))
    }
}

pub(crate) fn name_key(name: &str) -> String {
    text::storable(&name.trim().to_lowercase())
}

fn has_member(user: UserId) -> Expr {
    let theirs =
        directory_members::Entity::find().filter(directory_members::Column::UserId.eq(user));
    directory_groups::Column::Id.in_subquery(
        theirs
            .select_only()
            .column(directory_members::Column::GroupId)
            .into_query(),
    )
}

pub(crate) async fn user(
    database: &impl ConnectionTrait,
    id: UserId,
) -> Result<directory_users::Model> {
    directory_users::Entity::find_by_id(id)
        .one(database)
        .await?
        .ok_or_else(|| Error::not_found("user", id))
}

pub(crate) async fn group(
    database: &impl ConnectionTrait,
    id: GroupId,
    with_members: bool,
) -> Result<StoredGroup> {
    let row = directory_groups::Entity::find_by_id(id)
        .one(database)
        .await?;
    row.ok_or_else(|| Error::not_found("group", id))?
        .stored(database, with_members)
        .await
}

impl directory_groups::Model {
    async fn stored(
        self,
        database: &impl ConnectionTrait,
        with_members: bool,
    ) -> Result<StoredGroup> {
        let mut members = BTreeSet::new();
        if with_members {
            let rows = directory_members::Entity::find()
                .filter(directory_members::Column::GroupId.eq(self.id));
            members.extend(rows.all(database).await?.into_iter().map(|row| row.user_id));
        }
        let content = Group {
            name: self.name,
            external_id: self.external_id,
            members,
        };
        Ok(Stored {
            id: self.id,
            content,
            created_at: self.created_at,
            updated_at: self.updated_at,
        })
    }
}

/// The names and the external ids of a person's groups.
pub(crate) async fn group_names_of(
    database: &impl ConnectionTrait,
    user: UserId,
) -> Result<Vec<String>> {
    let rows = directory_groups::Entity::find()
        .filter(has_member(user))
        .all(database)
        .await?;
    Ok(rows
        .into_iter()
        .flat_map(|row| row.external_id.into_iter().chain([row.name]))
        .collect())
}
