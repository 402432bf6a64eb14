//! An agent's six files, which are in its system prompt on every run. Writing one adds a revision and loses none.

pub mod proposals;

use std::collections::BTreeMap;

use sea_orm::sea_query::{Expr, ExprTrait, Query};
use sea_orm::{ColumnTrait, ConnectionTrait, EntityTrait, QueryFilter, QueryOrder, Select};
use serde::{Deserialize, Serialize};
use serde_json::json;
use utoipa::ToSchema;

use crate::agents::versioning;
use crate::kernel::access::{Action, Grant};
use crate::kernel::commit::Commit;
use crate::kernel::effect::Effect;
use crate::kernel::permit::ToolPermit;
use crate::kernel::store::{self, SameKey};
use crate::model::agents::Profile;
use crate::model::audit::{Actor, Event};
use crate::model::columns::AsJson;
use crate::model::files::FileName;
use crate::model::ids::{AgentId, RunId, TeamId, UserId};
use crate::model::page::{Page, Paging};
use crate::model::tables::file_revisions::{self, Column};
use crate::model::text;
use crate::model::time::Time;
use crate::model::tools::Tool;
use crate::{Access, Error, Result};

pub const MAX_BYTES: usize = 256 * 1024;
const EVERYBODY: UserId = UserId::EVERYBODY;

impl FileName {
    pub(crate) fn default_for(self, title: &str, profile: Profile) -> String {
        let text = match self {
            Self::Soul => return profile.soul().replace("{title}", title),
            Self::UserProfile => include_str!("defaults/user-profile.md"),
            Self::MemorySummary => include_str!("defaults/memory-summary.md"),
            Self::Heartbeat => include_str!("defaults/heartbeat.md"),
            Self::Vision => include_str!("defaults/vision.md"),
            Self::AgentGuide => include_str!("defaults/agent-guide.md"),
        };
        text.to_owned()
    }

    /// Whose copy of the file a grant reaches.
    fn holder(self, grant: &Grant) -> UserId {
        grant
            .person
            .filter(|_| self.can_be_personal())
            .unwrap_or(EVERYBODY)
    }
}

/// One revision of a file.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct File {
    #[serde(rename = "file")]
    pub name: FileName,
    pub content: String,
    pub version: i64,
    /// The person for whom alone it is kept.
    pub person_id: Option<UserId>,
    pub author: Actor,
    pub run_id: Option<RunId>,
    pub updated_at: Time,
}

impl File {
    /// Whether it still holds only the note that says what it is for.
    pub fn is_unwritten(&self) -> bool {
        let has_note = !matches!(self.name, FileName::Soul | FileName::AgentGuide);
        has_note && self.content == self.name.default_for("", Profile::default())
    }
}

impl From<file_revisions::Model> for File {
    fn from(row: file_revisions::Model) -> Self {
        let file_revisions::Model {
            file,
            content,
            version,
            person_id,
            author,
            run_id,
            created_at,
            ..
        } = row;
        let person_id = (person_id != EVERYBODY).then_some(person_id);
        Self {
            name: file,
            content,
            version,
            person_id,
            author: author.0,
            run_id,
            updated_at: created_at,
        }
    }
}

#[derive(Clone, Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Edit {
    pub content: String,
    /// The version that was edited. If it is no longer the newest, the edit is refused.
    pub version: Option<i64>,
}

pub async fn list(access: &Access, agent: &str) -> Result<Vec<File>> {
    for file in FileName::ALL.iter().filter(|_| access.role().is_none()) {
        readable(access, agent, *file).await?;
    }
    let grant = readable(access, agent, FileName::Soul).await?;
    let shared = current(grant.db(), grant.team(), grant.agent()?).await?;
    personalized(
        grant.db(),
        shared,
        grant.team(),
        grant.agent()?,
        grant.person,
    )
    .await
}

/// The newest revision, or the one with the given version.
pub async fn read(
    access: &Access,
    agent: &str,
    file: FileName,
    version: Option<i64>,
) -> Result<File> {
    let grant = readable(access, agent, file).await?;
    revision(grant.db(), &grant, file, version).await
}

pub async fn revisions(
    access: &Access,
    agent: &str,
    file: FileName,
    paging: &Paging,
) -> Result<Page<File>> {
    let grant = readable(access, agent, file).await?;
    Ok(paging
        .fetch(grant.db(), history(&grant, file)?, Column::Version, |row| {
            row.version
        })
        .await?
        .map(File::from))
}

pub async fn write(access: &Access, agent: &str, file: FileName, edit: Edit) -> Result<File> {
    let arguments = json!({"file": file, "content": edit.content});
    let grant = access
        .on_private_with(file.write_action(), agent, Tool::WorkspaceWrite, arguments)
        .await?;
    let writing = Writing::new(&grant, file, edit)?;
    let mut commit = Commit::begin(&grant).await?;
    let written = writing.apply(&mut commit).await?;
    commit.finish_if_recorded().await?;
    Ok(written)
}

pub async fn read_own(permit: &ToolPermit, file: FileName) -> Result<File> {
    revision(permit.grant.db(), &permit.grant, file, None).await
}

/// What becomes of an agent's own edit.
pub enum OwnEdit {
    Written(File),
    Proposed(Effect),
    /// The file has changed since the version that the agent has seen. It stays as it is now.
    Stale(File),
}

/// Doing it again after a crash writes nothing more.
pub async fn write_own(permit: &ToolPermit, file: FileName, edit: Edit) -> Result<OwnEdit> {
    permit.may_write(file)?;
    let writing = Writing::new(&permit.grant, file, edit)?;
    if permit.needs_review
        && matches!(
            file,
            FileName::Soul | FileName::Heartbeat | FileName::Vision
        )
    {
        return Ok(OwnEdit::Proposed(Effect::of(proposals::Proposing(writing))));
    }
    let mut commit = permit.begin().await?;
    let newest = revision(&commit, &permit.grant, file, None).await?;
    if writing
        .edit
        .version
        .is_some_and(|seen| seen != newest.version)
    {
        let is_this_edit =
            newest.run_id == permit.grant.author.run && newest.content == writing.edit.content;
        return Ok(if is_this_edit {
            OwnEdit::Written(newest)
        } else {
            OwnEdit::Stale(newest)
        });
    }
    let written = writing.apply(&mut commit).await?;
    commit.finish_if_recorded().await?;
    Ok(OwnEdit::Written(written))
}

/// An edit that is checked and waits for a commit.
#[derive(Clone)]
pub(crate) struct Writing {
    grant: Grant,
    file: FileName,
    edit: Edit,
}

impl Writing {
    pub fn new(grant: &Grant, file: FileName, edit: Edit) -> Result<Self> {
        text::document("content", &edit.content, MAX_BYTES)?;
        Ok(Self {
            grant: grant.clone(),
            file,
            edit,
        })
    }

    pub async fn apply(self, commit: &mut Commit) -> Result<File> {
        let Self { grant, file, edit } = self;
        let newest = revision(commit, &grant, file, None).await?.version;
        if let Some(edited) = edit.version.filter(|edited| *edited != newest) {
            let detail = format!(
                "{} is at version {newest}, and this edit was made to version {edited}.",
                file.title()
            );
            return Err(Error::conflict("stale_version", detail).on("version"));
        }
        let row = row(commit, &grant, file, newest + 1, edit.content)?;
        commit.insert(row.clone()).await?;
        let person_id = Some(row.person_id).filter(|person| *person != EVERYBODY);
        if person_id.is_none() {
            versioning::note_change(commit, &grant, row.agent_id);
            commit.revise(grant.team())?;
        }
        let digest = grant.digest(&row.content);
        commit.record(
            &grant,
            Event::WorkspaceUpdated {
                file,
                version: row.version,
                bytes: row.content.len(),
                digest,
                person_id,
            },
        );
        Ok(row.into())
    }
}

/// Writes a file, whichever version it has now.
pub(crate) async fn overwrite(
    commit: &mut Commit,
    grant: &Grant,
    file: FileName,
    content: String,
) -> Result<()> {
    let edit = Edit {
        content,
        version: None,
    };
    Writing::new(grant, file, edit)?
        .apply(commit)
        .await
        .map(drop)
}

/// Writes those of these shared files that differ from what is stored.
pub(crate) async fn make_equal(
    commit: &mut Commit,
    grant: &Grant,
    mut wanted: BTreeMap<FileName, String>,
) -> Result<()> {
    for file in current(commit, grant.team(), grant.agent()?).await? {
        if let Some(content) = wanted
            .remove(&file.name)
            .filter(|content| *content != file.content)
        {
            overwrite(commit, grant, file.name, content).await?;
        }
    }
    Ok(())
}

/// Writes a new agent's first revisions, and gives their digests for its first audit entry.
pub(crate) async fn begin(
    commit: &Commit,
    grant: &Grant,
    files: Vec<(FileName, String)>,
) -> Result<BTreeMap<FileName, String>> {
    let digests = files
        .iter()
        .map(|(file, content)| (*file, grant.digest(content)))
        .collect();
    let rows = files
        .into_iter()
        .map(|(file, content)| row(commit, grant, file, 1, content));
    store::insert(commit, rows.collect::<Result<Vec<_>>>()?, SameKey::Fail).await?;
    Ok(digests)
}

/// The newest revision of each shared file.
pub(crate) async fn current(
    database: &impl ConnectionTrait,
    team: TeamId,
    agent: AgentId,
) -> Result<Vec<File>> {
    newest(database, team, agent, EVERYBODY).await
}

/// The shared files, but a person's own where they have one.
pub(crate) async fn personalized(
    database: &impl ConnectionTrait,
    mut files: Vec<File>,
    team: TeamId,
    agent: AgentId,
    person: Option<UserId>,
) -> Result<Vec<File>> {
    if let Some(person) = person {
        files.splice(..0, newest(database, team, agent, person).await?);
        files.sort_by_key(|file| file.name);
        files.dedup_by_key(|file| file.name);
    }
    Ok(files)
}

async fn newest(
    database: &impl ConnectionTrait,
    team: TeamId,
    agent: AgentId,
    holder: UserId,
) -> Result<Vec<File>> {
    let mut newest = Query::select();
    newest
        .column(Column::File)
        .expr(Column::Version.max())
        .from(file_revisions::Entity);
    newest
        .and_where(Column::AgentId.eq(agent))
        .and_where(Column::PersonId.eq(holder))
        .group_by_col(Column::File);
    let is_newest =
        Expr::tuple([Expr::col(Column::File), Expr::col(Column::Version)]).in_subquery(newest);
    let mut rows = of_agent(team, agent, holder)
        .filter(is_newest)
        .all(database)
        .await?;
    rows.sort_by_key(|row| row.file);
    Ok(rows.into_iter().map(File::from).collect())
}

async fn readable(access: &Access, agent: &str, file: FileName) -> Result<Grant> {
    access
        .on_private_with(
            Action::ReadPrivate,
            agent,
            Tool::WorkspaceRead,
            json!({"file": file}),
        )
        .await
}

fn of_agent(team: TeamId, agent: AgentId, holder: UserId) -> Select<file_revisions::Entity> {
    let own = file_revisions::Entity::find()
        .filter(Column::TeamId.eq(team))
        .filter(Column::AgentId.eq(agent));
    own.filter(Column::PersonId.eq(holder))
}

fn history(grant: &Grant, file: FileName) -> Result<Select<file_revisions::Entity>> {
    Ok(of_agent(grant.team(), grant.agent()?, file.holder(grant)).filter(Column::File.eq(file)))
}

pub(crate) async fn revision(
    database: &impl ConnectionTrait,
    grant: &Grant,
    file: FileName,
    version: Option<i64>,
) -> Result<File> {
    let wanted =
        sea_orm::Condition::all().add_option(version.map(|version| Column::Version.eq(version)));
    let find = |history: Select<_>| {
        history
            .filter(wanted.clone())
            .order_by_desc(Column::Version)
            .one(database)
    };
    let mut found = find(history(grant, file)?).await?;
    // A person's own file starts from the shared one, and goes on from its version.
    if found.is_none() && file.holder(grant) != EVERYBODY {
        found = find(history(&grant.clone().kept_for(None), file)?).await?;
    }
    found
        .map(File::from)
        .ok_or_else(|| Error::not_found("version", version.unwrap_or_default()))
}

fn row(
    commit: &Commit,
    grant: &Grant,
    file: FileName,
    version: i64,
    content: String,
) -> Result<file_revisions::Model> {
    Ok(file_revisions::Model {
        team_id: grant.team(),
        agent_id: grant.agent()?,
        person_id: file.holder(grant),
        file,
        version,
        content,
        author: AsJson(grant.author.actor.clone()),
        run_id: grant.author.run,
        created_at: commit.now,
    })
}
