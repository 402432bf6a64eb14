//! "Test this provider": one real call that shows whether a model answers and whether it can call tools.

use std::time::{Duration, Instant};

use delegant_platform::kernel::share::Share;
use delegant_platform::model::endpoint::Endpoint;
use delegant_platform::model::reply::{Reply, Stop};
use serde::Serialize;
use serde_json::{Value, json};
use utoipa::ToSchema;

use super::{Message, ModelLimits, Models, Request, ToolSpec};

/// Long enough for a local server to load its model.
const PATIENCE: Duration = Duration::from_secs(60);
/// Long enough for a model to reason a little first.
const OUTPUT_CAP: u64 = 2048;
const TOOL: &str = "confirm";

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Probe {
    /// The model answered.
    pub ok: bool,
    /// It made the tool call that it was asked for.
    pub calls_tools: bool,
    pub model: String,
    /// What happened, for a person to read.
    pub detail: String,
    pub milliseconds: u64,
    #[serde(flatten)]
    pub limits: ModelLimits,
}

impl Models {
    /// Makes one call and never retries it, because someone is waiting to learn what is wrong.
    pub async fn probe(&self, endpoint: &Endpoint, model: &str, share: Share) -> Probe {
        let schema = json!({"type": "object", "properties": {"word": {"type": "string"}}, "required": ["word"]});
        let tools = [ToolSpec::new(
            TOOL,
            "Confirms that the connection works.",
            &schema,
        )];
        // The call is asked for in words, because newer models reject a forced tool choice.
        let request = Request {
            model,
            system: "This is a connection test. Answer with a tool call and nothing else.",
            tools: &tools,
            messages: vec![Message::User(
                "Call the confirm tool with the word \"ready\".",
            )],
            max_output_tokens: Some(OUTPUT_CAP),
            share,
            ..Request::default()
        };
        let started = Instant::now();
        let (ok, calls_tools, detail) = match tokio::time::timeout(
            PATIENCE,
            self.call(endpoint, &request, &|_| {}),
        )
        .await
        {
            Ok(Ok(reply)) if made_the_call(&reply) => {
                (true, true, "the model answered and called a tool".into())
            }
            Ok(Ok(_)) => {
                let detail = "the model answered but did not make the tool call it was asked for, \
                                  so it may be unable to use tools or delegate";
                (true, false, detail.into())
            }
            Ok(Err(error)) => (false, false, error.with_advice()),
            Err(_) => (
                false,
                false,
                format!(
                    "the model did not answer within {} seconds",
                    PATIENCE.as_secs()
                ),
            ),
        };
        let milliseconds = started.elapsed().as_millis() as u64;
        if ok {
            self.known(endpoint, model).facts.lock().asked_at = None;
            self.learn_limits(endpoint, model, false, request.share)
                .await;
        }
        Probe {
            ok,
            calls_tools,
            model: model.to_owned(),
            detail,
            milliseconds,
            limits: self.limits(endpoint, model),
        }
    }
}

fn made_the_call(reply: &Reply) -> bool {
    let is_object = |arguments| matches!(serde_json::from_str(arguments), Ok(Value::Object(_)));
    reply.stop == Stop::Done
        && reply
            .calls()
            .any(|call| call.name == TOOL && is_object(&call.arguments))
}
