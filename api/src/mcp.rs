//! A parent as an MCP server over streamable HTTP, so that any MCP client can be that parent. It keeps nothing for a
//! session, so any node answers any request.

use std::sync::Arc;
use std::time::{Duration, Instant};

use actix_web::http::StatusCode;
use actix_web::web::Data;
use actix_web::{HttpRequest, HttpResponse};
use delegant_platform::model::json;
use delegant_platform::work::runs::control;
use delegant_platform::{Access, Error, random_text};
use delegant_runtime::model::ToolSpec;
use delegant_runtime::{ExternalCall, ExternalTools, Runtime};
use http_body_util::{BodyExt, Full};
use rmcp::model::{
    CacheScope, CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock,
    Implementation, ListToolsResult, PaginatedRequestParams, ProgressNotificationParam,
    ProtocolVersion, ServerCapabilities, ServerConfig, Tool,
};
use rmcp::service::RequestContext;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde::Deserialize;
use serde_json::{Value, json};
use utoipa::IntoParams;

use crate::http::answer::streamed;
use crate::http::path::AgentName;
use crate::http::request::raw_body;
use crate::http::{Answer, InTeam, Query};
use crate::transcripts::EVENT_STREAM;

raw_body!(McpMessage as "application/json");
streamed!(McpAnswer as EVENT_STREAM, "application/json");

const SESSION_ID: &str = "mcp-session-id";
/// The clients that sign in by OAuth give up after a minute, whatever progress they are shown.
const CHAT_CLIENT_SECONDS: u32 = 50;
const PROGRESS_EVERY: Duration = Duration::from_secs(2);

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct McpOptions {
    /// For a client that gives up on long calls. One that takes more seconds than this answers with its task's id.
    answer_within: Option<u32>,
}

#[derive(Clone)]
struct Parent {
    /// Tells this client's request ids from those of others that hold the same token.
    session: String,
    /// From the revision 2026-07-28 on, closing the connection cancels a call. Before it, only a notification does.
    cancels_by_closing: bool,
    answer_within: Option<Duration>,
    runtime: Data<Runtime>,
    access: Access,
    name: String,
    offer: Arc<ExternalTools>,
}

impl ServerHandler for Parent {
    fn get_info(&self) -> ServerConfig {
        let server = ServerConfig::new(ServerCapabilities::builder().enable_tools().build());
        server
            .with_server_info(Implementation::new("delegant", env!("CARGO_PKG_VERSION")))
            .with_instructions(self.offer.instructions)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let tool = |spec: &ToolSpec| {
            Tool::new(
                spec.name.clone(),
                spec.description.to_string(),
                spec.parameters.as_object().cloned().unwrap_or_default(),
            )
        };
        let listed = ListToolsResult::with_all_items(self.offer.tools.iter().map(tool).collect());
        Ok(ListToolsResult {
            cache_scope: Some(CacheScope::Private),
            ttl_ms: Some(0),
            ..listed
        })
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        if self.offer.tools.iter().all(|tool| tool.name != call.name) {
            return Err(ErrorData::invalid_params("There is no such tool.", None));
        }
        let call = ExternalCall {
            tool: call.name.into_owned(),
            arguments: call.arguments.unwrap_or_default().into(),
            answer_within: self.answer_within,
            request: request_name(&self.session, &json!(context.id)),
            cancels_on_drop: self.cancels_by_closing,
        };
        let outcome = tokio::select! {
            outcome = self.runtime.call_for(&self.access, &self.name, call) => outcome,
            () = context.ct.cancelled() => return Err(ErrorData::internal_error("The client has gone.", None)),
            never = show_progress(&context) => match never {},
        };
        match outcome {
            Ok(result) => Ok(CallToolResult::success(vec![ContentBlock::text(result)]).into()),
            Err(error) if error.is_ours() => {
                tracing::error!(%error, "an MCP call failed");
                Err(ErrorData::internal_error(
                    error.public_detail().to_owned(),
                    None,
                ))
            }
            Err(refusal) => {
                Ok(CallToolResult::error(vec![ContentBlock::text(refusal.detail)]).into())
            }
        }
    }
}

/// Keeps a client waiting that asked to hear of progress.
async fn show_progress(context: &RequestContext<RoleServer>) -> std::convert::Infallible {
    let Some(token) = context.meta.get_progress_token() else {
        return std::future::pending().await;
    };
    let began = Instant::now();
    loop {
        tokio::time::sleep(PROGRESS_EVERY).await;
        let seconds = began.elapsed().as_secs();
        let progress = ProgressNotificationParam::new(token.clone(), seconds as f64);
        // A client that has gone is noticed by whoever waits for the call.
        context
            .peer
            .notify_progress(progress.with_message(format!("At work for {seconds} seconds.")))
            .await
            .ok();
    }
}

fn request_name(session: &str, id: &Value) -> String {
    format!("{session} {id}")
}

pub async fn serve(
    InTeam(access): InTeam,
    runtime: Data<Runtime>,
    AgentName(name): AgentName,
    Query(options): Query<McpOptions>,
    request: HttpRequest,
    McpMessage(body): McpMessage,
) -> Answer<McpAnswer> {
    let offer = Arc::new(runtime.external_tools(&access, &name).await?);
    let header = |name| {
        request
            .headers()
            .get(name)
            .and_then(|value| value.to_str().ok())
            .unwrap_or_default()
    };
    let session = header(SESSION_ID).to_owned();
    json::must_be_modest(&body)?;
    let message: Value = serde_json::from_slice(&body).unwrap_or_default();
    if message["method"] == "notifications/cancelled" {
        control::cancel_request(
            &access,
            &name,
            &request_name(&session, &message["params"]["requestId"]),
        )
        .await?;
    }
    let parent = Parent {
        session,
        cancels_by_closing: header("mcp-protocol-version")
            >= ProtocolVersion::NO_INITIALIZE.as_str(),
        answer_within: options
            .answer_within
            .or(access.caller().is_client().then_some(CHAT_CLIENT_SECONDS))
            .map(|seconds| Duration::from_secs(seconds.into())),
        runtime,
        access,
        name,
        offer,
    };
    // The check of hosts guards servers that have no authentication, and this request has shown its token.
    let config = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .disable_allowed_hosts();
    let service = StreamableHttpService::new(
        move || Ok(parent.clone()),
        Arc::new(NeverSessionManager::default()),
        config,
    );

    // actix has its own version of the HTTP types.
    let head = http::Request::post(request.path());
    let head = request.headers().iter().fold(head, |head, (name, value)| {
        head.header(name.as_str(), value.as_bytes())
    });
    let (head, body) = service
        .handle(head.body(Full::new(body)).map_err(Error::malformed)?)
        .await
        .into_parts();
    let mut answer =
        HttpResponse::build(StatusCode::from_u16(head.status.as_u16()).map_err(Error::internal)?);
    for (name, value) in &head.headers {
        answer.append_header((name.as_str(), value.as_bytes()));
    }
    if message["method"] == "initialize" {
        answer.insert_header((SESSION_ID, random_text()?));
    }
    Ok(McpAnswer(
        answer
            .insert_header(("x-accel-buffering", "no"))
            .streaming(body.into_data_stream()),
    ))
}
