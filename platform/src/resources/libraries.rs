//! A team's libraries, which agents are granted by name. What is in one is in `documents`.

use sea_orm::{ColumnTrait, ConnectionTrait, EntityTrait, QueryFilter, QueryOrder, Select};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

use self::libraries::{Column, Entity, Model};
use crate::kernel::access::{Action, Grant};
use crate::kernel::commit::Commit;
use crate::kernel::store;
use crate::model::attachments;
use crate::model::audit::Event;
use crate::model::audit::details::LibraryDetail;
use crate::model::columns::{AsJson, table};
use crate::model::ids::TeamId;
use crate::model::page::{Page, Paging};
use crate::model::text::{self, Name};
use crate::model::time::Time;
use crate::resources::repositories;
use crate::{Access, Error, Result};

const MAX_LIBRARIES: usize = 200;
const MAX_DESCRIPTION_CHARS: usize = 500;

table!(libraries "libraries" { id: Uuid } {
    pub team_id: TeamId,
    pub name: Name,
    pub description: String,
    pub documents: i64,
    pub passages: i64,
    pub repository: Option<Name>,
    pub folder: String,
    pub next_sync_at: Option<Time>,
    pub synced_at: Option<Time>,
    pub synced_commit: Option<String>,
    pub sync_problems: AsJson<Vec<String>>,
    pub created_at: Time,
});

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Library {
    pub name: Name,
    /// Agents are told this.
    pub description: String,
    pub documents: i64,
    /// With `folder`, what it is kept in step with.
    pub repository: Option<Name>,
    pub folder: String,
    /// Present once the repository has been looked at.
    pub sync: Option<LatestSync>,
    pub created_at: Time,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct LatestSync {
    pub time: Time,
    /// The commit that the library is in step with.
    pub commit: Option<String>,
    /// Why the repository could not be read, or a file of it.
    pub problems: Vec<String>,
}

impl From<Model> for Library {
    fn from(row: Model) -> Self {
        Self {
            name: row.name,
            description: row.description,
            documents: row.documents,
            repository: row.repository,
            folder: row.folder,
            sync: row.synced_at.map(|time| LatestSync {
                time,
                commit: row.synced_commit,
                problems: row.sync_problems.0,
            }),
            created_at: row.created_at,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct LibraryTerms {
    /// What it holds, so that an agent knows when to search it.
    pub description: String,
    /// One of the team's, to keep it in step with.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repository: Option<String>,
    /// The folder of that. Without it, the whole repository.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub folder: String,
}

/// What a run knows of a library.
#[derive(Clone)]
pub struct Catalogued {
    pub(crate) id: Uuid,
    pub name: Name,
    pub description: String,
}

impl From<Model> for Catalogued {
    fn from(row: Model) -> Self {
        Self {
            id: row.id,
            name: row.name,
            description: row.description,
        }
    }
}

pub async fn list(access: &Access, paging: &Paging) -> Result<Page<Library>> {
    let grant = access.on_team(Action::ViewTeam)?;
    Ok(paging
        .fetch(grant.db(), of_team(grant.team()), Column::Id, |row| row.id)
        .await?
        .map(Library::from))
}

pub async fn get(access: &Access, name: &str) -> Result<Library> {
    let grant = access.on_team(Action::ViewTeam)?;
    Ok(find(grant.db(), grant.team(), name).await?.into())
}

pub async fn put(access: &Access, name: &str, terms: LibraryTerms) -> Result<Library> {
    let grant = access.on_team(Action::ManageTeam)?;
    let mut commit = Commit::begin(&grant).await?;
    let library = set(&mut commit, &grant, name, terms).await?;
    commit.finish_if_recorded().await?;
    Ok(library)
}

pub(crate) async fn set(
    commit: &mut Commit,
    grant: &Grant,
    name: &str,
    terms: LibraryTerms,
) -> Result<Library> {
    let name = Name::new(name)?;
    let all = of_team(grant.team()).all(commit).await?;
    let old = all.iter().find(|row| row.name == name);
    if old.is_none() && all.len() >= MAX_LIBRARIES {
        return Err(Error::conflict(
            "too_many",
            format!("A team has at most {MAX_LIBRARIES} libraries."),
        ));
    }
    let mut row = old.cloned().unwrap_or_else(|| Model {
        id: Uuid::now_v7(),
        team_id: grant.team(),
        name,
        description: String::new(),
        documents: 0,
        passages: 0,
        repository: None,
        folder: String::new(),
        next_sync_at: None,
        synced_at: None,
        synced_commit: None,
        sync_problems: AsJson(Vec::new()),
        created_at: commit.now,
    });
    row.description = match terms.description.trim() {
        "" => String::new(),
        typed => text::phrase("description", typed, MAX_DESCRIPTION_CHARS)?,
    };
    let repository = match &terms.repository {
        Some(name) => Some(repositories::named(commit, grant.team(), name).await?),
        None => None,
    };
    let folder = match terms.folder.trim().trim_matches('/') {
        "" | "." => String::new(),
        _ if repository.is_none() => {
            return Err(Error::invalid(
                "repository",
                "Choose the repository that has this folder.",
            ));
        }
        typed => attachments::inner_path("folder", typed)?,
    };
    if (&repository, &folder) != (&row.repository, &row.folder) {
        row = Model {
            next_sync_at: repository.is_some().then_some(commit.now),
            synced_at: None,
            synced_commit: None,
            sync_problems: AsJson(Vec::new()),
            repository,
            folder,
            ..row
        };
    }
    if old != Some(&row) {
        let detail = LibraryDetail {
            name: &row.name,
            repository: row.repository.as_deref(),
            folder: &row.folder,
        };
        let event = if old.is_some() {
            Event::LibraryUpdated
        } else {
            Event::LibraryCreated
        };
        commit.record(grant, event(detail));
        commit.save(row.clone()).await?;
        commit.revise(grant.team())?;
    }
    Ok(row.into())
}

pub(crate) fn of_team(team: TeamId) -> Select<Entity> {
    Entity::find().filter(Column::TeamId.eq(team))
}

pub(crate) async fn all(database: &impl ConnectionTrait, team: TeamId) -> Result<Vec<Catalogued>> {
    let rows = of_team(team)
        .order_by_asc(Column::Name)
        .all(database)
        .await?;
    Ok(rows.into_iter().map(Catalogued::from).collect())
}

pub(crate) async fn find(
    database: &impl ConnectionTrait,
    team: TeamId,
    name: &str,
) -> Result<Model> {
    store::named(database, of_team(team), "library", name).await
}
