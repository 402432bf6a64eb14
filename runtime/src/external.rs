//! Delegating for a parent that runs elsewhere. Each of its calls is a run of that parent, with no model of its own.

use std::time::Duration;

use delegant_platform::access::Action;
use delegant_platform::agents::{Delegation, snapshot};
use delegant_platform::ids::{ConversationId, RunId};
use delegant_platform::runs::transcript::{Failure, Item, Recorded, Returned};
use delegant_platform::runs::{self, Event, NewRun, Opening, Run, control};
use delegant_platform::tools::Tool;
use delegant_platform::{Access, Error, Result, agents};
use futures_util::TryStreamExt;
use serde_json::Value;

use crate::delegation::offer::Offer;
use crate::model::ToolSpec;
use crate::{Runtime, WHOLE_ROSTER, instructions, reports, roster, tools};

const COMPANIONS: [Tool; 4] = [Tool::TaskOutput, Tool::TaskMessage, Tool::TaskStop, Tool::FindSubagent];
const MAX_WAIT_SECONDS: u64 = 3600;

/// What to offer a parent's model that is not ours.
pub struct ExternalTools {
    pub instructions: &'static str,
    pub tools: Vec<ToolSpec>,
}

impl Runtime {
    /// The roster is in the description of `Task`, because that reaches the model in every client.
    pub async fn external_tools(&self, access: &Access, parent: &str) -> Result<ExternalTools> {
        agents::must_allow(access, Action::DelegateAs, parent).await?;
        let links = snapshot::linked(access, parent).await?;
        let offer = Offer {
            links: &links,
            is_whole_roster: links.len() <= WHOLE_ROSTER,
            has_sandbox: self.sandbox_problem().is_none(),
            // That setting is for the parent's own model, and this one is another's.
            delegation: Delegation::Full,
        };
        let mut task = offer.spec(Tool::Task);
        let choice = match links.len() {
            0 => "\n\nNo subagent is linked yet.".to_owned(),
            1..=WHOLE_ROSTER => format!("\n\nYour subagents:\n{}", roster(access, parent).await?),
            many => format!("\n\nYou have {many} subagents. Find the one for a task with FindSubagent."),
        };
        let limit = "Each call begins a conversation of its own, so input_from takes the id of one task.";
        task.description = format!("{} {limit}{choice}", task.description).into();
        let tools = [task].into_iter().chain(COMPANIONS.map(|tool| tools::spec(tool).clone())).collect();
        Ok(ExternalTools { instructions: instructions::how_to_delegate(Delegation::Full), tools })
    }

    /// Makes a `Task` call in a parent's name, and gives its result.
    pub async fn delegate(
        &self,
        access: &Access,
        parent: &str,
        arguments: Value,
        conversation_id: Option<ConversationId>,
        idempotency_key: Option<String>,
    ) -> Result<Value> {
        let opening = opening(access, parent, Tool::Task, &arguments).await?;
        let conversation_id = match (conversation_id, named_task(&arguments)) {
            (None, Some(id)) if arguments.get("resume").is_some() => {
                Some(own_task(access, parent, id.parse()?).await?.conversation_id)
            }
            (given, _) => given,
        };
        let new = NewRun { conversation_id, idempotency_key, ..opening.into() };
        Ok(serde_json::from_str(&self.result_of(access, parent, new).await?)?)
    }

    /// A call of any of [`Self::external_tools`]. A run with a task at work has not ended, and a further one would wait
    /// behind it, so such a task is read, steered and stopped as the API does it.
    pub async fn call_for(&self, access: &Access, parent: &str, tool: &str, arguments: Value) -> Result<String> {
        let known = tool.parse().ok().filter(|tool| *tool == Tool::Task || COMPANIONS.contains(tool));
        let tool = known.ok_or_else(|| Error::not_found("tool", tool))?;
        let mut new = NewRun::from(opening(access, parent, tool, &arguments).await?);
        let arguments = Value::from(tools::read(tool, &arguments.to_string()).unwrap_or_default());
        let Some(id) = named_task(&arguments) else {
            return self.result_of(access, parent, new).await;
        };
        let mut task = own_task(access, parent, id.parse()?).await?;
        match tool {
            Tool::TaskMessage => {
                control::steer(access, task.id, arguments["message"].as_str().unwrap_or_default().to_owned()).await?;
                return Ok("The subagent will read it before its next step.".to_owned());
            }
            Tool::TaskStop => task = control::cancel(access, task.id).await?,
            Tool::TaskOutput => {
                let patience =
                    Duration::from_secs(arguments["wait_seconds"].as_u64().unwrap_or(0).min(MAX_WAIT_SECONDS));
                task = tokio::time::timeout(patience, runs::wait(access, task.id)).await.unwrap_or(Ok(task))?;
            }
            _ => {}
        }
        if tool == Tool::TaskStop || (tool == Tool::TaskOutput && !task.status.has_ended()) {
            let report = reports::report(access, task.id).await?;
            return Ok(reports::page(&report.ok_or_else(|| Error::not_found("task", id))?, 0));
        }
        new.conversation_id = Some(task.conversation_id);
        self.result_of(access, parent, new).await
    }

    async fn result_of(&self, access: &Access, parent: &str, new: NewRun) -> Result<String> {
        let (run, _) = self.accept(access, parent, new).await?;
        let mut events = std::pin::pin!(runs::events(access, run.id, 0).await?);
        while let Some(event) = events.try_next().await? {
            if let Event::Item(Recorded { item: Item::Returned(Returned { content, failure, .. }), .. }) = event {
                return match failure {
                    None => Ok(content),
                    Some(Failure::Denied) => Err(Error::forbidden(content)),
                    Some(Failure::Interrupted) => Err(Error::conflict("run_ended", content)),
                    Some(_) => Err(Error::invalid("arguments", content)),
                };
            }
        }
        Err(Error::conflict("run_ended", "The conversation was deleted."))
    }
}

/// Bad arguments make no run. Somebody who may not delegate at all is told that instead.
async fn opening(access: &Access, parent: &str, tool: Tool, arguments: &Value) -> Result<Opening> {
    let (title, arguments) =
        (arguments["description"].as_str().unwrap_or(tool.as_str()).to_owned(), arguments.to_string());
    let parsed = tools::read(tool, &arguments).and_then(|read| tools::parse(tool, read).map_err(|unfit| unfit.why));
    if let Err(why) = parsed {
        return agents::must_allow(access, Action::DelegateAs, parent).await.and(Err(tools::unfit(tool, &why)));
    }
    Ok(Opening::Delegation { tool, arguments, title })
}

/// The task in whose conversation a call must be made, if it names one.
fn named_task(arguments: &Value) -> Option<&str> {
    let named = [&arguments["task_id"], &arguments["resume"], &arguments["input_from"][0]];
    named.into_iter().filter_map(Value::as_str).map(str::trim).find(|id| !id.is_empty())
}

async fn own_task(access: &Access, parent: &str, id: RunId) -> Result<Run> {
    let task = runs::get(access, id).await?;
    let delegated_by = runs::get(access, task.parent_run_id.ok_or_else(|| Error::not_found("task", id))?).await?.agent;
    if *delegated_by == *parent { Ok(task) } else { Err(Error::not_found("task", id)) }
}
