//! Spells tool names so that every provider accepts them: letters, digits, `_` and `-`, and at most 64.

use std::borrow::Cow;
use std::hash::{DefaultHasher, Hash, Hasher};

use super::ToolSpec;

const LONGEST: usize = 64;

/// Also applied to past calls, because one name that a model made up would get every later request rejected.
pub fn on_wire(name: &str) -> Cow<'_, str> {
    let is_legal =
        |character: char| character.is_ascii_alphanumeric() || matches!(character, '_' | '-');
    if (1..=LONGEST).contains(&name.len()) && name.chars().all(is_legal) {
        return name.into();
    }
    // The hash keeps apart names that differ only in what is replaced or cut.
    let mut hasher = DefaultHasher::new();
    name.hash(&mut hasher);
    let suffix = format!("_{:08x}", hasher.finish() as u32);
    let stem = name
        .chars()
        .map(|character| if is_legal(character) { character } else { '_' });
    stem.take(LONGEST - suffix.len())
        .chain(suffix.chars())
        .collect()
}

/// The name of the tool that a model called, or what it wrote if there is no such tool.
pub fn from_wire(name: String, tools: &[ToolSpec]) -> String {
    tools
        .iter()
        .find(|tool| on_wire(&tool.name) == name)
        .map_or(name, |tool| tool.name.clone())
}
