//! The git repositories that a team's runs can be given. No agent pushes to one.

use sea_orm::{ColumnTrait, ConnectionTrait, EntityTrait, QueryFilter, Select};
use secrecy::SecretString;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

use self::repositories::{Column, Entity, Model};
use crate::kernel::access::Action;
use crate::kernel::commit::Commit;
use crate::kernel::permit::ToolPermit;
use crate::kernel::store;
use crate::model::addresses::{self, Destination};
use crate::model::audit::Event;
use crate::model::audit::details::RepositoryDetail;
use crate::model::columns::table;
use crate::model::ids::TeamId;
use crate::model::page::{Page, Paging};
use crate::model::text::{self, Name};
use crate::model::time::Time;
use crate::resources::credential;
use crate::{Access, Error, ErrorKind, Platform, Result};

table!(repositories "repositories" { id: Uuid } {
    pub team_id: TeamId,
    pub name: Name,
    pub url: String,
    pub branch: Option<String>,
    pub sealed_token: Option<String>,
    pub entered_by_operator: bool,
    pub created_at: Time,
});

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Repository {
    pub name: Name,
    pub url: String,
    /// `null` means the remote's default.
    pub branch: Option<String>,
    pub has_token: bool,
    pub created_at: Time,
}

impl From<Model> for Repository {
    fn from(
        Model {
            name,
            url,
            branch,
            sealed_token,
            created_at,
            ..
        }: Model,
    ) -> Self {
        Self {
            name,
            url,
            branch,
            has_token: sealed_token.is_some(),
            created_at,
        }
    }
}

#[derive(Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct RepositoryTerms {
    /// An HTTP URL or, from an operator, an absolute path on the server.
    pub url: String,
    pub branch: Option<String>,
    /// A token, or `user:password`. Left out, the stored one is kept while the host is the same. Empty removes it.
    #[schema(value_type = Option<String>)]
    pub token: Option<SecretString>,
}

pub async fn list(access: &Access, paging: &Paging) -> Result<Page<Repository>> {
    let grant = access.on_team(Action::ViewTeam)?;
    Ok(paging
        .fetch(grant.db(), of_team(grant.team()), Column::Id, |row| row.id)
        .await?
        .map(Repository::from))
}

pub async fn get(access: &Access, name: &str) -> Result<Repository> {
    let grant = access.on_team(Action::ViewTeam)?;
    Ok(find(grant.db(), grant.team(), name).await?.into())
}

/// Registers a repository, or changes it.
pub async fn put(access: &Access, name: &str, terms: RepositoryTerms) -> Result<Repository> {
    let grant = access.on_team(Action::ManageTeam)?;
    let name = Name::new(name)?;
    let typed = text::phrase("url", &terms.url, 2000)?;
    let commit = Commit::begin(&grant).await?;
    let old = of_team(grant.team())
        .filter(Column::Name.eq(name.clone()))
        .one(&commit)
        .await?;
    let (url, entered_by_operator) = match &old {
        Some(old) if old.url == typed => (typed, old.entered_by_operator),
        _ if !typed.starts_with('/') => {
            let url =
                addresses::plain_url("url", &typed, "https://github.com/example/project.git")?;
            (url.to_string(), access.vouch_for("url", &url)?)
        }
        _ if access.caller().can(Action::EnterPrivateAddress) => (typed, true),
        _ => {
            return Err(
                Error::forbidden("Only an operator may register a folder of the server.").on("url"),
            );
        }
    };
    let mut row = Model {
        id: old.as_ref().map_or_else(Uuid::now_v7, |old| old.id),
        team_id: grant.team(),
        name,
        url,
        branch: terms
            .branch
            .map(|branch| text::phrase("branch", &branch, 200))
            .transpose()?,
        sealed_token: None,
        entered_by_operator,
        created_at: old.as_ref().map_or(commit.now, |old| old.created_at),
    };
    let stored = old
        .as_ref()
        .and_then(|old| Some((old.sealed_token.clone()?, old.token_context())));
    row.sealed_token = credential::sealed(
        &grant.platform().keys,
        "token",
        terms.token.as_ref(),
        &row.token_context(),
        stored,
    )?;
    let detail = RepositoryDetail {
        name: &row.name,
        url: &row.url,
        branch: row.branch.as_deref(),
        token_changed: terms.token.is_some(),
    };
    let event = if old.is_some() {
        Event::RepositoryUpdated
    } else {
        Event::RepositoryCreated
    };
    commit.save(row.clone()).await?;
    commit.finish(&grant, event(detail)).await?;
    Ok(row.into())
}

/// What the runtime needs in order to reach one.
#[derive(Clone)]
pub struct Remote {
    pub url: String,
    /// A folder of the server has none.
    pub destination: Option<Destination>,
    pub branch: Option<String>,
    pub token: Option<SecretString>,
}

impl ToolPermit {
    pub async fn remote(&self, name: &str) -> Result<Remote> {
        remote(self.grant.platform(), self.grant.team(), name).await
    }
}

pub(crate) async fn remote(platform: &Platform, team: TeamId, name: &str) -> Result<Remote> {
    let row = find(platform.db(), team, name).await?;
    let destination = (!row.url.starts_with('/'))
        .then(|| platform.destination(&row.url, row.entered_by_operator));
    let token = row
        .sealed_token
        .as_ref()
        .map(|sealed| platform.keys.decrypt(sealed, &row.token_context()));
    Ok(Remote {
        destination: destination.transpose()?,
        token: token.transpose()?,
        url: row.url,
        branch: row.branch,
    })
}

/// The name of a branch or tag, or a commit's id, by the rules of `git check-ref-format`. Git can't take it for an
/// option, a pattern or a pair of refs.
pub(crate) fn checked_ref(field: &'static str, typed: &str) -> Result<String> {
    let name = text::phrase(field, typed, 200)?;
    let is_odd = |character: char| {
        character.is_control() || character.is_whitespace() || "~^:?*[\\".contains(character)
    };
    let is_odd_part =
        |part: &str| part.is_empty() || part.starts_with('.') || part.ends_with(".lock");
    let is_unfit = name.contains(is_odd)
        || name.starts_with(['-', '+'])
        || name.ends_with('.')
        || name == "@"
        || ["..", "@{"].iter().any(|odd| name.contains(odd))
        || name.split('/').any(is_odd_part);
    if is_unfit {
        return Err(Error::invalid(
            field,
            format!("{name:?} is no name that git takes. Write one like fix/slow-query."),
        ));
    }
    Ok(name)
}

impl Model {
    fn token_context(&self) -> String {
        format!(
            "{} {} {}",
            self.team_id,
            self.id,
            addresses::origin_of(&self.url)
        )
    }
}

/// For a setting or a request that names one.
pub(crate) async fn named(
    database: &impl ConnectionTrait,
    team: TeamId,
    name: &str,
) -> Result<Name> {
    match find(database, team, name).await {
        Err(absent) if absent.kind == ErrorKind::NotFound => {
            Err(Error::invalid("repository", absent))
        }
        found => Ok(found?.name),
    }
}

fn of_team(team: TeamId) -> Select<Entity> {
    Entity::find().filter(Column::TeamId.eq(team))
}

pub(crate) async fn find(
    database: &impl ConnectionTrait,
    team: TeamId,
    name: &str,
) -> Result<Model> {
    store::named(database, of_team(team), "repository", name).await
}
