//! One attempt at sending a message: claiming it, signing it, and noting how it went.

use std::time::Duration;

use sea_orm::sea_query::{Expr, ExprTrait};
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder, QuerySelect};

use super::deliveries::AUDIT_EVENT;
use super::deliveries::deliveries::{Column, Entity, Model};
use super::{signature, webhooks};
use crate::model::addresses::Destination;
use crate::model::text;
use crate::model::time::{DAY, MINUTE};
use crate::{Platform, Result};

/// The waits before the second attempt and the later ones. The audit stream goes on at the last, and never gives up.
const RETRY_SECONDS: [u64; 7] = [5, 30, 300, 1800, 3600, 3600, 3600];
/// How long an attempt has before another node may make the next.
const CLAIM: Duration = MINUTE;
const KEPT: Duration = DAY.saturating_mul(7);
/// One attempt at a delivery, which this node has claimed.
pub struct Attempt {
    pub destination: Destination,
    pub headers: [(&'static str, String); 3],
    row: Model,
}
/// Claims up to `most` of the deliveries that are due.
#[expect(
    clippy::disallowed_methods,
    reason = "sending a message again is bookkeeping"
)]
pub async fn claim(platform: &Platform, most: u64) -> Result<Vec<Attempt>> {
    use secrecy::ExposeSecret;
    let now = platform.clock.now();
    let mut attempts = Vec::new();
    let due = Entity::find()
        .filter(Column::NextAttemptAt.lte(now))
        .order_by_asc(Column::NextAttemptAt)
        .limit(most);
    for row in due.all(platform.db()).await? {
        let transaction = platform.store.transaction().await?;
        let claimed = Entity::update_many()
            .col_expr(Column::Attempts, Expr::value(row.attempts + 1))
            .col_expr(Column::NextAttemptAt, Expr::value(now + CLAIM))
            .filter(
                Column::Id
                    .eq(row.id)
                    .and(Column::NextAttemptAt.eq(row.next_attempt_at)),
            );
        let is_ours = claimed.exec(&transaction).await?.rows_affected > 0;
        let webhook = webhooks::Entity::find_by_id(row.webhook_id)
            .one(&transaction)
            .await?;
        transaction.commit().await?;
        let Some(webhook) = webhook.filter(|_| is_ours) else {
            continue;
        };
        let url = platform
            .keys
            .decrypt(&webhook.sealed_url, &format!("{} url", webhook.id))?;
        let secret = platform
            .keys
            .decrypt(&webhook.sealed_secret, &format!("{} secret", webhook.id))?;
        let id = row.id.to_string();
        let timestamp = now.utc().timestamp();
        let signed = signature::sign(&secret, &id, timestamp, row.body.as_bytes())?;
        attempts.push(Attempt {
            destination: platform.destination(url.expose_secret(), webhook.entered_by_operator)?,
            headers: [
                ("webhook-id", id),
                ("webhook-timestamp", timestamp.to_string()),
                ("webhook-signature", signed),
            ],
            row,
        });
    }
    Ok(attempts)
}
impl Attempt {
    pub fn body(&self) -> &str {
        &self.row.body
    }

    #[expect(
        clippy::disallowed_methods,
        reason = "sending a message again is bookkeeping"
    )]
    pub async fn settle(self, platform: &Platform, error: Option<String>) -> Result<()> {
        let now = platform.clock.now();
        let row = self.row;
        let endless = RETRY_SECONDS.last().filter(|_| row.event == AUDIT_EVENT);
        let wait = RETRY_SECONDS
            .get(row.attempts as usize)
            .or(endless)
            .filter(|_| error.is_some());
        let has_arrived = error.is_none();
        let next = wait.map(|seconds| now + Duration::from_secs(*seconds));
        let mut settled = Entity::update_many()
            .col_expr(Column::NextAttemptAt, Expr::value(next))
            .col_expr(
                Column::Error,
                Expr::value(error.map(|error| text::headline(&error, 300))),
            );
        if has_arrived {
            settled = settled.col_expr(Column::Body, Expr::value(""));
        }
        let transaction = platform.store.transaction().await?;
        settled
            .filter(Column::Id.eq(row.id))
            .filter(Column::NextAttemptAt.is_not_null())
            .exec(&transaction)
            .await?;
        // Ids sort by age, so the index finds the old ones without reading the others.
        let oldest_kept =
            uuid::Builder::from_unix_timestamp_millis(now.before(KEPT).0.unsigned_abs(), &[0; 10])
                .into_uuid();
        let old = Entity::delete_many()
            .filter(Column::WebhookId.eq(row.webhook_id))
            .filter(Column::Id.lt(oldest_kept));
        old.filter(Column::NextAttemptAt.is_null())
            .exec(&transaction)
            .await?;
        Ok(transaction.commit().await?)
    }
}
