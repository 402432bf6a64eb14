//! Taking one person's words out of somebody else's run, which otherwise stays as it is.

use std::sync::Arc;

use sea_orm::EntityTrait;

use super::items;
use crate::Result;
use crate::kernel::commit::Commit;
use crate::model::ids::ConversationId;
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

/// The reason that was given with a decision.
pub(crate) async fn reason(commit: &Commit, mut approval: approvals::Model) -> Result<()> {
    let words = approval.reason.take().unwrap_or_default();
    let is_its_call = |call: u32| i64::from(call) == approval.call;
    for mut recorded in items::after(commit, approval.team_id, approval.run_id, 0).await? {
        match &mut recorded.item {
            Item::Decided { call, reason, .. } if is_its_call(*call) => *reason = None,
            Item::Returned(returned)
                if is_its_call(returned.call) && returned.failure.is_some() =>
            {
                if let Some(refusal) = returned.content.strip_suffix(words.trim()) {
                    Arc::make_mut(returned).content = format!("{refusal}{IN_ITS_PLACE}");
                }
            }
            _ => continue,
        }
        commit
            .save(recorded.row(approval.team_id, approval.run_id)?)
            .await?;
    }
    commit.save(approval).await
}
