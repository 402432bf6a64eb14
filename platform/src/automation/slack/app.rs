//! The app's credentials, and what Slack said that they are for.

use aws_lc_rs::hmac;
use sea_orm::{ColumnTrait, ConnectionTrait, EntityTrait, QueryFilter};
use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

use self::slack_apps::{Column, Entity, Model};
use crate::kernel::access::{self, Action, Grant};
use crate::kernel::commit::Commit;
use crate::kernel::keys;
use crate::kernel::share::Share;
use crate::model::addresses::{self, Destination};
use crate::model::audit::Event;
use crate::model::columns::table;
use crate::model::ids::{TeamId, UserId};
use crate::model::tables::users;
use crate::model::text;
use crate::model::time::Time;
use crate::people::{accounts, teams};
use crate::{Access, Error, Platform, Result};

const USUAL_API: &str = "https://slack.com/api";
const SIGNATURE_SECONDS: u64 = 300;

table!(slack_apps "slack_apps" { team_id: TeamId } {
    pub id: Uuid,
    pub api_url: String,
    pub entered_by_operator: bool,
    pub sealed: String,
    pub uses_socket: bool,
    pub origin: String,
    pub workspace_id: String,
    pub workspace: String,
    pub bot_user_id: String,
    pub error: Option<String>,
    pub updated_at: Time,
});

/// It takes `signing_secret` or `app_token`.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SlackTerms {
    #[schema(value_type = String)]
    pub bot_token: SecretString,
    /// For events that Slack posts to `events_url`.
    #[schema(value_type = Option<String>)]
    pub signing_secret: Option<SecretString>,
    /// For Socket Mode, which needs no public address.
    #[schema(value_type = Option<String>)]
    pub app_token: Option<SecretString>,
    /// In place of Slack's own.
    pub api_url: Option<String>,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct SlackApp {
    pub workspace: String,
    pub api_url: String,
    pub socket_mode: bool,
    /// For Slack's events and its interactivity alike.
    pub events_url: String,
    /// Why the latest call to Slack failed, until one succeeds.
    pub error: Option<String>,
}

/// The means to call Slack.
#[derive(Clone)]
pub struct Link {
    pub api: Destination,
    pub bot_token: SecretString,
    pub app_token: Option<SecretString>,
}

/// What Slack says of a bot token.
pub struct Identity {
    pub workspace_id: String,
    pub workspace: String,
    pub bot_user_id: String,
}

/// A team's app, for the server's own work with it.
#[derive(Clone)]
pub struct App {
    pub(super) grant: Grant,
    row: Model,
    pub link: Link,
    signing_secret: Option<SecretString>,
}

impl Model {
    fn shown(self, origin: &str) -> SlackApp {
        SlackApp {
            events_url: format!("{origin}/api/v1/slack/{}/events", self.id),
            workspace: self.workspace,
            api_url: self.api_url,
            socket_mode: self.uses_socket,
            error: self.error,
        }
    }

    fn open(self, platform: &Platform) -> Result<App> {
        let opened = platform
            .keys
            .decrypt(&self.sealed, &format!("{} {}", self.id, self.api_url))?;
        let (bot_token, app_token, signing_secret) = serde_json::from_str(opened.expose_secret())?;
        let api = platform.destination(&self.api_url, self.entered_by_operator)?;
        let grant = platform.on_own_account(self.team_id)?;
        Ok(App {
            grant,
            row: self,
            link: Link {
                api,
                bot_token,
                app_token,
            },
            signing_secret,
        })
    }
}

pub(super) async fn existing(database: &impl ConnectionTrait, team: TeamId) -> Result<Model> {
    let found = Entity::find_by_id(team).one(database).await?;
    found.ok_or_else(|| {
        Error::new(
            crate::ErrorKind::NotFound,
            "not_found",
            "There is no Slack app in this team.",
        )
    })
}

/// `origin` is the server's, as Slack would reach it.
pub async fn get(access: &Access, origin: &str) -> Result<SlackApp> {
    let grant = access.on_team(Action::InspectTeam)?;
    Ok(existing(grant.db(), grant.team()).await?.shown(origin))
}

/// `ask` has Slack say whose tokens they are, so that ones which it refuses are never stored.
pub async fn put(
    access: &Access,
    origin: &str,
    terms: SlackTerms,
    ask: impl AsyncFnOnce(Link) -> Result<Identity>,
) -> Result<SlackApp> {
    let grant = access.on_team(Action::ManageTeam)?;
    let given = |field, secret: Option<SecretString>| {
        let secret = secret
            .map(|secret| text::credential(field, &secret))
            .transpose()?;
        Ok::<_, Error>(secret.filter(|secret| !secret.expose_secret().is_empty()))
    };
    let bot_token = given("bot_token", Some(terms.bot_token))?
        .ok_or_else(|| Error::invalid("bot_token", "Enter the bot token."))?;
    let (app_token, signing_secret) = (
        given("app_token", terms.app_token)?,
        given("signing_secret", terms.signing_secret)?,
    );
    if app_token.is_none() && signing_secret.is_none() {
        return Err(Error::invalid(
            "app_token",
            "Enter an app-level token for Socket Mode, or else the signing secret.",
        ));
    }
    let url = addresses::plain_url(
        "api_url",
        terms.api_url.as_deref().unwrap_or(USUAL_API),
        USUAL_API,
    )?;
    let entered_by_operator = access.vouch_for("api_url", &url)?;
    let api_url = url.as_str().trim_end_matches('/').to_owned();
    let secrets = [
        Some(&bot_token),
        app_token.as_ref(),
        signing_secret.as_ref(),
    ];
    let secrets =
        serde_json::to_string(&secrets.map(|secret| secret.map(ExposeSecret::expose_secret)))?
            .into();
    let uses_socket = app_token.is_some();
    let api = grant
        .platform()
        .destination(&api_url, entered_by_operator)?;
    let Identity {
        workspace_id,
        workspace,
        bot_user_id,
    } = ask(Link {
        api,
        bot_token,
        app_token,
    })
    .await?;

    let commit = Commit::begin(&grant).await?;
    let id = Entity::find_by_id(grant.team())
        .one(&commit)
        .await?
        .map_or_else(Uuid::now_v7, |old| old.id);
    let row = Model {
        team_id: grant.team(),
        id,
        sealed: grant
            .platform()
            .keys
            .encrypt(&secrets, &format!("{id} {api_url}"))?,
        api_url,
        entered_by_operator,
        uses_socket,
        origin: text::phrase("Host", origin, 500)?,
        workspace_id: text::phrase("bot_token", &workspace_id, 100)?,
        workspace: text::headline(&text::storable(&workspace), 100),
        bot_user_id: text::phrase("bot_token", &bot_user_id, 100)?,
        error: None,
        updated_at: commit.now,
    };
    commit.save(row.clone()).await?;
    commit
        .finish(
            &grant,
            Event::SlackUpdated {
                workspace: &row.workspace,
                api_url: &row.api_url,
                uses_socket,
            },
        )
        .await?;
    Ok(row.shown(origin))
}

/// With its channels, and any answer that is still to be posted. The runs stay.
pub async fn delete(access: &Access) -> Result<()> {
    let grant = access.on_team(Action::ManageTeam)?;
    let commit = Commit::begin(&grant).await?;
    existing(&commit, grant.team()).await?;
    Entity::delete_by_id(grant.team()).exec(&commit).await?;
    commit.finish(&grant, Event::SlackDeleted {}).await
}

/// The app that a request is for, if Slack has signed that with its secret, and lately.
pub async fn signed(
    platform: &Platform,
    id: &str,
    timestamp: &str,
    signature: &str,
    body: &[u8],
) -> Result<App> {
    let refused =
        || Error::unauthenticated("The request is not signed with this app's signing secret.");
    let id = id.parse::<Uuid>().map_err(|_| refused())?;
    let app = Entity::find()
        .filter(Column::Id.eq(id))
        .one(platform.db())
        .await?
        .ok_or_else(refused)?
        .open(platform)?;
    let key = hmac::Key::new(
        hmac::HMAC_SHA256,
        app.signing_secret
            .as_ref()
            .ok_or_else(refused)?
            .expose_secret()
            .as_bytes(),
    );
    let right = format!(
        "v0={}",
        hex::encode(hmac::sign(
            &key,
            &[b"v0:", timestamp.as_bytes(), b":", body].concat()
        ))
    );
    let age = timestamp
        .parse()
        .map(|sent| platform.clock.now().utc().timestamp().abs_diff(sent));
    let is_genuine = age.is_ok_and(|age| age <= SIGNATURE_SECONDS) && keys::same(signature, &right);
    is_genuine.then_some(app).ok_or_else(refused)
}

pub async fn with_sockets(platform: &Platform) -> Result<Vec<App>> {
    let rows = Entity::find()
        .filter(Column::UsesSocket.eq(true))
        .all(platform.db())
        .await?;
    let open = |row: Model| {
        row.open(platform)
            .inspect_err(|error| tracing::error!(%error, "a Slack app is unusable"))
    };
    Ok(rows.into_iter().filter_map(|row| open(row).ok()).collect())
}

impl App {
    pub(super) async fn of_team(platform: &Platform, team: TeamId) -> Result<Self> {
        existing(platform.db(), team).await?.open(platform)
    }

    /// Differs once an admin has saved it again.
    pub fn edition(&self) -> (TeamId, Time) {
        (self.row.team_id, self.row.updated_at)
    }

    pub fn workspace_id(&self) -> &str {
        &self.row.workspace_id
    }

    pub fn bot_user_id(&self) -> &str {
        &self.row.bot_user_id
    }

    /// The address of one of the team's pages in the console.
    pub fn link_to(&self, access: &Access, page: &str) -> String {
        format!(
            "{}/t/{}/{page}",
            self.grant.platform().origin(|| self.row.origin.clone()),
            access.team_name
        )
    }

    pub fn share(&self) -> Share {
        self.grant.platform().share_of(self.row.team_id)
    }

    /// The member with this email, whom the workspace has vouched for.
    pub async fn member(&self, email: &str) -> Result<Option<Access>> {
        self.enter(accounts::by_email(self.grant.db(), email).await?)
            .await
    }

    pub(super) async fn person(&self, id: UserId) -> Result<Option<Access>> {
        self.enter(users::Entity::find_by_id(id).one(self.grant.db()).await?)
            .await
    }

    async fn enter(&self, user: Option<users::Model>) -> Result<Option<Access>> {
        let Some(user) = user else { return Ok(None) };
        let team = teams::row(self.grant.db(), self.row.team_id).await?.name;
        match self
            .grant
            .platform()
            .caller(access::Identity::User(user.into()))
            .enter(&team)
            .await
        {
            Err(error) if error.is_ours() => Err(error),
            entered => Ok(entered.ok()),
        }
    }

    /// For the console: why Slack can't be used or, with `None`, that it can again.
    #[expect(
        clippy::disallowed_methods,
        reason = "it says how Slack is, and changes no setting"
    )]
    pub async fn note(&self, error: Option<&str>) -> Result<()> {
        let error = error.map(|why| text::headline(&text::storable(why), 500));
        let present = || {
            Entity::find_by_id(self.row.team_id).filter(Column::UpdatedAt.eq(self.row.updated_at))
        };
        if present()
            .one(self.grant.db())
            .await?
            .is_none_or(|row| row.error == error)
        {
            return Ok(());
        }
        let commit = Commit::begin(&self.grant).await?;
        commit
            .save_all(
                present()
                    .one(&commit)
                    .await?
                    .map(|row| Model { error, ..row }),
            )
            .await?;
        commit.finish_bookkeeping().await
    }
}
