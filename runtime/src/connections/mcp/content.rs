//! An MCP tool's result as the text and images that a model is shown.

use base64::prelude::{BASE64_STANDARD as BASE64, Engine};
use delegant_platform::model::json;
use rmcp::model::CallToolResult;
use serde_json::Value;

use crate::calling::answer::{Answer, ToolFailure};

/// Of one result.
const MAX_IMAGES: usize = 10;
/// Servers on the TypeScript SDK report arguments that do not fit as a result that begins so.
const UNFIT_ARGUMENTS: &str = "MCP error -32602";

pub fn answer(result: CallToolResult) -> Answer {
    let mut parts = Vec::new();
    let mut images = Vec::new();
    for block in &result.content {
        let block = serde_json::to_value(block).unwrap_or_default();
        match image_in(&block).filter(|_| images.len() < MAX_IMAGES) {
            Some(image) => images.push(image),
            None => parts.push(words(&block)),
        }
    }
    if let Some(structured) = result
        .structured_content
        .filter(|structured| !parts.iter().any(|text| repeats(text, structured)))
    {
        parts.push(structured.to_string());
    }
    let text = parts.join("\n");
    let failure = if text.starts_with(UNFIT_ARGUMENTS) {
        ToolFailure::Slip
    } else {
        ToolFailure::NoAnswer
    };
    Answer {
        failure: (result.is_error == Some(true)).then_some(failure),
        images,
        ..text.into()
    }
}

/// Whether a text says all that the structured content does. SDKs wrap a plain value as `{"result": …}` or the like.
fn repeats(text: &str, structured: &Value) -> bool {
    let parsed = json::parse_if_modest(text.as_bytes());
    let wrapped = structured
        .as_object()
        .filter(|members| members.len() == 1)
        .and_then(|members| members.values().next());
    [structured]
        .into_iter()
        .chain(wrapped)
        .any(|value| value == text || Some(value) == parsed.as_ref())
}

fn image_in(block: &Value) -> Option<Vec<u8>> {
    let resource = &block["resource"];
    let is_picture =
        |media_type: &str| media_type.starts_with("image/") && !media_type.contains("svg");
    let encoded = match block["type"].as_str()? {
        "image" => &block["data"],
        "resource" if resource["mimeType"].as_str().is_some_and(is_picture) => &resource["blob"],
        _ => return None,
    };
    BASE64.decode(encoded.as_str()?).ok()
}

fn words(block: &Value) -> String {
    let field = |value: &Value, name: &str| value[name].as_str().unwrap_or_default().to_owned();
    let resource = &block["resource"];
    match block["type"].as_str().unwrap_or_default() {
        "text" => field(block, "text"),
        "resource_link" => {
            format!(
                "[A link to {}: {}] {}",
                field(block, "name"),
                field(block, "uri"),
                field(block, "description")
            )
        }
        "resource" => match resource["text"]
            .as_str()
            .map(str::to_owned)
            .or_else(|| text_in(resource))
        {
            Some(text) => format!("[The resource {}:]\n{text}", field(resource, "uri")),
            None => format!(
                "[The resource {} is not text, and is left out.]",
                field(resource, "uri")
            ),
        },
        kind => format!("[Content of the type {kind} is left out.]"),
    }
}

/// Many servers send every file as a blob.
fn text_in(resource: &Value) -> Option<String> {
    let bytes = BASE64.decode(resource["blob"].as_str()?).ok()?;
    let is_called_text = resource["mimeType"]
        .as_str()
        .is_some_and(|media_type| media_type.starts_with("text/"));
    (is_called_text || (str::from_utf8(&bytes).is_ok() && !bytes.contains(&0)))
        .then(|| String::from_utf8_lossy(&bytes).into_owned())
}
