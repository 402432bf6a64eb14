//! Keeps tools' descriptions and schemas out of rig's hands. It would copy, sort and hash them several times in each
//! call, at more cost than all the rest of the call, so it gets a short stand-in for each, and they are put in afterwards.

use std::sync::LazyLock;

use super::ToolSpec;

/// Random and never sent, so that no text of a user's or a model's can pass for a stand-in.
static MARK: LazyLock<String> = LazyLock::new(|| uuid::Uuid::now_v7().to_string());

/// The stand-ins for the description and the schema of the tool at this place in the list.
pub fn of_tool(place: usize) -> (String, String) {
    (format!("{}d{place}", *MARK), format!("{}s{place}", *MARK))
}

/// The body with each stand-in, and the quotes around it, replaced by the JSON that it stands for.
pub fn fill(body: &str, tools: &[ToolSpec]) -> Option<Vec<u8>> {
    let added: usize = tools.iter().map(|tool| tool.description.len() + tool.parameters.get().len()).sum();
    let (mut filled, opening) = (Vec::with_capacity(body.len() + added), format!("\"{}", *MARK));
    let mut pieces = body.split(&opening);
    filled.extend(pieces.next()?.as_bytes());
    for piece in pieces {
        let (name, rest) = piece.split_once('"')?;
        let (part, place) = name.split_at_checked(1)?;
        let tool = tools.get(place.parse::<usize>().ok()?)?;
        match part {
            "d" => serde_json::to_writer(&mut filled, &tool.description).ok()?,
            _ => filled.extend(tool.parameters.get().as_bytes()),
        }
        filled.extend(rest.as_bytes());
    }
    Some(filled)
}
