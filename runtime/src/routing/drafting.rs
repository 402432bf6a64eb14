//! A model's draft of a link's capability line and examples. It is a real run of the subagent, which alone may read its
//! own files, with its budgets and audit trail. Nothing changes until an admin accepts the draft.

use delegant_platform::agents::links::{self, MAX_CAPABILITY_CHARS};
use delegant_platform::model::ids::RunId;
use delegant_platform::model::page::Paging;
use delegant_platform::model::text::headline;
use delegant_platform::work::runs::{self, Opening, Usage};
use delegant_platform::{Access, Result};
use serde::Serialize;
use utoipa::ToSchema;

use crate::Runtime;

/// How many examples and other lines the model is shown, and how many examples are taken from its answer.
const MOST_LISTED: usize = 20;
const EXAMPLE_CHARS: usize = 300;

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct LinkDraft {
    pub run_id: RunId,
    pub subagent: String,
    pub capability: Option<String>,
    pub examples: Vec<String>,
    /// Why there is no draft.
    pub error: Option<String>,
    pub usage: Usage,
}

impl Runtime {
    pub async fn draft_link(
        &self,
        access: &Access,
        parent: &str,
        subagent: &str,
    ) -> Result<LinkDraft> {
        let link = links::get(access, parent, subagent).await?;
        let all = links::list(access, parent, &Paging::first(MOST_LISTED as u64 + 1))
            .await?
            .items;
        let others = all
            .iter()
            .filter(|other| other.subagent != link.subagent)
            .map(|other| &other.capability);
        let request = include_str!("drafting.md")
            .replacen("{others}", &listed(others), 1)
            .replacen("{examples}", &listed(link.examples.iter()), 1)
            .replacen("{capability}", &link.capability, 1);
        let title = format!("Draft the link from {} to {}", link.parent, link.subagent);
        let (run, _) = self
            .accept(
                access,
                subagent,
                Opening::Drafting { title, request }.into(),
            )
            .await?;
        runs::wait(access, run.id).await?;
        read_link_draft(access, run.id).await
    }
}

/// The draft in the answer of a run.
pub async fn read_link_draft(access: &Access, run: RunId) -> Result<LinkDraft> {
    let run = runs::get(access, run).await?;
    let (capability, examples) = parse(run.output.as_deref().unwrap_or_default());
    let is_empty = capability.is_none() && examples.is_empty();
    let unreadable = is_empty
        .then(|| "The model's answer holds no draft. Try again, or write it yourself.".to_owned());
    Ok(LinkDraft {
        run_id: run.id,
        subagent: run.agent.to_string(),
        capability,
        examples,
        error: run.error.or(unreadable),
        usage: run.usage,
    })
}

fn listed<'a>(texts: impl Iterator<Item = &'a String>) -> String {
    let lines = Vec::from_iter(
        texts
            .take(MOST_LISTED)
            .map(|text| format!("- {}", headline(text, EXAMPLE_CHARS))),
    );
    if lines.is_empty() {
        "(none)".to_owned()
    } else {
        lines.join("\n")
    }
}

/// Models number their lists, and put marks and quotes around what they were asked to write plainly.
fn parse(answer: &str) -> (Option<String>, Vec<String>) {
    let bare = |text: &str, chars| {
        headline(
            text.trim_matches(|c: char| c.is_whitespace() || "*\"“”".contains(c)),
            chars,
        )
    };
    let mut capability = None;
    let mut examples = Vec::new();
    for line in answer.lines().map(str::trim) {
        let (mark, rest) = line.split_once(' ').unwrap_or_default();
        let is_item = ["-", "*", "•"].contains(&mark)
            || mark.trim_end_matches(['.', ')']).parse::<u8>().is_ok();
        match line.split_once(':') {
            Some((label, said))
                if label
                    .trim_matches(['*', '#', '-', ' '])
                    .eq_ignore_ascii_case("capability") =>
            {
                capability = capability
                    .or(Some(bare(said, MAX_CAPABILITY_CHARS)).filter(|said| !said.is_empty()));
            }
            _ if is_item => examples.push(bare(rest, EXAMPLE_CHARS)),
            _ => {}
        }
    }
    examples.retain(|example| !example.is_empty());
    examples.truncate(MOST_LISTED);
    (capability, examples)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_draft_is_read_through_its_decoration() {
        let answer = "Sure!\n\n**Capability:** \"Databases: indexes\"\n1. Why is it slow?\n* **Add an index**\n- \nDone.";
        let (capability, examples) = super::parse(answer);
        assert_eq!(capability.as_deref(), Some("Databases: indexes"));
        assert_eq!(examples, ["Why is it slow?", "Add an index"]);
    }
}
