//! A team's skills, in the Agent Skills format: a SKILL.md, and the files beside it. Agents are granted them by name.

mod folder;

use std::collections::BTreeMap;

pub use folder::SKILL_FILE;
pub(crate) use folder::{Folder, MAX_FILES};
use sea_orm::{ColumnTrait, ConnectionTrait, EntityTrait, QueryFilter, QueryOrder};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use self::skills::{Column, Entity, Model};
use crate::kernel::access::{Action, Grant};
use crate::kernel::commit::Commit;
use crate::kernel::permit::ToolPermit;
use crate::kernel::upload::Upload;
use crate::model::audit::Event;
use crate::model::columns::{AsJson, table};
use crate::model::ids::TeamId;
use crate::model::page::{Page, Paging};
use crate::model::text::{self, Name};
use crate::model::time::Time;
use crate::model::{attachments, front_matter};
use crate::resources::contents::{self, Content, Download};
use crate::resources::embeddings::off_thread;
use crate::{Access, Error, Platform, Result};

const MAX_SKILLS: usize = 200;

table!(skills "skills" { team_id: TeamId, name: String } {
    pub description: String,
    pub files: AsJson<Vec<SkillFile>>,
    pub revision: i64,
    pub updated_at: Time,
});

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Skill {
    pub name: String,
    /// Agents are told this, and load the rest when they need it.
    pub description: String,
    /// SKILL.md is among them.
    pub files: Vec<SkillFile>,
    pub revision: i64,
    pub updated_at: Time,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct SkillFile {
    pub path: String,
    pub bytes: u64,
    /// Its SHA-256.
    pub digest: String,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct SavedSkill {
    #[serde(flatten)]
    pub skill: Skill,
    /// All that was changed, guessed or left out.
    pub warnings: Vec<String>,
}

impl From<Model> for Skill {
    fn from(row: Model) -> Self {
        Self {
            name: row.name,
            description: row.description,
            files: row.files.0,
            revision: row.revision,
            updated_at: row.updated_at,
        }
    }
}

impl Skill {
    fn file(&self, path: &str) -> Result<&SkillFile> {
        let wanted = path.trim().trim_start_matches("./");
        self.files
            .iter()
            .find(|file| file.path == wanted)
            .ok_or_else(|| Error::not_found("file of the skill", path))
    }
}

pub async fn list(access: &Access, paging: &Paging) -> Result<Page<Skill>> {
    let grant = access.on_team(Action::ViewTeam)?;
    paging.slice(all(grant.db(), grant.team()).await?)
}

pub async fn get(access: &Access, name: &str) -> Result<Skill> {
    let grant = access.on_team(Action::ViewTeam)?;
    find(grant.db(), grant.team(), name).await
}

/// A skill is instructions, as an agent's files are, and so is read by those who may read those.
pub async fn download(access: &Access, name: &str, path: &str) -> Result<Download> {
    let grant = access.on_team(Action::InspectTeam)?;
    let skill = find(grant.db(), grant.team(), name).await?;
    let file = skill.file(path)?;
    Ok(Download {
        name: attachments::file_name(&file.path)?,
        media_type: "application/octet-stream".to_owned(),
        content: Content::new(grant.platform(), grant.team(), &file.digest),
    })
}

/// Adds a skill or replaces it. The upload is a zip of its folder, or a SKILL.md, which leaves its other files as they
/// are. Without a name, the skill has the one that it gives itself.
pub async fn put(access: &Access, name: Option<&str>, upload: Upload) -> Result<SavedSkill> {
    let grant = access.on_team(Action::ManageTeam)?;
    let name = name.map(Name::new).transpose()?;
    let (platform, share) = (grant.platform().clone(), access.share());
    let folder = off_thread(move || Folder::read(&platform, &share, &upload)).await??;
    let name = name.map_or_else(|| folder.own_name(), Ok)?;
    let mut commit = Commit::begin(&grant).await?;
    let saved = set(&mut commit, &grant, &name, folder).await?;
    commit.finish_if_recorded().await?;
    Ok(saved)
}

pub(crate) async fn set(
    commit: &mut Commit,
    grant: &Grant,
    name: &Name,
    folder: Folder,
) -> Result<SavedSkill> {
    let team = grant.team();
    let all = all(commit, team).await?;
    let old = all.iter().find(|skill| skill.name == **name);
    if old.is_none() && all.len() >= MAX_SKILLS {
        return Err(Error::conflict(
            "too_many",
            format!("A team has at most {MAX_SKILLS} skills."),
        ));
    }
    let mut warnings = folder.warnings.clone();
    if let Some(own) = folder.name.as_ref().filter(|own| **own != **name) {
        warnings.push(format!(
            "It calls itself {:?}, and is saved as {name}.",
            text::clip(own, 80)
        ));
    }
    let mut files = BTreeMap::new();
    for file in old
        .iter()
        .flat_map(|old| &old.files)
        .filter(|_| !folder.is_whole)
    {
        files.insert(&file.path, file.clone());
    }
    for (path, upload) in &folder.files {
        files.insert(
            path,
            SkillFile {
                path: path.clone(),
                bytes: upload.bytes() as u64,
                digest: upload.digest().to_owned(),
            },
        );
    }
    let files = Vec::from_iter(files.into_values());
    if let Some(same) = old.filter(|old| old.files == files) {
        return Ok(SavedSkill {
            skill: same.clone(),
            warnings,
        });
    }
    for upload in folder.files.values() {
        contents::keep(commit, team, upload).await?;
    }
    for file in old
        .iter()
        .flat_map(|old| &old.files)
        .filter(|file| folder.is_whole || folder.files.contains_key(&file.path))
    {
        contents::release(commit, team, &file.digest).await?;
    }
    let revision = commit.revise(team)?;
    let digest = grant.digest(&serde_json::to_string(&files)?);
    commit.record(
        grant,
        Event::SkillSaved {
            name,
            revision,
            files: files.len(),
            digest,
        },
    );
    let row = Model {
        team_id: team,
        name: name.to_string(),
        description: folder.description,
        files: AsJson(files),
        revision,
        updated_at: commit.now,
    };
    commit.save(row.clone()).await?;
    Ok(SavedSkill {
        skill: row.into(),
        warnings,
    })
}

/// Its grants are the caller's to take away.
pub(crate) async fn remove(commit: &mut Commit, grant: &Grant, name: &str) -> Result<()> {
    let skill = find(commit, grant.team(), name).await?;
    for file in &skill.files {
        contents::release(commit, grant.team(), &file.digest).await?;
    }
    Entity::delete_by_id((grant.team(), skill.name.clone()))
        .exec(commit)
        .await?;
    commit.revise(grant.team())?;
    commit.record(grant, Event::SkillDeleted { name: &skill.name });
    Ok(())
}

pub(crate) async fn all(database: &impl ConnectionTrait, team: TeamId) -> Result<Vec<Skill>> {
    let rows = Entity::find()
        .filter(Column::TeamId.eq(team))
        .order_by_asc(Column::Name)
        .all(database)
        .await?;
    Ok(rows.into_iter().map(Skill::from).collect())
}

async fn find(database: &impl ConnectionTrait, team: TeamId, name: &str) -> Result<Skill> {
    let row = Entity::find_by_id((team, Name::of("skill", name)?.to_string()))
        .one(database)
        .await?;
    row.map(Skill::from)
        .ok_or_else(|| Error::not_found("skill", name))
}

impl SkillFile {
    pub(crate) fn content(&self, platform: &Platform, team: TeamId) -> Content {
        Content::new(platform, team, &self.digest)
    }
}

impl ToolPermit {
    /// `file` is of a skill that the run's snapshot grants.
    pub fn skill_file(&self, file: &SkillFile) -> Content {
        file.content(self.grant.platform(), self.grant.team())
    }

    /// The text of one of its files or, with none named, its SKILL.md without the front matter.
    pub async fn skill_text(&self, skill: &Skill, path: Option<&str>) -> Result<String> {
        let bytes = self
            .skill_file(skill.file(path.unwrap_or(SKILL_FILE))?)
            .whole()
            .await?;
        let whole = text::decode(&bytes)?;
        match path {
            Some(_) => Ok(whole),
            None => Ok(front_matter::split(&whole, &mut Vec::new())?
                .1
                .trim()
                .to_owned()),
        }
    }
}
