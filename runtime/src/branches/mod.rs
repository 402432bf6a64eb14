//! Pushing a run's patch as one commit on a new branch, for a person who has asked for that.

mod forge;
mod text;

use delegant_platform::model::ids::RunId;
use delegant_platform::work::runs::branches::{self, Branch, BranchRequest, Push};
use delegant_platform::{Access, Error, Result};
pub use text::pull_request_text;

use crate::Runtime;
use crate::calling::answer::ToolError;
use crate::engine::Engine;
use crate::sandbox::Git;

impl Runtime {
    pub async fn push_branch(
        &self,
        access: &Access,
        run: RunId,
        request: BranchRequest,
    ) -> Result<Branch> {
        let push = branches::begin(access, run, request).await?;
        let engine = self.worker.engine.clone();
        let (sender, outcome) = tokio::sync::oneshot::channel();
        // It goes on if the client leaves, so that a push is never without its entry.
        self.worker
            .spawn(async move { drop(sender.send(carry_out(&engine, push).await)) });
        outcome.await.map_err(Error::internal)?
    }
}

async fn carry_out(engine: &Engine, push: Push) -> Result<Branch> {
    let (commit, base_branch) = match commit_and_push(engine, &push).await {
        Ok(pushed) => pushed,
        Err(error) => {
            push.failed(&error).await?;
            return Err(error);
        }
    };
    let pull_request = match push.wants_pull_request {
        true => Some(forge::open_pull_request(&engine.outbound, &push, base_branch).await),
        false => None,
    };
    push.succeeded(commit, pull_request).await
}

fn refusal(code: &'static str, what: &str) -> impl Fn(ToolError) -> Error {
    move |error| match error {
        ToolError::Ours(error) => error,
        why => Error::conflict(code, format!("{what} {why}")),
    }
}

/// Gives the commit, and the branch that the run began from if it is known.
async fn commit_and_push(engine: &Engine, push: &Push) -> Result<(String, Option<String>)> {
    let unread = refusal("repository_unreadable", "The repository can't be read.");
    let mut git = Git::scratch(&engine.sandbox, push.remote.clone())
        .await
        .map_err(&unread)?;
    git.set(
        "user.name",
        push.author_email.split('@').next().unwrap_or_default(),
    );
    git.set("user.email", &push.author_email);
    let is_a_branch = async |name: &str| {
        Ok::<_, Error>(
            git.tip(&format!("refs/heads/{name}"))
                .await
                .map_err(&unread)?
                .is_some(),
        )
    };
    let base_branch = match push
        .run
        .git_ref
        .as_deref()
        .map(|name| name.trim_start_matches("refs/heads/"))
    {
        Some(name) if is_a_branch(name).await? => Some(name.to_owned()),
        _ => push.remote.branch.clone(),
    };
    let exists = || {
        Error::conflict(
            "branch_exists",
            format!("The branch {} exists. Choose another name.", push.name),
        )
        .on("name")
    };
    match (is_a_branch(&push.name).await?, &push.pushed_before) {
        (true, Some(commit)) => return Ok((commit.clone(), base_branch)),
        (true, None) => return Err(exists()),
        (false, _) => {}
    }
    let start = push
        .base
        .as_deref()
        .or(push.run.git_ref.as_deref())
        .unwrap_or(git.usual_ref());
    let base = git.fetch(start, 1).await.map_err(&unread)?;
    let committing = async {
        git.run(&["read-tree", &base]).await?;
        for diff in &push.diffs {
            git.fed(&["apply", "--cached", "--whitespace=nowarn"], diff.clone())
                .await?;
        }
        let tree = git.run(&["write-tree"]).await?;
        git.run(&[
            "commit-tree",
            &tree,
            "-p",
            &base,
            "-m",
            &push.title,
            "-m",
            &format!("Delegant-Run: {}", push.run.id),
        ])
        .await
    };
    let unfit = refusal(
        "patch_does_not_apply",
        "The patch does not apply to the repository's commit. If it builds on a parent's changes, push the parent's.",
    );
    let commit = committing.await.map_err(unfit)?;
    // A lease on nothing makes the server refuse unless the branch is new, so not even a fast-forward gets through.
    let only_if_new = format!("--force-with-lease=refs/heads/{}:", push.name);
    let pushed = git
        .on_remote(
            "push",
            &["--porcelain", &only_if_new],
            &[&format!("{commit}:refs/heads/{}", push.name)],
        )
        .await;
    match pushed {
        Ok(told) if told.lines().any(|line| line.starts_with('*')) => Ok((commit, base_branch)),
        Err(why) if !is_a_branch(&push.name).await? => Err(refusal(
            "push_refused",
            "The push was refused. The repository's token must be able to write.",
        )(why)),
        _ => Err(exists()),
    }
}
