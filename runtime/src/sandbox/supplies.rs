//! The files and skills that a run's commands can read, at `/files` and `/skills`.
//!
//! They lie beside the directory and not in it. So a task that shares or copies its parent's directory has only its
//! own, no patch holds them, and no command can have left a link where the server writes them.

use std::path::{Path, PathBuf};

use delegant_platform::kernel::permit::ToolPermit;
use delegant_platform::model::attachments::FileRef;
use delegant_platform::resources::contents::Content;
use delegant_platform::resources::skills::Skill;
use futures_util::TryStreamExt;
use tokio::io::AsyncWriteExt;

use super::{Mount, failure};
use crate::calling::answer::ToolResult;

const FILES: &str = "files";
const SKILLS: &str = "skills";

pub struct Supplies {
    pub files: Vec<FileRef>,
    pub skills: Vec<Skill>,
}

pub(super) fn mounts(folder: &Path) -> Vec<Mount> {
    let places = [(FILES, "/files"), (SKILLS, "/skills")]
        .map(|(part, place)| (folder.join(part), place, false));
    places
        .into_iter()
        .filter(|(folder, ..)| folder.exists())
        .collect()
}

impl Supplies {
    /// Makes the folder hold just these. Says whether it has put any files there.
    pub(super) async fn lay_out(&self, permit: &ToolPermit, folder: &Path) -> ToolResult<bool> {
        let mut skills = Vec::new();
        for skill in &self.skills {
            skills.extend(skill.files.iter().map(|file| {
                (
                    Path::new(&skill.name).join(&file.path),
                    permit.skill_file(file),
                )
            }));
        }
        make_equal(&folder.join(SKILLS), &skills).await?;
        let mut open = permit
            .open_files(self.files.iter().map(|file| file.id).collect())
            .await?;
        let files = self
            .files
            .iter()
            .filter_map(|file| Some((PathBuf::from(&file.name), open.remove(&file.id)?.original)));
        make_equal(&folder.join(FILES), &Vec::from_iter(files)).await
    }
}

/// A list of what is there is written last, so that a folder which was left half made is made again.
async fn make_equal(folder: &Path, wanted: &[(PathBuf, Content)]) -> ToolResult<bool> {
    let list_file = folder.with_extension("list");
    let list = String::from_iter(
        wanted
            .iter()
            .map(|(path, content)| format!("{} {}\n", content.digest(), path.display())),
    );
    if tokio::fs::read_to_string(&list_file)
        .await
        .unwrap_or_default()
        == list
    {
        return Ok(false);
    }
    tokio::fs::remove_file(&list_file).await.ok();
    tokio::fs::remove_dir_all(folder).await.ok();
    for (path, content) in wanted {
        write(&folder.join(path), content).await?;
    }
    tokio::fs::write(list_file, list).await.map_err(unwritten)?;
    Ok(!wanted.is_empty())
}

async fn write(path: &Path, content: &Content) -> ToolResult<()> {
    tokio::fs::create_dir_all(path.parent().unwrap_or(path))
        .await
        .map_err(unwritten)?;
    // A skill's scripts are run by their paths, and zips seldom say which files those are.
    let mut file = tokio::fs::File::options()
        .write(true)
        .create_new(true)
        .mode(0o755)
        .open(path)
        .await
        .map_err(unwritten)?;
    let mut pieces = content.pieces();
    while let Some(piece) = pieces.try_next().await? {
        file.write_all(&piece).await.map_err(unwritten)?;
    }
    file.flush().await.map_err(unwritten)
}

fn unwritten(error: std::io::Error) -> crate::calling::answer::ToolError {
    failure(format!("The run's files can't be laid out: {error}."))
}
