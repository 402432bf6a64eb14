//! Queueing a team's audit entries for the webhooks that stream them, a batch at a time and in order.

use sea_orm::sea_query::{Expr, ExprTrait};
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QuerySelect, QueryTrait, Select};
use uuid::Uuid;

use super::deliveries::deliveries::{Column, Entity};
use super::deliveries::{AUDIT_EVENT, queue};
use super::webhooks;
use crate::kernel::commit::Commit;
use crate::model::ids::TeamId;
use crate::model::tables::ledgers;
use crate::work::audit;
use crate::{Platform, Result};

/// A webhook that streams a team's audit entries.
pub struct AuditStream {
    pub team: TeamId,
    webhook: Uuid,
}
/// Those that have entries to send and none on the way, which keeps their order.
fn behind() -> Select<webhooks::Entity> {
    use webhooks::Column as Hooks;
    let written = ledgers::Entity::find().filter(
        Expr::col(ledgers::Column::TeamId.as_column_ref()).equals(Hooks::TeamId.as_column_ref()),
    );
    let written = written
        .select_only()
        .column(ledgers::Column::Entries)
        .into_query();
    let on_the_way = Entity::find()
        .filter(Column::NextAttemptAt.is_not_null())
        .filter(Column::Event.eq(AUDIT_EVENT));
    webhooks::Entity::find()
        .filter(Expr::col(Hooks::AuditPosition).lt(Expr::from(written)))
        .filter(
            Hooks::Id.not_in_subquery(
                on_the_way
                    .select_only()
                    .column(Column::WebhookId)
                    .into_query(),
            ),
        )
}
pub async fn streams_behind(platform: &Platform) -> Result<Vec<AuditStream>> {
    let rows = behind().all(platform.db()).await?;
    Ok(rows
        .into_iter()
        .map(|row| AuditStream {
            team: row.team_id,
            webhook: row.id,
        })
        .collect())
}
/// Queues a stream's next entries, unless another node has.
#[expect(
    clippy::disallowed_methods,
    reason = "an entry for sending entries would never end"
)]
pub async fn queue_audit(platform: &Platform, stream: AuditStream) -> Result<()> {
    let commit = Commit::begin(&platform.on_own_account(stream.team)?).await?;
    let Some(webhook) = behind()
        .filter(webhooks::Column::Id.eq(stream.webhook))
        .one(&commit)
        .await?
    else {
        return Ok(());
    };
    let batch =
        audit::batch_after(&commit, stream.team, webhook.audit_position.unwrap_or(0)).await?;
    let Some((position, data)) = batch else {
        return Ok(());
    };
    queue(&commit, &webhook, AUDIT_EVENT, &data, "").await?;
    commit
        .save(webhooks::Model {
            audit_position: Some(position),
            ..webhook
        })
        .await?;
    commit.finish_bookkeeping().await
}
