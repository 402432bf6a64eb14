//! Bringing libraries into step with the folders of repositories.

use std::sync::Arc;
use std::time::Duration;

use delegant_platform::kernel::upload;
use delegant_platform::model::attachments;
use delegant_platform::resources::documents::sync::{self, Syncing};
use delegant_platform::resources::libraries::Library;
use delegant_platform::{Access, Error, ErrorKind, Result};

use crate::Runtime;
use crate::calling::answer::{ToolError, ToolResult};
use crate::engine::Engine;
use crate::per_team::PerTeam;
use crate::sandbox::{Blob, Git};

const LOOK_EVERY: Duration = Duration::from_secs(5);
const MAX_FILES: usize = 20_000;
/// A repository of documents has these beside them, and that is no problem.
const PICTURES: [&str; 7] = ["png", "jpg", "jpeg", "gif", "webp", "svg", "ico"];

impl Runtime {
    pub async fn sync_library(&self, access: &Access, library: &str) -> Result<Library> {
        sync(&self.worker.engine, sync::begin(access, library).await?).await
    }
}

pub async fn sync_forever(engine: Arc<Engine>) {
    let clock = &engine.platform.clock;
    let mut rounds = PerTeam::default();
    loop {
        clock.sleep_until(clock.now() + LOOK_EVERY).await;
        match sync::due(&engine.platform).await {
            Ok(due) => {
                rounds
                    .round(due, |libraries| sync_each(engine.clone(), libraries))
                    .await
            }
            Err(error) => tracing::warn!(%error, "can't read which libraries are due"),
        }
    }
}

async fn sync_each(engine: Arc<Engine>, libraries: Vec<Syncing>) {
    for library in libraries {
        let synced = async {
            if library.claim().await? {
                sync(&engine, library).await?;
            }
            Result::<()>::Ok(())
        };
        synced
            .await
            .unwrap_or_else(|error| tracing::warn!(%error, "can't bring a library into step"));
    }
}

async fn sync(engine: &Engine, library: Syncing) -> Result<Library> {
    let mut problems = Vec::new();
    match copy_changes(engine, &library, &mut problems).await {
        Ok(Some(commit)) => library.finish(Some(commit), problems).await,
        Ok(None) => library.finish_unchanged().await,
        Err(ToolError::Ours(error)) => Err(error),
        Err(why) => {
            library
                .finish(
                    None,
                    vec![format!("It could not be brought into step. {why}")],
                )
                .await
        }
    }
}

/// Gives the commit that it has copied, unless the library was at that already.
async fn copy_changes(
    engine: &Engine,
    library: &Syncing,
    problems: &mut Vec<String>,
) -> ToolResult<Option<String>> {
    let git = Git::scratch(&engine.sandbox, library.remote().await?).await?;
    if git
        .tip(git.usual_ref())
        .await?
        .is_some_and(|tip| library.is_at(&tip))
    {
        return Ok(None);
    }
    let commit = git.fetch(git.usual_ref(), 1).await?;
    let mut blobs = git.blobs(&commit, library.folder()).await?;
    blobs.retain(|blob| is_document(&blob.path));
    if blobs.len() > MAX_FILES {
        return Err(ToolError::no_answer(format!(
            "The folder has over {MAX_FILES} files. Choose a narrower one."
        )));
    }
    let mut known = library.blobs().await?;
    for blob in blobs {
        let earlier = known.remove(&blob.path);
        if earlier.as_ref() == Some(&blob.id) {
            continue;
        }
        match copy(engine, library, &git, &blob).await? {
            Ok(()) => {}
            Err(unfit) if is_about_the_file(&unfit) => {
                problems.push(format!("{}: {unfit}", blob.path));
                // What was read before is no longer what the repository says.
                known.extend(earlier.map(|earlier| (blob.path, earlier)));
            }
            // The commit is not recorded, so the next look goes on from here.
            Err(passing) => return Err(passing.into()),
        }
    }
    for gone in known.keys() {
        library.remove(gone).await?;
    }
    Ok(Some(commit))
}

fn is_document(path: &str) -> bool {
    let ending = path.rsplit('.').next().unwrap_or_default().to_lowercase();
    !PICTURES.contains(&ending.as_str()) && !path.split('/').any(|part| part.starts_with('.'))
}

/// And not about the team's room or the node's load, which may be otherwise at the next look.
fn is_about_the_file(error: &Error) -> bool {
    error.kind == ErrorKind::Invalid || error.code == "too_large"
}

/// The outer error is git's.
async fn copy(
    engine: &Engine,
    library: &Syncing,
    git: &Git,
    blob: &Blob,
) -> ToolResult<Result<()>> {
    let name = match upload::must_fit(blob.bytes)
        .and_then(|()| attachments::inner_path("name", &blob.path))
    {
        Ok(name) => name,
        Err(unfit) => return Ok(Err(unfit)),
    };
    let bytes = git.content(blob).await?;
    let storing = async {
        let file = engine
            .reader
            .read_bytes(library.team(), name, bytes)
            .await?;
        library.put(file, blob.id.clone()).await
    };
    Ok(storing.await)
}
