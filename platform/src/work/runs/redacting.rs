//! Taking one person's words out of somebody else's run, which otherwise stays as it is.

use sea_orm::EntityTrait;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::items;
use crate::Result;
use crate::kernel::commit::Commit;
use crate::model::columns::AsJson;
use crate::model::ids::{ConversationId, RunId, TeamId};
use crate::model::run_state::DENIED;
use crate::model::tables::{inbox_messages, runs};
use crate::model::transcript::{Item, Source};
use crate::work::approvals::approvals;

const IN_ITS_PLACE: &str = "[Erased with the person who wrote it.]";

/// Gives the conversation of the run that the message was sent to.
pub(crate) async fn steering(
    commit: &Commit,
    message: inbox_messages::Model,
) -> Result<Option<ConversationId>> {
    let inbox_messages::Model {
        team_id,
        run_id,
        seq,
        ..
    } = message;
    let mut read = items::after(commit, team_id, run_id, 0).await?;
    read.retain(|recorded| {
        matches!(
            recorded.item,
            Item::Message {
                source: Source::Steering { .. },
                ..
            }
        )
    });
    if let Some(recorded) = read.get_mut(seq as usize - 1)
        && let Item::Message { content, .. } = &mut recorded.item
    {
        *content = IN_ITS_PLACE.to_owned().into();
        commit.save(recorded.row(team_id, run_id)?).await?;
    }
    commit
        .save(inbox_messages::Model {
            sender_id: None,
            text: IN_ITS_PLACE.to_owned(),
            ..message
        })
        .await?;
    let run = runs::Entity::find_by_id(run_id).one(commit).await?;
    Ok(run.map(|run| run.conversation_id))
}

/// The line that tells a model whom a run is for.
pub(crate) async fn address(commit: &Commit, team: TeamId, run: RunId) -> Result<()> {
    for mut recorded in items::after(commit, team, run, 0).await? {
        if let Item::Started { occasion, .. } = &mut recorded.item {
            occasion.clear();
            commit.save(recorded.row(team, run)?).await?;
        }
    }
    Ok(())
}

/// The reason that was given with a decision. The call's result quotes it, and so may the report and the parent.
pub(crate) async fn reason(commit: &Commit, mut approval: approvals::Model) -> Result<()> {
    let words = approval.reason.take().unwrap_or_default();
    let team = approval.team_id;
    for run in [approval.run_id].into_iter().chain(approval.parent_run_id) {
        for mut recorded in items::after(commit, team, run, 0).await? {
            match &mut recorded.item {
                Item::Decided { call, reason, .. }
                    if run == approval.run_id && i64::from(*call) == approval.call =>
                {
                    *reason = None
                }
                item => match without_reason(item, &words)? {
                    Some(redacted) => *item = redacted,
                    None => continue,
                },
            }
            commit.save(recorded.row(team, run)?).await?;
        }
    }
    if let Some(mut run) = runs::Entity::find_by_id(approval.run_id)
        .one(commit)
        .await?
        && let Some(AsJson(report)) = &run.report
        && let Some(redacted) = without_reason(report, &words)?
    {
        run.report = Some(AsJson(redacted));
        commit.save(run).await?;
    }
    commit.save(approval).await
}

/// `None` if no text in it quotes the reason.
fn without_reason<T: Serialize + DeserializeOwned>(holder: &T, reason: &str) -> Result<Option<T>> {
    const DENIED_IN_FORMAT_1: &str = "An admin denied this call.";
    fn redact(value: &mut Value, reason: &str) {
        match value {
            Value::String(text) => {
                for denied in [DENIED, DENIED_IN_FORMAT_1] {
                    let mut parts = Vec::from_iter(text.split(denied));
                    parts
                        .iter_mut()
                        .skip(1)
                        .for_each(|part| *part = after(part, reason));
                    *text = parts.join(denied);
                }
            }
            Value::Array(items) => items.iter_mut().for_each(|item| redact(item, reason)),
            Value::Object(members) => members
                .values_mut()
                .for_each(|member| redact(member, reason)),
            _ => {}
        }
    }
    let before = serde_json::to_value(holder)?;
    let mut value = before.clone();
    redact(&mut value, reason);
    Ok((value != before)
        .then(|| serde_json::from_value(value))
        .transpose()?)
}

/// What follows the reason, if the text begins with it. A report has it on one line, and cut short if it is long.
fn after<'a>(text: &'a str, reason: &str) -> &'a str {
    const TELLING_CHARS: usize = 60;
    let mut wanted = reason
        .chars()
        .filter(|character| !character.is_whitespace())
        .peekable();
    let mut matched = 0;
    for (at, character) in text.char_indices() {
        if wanted.peek().is_none() {
            return &text[at..];
        } else if wanted.next_if_eq(&character).is_some() {
            matched += 1;
        } else if !character.is_whitespace() && character != '\\' {
            return if matched >= TELLING_CHARS {
                &text[at..]
            } else {
                text
            };
        }
    }
    if wanted.peek().is_none() || matched >= TELLING_CHARS {
        ""
    } else {
        text
    }
}

#[cfg(test)]
mod tests {
    use super::after;

    #[test]
    fn a_reason_is_taken_out_however_it_was_reflowed_quoted_or_cut_and_another_stays() {
        assert_eq!(
            after(r#" Not \"that\" one. Next"#, "Not\n\"that\" one."),
            " Next"
        );
        assert_eq!(
            after(
                &format!(" {}… Next", "long ".repeat(20)),
                &"long ".repeat(90)
            ),
            "… Next"
        );
        assert_eq!(after(" Not now.", "No."), " Not now.");
    }
}
