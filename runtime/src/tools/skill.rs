//! `Skill`: the instructions of one of the agent's skills, or one of the files beside them.

use delegant_platform::kernel::permit::ToolPermit;
use delegant_platform::model::text::{clip, headline};
use delegant_platform::resources::skills::{self, SKILL_FILE};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::calling::answer::{ToolError, ToolResult};
use crate::tool_context::{Advance, Body, ToolContext};

pub const DESCRIPTION: &str = "Loads one of your skills, whose instructions you then follow.";
/// Before the name, in a result that holds a skill's instructions.
pub const HEADING: &str = "# The skill ";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Skill {
    name: String,
    /// Reads one of the skill's other files, once its instructions send you there.
    file: Option<String>,
}

impl Body for Skill {
    fn advance(&self, context: &ToolContext<'_>, permit: &ToolPermit) -> ToolResult<Advance> {
        let Some(skill) = context
            .snapshot
            .skills()
            .find(|skill| skill.name.eq_ignore_ascii_case(self.name.trim()))
            .cloned()
        else {
            let names = Vec::from_iter(context.snapshot.skills().map(|skill| skill.name.as_str()));
            return Err(ToolError::slip(format!(
                "You have no skill {:?}. You have: [{}].",
                clip(&self.name, 80),
                names.join(", ")
            )));
        };
        let file = self.file.clone().filter(|file| !file.trim().is_empty());
        let has_directory = context.has_sandbox
            && context
                .snapshot
                .agent
                .tools()
                .iter()
                .any(|tool| tool.is_sandboxed());
        let permit = permit.clone();
        Advance::work(async move {
            let text = permit.skill_text(&skill, file.as_deref()).await?;
            Ok(match file {
                Some(_) => text,
                None => format!(
                    "{HEADING}{}\n\n{}{text}",
                    skill.name,
                    other_files(&skill, has_directory)
                ),
            })
        })
    }
}

fn other_files(skill: &skills::Skill, has_directory: bool) -> String {
    let others = Vec::from_iter(
        skill
            .files
            .iter()
            .map(|file| file.path.as_str())
            .filter(|path| *path != SKILL_FILE),
    );
    let others = headline(&others.join(", "), 1500);
    match has_directory {
        _ if others.is_empty() => String::new(),
        true => format!(
            "[Its paths begin in /skills/{}, which is read-only and has: {others}]\n\n",
            skill.name
        ),
        false => format!("[Skill with `file` reads its other files: {others}]\n\n"),
    }
}
