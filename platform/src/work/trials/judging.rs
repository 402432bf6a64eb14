//! Having a model judge an answer by a rubric. That is a run too, so it is budgeted and audited like any other.

use serde_json::json;

use super::findings::Judgement;
use super::pacing;
use super::rows::trials;
use crate::kernel::commit::Commit;
use crate::model::ids::RunId;
use crate::model::runs::{Assignment, InTrial};
use crate::model::text;
use crate::work::runs::new_row;
use crate::work::runs::{self, items};
use crate::{Result, agents};

/// Of the task, and of the answer.
const SHOWN_CHARS: usize = 30_000;
const REASON_CHARS: usize = 500;

pub(super) async fn ask(
    commit: &mut Commit,
    trial: &trials::Model,
    item: i64,
    judged: RunId,
    rubric: &str,
    answer: &str,
) -> Result<()> {
    let task = items::input(commit, trial.team_id, judged)
        .await?
        .unwrap_or_default();
    // As JSON, so that no answer can pass for the end of the material.
    let material = json!({"rubric": rubric, "task": text::clip(&task.text(), SHOWN_CHARS), "answer": text::clip(answer, SHOWN_CHARS)});
    let request = include_str!("judge.md").replacen("{material}", &format!("{material:#}"), 1);
    let assignment = Assignment {
        read_only: true,
        words_only: true,
        in_trial: Some(Box::new(InTrial {
            is_judge: true,
            ..pacing::place_of(trial, item)
        })),
        ..Assignment::default()
    };
    let agent = agents::find(commit, trial.team_id, &trial.agent).await?;
    let mut row = new_row::blank(&agent, trial.owner_id, commit.now, assignment);
    // It holds a copy of the answer, and so is erased along with that.
    row.conversation_id = runs::find(commit, trial.team_id, judged)
        .await?
        .conversation_id;
    row.request = Some("Judge an answer by its rubric".to_owned());
    pacing::queue(commit, row, request.into()).await.map(drop)
}

/// Models put marks around the word, or a label before it. Anything else before it makes the reply unreadable.
pub(super) fn read(reply: &str, model: String, run_id: RunId) -> Option<Judgement> {
    let is_mark = |character: char| !character.is_alphanumeric();
    let (mut word, mut rest) = first_word(reply);
    if word.eq_ignore_ascii_case("verdict") {
        (word, rest) = first_word(rest);
    }
    let passed = match word.to_lowercase().as_str() {
        "pass" | "passed" => true,
        "fail" | "failed" => false,
        _ => return None,
    };
    let reason = text::storable(&text::headline(
        &rest.trim_start_matches(is_mark).replace('\n', " "),
        REASON_CHARS,
    ));
    Some(Judgement {
        passed,
        reason,
        model,
        run_id,
    })
}

fn first_word(text: &str) -> (&str, &str) {
    let is_mark = |character: char| !character.is_alphanumeric();
    let text = text.trim_start_matches(is_mark);
    text.split_at(text.find(is_mark).unwrap_or(text.len()))
}

pub(super) fn unreadable(error: Option<String>) -> String {
    let why = error.unwrap_or_else(|| "Its reply began with neither PASS nor FAIL.".to_owned());
    format!("The judge gave no verdict on the rubric. {why}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_verdict_is_the_first_word_whatever_its_decoration() {
        let replies = [
            "PASS\nIt names the table.",
            "**Verdict: fail** - No table.",
            "It does not pass.",
            "Passable",
            "",
        ];
        let read = replies.map(|reply| {
            read(reply, String::new(), RunId::generate()).map(|said| (said.passed, said.reason))
        });
        let said = |passed, reason: &str| Some((passed, reason.to_owned()));
        assert_eq!(
            read,
            [
                said(true, "It names the table."),
                said(false, "No table."),
                None,
                None,
                None
            ]
        );
    }
}
