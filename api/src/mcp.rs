//! A parent as an MCP server over streamable HTTP, so that any MCP client can be that parent. It keeps no session, so
//! any node answers any request.

use std::sync::Arc;

use actix_web::http::StatusCode;
use actix_web::web::Data;
use actix_web::{HttpRequest, HttpResponse};
use delegant_platform::{Access, Error};
use delegant_runtime::model::ToolSpec;
use delegant_runtime::{ExternalTools, Runtime};
use http_body_util::{BodyExt, Full};
use rmcp::model::{
    CacheScope, CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool,
};
use rmcp::service::RequestContext;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use rmcp::{ErrorData, RoleServer, ServerHandler};

use crate::http::answer::streamed;
use crate::http::path::AgentName;
use crate::http::request::raw_body;
use crate::http::{Answer, InTeam};
use crate::transcripts::EVENT_STREAM;

raw_body!(McpMessage as "application/json");
streamed!(McpAnswer as EVENT_STREAM, "application/json");

#[derive(Clone)]
struct Parent {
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
        Ok(ListToolsResult { cache_scope: Some(CacheScope::Private), ttl_ms: Some(0), ..listed })
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        if self.offer.tools.iter().all(|tool| tool.name != call.name) {
            return Err(ErrorData::invalid_params("There is no such tool.", None));
        }
        match self
            .runtime
            .call_for(&self.access, &self.name, &call.name, call.arguments.unwrap_or_default().into())
            .await
        {
            Ok(result) => Ok(CallToolResult::success(vec![ContentBlock::text(result)]).into()),
            Err(error) if error.is_ours() => {
                tracing::error!(%error, "an MCP call failed");
                Err(ErrorData::internal_error(error.public_detail().to_owned(), None))
            }
            Err(refusal) => Ok(CallToolResult::error(vec![ContentBlock::text(refusal.detail)]).into()),
        }
    }
}

pub async fn serve(
    InTeam(access): InTeam,
    runtime: Data<Runtime>,
    AgentName(name): AgentName,
    request: HttpRequest,
    McpMessage(body): McpMessage,
) -> Answer<McpAnswer> {
    let parent = Parent { offer: Arc::new(runtime.external_tools(&access, &name).await?), runtime, access, name };
    // The check of hosts guards servers that have no authentication, and this request has shown its token.
    let config = StreamableHttpServerConfig::default().with_legacy_session_mode(false).disable_allowed_hosts();
    let service =
        StreamableHttpService::new(move || Ok(parent.clone()), Arc::new(NeverSessionManager::default()), config);

    // actix has its own version of the HTTP types.
    let head = http::Request::post(request.path());
    let head = request.headers().iter().fold(head, |head, (name, value)| head.header(name.as_str(), value.as_bytes()));
    let (head, body) = service.handle(head.body(Full::new(body)).map_err(Error::malformed)?).await.into_parts();
    let mut answer = HttpResponse::build(StatusCode::from_u16(head.status.as_u16()).map_err(Error::internal)?);
    for (name, value) in &head.headers {
        answer.append_header((name.as_str(), value.as_bytes()));
    }
    Ok(McpAnswer(answer.insert_header(("x-accel-buffering", "no")).streaming(body.into_data_stream())))
}
