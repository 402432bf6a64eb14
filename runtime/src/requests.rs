//! The two ways in which work arrives: a message to an agent, and a delegation by a parent that runs elsewhere.

use delegant_platform::access::Action;
use delegant_platform::ids::ConversationId;
use delegant_platform::runs::transcript::{Failure, Item, Recorded, Returned};
use delegant_platform::runs::{self, Event, NewRun, Opening, Run};
use delegant_platform::tools::Tool;
use delegant_platform::{Access, Error, Result, agents};
use futures_util::TryStreamExt;
use serde::Deserialize;
use serde_json::Value;
use tokio::sync::oneshot;
use utoipa::ToSchema;

use crate::{Runtime, tools};

#[derive(Clone, Debug, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct RunRequest {
    pub input: String,
    /// Continues a conversation. The run waits for those before it to end.
    pub conversation_id: Option<ConversationId>,
    /// Answers only once the run has ended.
    #[serde(default)]
    pub wait: bool,
    /// Denies the run and its children every tool that changes something.
    #[serde(default)]
    pub read_only: bool,
}

impl Runtime {
    pub async fn start_run(
        &self,
        access: &Access,
        agent: &str,
        request: RunRequest,
        idempotency_key: Option<String>,
    ) -> Result<Run> {
        let RunRequest { input, conversation_id, wait, read_only } = request;
        let new = NewRun { opening: Opening::Message(input), conversation_id, read_only, idempotency_key };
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
        if let Some(run) = agents::bootstrap::resume(access, agent).await? {
            return Ok(run);
        }
        let opening =
            Opening::Bootstrap("An admin has opened your chat. Greet them, and begin your bootstrap.".to_owned());
        let new = NewRun { opening, conversation_id: None, read_only: false, idempotency_key: None };
        Ok(self.accept(access, agent, new).await?.0)
    }

    /// Makes a `Task` call in a parent's name, as a run of that parent, and gives the call's result.
    pub async fn delegate(
        &self,
        access: &Access,
        parent: &str,
        arguments: Value,
        conversation_id: Option<ConversationId>,
        idempotency_key: Option<String>,
    ) -> Result<Value> {
        let title = arguments["description"].as_str().unwrap_or_default().to_owned();
        let arguments = arguments.to_string();
        // Bad arguments make no run. Somebody who may not delegate at all is told that instead.
        if let Err(mistake) = tools::parse(Tool::Task, &arguments)
            && access.can_on(Action::DelegateAs, &agents::get(access, parent).await?)
        {
            return Err(mistake);
        }
        let opening = Opening::Delegation { arguments, title };
        let new = NewRun { opening, conversation_id, read_only: false, idempotency_key };
        let (run, _) = self.accept(access, parent, new).await?;

        let mut events = std::pin::pin!(runs::events(access, run.id, 0).await?);
        while let Some(event) = events.try_next().await? {
            if let Event::Item(Recorded { item: Item::Returned(Returned { content, failure, .. }), .. }) = event {
                return match failure {
                    None => Ok(serde_json::from_str(&content)?),
                    Some(Failure::Denied) => Err(Error::forbidden(content)),
                    Some(Failure::Interrupted) => Err(Error::conflict("run_ended", content)),
                    Some(_) => Err(Error::invalid("arguments", content)),
                };
            }
        }
        Err(Error::conflict("run_ended", "The conversation was deleted."))
    }

    /// The run as accepted, and as it ended if this node drives it to its end.
    pub(crate) async fn accept(
        &self,
        access: &Access,
        agent: &str,
        new: NewRun,
    ) -> Result<(Run, oneshot::Receiver<Run>)> {
        let accepted = runs::accept(access, agent, new, |team| self.worker.intake(team)).await?;
        let (ended, driven_here) = oneshot::channel();
        if let Some(journal) = accepted.journal {
            self.worker.take(journal, Some(ended));
        }
        Ok((accepted.run, driven_here))
    }
}
