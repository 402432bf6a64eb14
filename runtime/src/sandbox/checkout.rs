//! What a run gets of a team's repository: a clone for its directory, and its AGENTS.md for its prompt.

use std::path::Path;
use std::sync::Arc;

use delegant_platform::model::ids::TeamId;
use delegant_platform::model::text;
use delegant_platform::resources::repositories::Remote;
use quick_cache::sync::Cache;

use super::{Git, Sandbox, failure};
use crate::calling::answer::ToolResult;

const DEPTH: u32 = 50;
/// For a commit or a pull request, whose name would not do for a branch.
const UNNAMED_BRANCH: &str = "work";
const MAX_NOTES_CHARS: usize = 32_000;

/// The AGENTS.md of commits, by the repository's address and the commit's id.
pub(super) type KnownNotes = Cache<(String, String), Option<Arc<str>>>;

/// Gives the commit, unless the repository is empty.
pub(super) async fn clone(
    sandbox: &Sandbox,
    remote: Remote,
    git_ref: Option<&str>,
    into: &Path,
) -> ToolResult<Option<String>> {
    let cloning = async {
        let branch = remote
            .branch
            .as_ref()
            .map(|branch| format!("--branch={branch}"));
        let git = Git::in_folder(sandbox, remote, into).await?;
        if let Some(name) = git_ref {
            git.run(&[
                "init",
                "--quiet",
                "--template=",
                "--initial-branch",
                branch_for(name),
            ])
            .await?;
            git.run(&["update-ref", "HEAD", &git.fetch(name, DEPTH).await?])
                .await?;
        } else {
            let depth = format!("--depth={DEPTH}");
            let mut options = vec![
                "--quiet",
                "--no-local",
                "--no-tags",
                &depth,
                "--template=",
                "--no-checkout",
            ];
            options.extend(branch.as_deref());
            git.on_remote("clone", &options, &["."]).await?;
        }
        ToolResult::Ok(git.run(&["rev-parse", "--verify", "HEAD"]).await.ok())
    };
    cloning
        .await
        .map_err(|error| failure(format!("The repository can't be cloned. {error}")))
}

fn is_commit(name: &str) -> bool {
    name.len() >= 40 && name.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn branch_for(git_ref: &str) -> &str {
    let name = git_ref.trim_start_matches("refs/heads/");
    if is_commit(name) || name == "HEAD" || name.starts_with("refs/") {
        UNNAMED_BRANCH
    } else {
        name
    }
}

impl Sandbox {
    /// The repository's AGENTS.md. The prompt needs it before any tool has needed a clone.
    pub async fn notes_of(
        &self,
        team: TeamId,
        remote: Remote,
        git_ref: Option<&str>,
    ) -> ToolResult<Option<Arc<str>>> {
        let address = remote.url.clone();
        let git = Git::scratch(self, remote).await?;
        let name = git_ref.unwrap_or(git.usual_ref());
        // The repository is asked even for a commit that is known, so that only a team which may read it is told.
        let tip = git
            .tip(name)
            .await?
            .or_else(|| is_commit(name).then(|| name.to_owned()));
        let reading = async {
            let _place = self.places.take(Some(team)).await;
            read_notes(&git, name).await
        };
        match tip {
            Some(commit) => {
                self.known_notes
                    .get_or_insert_async(&(address, commit), reading)
                    .await
            }
            // A tag may be moved, so it is no key.
            None => reading.await,
        }
    }
}

async fn read_notes(git: &Git, git_ref: &str) -> ToolResult<Option<Arc<str>>> {
    let commit = git.fetch(git_ref, 1).await?;
    let asked = format!("{commit}:AGENTS.md\n").into_bytes();
    let told = git
        .fed(
            &["cat-file", "--batch=%(objecttype)", "--follow-symlinks"],
            asked,
        )
        .await?;
    let whole = told
        .strip_prefix(b"blob\n")
        .and_then(|content| text::decode(content).ok());
    Ok(
        whole.map(|whole| match text::clip(whole.trim(), MAX_NOTES_CHARS) {
            start if start.len() < whole.trim().len() => {
                format!("{start}\n[The file goes on.]").into()
            }
            all => Arc::from(all),
        }),
    )
}
