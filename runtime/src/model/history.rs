//! Turns our request, with the stored replies in it, into the one that rig writes to the wire.

use delegant_platform::model::endpoint::Endpoint;
use delegant_platform::model::reply::{Part, Reply, ToolCall};
use rig_core::completion::{CompletionRequest, ToolDefinition};
use rig_core::message as rig;
use rig_core::message::{
    AssistantContent, AssistantMessage, CallId, DocumentSourceKind, ImageMediaType, MimeType,
    Opaque, Origin, ToolChoice, ToolFunction, ToolName, ToolResult, ToolResultContent, UserContent,
};
use serde_json::{Value, json};

use super::error::ModelError;
use super::formats::{Format, Setup};
use super::habits::Habits;
use super::{Allowed, Image, Message, Request, tool_names, tool_schemas};

/// Anthropic rejects a blank text block.
const BLANK_RESULT: &str = "(no output)";

const NO_IMAGE: &str = "[An image was left out here, because this model or its provider does not take it. Say so if it matters.]";
/// What the assistant is made to say between two messages, for a server that demands turns.
const BRIDGE: &str = "I see.";

/// Who answers a call. Signed and encrypted parts go back only to the same model on the same server.
pub fn origin(endpoint: &Endpoint, model: &str) -> Value {
    json!({"api": endpoint.api, "server": endpoint.base_url.origin().ascii_serialization(), "model": model})
}

pub fn completion_request(
    request: &Request<'_>,
    origin: &Value,
    setup: &Setup<impl Format>,
    habits: Habits,
) -> Result<CompletionRequest, ModelError> {
    let format = &setup.format;
    let mut history = Vec::with_capacity(request.messages.len() + 1);
    history
        .extend((!request.system.trim().is_empty()).then(|| rig::Message::system(request.system)));
    let allowed = if habits.ignores_tool_choice {
        request.allowed
    } else {
        Allowed::Any
    };
    for (index, message) in request.messages.iter().enumerate() {
        match *message {
            // A small model goes on making calls for as long as it is shown its earlier ones.
            Message::Assistant(reply)
                if allowed == Allowed::None && reply.calls().next().is_some() => {}
            Message::Result { call, content, .. } if allowed == Allowed::None => {
                let told = format!(
                    "You called {} with {}. It returned:\n{content}",
                    call.name, call.arguments
                );
                history.push(rig::Message::user(told));
            }
            Message::User(text) => {
                // To rig, results are messages of the user too.
                if habits.needs_turns && matches!(history.last(), Some(rig::Message::User { .. })) {
                    history.push(rig::Message::assistant(BRIDGE));
                }
                // Among results that are told as a user's messages, a model loses sight of what it was asked.
                if allowed == Allowed::None && index + 1 == request.messages.len() {
                    history.push(rig::Message::user(format!(
                        "{text} The request was: {}",
                        request.asked
                    )));
                } else {
                    history.push(rig::Message::user(text));
                }
            }
            Message::Image(image) => {
                if let Some(rig::Message::User { content }) = history.last_mut() {
                    add_image(content, Some(image).filter(|_| !habits.takes_no_images));
                }
            }
            Message::Assistant(reply) => {
                let is_own = reply.origin.as_ref() == Some(origin);
                let content = blocks(reply, is_own)?;
                // No provider accepts an empty turn.
                if !content.is_empty() {
                    let source = is_own
                        .then(|| Origin::new(format.api(), format.provider(), format.model()));
                    history.push(rig::Message::Assistant(
                        AssistantMessage::new(content).with_origin(source),
                    ));
                }
            }
            Message::Result {
                call,
                content,
                is_error,
            } => {
                let text = if content.trim().is_empty() {
                    BLANK_RESULT
                } else {
                    content
                };
                history.push(rig::Message::tool_results(vec![ToolResult {
                    call: CallId::from_wire(&call.id),
                    name: tool_name(&call.name)?,
                    content: vec![ToolResultContent::text(text)],
                    is_error,
                }]));
            }
        }
    }
    let mut body = CompletionRequest::from(history).max_tokens(setup.output_cap);
    body.temperature = setup.temperature;
    body.additional_params = (!setup.extra.is_empty()).then(|| setup.extra.clone().into());
    let is_listed = |name: &str| match allowed {
        Allowed::Any => true,
        Allowed::Only(only) => name == only,
        Allowed::None => false,
    };
    for tool in request.tools.iter().filter(|tool| is_listed(&tool.name)) {
        let schema = tool_schemas::acceptable(&tool.parameters);
        body.tools.push(ToolDefinition::new(
            tool_name(&tool.name)?,
            tool.description.to_string(),
            schema,
        ));
    }
    body.tool_choice =
        (request.allowed == Allowed::None && !body.tools.is_empty()).then_some(ToolChoice::None);
    Ok(body)
}

/// Without an image, it adds a note. rig moves a result's image to a message of the user where the format demands that.
fn add_image(content: &mut Vec<UserContent>, image: Option<&Image>) {
    let image = image.map(|image| rig::Image {
        data: DocumentSourceKind::Base64(image.base64.clone()),
        media_type: ImageMediaType::from_mime_type(&image.media_type),
        ..rig::Image::default()
    });
    match (content.last_mut(), image) {
        (Some(UserContent::ToolResult(result)), image) => result.content.push(image.map_or_else(
            || ToolResultContent::text(NO_IMAGE),
            ToolResultContent::Image,
        )),
        (_, Some(image)) => content.push(UserContent::Image(image)),
        // A server that takes no image may take no list of parts either.
        (Some(UserContent::Text(text)), None) => text.text += &format!("\n{NO_IMAGE}"),
        (_, None) => {}
    }
}

/// Another model's reasoning is left out, because it could be sent only as something that the assistant had said.
fn blocks(reply: &Reply, is_own: bool) -> Result<Vec<AssistantContent>, ModelError> {
    let own = |native: &Option<Value>| native.as_ref().filter(|_| is_own).cloned();
    let mut blocks = Vec::with_capacity(reply.parts.len());
    for part in &reply.parts {
        let (block, native) = match part {
            Part::Text { text, native } => (AssistantContent::text(text), own(native)),
            Part::Call(call) => call_block(call, own(&call.native))?,
            Part::Reasoning {
                text,
                native: native @ Some(_),
            } if is_own => (AssistantContent::reasoning(text), own(native)),
            Part::Other { native } if is_own => (
                AssistantContent::Opaque(Opaque {
                    item: native.clone(),
                    replay: true,
                }),
                None,
            ),
            Part::Reasoning { .. } | Part::Other { .. } => continue,
        };
        blocks.push(match native {
            Some(native) => block.with_native(native),
            None => block,
        });
    }
    // Providers reject reasoning that leads to nothing.
    let leads_nowhere = |block: &AssistantContent| matches!(block, AssistantContent::Reasoning(_));
    while blocks
        .pop_if(|block| block.is_blank() || leads_nowhere(block))
        .is_some()
    {}
    Ok(blocks)
}

/// Servers reject a past call whose arguments are not an object, so a malformed one goes back as far as it was legible.
fn call_block(
    call: &ToolCall,
    mut native: Option<Value>,
) -> Result<(AssistantContent, Option<Value>), ModelError> {
    let function = ToolFunction::parse(tool_name(&call.name)?, &call.arguments);
    if let Some(name) = native.as_mut().and_then(|native| native.get_mut("name")) {
        *name = function.name.as_str().into();
    }
    if let Some(arguments) = native
        .as_mut()
        .and_then(|native| native.get_mut("arguments"))
        && (function.invalid_arguments.is_some() || function.arguments.is_empty())
    {
        *arguments = function.arguments_value().to_string().into();
    }
    Ok((
        AssistantContent::ToolCall(rig::ToolCall::from_wire(&call.id, function)),
        native,
    ))
}

fn tool_name(name: &str) -> Result<ToolName, ModelError> {
    ToolName::new(tool_names::on_wire(name)).map_err(|error| ModelError::lasting(error.to_string()))
}
