//! "Ask the model": a real run of a parent, with its prompt, budgets and audit trail, that ends once it has chosen.

use delegant_platform::agents::routing;
use delegant_platform::model::ids::RunId;
use delegant_platform::model::json;
use delegant_platform::model::reply::ToolCall;
use delegant_platform::model::runs::RunStatus;
use delegant_platform::model::tools::Tool;
use delegant_platform::model::transcript::Item;
use delegant_platform::work::runs::{self, Opening, Usage};
use delegant_platform::{Access, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use crate::Runtime;

#[derive(Clone, Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct TrialRequest {
    pub task: String,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Trial {
    pub run_id: RunId,
    /// The delegations that the model asked for. None was started.
    pub choices: Vec<Choice>,
    /// The other tools that it asked for in the same reply. None was run.
    pub other_tools: Vec<String>,
    /// What it said in that reply.
    pub text: String,
    /// Why the model gave no choice, if its call failed or a limit stopped it.
    pub error: Option<String>,
    pub usage: Usage,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Choice {
    /// As the model wrote it.
    pub subagent: String,
    pub prompt: String,
}

impl Runtime {
    pub async fn try_routing(
        &self,
        access: &Access,
        parent: &str,
        request: TrialRequest,
    ) -> Result<Trial> {
        routing::must_be_parent(access, parent).await?;
        let (run, _) = self
            .accept(access, parent, Opening::RoutingTest(request.task).into())
            .await?;
        let run = runs::wait(access, run.id).await?;

        let last_reply = runs::transcript(access, run.id)
            .await?
            .iter()
            .rev()
            .find_map(|recorded| {
                if let Item::Replied { reply, .. } = &recorded.item {
                    Some(reply.clone())
                } else {
                    None
                }
            });
        let (delegations, others): (Vec<_>, Vec<_>) = last_reply
            .iter()
            .flat_map(|reply| reply.calls())
            .partition(|call| call.name.parse().is_ok_and(Tool::delegates));
        Ok(Trial {
            run_id: run.id,
            choices: delegations.into_iter().flat_map(choices).collect(),
            other_tools: others.into_iter().map(|call| call.name.clone()).collect(),
            text: last_reply
                .as_ref()
                .map(|reply| reply.text())
                .unwrap_or_default(),
            error: run.error.filter(|_| run.status == RunStatus::Failed),
            usage: run.usage,
        })
    }
}

/// `Task` names one subagent, and `TaskBatch` one for each of its stages.
fn choices(call: &ToolCall) -> Vec<Choice> {
    let arguments = json::parse_if_modest(call.arguments.as_bytes()).unwrap_or_default();
    let orders = arguments["stages"]
        .as_array()
        .map_or(std::slice::from_ref(&arguments), Vec::as_slice);
    let choice = |order: &Value| {
        let prompt = order["prompt"].as_str().unwrap_or_default().to_owned();
        Some(Choice {
            subagent: order["subagent_type"].as_str()?.to_owned(),
            prompt,
        })
    };
    orders.iter().filter_map(choice).collect()
}
