//! Deleting a conversation, with all that its runs left.

use sea_orm::sea_query::{Expr, ExprTrait};
use sea_orm::{ColumnTrait, EntityTrait, PaginatorTrait, QueryFilter, QuerySelect, QueryTrait};

use crate::automation::inbox::notices;
use crate::automation::webhooks::deliveries::deliveries;
use crate::kernel::access::Action;
use crate::kernel::commit::Commit;
use crate::model::audit::Event;
use crate::model::columns::AsJson;
use crate::model::ids::ConversationId;
use crate::model::runs::{ApprovalStatus, Assignment};
use crate::model::tables::{
    audit_entries, board_items, conversations, inbox_messages, long_results, runs, transcript_items,
};
use crate::work::approvals::approvals;
use crate::work::conversations::authorize;
use crate::work::runs::Histories;
use crate::work::runs::patches::patches;
use crate::{Access, Error, Result, work};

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
    let among = |run_id: Expr| {
        run_id.in_subquery(
            its_runs()
                .select_only()
                .column(runs::Column::Id)
                .into_query(),
        )
    };
    let approved =
        approvals::Entity::find().filter(approvals::Column::Status.eq(ApprovalStatus::Approved));
    if !access.can(Action::ManageTeam)
        && approved
            .filter(among(Expr::col("run_id")))
            .count(&commit)
            .await?
            > 0
    {
        return Err(Error::forbidden(
            "It holds the arguments of a call that an admin approved, so only an admin deletes it.",
        ));
    }
    let targets = audit_entries::Entity::update_many()
        .col_expr(audit_entries::Column::Target, Expr::value(None::<String>));
    targets
        .filter(among(Expr::col("run_id")))
        .filter(audit_entries::Column::Target.is_not_null())
        .exec(&commit)
        .await?;
    let unsent = deliveries::Entity::delete_many().filter(deliveries::Column::Body.ne(""));
    unsent
        .filter(among(Expr::col("run_id")))
        .exec(&commit)
        .await?;
    transcript_items::Entity::delete_many()
        .filter(among(Expr::col("run_id")))
        .exec(&commit)
        .await?;
    long_results::Entity::delete_many()
        .filter(among(Expr::col("run_id")))
        .exec(&commit)
        .await?;
    inbox_messages::Entity::delete_many()
        .filter(among(Expr::col("run_id")))
        .exec(&commit)
        .await?;
    board_items::Entity::delete_many()
        .filter(among(Expr::col("run_id")))
        .exec(&commit)
        .await?;
    patches::Entity::delete_many()
        .filter(among(Expr::col("run_id")))
        .exec(&commit)
        .await?;
    approvals::Entity::delete_many()
        .filter(among(Expr::col("run_id")))
        .exec(&commit)
        .await?;
    notices::Entity::delete_many()
        .filter(notices::Column::TeamId.eq(grant.team()))
        .filter(among(Expr::col("run_id")))
        .exec(&commit)
        .await?;
    let mut erase = runs::Entity::update_many().filter(work::runs::in_conversation(id));
    for column in [
        runs::Column::Request,
        runs::Column::Output,
        runs::Column::Report,
        runs::Column::Error,
    ] {
        erase = erase.col_expr(column, Expr::value(None::<String>));
    }
    erase
        .col_expr(
            runs::Column::Assignment,
            Expr::value(AsJson(Assignment::default())),
        )
        .exec(&commit)
        .await?;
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
        .await
}
