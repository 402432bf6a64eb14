//! Delegating for a parent that runs elsewhere. Each of its calls is a run of that parent, with no model of its own.

use std::sync::Arc;
use std::time::Duration;

use delegant_platform::agents::snapshot;
use delegant_platform::kernel::access::Action;
use delegant_platform::model::agents::Delegation;
use delegant_platform::model::ids::{ConversationId, RunId};
use delegant_platform::model::page::Paging;
use delegant_platform::model::runs::Failure;
use delegant_platform::model::tools::Tool;
use delegant_platform::model::transcript::{Item, Recorded, Returned};
use delegant_platform::work::runs::{self, NewRun, Opening, Run, RunFilter, Update, control};
use delegant_platform::{Access, Error, Result};
use futures_util::TryStreamExt;
use serde_json::{Value, json};

use crate::instructions::offer::Offer;
use crate::model::ToolSpec;
use crate::{CancelOnDrop, Runtime, WHOLE_ROSTER, instructions, reports, roster, tools};

const COMPANIONS: [Tool; 4] = [
    Tool::TaskOutput,
    Tool::TaskMessage,
    Tool::TaskStop,
    Tool::FindSubagent,
];
const MAX_WAIT_SECONDS: u64 = 3600;

/// What to offer a parent's model that is not ours.
pub struct ExternalTools {
    pub instructions: &'static str,
    pub tools: Vec<ToolSpec>,
}

/// A call of one of those tools.
pub struct ExternalCall {
    pub tool: String,
    pub arguments: Value,
    /// A call that would take longer answers by then with its task's id, and the task goes on.
    pub answer_within: Option<Duration>,
    /// By this, [`control::cancel_request`] finds the run.
    pub request: String,
    /// The caller cancels by going away.
    pub cancels_on_drop: bool,
}

impl Runtime {
    /// The roster is in the description of `Task`, because that reaches the model in every client.
    pub async fn external_tools(&self, access: &Access, parent: &str) -> Result<ExternalTools> {
        snapshot::must_allow(access, Action::DelegateAs, parent).await?;
        let links = snapshot::linked(access, parent).await?;
        let offer = Offer {
            has_files: false,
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
            many => {
                format!("\n\nYou have {many} subagents. Find the one for a task with FindSubagent.")
            }
        };
        let limit =
            "Each call begins a conversation of its own, so input_from takes the id of one task.";
        task.description = format!("{} {limit}{choice}", task.description).into();
        let tools = [task]
            .into_iter()
            .chain(COMPANIONS.map(|tool| tools::spec(tool).clone()))
            .collect();
        Ok(ExternalTools {
            instructions: instructions::how_to_delegate(Delegation::Full),
            tools,
        })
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
        let new = NewRun {
            conversation_id,
            idempotency_key,
            ..opening.into()
        };
        let (run, _) = self.accept(access, parent, new).await?;
        Ok(serde_json::from_str(&result_of(access, run.id).await?)?)
    }

    /// A call of any of [`Self::external_tools`]. A run with a task at work has not ended, and a further one would wait
    /// behind it, so such a task is read, steered and stopped as the API does it.
    pub async fn call_for(
        &self,
        access: &Access,
        parent: &str,
        call: ExternalCall,
    ) -> Result<String> {
        let known = call
            .tool
            .parse()
            .ok()
            .filter(|tool| *tool == Tool::Task || COMPANIONS.contains(tool));
        let tool = known.ok_or_else(|| Error::not_found("tool", &call.tool))?;
        opening(access, parent, tool, &call.arguments).await?;
        let mut arguments =
            Value::from(tools::read(tool, &call.arguments.to_string()).unwrap_or_default());
        let mut conversation_id = None;
        if let Some(id) = named_task(&arguments) {
            let mut task = own_task(access, parent, id.parse()?).await?;
            match tool {
                Tool::TaskMessage => {
                    control::steer(
                        access,
                        task.id,
                        arguments["message"].as_str().unwrap_or_default().to_owned(),
                    )
                    .await?;
                    return Ok("The subagent will read it before its next step.".to_owned());
                }
                Tool::TaskStop => {
                    return standing(access, &control::cancel(access, task.id).await?).await;
                }
                Tool::TaskOutput => {
                    let asked = Duration::from_secs(
                        arguments["wait_seconds"]
                            .as_u64()
                            .unwrap_or(0)
                            .min(MAX_WAIT_SECONDS),
                    );
                    let patience = asked.min(call.answer_within.unwrap_or(asked));
                    tokio::time::timeout(patience, runs::wait(access, task.id))
                        .await
                        .ok()
                        .transpose()?;
                    task = own_task(access, parent, task.id).await?;
                    if !task.status.has_ended() || task.parent_run_id.is_none() {
                        return standing(access, &task).await;
                    }
                    arguments["task_id"] = json!(task.id);
                }
                _ => {}
            }
            conversation_id = Some(task.conversation_id);
        }

        let opening = opening(access, parent, tool, &arguments).await?;
        let idempotency_key = Some(control::request_key(&call.request));
        let (run, _) = self
            .accept(
                access,
                parent,
                NewRun {
                    conversation_id,
                    idempotency_key,
                    ..opening.into()
                },
            )
            .await?;
        let cancel = call
            .cancels_on_drop
            .then(|| self.cancel_on_drop(access, run.id));
        let in_time = tokio::time::timeout(
            call.answer_within.unwrap_or(Duration::MAX),
            result_of(access, run.id),
        )
        .await;
        cancel.into_iter().for_each(CancelOnDrop::defuse);
        match in_time {
            Ok(result) => result,
            Err(_) => standing(access, &own_task(access, parent, run.id).await?).await,
        }
    }
}

/// The result of a run's one call.
async fn result_of(access: &Access, run: RunId) -> Result<String> {
    let mut events = std::pin::pin!(runs::events(access, run, runs::Follower::Starter).await?);
    while let Some(event) = events.try_next().await? {
        if let Update::Item(Recorded {
            item: Item::Returned(returned),
            ..
        }) = event
        {
            let Returned {
                content, failure, ..
            } = Arc::unwrap_or_clone(returned);
            return match failure {
                None => Ok(content),
                Some(Failure::Denied) => Err(Error::forbidden(content)),
                Some(Failure::Interrupted) => Err(Error::conflict("run_ended", content)),
                Some(_) => Err(Error::invalid("arguments", content)),
            };
        }
    }
    Err(Error::conflict(
        "run_ended",
        "The conversation was deleted.",
    ))
}

/// What a task has to show so far, or why the run that is to start it has not.
async fn standing(access: &Access, task: &Run) -> Result<String> {
    let mut page = match reports::report(access, task.id).await? {
        Some(report) => serde_json::from_str(&reports::page(&report, 0))?,
        None => {
            json!({"task_id": task.id, "status": task.status, "incomplete_because": task.error})
        }
    };
    if !task.status.has_ended() {
        page["note"] =
            json!("It goes on. Call TaskOutput with this task_id and wait_seconds for its report.");
    }
    Ok(page.to_string())
}

/// Bad arguments make no run. Somebody who may not delegate at all is told that instead.
async fn opening(access: &Access, parent: &str, tool: Tool, arguments: &Value) -> Result<Opening> {
    let title = arguments["description"]
        .as_str()
        .unwrap_or(tool.as_str())
        .to_owned();
    let arguments = arguments.to_string();
    let parsed = tools::read(tool, &arguments)
        .and_then(|read| tools::parse(tool, read).map_err(|unfit| unfit.why));
    if let Err(why) = parsed {
        return snapshot::must_allow(access, Action::DelegateAs, parent)
            .await
            .and(Err(Error::invalid(
                "arguments",
                tools::unfit(tool, &why).to_string(),
            )));
    }
    Ok(Opening::Delegation {
        tool,
        arguments,
        title,
    })
}

/// The task in whose conversation a call must be made, if it names one.
fn named_task(arguments: &Value) -> Option<&str> {
    let named = [
        &arguments["task_id"],
        &arguments["resume"],
        &arguments["input_from"][0],
    ];
    named
        .into_iter()
        .filter_map(Value::as_str)
        .map(str::trim)
        .find(|id| !id.is_empty())
}

/// A task of this parent. The id of one of its calls stands for that call's task or, while the call waits for a
/// worker or an approval, for the call itself.
async fn own_task(access: &Access, parent: &str, id: RunId) -> Result<Run> {
    let run = runs::get(access, id).await?;
    let root = runs::get(access, run.parent_run_id.unwrap_or(id)).await?;
    if *root.agent != *parent {
        return Err(Error::not_found("task", id));
    }
    if run.parent_run_id.is_some() {
        return Ok(run);
    }
    let its_tasks = RunFilter {
        parent_run_id: Some(id),
        ..RunFilter::default()
    };
    Ok(runs::list(access, &its_tasks, &Paging::newest(1))
        .await?
        .items
        .pop()
        .unwrap_or(run))
}
