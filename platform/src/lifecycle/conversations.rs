//! Deleting a conversation, with all that its runs left.

use sea_orm::{
    ColumnTrait, ConnectionTrait, EntityTrait, PaginatorTrait, QueryFilter, QuerySelect, QueryTrait,
};

use super::erasing;
use crate::kernel::access::Action;
use crate::kernel::commit::Commit;
use crate::model::audit::Event;
use crate::model::ids::ConversationId;
use crate::model::runs::ApprovalStatus;
use crate::model::tables::{conversations, runs};
use crate::work::approvals::approvals;
use crate::work::conversations::authorize;
use crate::work::runs::Histories;
use crate::work::trials;
use crate::{Access, Error, Result, work};

/// For somebody who may change the conversation.
pub async fn may_delete(access: &Access, id: ConversationId) -> Result<bool> {
    let (grant, _) = authorize(access, Action::ControlRun, id).await?;
    may_erase_calls(access, grant.db(), id).await
}

/// What was approved is evidence, which the person who asked for it can't take away.
async fn may_erase_calls(
    access: &Access,
    database: &impl ConnectionTrait,
    id: ConversationId,
) -> Result<bool> {
    let its_runs = runs::Entity::find().filter(work::runs::in_conversation(id));
    let its_ids = its_runs.select_only().column(runs::Column::Id).into_query();
    let approved = approvals::Entity::find()
        .filter(approvals::Column::Status.eq(ApprovalStatus::Approved))
        .filter(approvals::Column::RunId.in_subquery(its_ids));
    Ok(access.can(Action::ManageTeam) || approved.count(database).await? == 0)
}

/// Erases what was said. The runs' statuses and costs stay for the accounts, and the audit trail stays whole.
pub async fn delete(access: &Access, id: ConversationId) -> Result<()> {
    let (grant, _) = authorize(access, Action::ControlRun, id).await?;
    let commit = Commit::begin(&grant).await?;
    let its_runs = || work::runs::of_team(grant.team()).filter(work::runs::in_conversation(id));
    if its_runs()
        .filter(runs::Column::FinishedAt.is_null())
        .count(&commit)
        .await?
        > 0
    {
        return Err(Error::conflict(
            "run_active",
            "The conversation has a run that has not ended. Stop it first.",
        ));
    }
    let its_ids = its_runs()
        .select_only()
        .column(runs::Column::Id)
        .into_query();
    if trials::is_replaying(&commit, its_ids).await? {
        return Err(Error::conflict(
            "run_active",
            "One of its runs is being replayed. Try again when that has ended.",
        ));
    }
    if !may_erase_calls(access, &commit, id).await? {
        return Err(Error::forbidden(
            "It holds the arguments of an approved call, so only an admin deletes it.",
        ));
    }
    erasing::begin(&commit, grant.team(), id).await?;
    conversations::Entity::delete_by_id(id)
        .exec(&commit)
        .await?;
    access.platform().per_node::<Histories>().forget(id);
    commit
        .finish(
            &grant,
            Event::ConversationDeleted {
                conversation_id: id,
            },
        )
        .await?;
    erasing::finish(access.platform(), grant.team()).await
}
