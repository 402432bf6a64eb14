//! API keys. A key acts as its owner, in one team, for as long as they belong to it.

use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, Select};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::kernel::access::{Action, Grant};
use crate::kernel::commit::Commit;
use crate::kernel::keys;
use crate::model::audit::Event;
use crate::model::ids::{CredentialId, UserId};
use crate::model::page::{Page, Paging};
use crate::model::tables::credentials::{self, Column};
use crate::model::text;
use crate::model::time::{DAY, Time};
use crate::{Access, Error, Result};

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct ApiKey {
    pub id: CredentialId,
    pub name: String,
    pub user_id: UserId,
    pub expires_at: Option<Time>,
    pub created_at: Time,
    /// Present only in the answer that made the key.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub token: Option<String>,
}

impl From<credentials::Model> for ApiKey {
    fn from(row: credentials::Model) -> Self {
        let credentials::Model {
            id,
            name,
            user_id,
            expires_at,
            created_at,
            ..
        } = row;
        Self {
            id,
            name,
            user_id,
            expires_at,
            created_at,
            token: None,
        }
    }
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewApiKey {
    pub name: String,
    /// Without it, the key lasts until it is revoked.
    #[schema(value_type = Option<u16>)]
    pub expires_in_days: Option<std::num::NonZeroU16>,
}

pub async fn create(access: &Access, new: NewApiKey) -> Result<ApiKey> {
    let grant = access.on_team(Action::OwnApiKeys)?;
    let token = format!("dlk_{}", keys::random_text()?);
    let commit = Commit::begin(&grant).await?;
    let row = credentials::Model {
        id: CredentialId::generate(),
        digest: commit.platform.keys.fingerprint(&token),
        user_id: access.caller().user_id()?,
        team_id: Some(grant.team()),
        name: text::phrase("name", &new.name, 100)?,
        expires_at: new
            .expires_in_days
            .map(|days| commit.now + DAY * days.get().into()),
        created_at: commit.now,
    };
    commit.insert(row.clone()).await?;
    commit
        .finish(
            &grant,
            Event::ApiKeyCreated {
                api_key: row.id,
                name: &row.name,
            },
        )
        .await?;
    Ok(ApiKey {
        token: Some(token),
        ..row.into()
    })
}

/// The caller's own keys, or everybody's for those who may inspect the team.
pub async fn list(access: &Access, paging: &Paging) -> Result<Page<ApiKey>> {
    let (grant, keys) = reachable(access, Action::InspectTeam)?;
    Ok(paging
        .fetch(grant.db(), keys, Column::Id, |row| row.id)
        .await?
        .map(ApiKey::from))
}

/// Revokes one of the caller's own keys, or anybody's for an admin.
pub async fn revoke(access: &Access, id: CredentialId) -> Result<()> {
    let (grant, keys) = reachable(access, Action::ManageTeam)?;
    let commit = Commit::begin(&grant).await?;
    let key = keys
        .filter(Column::Id.eq(id))
        .one(&commit)
        .await?
        .ok_or_else(|| Error::not_found("API key", id))?;
    credentials::Entity::delete_by_id(id).exec(&commit).await?;
    commit
        .finish(
            &grant,
            Event::ApiKeyRevoked {
                api_key: id,
                name: &key.name,
                user_id: key.user_id,
            },
        )
        .await
}

fn reachable(access: &Access, over_all: Action) -> Result<(Grant, Select<credentials::Entity>)> {
    let (grant, keys) = match access.on_team(over_all) {
        Ok(grant) => (grant, credentials::Entity::find()),
        Err(_) => {
            let own = credentials::Entity::find().filter(Column::UserId.eq(access.caller().id()));
            (access.on_team(Action::OwnApiKeys)?, own)
        }
    };
    let keys = keys.filter(Column::TeamId.eq(grant.team()));
    Ok((grant, keys))
}
