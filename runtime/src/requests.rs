//! Starting a run with a message to an agent.

use delegant_platform::agents::snapshot::Snapshot;
use delegant_platform::model::ids::{ConversationId, FileId, RunId};
use delegant_platform::work::runs::{self, Journal, NewRun, Opening, Run, control};
use delegant_platform::{Access, Result, lifecycle};
use serde::Deserialize;
use tokio::sync::oneshot;
use utoipa::ToSchema;

use crate::{Runtime, run};

#[derive(Clone, Debug, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct RunRequest {
    /// It may be empty if there are files.
    pub input: String,
    /// The ids of up to 20 uploaded files.
    #[serde(default)]
    pub files: Vec<FileId>,
    /// Continues a conversation. The run waits for those before it to end.
    pub conversation_id: Option<ConversationId>,
    /// Answers only once the run has ended.
    #[serde(default)]
    pub wait: bool,
    /// Denies the run and its children every tool that changes something.
    #[serde(default)]
    pub read_only: bool,
    /// Runs the agent as its draft would have it, which only an admin may ask for. Its tools act for real.
    #[serde(default)]
    pub draft: bool,
    /// The repository that its directory starts from, in place of the conversation's or the agent's.
    pub repository: Option<String>,
    /// A branch, a tag or a commit's whole id, in place of the conversation's or the repository's usual branch.
    #[serde(rename = "ref")]
    pub git_ref: Option<String>,
    /// The IANA zone of the person who asks, in which the model is told the time. Without it, the conversation's, or UTC.
    pub timezone: Option<String>,
}

/// Cancels a run when it is dropped, unless it is told first that its answer was delivered. A handler holds one for
/// a client whose only way to cancel is to close the connection.
pub struct CancelOnDrop(Option<(Runtime, Access, RunId)>);

impl CancelOnDrop {
    pub fn defuse(mut self) {
        self.0 = None;
    }
}

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        // A shutdown closes every connection, and its runs go on afterwards.
        let Some((runtime, access, run)) =
            self.0.take().filter(|(runtime, ..)| !runtime.is_draining())
        else {
            return;
        };
        runtime.worker.spawn(async move {
            if let Err(error) = control::cancel(&access, run).await {
                tracing::warn!(%error, %run, "can't cancel a run whose client has gone");
            }
        });
    }
}

impl Runtime {
    pub fn cancel_on_drop(&self, access: &Access, run: RunId) -> CancelOnDrop {
        CancelOnDrop(Some((self.clone(), access.clone(), run)))
    }
    pub async fn start_run(
        &self,
        access: &Access,
        agent: &str,
        request: RunRequest,
        idempotency_key: Option<String>,
    ) -> Result<Run> {
        let RunRequest {
            input,
            conversation_id,
            wait,
            read_only,
            draft,
            repository,
            git_ref,
            files,
            timezone,
        } = request;
        let new = NewRun {
            opening: Opening::Message(input),
            conversation_id,
            read_only,
            draft,
            repository,
            git_ref,
            files,
            timezone,
            idempotency_key,
        };
        let (run, driven_here) = self.accept(access, agent, new).await?;
        if !wait {
            return Ok(run);
        }
        match driven_here.await {
            Ok(ended) => Ok(ended),
            Err(_) => runs::wait(access, run.id).await,
        }
    }

    /// Has an agent speak first in a bootstrap conversation with the caller, unless they are in one. Gives its latest run.
    pub async fn bootstrap(&self, access: &Access, agent: &str) -> Result<Run> {
        if let Some(run) = lifecycle::agents::resume_bootstrap(access, agent).await? {
            return Ok(run);
        }
        let opening = Opening::Bootstrap(
            "An admin has opened your chat. Greet them, and begin your bootstrap.".to_owned(),
        );
        Ok(self.accept(access, agent, opening.into()).await?.0)
    }

    /// The run as accepted, and as it ended if this node drives it to its end.
    pub(crate) async fn accept(
        &self,
        access: &Access,
        agent: &str,
        new: NewRun,
    ) -> Result<(Run, oneshot::Receiver<Run>)> {
        let mut instructions = None;
        let begin = async |journal: &mut Journal, snapshot: &Snapshot| {
            instructions = run::start_early(&self.worker.engine, journal, snapshot).await?;
            Ok(())
        };
        let accepted =
            runs::accept(access, agent, new, |team| self.worker.intake(team), begin).await?;
        let (ended, driven_here) = oneshot::channel();
        if let Some(journal) = accepted.journal {
            self.worker.take(journal, instructions, Some(ended));
        }
        Ok((accepted.run, driven_here))
    }
}
