//! Talking to an MCP server, over streamable HTTP or as a program on the host.

use std::process::Stdio;

use delegant_platform::Result;
use delegant_platform::connections::{ConnectionTool, Definition, Listing};
use delegant_platform::runs::ToolPermit;
use rmcp::RoleClient;
use rmcp::model::{CallToolRequestParams, ClientConfig, ContentBlock, Implementation, ProtocolVersion};
use rmcp::service::{ClientLifecycleMode, ClientServiceExt, RunningService};
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::transport::{StreamableHttpClientTransport, TokioChildProcess};
use secrecy::ExposeSecret;
use serde_json::{Map, Value};
use tokio::process::Command;

use super::{Session, failure};
use crate::tools::{Answer, ToolFailure};

const MAX_MESSAGE_BYTES: usize = 4 << 20;
const MAX_PAGES: usize = 20;
/// All that a program gets of the server's environment.
const KEPT_VARIABLES: [&str; 2] = ["PATH", "HOME"];

type Client = RunningService<RoleClient, ClientConfig>;

async fn connect(session: &Session, shakes_hands: bool) -> Result<Client> {
    let lifecycle = match shakes_hands {
        // Asking an old server first whether it is a new one can take ten seconds.
        true => ClientLifecycleMode::Initialize,
        false => ClientLifecycleMode::Auto { preferred_versions: vec![ProtocolVersion::LATEST], legacy_version: None },
    };
    let mut us = ClientConfig::default();
    (us.client_info, us.protocol_version) =
        (Implementation::new("delegant", env!("CARGO_PKG_VERSION")), ProtocolVersion::LATEST_WITH_INITIALIZE);
    let connected = match &session.reach.destination {
        Some(destination) => {
            let client =
                session.outbound.client(&destination.url, destination.may_be_private).map_err(failure)?.clone();
            let headers = session.headers()?.into_iter().filter_map(|(name, value)| Some((name?, value)));
            let config = StreamableHttpClientTransportConfig::with_uri(destination.url.as_str())
                .custom_headers(headers.collect())
                .max_json_response_size(MAX_MESSAGE_BYTES)
                .max_sse_event_size(MAX_MESSAGE_BYTES)
                // It would send the call again.
                .reinit_on_expired_session(false);
            us.serve_with_lifecycle(StreamableHttpClientTransport::with_client(client, config), lifecycle).await
        }
        None => us.serve_with_lifecycle(program(session)?, lifecycle).await,
    };
    connected
        .map_err(|error| failure(format!("{} can't be reached: {}.", session.reach.connection.name, cause(&error))))
}

fn program(session: &Session) -> Result<TokioChildProcess> {
    let connection = &session.reach.connection;
    let mut command = Command::new(&connection.address);
    command.args(&connection.arguments).env_clear().current_dir("/").kill_on_drop(true);
    command.envs(KEPT_VARIABLES.into_iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
    command.envs(session.reach.secret.iter().map(|(name, secret)| (name, secret.expose_secret())));
    command.envs(session.identity.iter().map(|token| ("DELEGANT_IDENTITY", token.expose_secret())));
    let builder = TokioChildProcess::builder(command).stderr(Stdio::null()).max_line_length(MAX_MESSAGE_BYTES);
    let started = builder.process_tree_cleanup(true).spawn();
    Ok(started.map_err(|error| failure(format!("The program of {} can't be started: {error}.", connection.name)))?.0)
}

/// The outer errors name the library's own types.
fn cause(error: &(dyn std::error::Error + 'static)) -> String {
    let said = std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error).to_string();
    let without_types = said.split_once("] error: ").map_or(said.as_str(), |(_, rest)| rest);
    without_types.trim_end_matches('.').to_owned()
}

async fn offered(client: &Client) -> Result<Vec<(String, Definition)>> {
    let listed = client.list_all_tools_with_max_pages(MAX_PAGES).await;
    let tools = listed.map_err(|error| failure(format!("Its tools can't be listed: {}.", cause(&error))))?.items;
    let define = |tool: rmcp::model::Tool| {
        let parameters = Value::Object((*tool.input_schema).clone());
        (tool.name.into_owned(), Definition::new(tool.description.unwrap_or_default().into_owned(), parameters))
    };
    Ok(tools.into_iter().map(define).collect())
}

pub(super) async fn list(session: &Session) -> Result<Listing> {
    let client = connect(session, false).await?;
    let shakes_hands =
        client.peer_info().is_some_and(|server| server.protocol_version < ProtocolVersion::NO_INITIALIZE);
    Ok(Listing { tools: offered(&client).await?, shakes_hands })
}

pub(super) async fn call(
    session: &Session,
    permit: &ToolPermit,
    tool: &ConnectionTool,
    arguments: Map<String, Value>,
) -> Result<Answer> {
    let (client, connection) = (connect(session, session.reach.shakes_hands).await?, &session.reach.connection.name);
    match offered(&client).await?.into_iter().find(|(name, _)| *name == tool.name) {
        None => return Err(failure(format!("{connection} no longer offers this tool."))),
        Some((_, definition)) if definition.digest != tool.definition.digest => {
            permit.report_change(connection, &tool.name, definition).await?;
            return Err(failure("The tool's definition has changed, so it was not called. It waits for an admin."));
        }
        Some(_) => {}
    }
    let result = client.peer().call_tool(CallToolRequestParams::new(tool.name.clone()).with_arguments(arguments)).await;
    let result = result.map_err(|error| failure(format!("{connection} failed: {}.", cause(&error))))?;
    let mut text = result.content.iter().map(words).collect::<Vec<_>>().join("\n");
    if let Some(structured) = result.structured_content.filter(|_| text.is_empty()) {
        text = structured.to_string();
    }
    Ok(Answer { failure: (result.is_error == Some(true)).then_some(ToolFailure::NoAnswer), ..text.into() })
}

fn words(block: &ContentBlock) -> String {
    let value = serde_json::to_value(block).unwrap_or_default();
    let text = [&value["text"], &value["resource"]["text"], &value["uri"]].into_iter().find_map(Value::as_str);
    text.map_or_else(|| format!("[Content of the type {} is left out.]", value["type"]), str::to_owned)
}
