//! A team's model providers. Their keys and headers are encrypted, and leave only inside an [`Endpoint`].

use std::collections::BTreeMap;

use sea_orm::sea_query::Expr;
use sea_orm::{ColumnTrait, ConnectionTrait, EntityTrait, QueryFilter, Select};
use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Serialize};
use url::Url;
use utoipa::ToSchema;
use uuid::Uuid;

use crate::kernel::access::{Action, Grant};
use crate::kernel::commit::Commit;
use crate::kernel::store;
use crate::model::addresses::{self, Destination};
use crate::model::audit::Event;
use crate::model::audit::details::ProviderDetail;
use crate::model::columns::AsJson;
use crate::model::endpoint::{Api, Endpoint, ServiceAccount};
use crate::model::ids::TeamId;
use crate::model::page::{Page, Paging};
use crate::model::tables::providers::{self, Column};
use crate::model::tables::teams;
use crate::model::text::{self, Name};
use crate::model::time::Time;
use crate::{Access, Error, Platform, Result, people};

/// The built-in provider that has no language model. Any agent may name it.
pub const REHEARSAL: &str = "rehearsal";
pub(crate) const MAX_MODEL_CHARS: usize = 200;
const MAX_HEADERS: usize = 20;

pub type Headers = BTreeMap<String, SecretString>;

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Provider {
    pub id: Uuid,
    pub name: Name,
    pub api: Api,
    pub base_url: String,
    pub has_key: bool,
    /// Their values are never shown.
    pub header_names: Vec<String>,
    pub default_model: String,
    /// Used by agents that name no provider.
    pub default: bool,
    pub created_at: Time,
}

impl From<providers::Model> for Provider {
    fn from(row: providers::Model) -> Self {
        let providers::Model {
            id,
            name,
            api,
            base_url,
            default_model,
            created_at,
            ..
        } = row;
        Self {
            id,
            name,
            api,
            base_url,
            has_key: row.sealed_key.is_some(),
            header_names: row.header_names.0,
            default_model,
            default: row.is_default,
            created_at,
        }
    }
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewProvider {
    pub name: String,
    pub api: Api,
    pub base_url: String,
    #[schema(value_type = Option<String>)]
    pub api_key: Option<SecretString>,
    /// Sent with each call, and kept as secret as the key.
    #[schema(value_type = Option<BTreeMap<String, String>>)]
    pub headers: Option<Headers>,
    pub default_model: String,
}

#[derive(Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ProviderChange {
    pub api: Option<Api>,
    /// Moving to another host takes `api_key` too.
    pub base_url: Option<String>,
    /// An empty key removes the stored one.
    #[schema(value_type = Option<String>)]
    pub api_key: Option<SecretString>,
    /// Takes the place of all the stored ones. Moving to another host takes them again.
    #[schema(value_type = Option<BTreeMap<String, String>>)]
    pub headers: Option<Headers>,
    pub default_model: Option<String>,
    /// `true` makes it the team's default.
    pub default: Option<bool>,
}

#[expect(
    clippy::redundant_closure,
    reason = "a variant by itself is tied to one lifetime"
)]
pub async fn create(access: &Access, new: NewProvider) -> Result<Provider> {
    let grant = access.on_team(Action::ManageTeam)?;
    let name = Name::new(&new.name)?;
    let commit = Commit::begin(&grant).await?;
    let others = of_team(grant.team()).all(&commit).await?;
    if name.as_str() == REHEARSAL || others.iter().any(|other| other.name == name) {
        return Err(Error::conflict(
            "name_taken",
            format!("There is already a provider named {name}."),
        )
        .on("name"));
    }
    let mut row = providers::Model {
        id: Uuid::now_v7(),
        team_id: grant.team(),
        name,
        api: new.api,
        base_url: String::new(),
        sealed_key: None,
        header_names: AsJson(Vec::new()),
        sealed_headers: None,
        default_model: text::phrase("default_model", &new.default_model, MAX_MODEL_CHARS)?,
        entered_by_operator: false,
        is_default: others.is_empty(),
        created_at: commit.now,
    };
    row.point_at(access, &new.base_url, new.api_key, new.headers)?;
    // From here on a missing provider is an error: the rehearsal never stands in for a real one.
    let team = people::teams::row(&commit, grant.team()).await?;
    commit
        .save(teams::Model {
            rehearses: false,
            ..team
        })
        .await?;
    save(
        commit,
        &grant,
        |detail| Event::ProviderCreated(detail),
        row,
        true,
    )
    .await
}

#[expect(
    clippy::redundant_closure,
    reason = "a variant by itself is tied to one lifetime"
)]
pub async fn update(access: &Access, name: &str, change: ProviderChange) -> Result<Provider> {
    let grant = access.on_team(Action::ManageTeam)?;
    let commit = Commit::begin(&grant).await?;
    let mut row = find(&commit, grant.team(), name).await?;
    let key_changed = change.api_key.is_some() || change.headers.is_some();
    row.api = change.api.unwrap_or(row.api);
    row.point_at(
        access,
        &change.base_url.unwrap_or_else(|| row.base_url.clone()),
        change.api_key,
        change.headers,
    )?;
    if let Some(model) = change.default_model {
        row.default_model = text::phrase("default_model", &model, MAX_MODEL_CHARS)?;
    }
    match change.default {
        Some(true) => {
            let none =
                providers::Entity::update_many().col_expr(Column::IsDefault, Expr::value(false));
            none.filter(Column::TeamId.eq(grant.team()))
                .exec(&commit)
                .await?;
            row.is_default = true;
        }
        Some(false) if row.is_default => {
            return Err(Error::invalid(
                "default",
                "Make another provider the default.",
            ));
        }
        _ => {}
    }
    save(
        commit,
        &grant,
        |detail| Event::ProviderUpdated(detail),
        row,
        key_changed,
    )
    .await
}

async fn save(
    mut commit: Commit,
    grant: &Grant,
    event: fn(ProviderDetail<'_>) -> Event<'_>,
    row: providers::Model,
    key_changed: bool,
) -> Result<Provider> {
    commit.save(row.clone()).await?;
    commit.revise(grant.team())?;
    let detail = ProviderDetail {
        provider: &row.name,
        api: row.api,
        base_url: &row.base_url,
        default_model: &row.default_model,
        default: row.is_default,
        key_changed,
        header_names: &row.header_names.0,
    };
    commit.finish(grant, event(detail)).await?;
    Ok(row.into())
}

pub async fn list(access: &Access, paging: &Paging) -> Result<Page<Provider>> {
    let grant = access.on_team(Action::InspectTeam)?;
    Ok(paging
        .fetch(grant.db(), of_team(grant.team()), Column::Id, |row| row.id)
        .await?
        .map(Provider::from))
}

pub async fn get(access: &Access, name: &str) -> Result<Provider> {
    let grant = access.on_team(Action::InspectTeam)?;
    Ok(find(grant.db(), grant.team(), name).await?.into())
}

/// Records that a provider is about to be tested, and gives its endpoint and default model for the call.
pub async fn begin_test(access: &Access, name: &str) -> Result<(Endpoint, String)> {
    let grant = access.on_team(Action::ManageTeam)?;
    let commit = Commit::begin(&grant).await?;
    let row = find(&commit, grant.team(), name).await?;
    let endpoint = row.endpoint(access.platform())?;
    commit
        .finish(
            &grant,
            Event::ProviderTested {
                provider: &row.name,
                model: &row.default_model,
            },
        )
        .await?;
    Ok((endpoint, row.default_model))
}

pub(crate) fn of_team(team: TeamId) -> Select<providers::Entity> {
    providers::Entity::find().filter(Column::TeamId.eq(team))
}

pub(crate) async fn find(
    database: &impl ConnectionTrait,
    team: TeamId,
    name: &str,
) -> Result<providers::Model> {
    store::named(database, of_team(team), "provider", name).await
}

/// Checks headers or variables, and gives their names and, sealed, a JSON list of the names with their values.
pub(crate) fn seal_values(
    platform: &Platform,
    field: &'static str,
    values: &Headers,
    context: &str,
) -> Result<(Vec<String>, Option<String>)> {
    if values.len() > MAX_HEADERS {
        return Err(Error::invalid(
            field,
            format!("There can be at most {MAX_HEADERS} headers or variables."),
        ));
    }
    let mut kept = Vec::new();
    for (name, value) in values {
        let name = name.trim();
        if !addresses::is_settable_header(name) {
            let detail = "A header's name has only letters, digits and hyphens, and is not one that HTTP itself sets.";
            return Err(Error::invalid(field, detail));
        }
        // Anthropic rejects a call with a blank workspace id.
        let value = text::credential(field, value)?.expose_secret().to_owned();
        kept.extend((!value.is_empty()).then(|| (name.to_owned(), value)));
    }
    let plain = serde_json::to_string(&kept)?.into();
    let sealed = (!kept.is_empty())
        .then(|| platform.keys.encrypt(&plain, context))
        .transpose()?;
    Ok((kept.into_iter().map(|(name, _)| name).collect(), sealed))
}

impl providers::Model {
    pub(crate) fn endpoint(&self, platform: &Platform) -> Result<Endpoint> {
        let Destination {
            url: base_url,
            may_be_private,
        } = platform.destination(&self.base_url, self.entered_by_operator)?;
        let key = self
            .sealed_key
            .as_ref()
            .map(|sealed| platform.keys.decrypt(sealed, &self.key_context(&base_url)));
        let unreadable = |_| {
            let detail = format!(
                "The stored key of the provider {} can't be opened. Enter it again.",
                self.name
            );
            Error::conflict("key_unreadable", detail)
        };
        let api_key = key.transpose().map_err(unreadable)?.unwrap_or_default();
        let mut headers = Vec::new();
        if let Some(sealed) = &self.sealed_headers {
            let opened = platform
                .keys
                .decrypt(sealed, &self.headers_context(&base_url))
                .map_err(unreadable)?;
            headers = serde_json::from_str(opened.expose_secret())?;
        }
        Ok(Endpoint {
            id: self.id,
            api: self.api,
            base_url,
            api_key,
            headers,
            may_be_private,
        })
    }

    /// A key is bound to its host, so that nobody can read it by pointing the provider at a server of their own.
    fn key_context(&self, url: &Url) -> String {
        format!(
            "{} {} {}",
            self.team_id,
            self.id,
            url.origin().ascii_serialization()
        )
    }

    fn headers_context(&self, url: &Url) -> String {
        format!("{} headers", self.key_context(url))
    }

    fn keep_headers(&mut self, platform: &Platform, url: &Url, headers: Headers) -> Result<()> {
        (self.header_names.0, self.sealed_headers) =
            seal_values(platform, "headers", &headers, &self.headers_context(url))?;
        Ok(())
    }

    fn point_at(
        &mut self,
        access: &Access,
        typed: &str,
        key: Option<SecretString>,
        headers: Option<Headers>,
    ) -> Result<()> {
        let url = addresses::plain_url_with_query("base_url", typed, "https://api.openai.com/v1")?;
        if url.as_str() != self.base_url {
            self.entered_by_operator = access.vouch_for("base_url", &url)?;
            let same_host = self
                .base_url
                .parse::<Url>()
                .is_ok_and(|old| old.origin() == url.origin());
            if !same_host && self.sealed_key.is_some() && key.is_none() {
                return Err(Error::invalid(
                    "api_key",
                    "The stored key is not sent to another host. Enter a key for it.",
                ));
            }
            if !same_host && self.sealed_headers.is_some() && headers.is_none() {
                return Err(Error::invalid(
                    "headers",
                    "The stored headers are not sent to another host. Enter them again.",
                ));
            }
            self.base_url = url.to_string();
        }
        if let Some(headers) = headers {
            self.keep_headers(access.platform(), &url, headers)?;
        }
        if let Some(key) = key {
            let key = key.expose_secret().trim_start_matches('\u{feff}').trim();
            if key.starts_with('{') {
                ServiceAccount::read(key)?;
            } else if key.len() > 8192 || !key.bytes().all(|byte| byte.is_ascii_graphic()) {
                return Err(Error::invalid(
                    "api_key",
                    "A key is ASCII without spaces or line breaks. Copy it again.",
                ));
            }
            let sealed = || {
                access
                    .platform()
                    .keys
                    .encrypt(&key.into(), &self.key_context(&url))
            };
            self.sealed_key = (!key.is_empty()).then(sealed).transpose()?;
        }
        Ok(())
    }
}
