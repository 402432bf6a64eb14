//! Erasing what the runs of a deleted conversation left. That may be gigabytes, so it goes in small commits, and a row
//! says how far it has come.

use sea_orm::sea_query::{Expr, ExprTrait, Query};
use sea_orm::{
    ColumnTrait, EntityTrait, Iterable, PrimaryKeyToColumn, QueryFilter, QueryOrder, QuerySelect,
};

use crate::automation::inbox::notices;
use crate::automation::webhooks::deliveries::deliveries;
use crate::kernel::commit::Commit;
use crate::kernel::store::{self, SameKey};
use crate::model::columns::{AsJson, table};
use crate::model::ids::{ConversationId, RunId, TeamId, UserId};
use crate::model::runs::Assignment;
use crate::model::tables::{
    audit_entries, board_items, inbox_messages, long_results, runs, transcript_items,
};
use crate::work::approvals::approvals;
use crate::work::runs::branches::branches;
use crate::work::runs::patches::patches;
use crate::work::{files, trials};
use crate::{Platform, Result, work};

table!(erasures "erasures" { conversation_id: ConversationId } {
    pub team_id: TeamId,
    pub erased_up_to: Option<RunId>,
});

pub(super) const RUNS_PER_PIECE: u64 = 16;
const ITEMS_PER_PIECE: u64 = 64;
/// Each may take 4 MiB.
const LONG_RESULTS_PER_PIECE: u64 = 4;

/// Erases the first piece in the commit that deletes the conversation. For most conversations that is all.
pub(super) async fn begin(
    commit: &Commit,
    team: TeamId,
    conversation: ConversationId,
) -> Result<()> {
    let erasure = erasures::Model {
        conversation_id: conversation,
        team_id: team,
        erased_up_to: None,
    };
    erase_piece(commit, erasure).await
}

#[expect(
    clippy::disallowed_methods,
    reason = "the deletion was recorded when it began"
)]
pub(super) async fn finish(platform: &Platform, team: TeamId) -> Result<()> {
    loop {
        let commit = Commit::begin(&platform.on_own_account(team)?).await?;
        let Some(erasure) = erasures::Entity::find()
            .filter(erasures::Column::TeamId.eq(team))
            .one(&commit)
            .await?
        else {
            return Ok(());
        };
        erase_piece(&commit, erasure).await?;
        commit.finish_bookkeeping().await?;
    }
}

/// Finishes the erasures that a crash or a closed connection has interrupted, and erases uploads that were never used.
pub(super) async fn resume(platform: &Platform) -> Result<()> {
    for erasure in erasures::Entity::find().all(platform.db()).await? {
        finish(platform, erasure.team_id).await?;
    }
    files::erase_expired(platform).await
}

async fn erase_piece(commit: &Commit, mut erasure: erasures::Model) -> Result<()> {
    let left = erasure.erased_up_to.map(|last| runs::Column::Id.gt(last));
    let ids: Vec<RunId> = work::runs::of_team(erasure.team_id)
        .filter(work::runs::in_conversation(erasure.conversation_id))
        .filter(sea_orm::Condition::all().add_option(left))
        .order_by_asc(runs::Column::Id)
        .limit(RUNS_PER_PIECE)
        .select_only()
        .column(runs::Column::Id)
        .into_tuple()
        .all(commit)
        .await?;
    if erase_some_of(commit, erasure.team_id, &ids).await? {
        if (ids.len() as u64) < RUNS_PER_PIECE {
            erasures::Entity::delete_by_id(erasure.conversation_id)
                .exec(commit)
                .await?;
            return Ok(());
        }
        erasure.erased_up_to = ids.last().copied();
    }
    commit.save(erasure).await
}

/// Erases a piece of what a few runs have left, and says whether that was the last.
pub(super) async fn erase_some_of(commit: &Commit, team: TeamId, ids: &[RunId]) -> Result<bool> {
    let items =
        delete_some::<transcript_items::Entity>(commit, of_runs(ids), ITEMS_PER_PIECE).await?;
    let results =
        delete_some::<long_results::Entity>(commit, of_runs(ids), LONG_RESULTS_PER_PIECE).await?;
    let files = files::erase_some_of(commit, ids).await?;
    let is_last = items < ITEMS_PER_PIECE
        && results < LONG_RESULTS_PER_PIECE
        && files < files::ERASED_AT_A_TIME;
    if is_last {
        erase_the_rest(commit, team, ids).await?;
    }
    Ok(is_last)
}

/// Has all that these conversations' runs left erased by [`finish`].
pub(super) async fn queue(
    commit: &Commit,
    team_id: TeamId,
    conversations: Vec<ConversationId>,
) -> Result<()> {
    let rows = conversations
        .into_iter()
        .map(|conversation_id| erasures::Model {
            conversation_id,
            team_id,
            erased_up_to: None,
        });
    store::insert(commit, Vec::from_iter(rows), SameKey::Keep).await
}

pub(super) fn of_runs(ids: &[RunId]) -> Expr {
    Expr::col("run_id").is_in(ids.iter().copied())
}

/// Erases the texts that are kept beside these audit entries.
pub(super) async fn erase_texts(commit: &Commit, wanted: Expr) -> Result<()> {
    audit_entries::Entity::update_many()
        .col_expr(audit_entries::Column::Texts, Expr::value(None::<String>))
        .col_expr(audit_entries::Column::TextsOf, Expr::value(None::<UserId>))
        .filter(wanted)
        .filter(audit_entries::Column::Texts.is_not_null())
        .exec(commit)
        .await?;
    Ok(())
}

/// The first few rows that are wanted, for a statement that can take no limit of its own.
pub(super) fn some_of<E: EntityTrait>(wanted: Expr, most: u64) -> Expr {
    let key = || E::PrimaryKey::iter().map(PrimaryKeyToColumn::into_column);
    let some = Query::select()
        .columns(key())
        .from(E::default())
        .and_where(wanted)
        .limit(most)
        .take();
    Expr::tuple(key().map(Expr::col)).in_subquery(some)
}

/// Says how many rows it deleted.
pub(super) async fn delete_some<E: EntityTrait>(
    commit: &Commit,
    wanted: Expr,
    most: u64,
) -> Result<u64> {
    let deleted = E::delete_many()
        .filter(some_of::<E>(wanted, most))
        .exec(commit)
        .await?;
    Ok(deleted.rows_affected)
}

pub(super) async fn delete_all<E: EntityTrait>(commit: &Commit, wanted: Expr) -> Result<()> {
    E::delete_many().filter(wanted).exec(commit).await?;
    Ok(())
}

/// The runs' statuses and costs stay for the accounts, and the audit trail stays whole.
async fn erase_the_rest(commit: &Commit, team: TeamId, ids: &[RunId]) -> Result<()> {
    queue(
        commit,
        team,
        trials::forget_replays_of(commit, team, ids).await?,
    )
    .await?;
    erase_texts(commit, of_runs(ids)).await?;
    let nothing = || Expr::value(None::<String>);
    audit_entries::Entity::update_many()
        .col_expr(audit_entries::Column::Target, nothing())
        .filter(of_runs(ids))
        .filter(audit_entries::Column::Target.is_not_null())
        .exec(commit)
        .await?;
    let unsent = deliveries::Column::Body.ne("");
    delete_all::<deliveries::Entity>(commit, of_runs(ids).and(unsent)).await?;
    delete_all::<notices::Entity>(commit, of_runs(ids).and(notices::Column::TeamId.eq(team)))
        .await?;
    delete_all::<inbox_messages::Entity>(commit, of_runs(ids)).await?;
    delete_all::<board_items::Entity>(commit, of_runs(ids)).await?;
    delete_all::<patches::Entity>(commit, of_runs(ids)).await?;
    delete_all::<branches::Entity>(commit, of_runs(ids)).await?;
    delete_all::<approvals::Entity>(commit, of_runs(ids)).await?;
    runs::Entity::update_many()
        // Its summary is gone, so it stands for no earlier turn.
        .col_expr(runs::Column::Compacted, Expr::value(false))
        .col_expr(runs::Column::Request, nothing())
        .col_expr(runs::Column::Output, nothing())
        .col_expr(runs::Column::Report, nothing())
        .col_expr(runs::Column::Files, nothing())
        .col_expr(runs::Column::Error, nothing())
        .col_expr(
            runs::Column::Assignment,
            Expr::value(AsJson(Assignment::default())),
        )
        .filter(runs::Column::Id.is_in(ids.iter().copied()))
        .exec(commit)
        .await?;
    Ok(())
}
