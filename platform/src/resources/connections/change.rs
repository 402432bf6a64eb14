//! Adding, changing and deleting a connection.

use sea_orm::{ColumnTrait, QueryFilter};
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use utoipa::ToSchema;
use uuid::Uuid;

use super::connections::{Column, Model};
use super::{Connection, ConnectionKind, OAuth, WhoSignsIn, catalog, tokens};
use crate::kernel::access::{Action, Grant};
use crate::kernel::commit::Commit;
use crate::model::addresses;
use crate::model::audit::Event;
use crate::model::audit::details::ConnectionDetail;
use crate::model::columns::AsJson;
use crate::model::text::{self, Name};
use crate::resources::credential;
use crate::resources::providers::{self, Headers};
use crate::{Access, Error, Result};

const MAX_ARGUMENTS: usize = 100;

#[derive(Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ConnectionTerms {
    /// It never changes.
    pub kind: ConnectionKind,
    /// A URL or, for `stdio`, a program.
    pub address: String,
    /// The program's.
    #[serde(default)]
    pub arguments: Vec<String>,
    /// What a model is told of an `http` API.
    #[serde(default)]
    pub description: String,
    /// The methods that an `http` API may be called with. `GET` unless given.
    pub methods: Option<Vec<String>>,
    /// The header or, for `stdio`, the variable that carries the secret. The header is `Authorization` unless given.
    pub secret_name: Option<String>,
    /// Left out, the stored one is kept while the host is the same. An empty one removes it.
    #[schema(value_type = Option<String>)]
    pub secret: Option<SecretString>,
    /// Each call carries a short-lived token that names the agent, its parent and the person.
    #[serde(default)]
    pub sends_identity: bool,
    /// Sent with each call, and kept as the secret is. Left out, the stored ones stay while the host is the same.
    #[schema(value_type = Option<BTreeMap<String, String>>)]
    pub headers: Option<Headers>,
    /// The same for `stdio`: the program's variables.
    #[schema(value_type = Option<BTreeMap<String, String>>)]
    pub environment: Option<Headers>,
    /// In PEM. It is trusted for this connection alone, beside the system's.
    pub ca_certificate: Option<String>,
    /// For `mcp`. Changing it, or the address, signs everybody out.
    pub oauth: Option<OAuthTerms>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct OAuthTerms {
    pub credentials: WhoSignsIn,
    /// Of a client that you have registered. Without it, this server registers itself.
    pub client_id: Option<String>,
    /// Left out, the stored one is kept while the host and the client are the same.
    #[schema(value_type = Option<String>)]
    pub client_secret: Option<SecretString>,
    /// Without them, those that the server asks for.
    #[serde(default)]
    pub scopes: Vec<String>,
}

/// Makes a connection, or changes it.
pub async fn put(access: &Access, name: &str, terms: ConnectionTerms) -> Result<Connection> {
    let grant = access.on_team(Action::ManageTeam)?;
    let mut commit = Commit::begin(&grant).await?;
    let row = set(&mut commit, access, &grant, name, terms).await?;
    commit.finish_if_recorded().await?;
    Ok(row.into())
}

pub(super) async fn set(
    commit: &mut Commit,
    access: &Access,
    grant: &Grant,
    name: &str,
    terms: ConnectionTerms,
) -> Result<Model> {
    let name = Name::new(name)?;
    let is_operator = access.caller().can(Action::EnterPrivateAddress);
    let old = super::of_team(grant.team())
        .filter(Column::Name.eq(name.clone()))
        .one(commit)
        .await?;
    if old.as_ref().is_some_and(|old| old.kind != terms.kind) {
        return Err(Error::invalid(
            "kind",
            "A connection's kind never changes. Add another one.",
        ));
    }
    let (address, entered_by_operator) = if terms.kind == ConnectionKind::Stdio {
        if !is_operator {
            return Err(Error::forbidden(
                "A stdio server is a program on the host, so only an operator sets one up.",
            ));
        }
        (text::phrase("address", &terms.address, 2000)?, true)
    } else {
        let url = addresses::plain_url("address", &terms.address, "https://api.example.com/v1")?;
        let unchanged = old.as_ref().filter(|old| old.address == url.as_str());
        (
            url.to_string(),
            unchanged.map_or_else(
                || access.vouch_for("address", &url),
                |old| Ok(old.entered_by_operator),
            )?,
        )
    };
    if terms.arguments.len() > MAX_ARGUMENTS {
        return Err(Error::invalid(
            "arguments",
            format!("A program takes at most {MAX_ARGUMENTS} arguments."),
        ));
    }
    terms
        .arguments
        .iter()
        .try_for_each(|argument| text::document("arguments", argument, 4096))?;
    text::document("description", &terms.description, 2048)?;

    let mut tools = old
        .as_ref()
        .map(|old| old.tools.0.clone())
        .unwrap_or_default();
    if terms.kind == ConnectionKind::Http {
        catalog::allow_methods(
            &mut tools,
            terms.methods.as_deref(),
            &address,
            terms.description.trim(),
        )?;
    }
    let mut row = Model {
        id: old.as_ref().map_or_else(Uuid::now_v7, |old| old.id),
        team_id: grant.team(),
        name,
        kind: terms.kind,
        description: terms.description.trim().to_owned(),
        address,
        arguments: AsJson(terms.arguments),
        secret_name: None,
        sealed_secret: None,
        value_names: AsJson(Vec::new()),
        sealed_values: None,
        ca_certificate: checked_certificate(terms.ca_certificate)?,
        oauth: None,
        sealed_client_secret: None,
        sends_identity: terms.sends_identity,
        entered_by_operator,
        shakes_hands: old.as_ref().is_some_and(|old| old.shakes_hands),
        tools: AsJson(tools),
        error: None,
        created_at: old.as_ref().map_or(commit.now, |old| old.created_at),
    };
    let (field, values, misplaced) = match terms.kind {
        ConnectionKind::Stdio => ("environment", terms.environment, terms.headers),
        _ => ("headers", terms.headers, terms.environment),
    };
    if misplaced.is_some_and(|values| !values.is_empty()) {
        return Err(Error::invalid(
            field,
            "A program takes an environment, and a server takes headers.",
        ));
    }
    let secret_changed = terms.secret.is_some() || values.is_some();
    row.keep_values(grant, old.as_ref(), field, values)?;
    if let Some(oauth) = terms.oauth {
        row.keep_oauth(grant, old.as_ref(), oauth)?;
    }
    if old
        .as_ref()
        .is_some_and(|old| (&old.address, &old.oauth) != (&row.address, &row.oauth))
    {
        tokens::forget_all_for(commit, row.id).await?;
    }
    row.keep_secret(grant, old.as_ref(), terms.secret_name, terms.secret)?;
    let detail = ConnectionDetail {
        name: &row.name,
        kind: row.kind.as_str(),
        address: &row.address,
        secret_changed,
        sends_identity: row.sends_identity,
        value_names: &row.value_names.0,
        oauth: row.oauth.as_ref().map(|oauth| oauth.0.credentials.as_str()),
        ca_digest: row.ca_certificate.as_ref().map(|pem| grant.digest(pem)),
        methods: terms.methods.as_deref(),
        arguments_digest: grant.digest(&row.arguments.0.join("\n")),
    };
    let event = if old.is_some() {
        Event::ConnectionUpdated
    } else {
        Event::ConnectionCreated
    };
    commit.revise(grant.team())?;
    commit.save(row.clone()).await?;
    commit.record(grant, event(detail));
    Ok(row)
}

fn checked_certificate(typed: Option<String>) -> Result<Option<String>> {
    let Some(pem) = typed.filter(|pem| !pem.trim().is_empty()) else {
        return Ok(None);
    };
    text::document("ca_certificate", &pem, 64 << 10)?;
    // It is shown to auditors and exported, so a key that was pasted with it must not be kept.
    if !pem.contains("-----BEGIN CERTIFICATE-----") || pem.contains("PRIVATE KEY") {
        return Err(Error::invalid(
            "ca_certificate",
            "Give the authority's certificate in PEM, without any key.",
        ));
    }
    Ok(Some(pem.trim().replace("\r\n", "\n")))
}

impl Model {
    /// For what it keeps sealed beside its secret.
    pub(super) fn context_of(&self, what: &str) -> String {
        format!("{} {what}", self.secret_context())
    }

    fn keep_values(
        &mut self,
        grant: &Grant,
        old: Option<&Self>,
        field: &'static str,
        values: Option<Headers>,
    ) -> Result<()> {
        match (values, old.filter(|old| old.sealed_values.is_some())) {
            (Some(values), _) => {
                (self.value_names.0, self.sealed_values) = providers::seal_values(
                    grant.platform(),
                    field,
                    &values,
                    &self.context_of("values"),
                )?
            }
            (None, Some(old)) if old.secret_context() != self.secret_context() => {
                return Err(Error::invalid(
                    field,
                    "The stored values are not sent to another host. Enter them again.",
                ));
            }
            (None, Some(old)) => {
                (self.value_names, self.sealed_values) =
                    (old.value_names.clone(), old.sealed_values.clone())
            }
            (None, None) => {}
        }
        Ok(())
    }

    fn keep_oauth(&mut self, grant: &Grant, old: Option<&Self>, terms: OAuthTerms) -> Result<()> {
        if self.kind != ConnectionKind::Mcp {
            return Err(Error::invalid(
                "oauth",
                "Only an MCP server over HTTP is signed in to.",
            ));
        }
        let scopes = terms.scopes.join(" ");
        text::document("oauth", &scopes, 4096)?;
        let client_id = terms
            .client_id
            .map(|id| text::phrase("oauth", &id, 2000))
            .transpose()?;
        let same_client = old.filter(|old| {
            old.secret_context() == self.secret_context()
                && old.oauth.iter().any(|oauth| oauth.0.client_id == client_id)
        });
        self.sealed_client_secret = match terms.client_secret {
            Some(secret) if secret.expose_secret().trim().is_empty() => None,
            Some(_) if client_id.is_none() => {
                return Err(Error::invalid(
                    "oauth",
                    "A client secret needs its client id.",
                ));
            }
            Some(secret) => Some(grant.platform().keys.encrypt(
                &text::credential("oauth", &secret)?,
                &self.context_of("client"),
            )?),
            None => same_client.and_then(|old| old.sealed_client_secret.clone()),
        };
        let scopes = scopes.split_whitespace().map(str::to_owned).collect();
        self.oauth = Some(AsJson(OAuth {
            credentials: terms.credentials,
            client_id,
            scopes,
        }));
        Ok(())
    }
    pub(super) fn secret_context(&self) -> String {
        format!(
            "{} {} {}",
            self.team_id,
            self.id,
            addresses::origin_of(&self.address)
        )
    }

    fn keep_secret(
        &mut self,
        grant: &Grant,
        old: Option<&Self>,
        name: Option<String>,
        secret: Option<SecretString>,
    ) -> Result<()> {
        let stored = old.and_then(|old| Some((old.sealed_secret.clone()?, old.secret_context())));
        self.sealed_secret = credential::sealed(
            &grant.platform().keys,
            "secret",
            secret.as_ref(),
            &self.secret_context(),
            stored,
        )?;
        if self.sealed_secret.is_none() {
            return Ok(());
        }
        let usual = (self.kind != ConnectionKind::Stdio).then(|| "Authorization".to_owned());
        let name = name
            .or_else(|| old?.secret_name.clone())
            .or(usual)
            .unwrap_or_default()
            .trim()
            .to_owned();
        if !addresses::is_settable_header(&name) {
            return Err(Error::invalid(
                "secret_name",
                "Name the header or variable for the secret, such as X-Api-Key or API_TOKEN.",
            ));
        }
        self.secret_name = Some(name);
        Ok(())
    }
}
