//! Whether the node can write, which a load balancer asks. A database on a full disk still answers reads.

use std::time::Duration;

use sea_orm::EntityTrait;
use tokio::sync::Mutex;
use uuid::Uuid;

use crate::kernel::platform::PerNode;
use crate::kernel::store::{self, SameKey};
use crate::model::columns::table;
use crate::model::time::Time;
use crate::{Platform, Result, Settings};

table!(write_checks "write_checks" { id: Uuid } {
    pub filler: String,
});

/// Less than a load balancer waits for its probe.
const READY_WITHIN: Duration = Duration::from_secs(2);
/// Anybody may ask, so an answer is used again for this long.
const ANSWER_LASTS: Duration = Duration::from_secs(1);
/// About what a sign-in writes. A smaller write could fit into the last free pages where no real one does.
const FILLER_BYTES: usize = 64 << 10;

struct LatestAnswer(Mutex<Option<(Time, bool)>>);

impl PerNode for LatestAnswer {
    fn new(_: &Settings) -> Self {
        Self(Mutex::default())
    }
}

impl Platform {
    pub async fn is_ready(&self) -> bool {
        let latest = self.per_node::<LatestAnswer>();
        let mut latest = latest.0.lock().await;
        if let Some((time, is_ready)) = *latest
            && self.clock.now().since(time) < ANSWER_LASTS
        {
            return is_ready;
        }
        let outcome = tokio::time::timeout(READY_WITHIN, self.write_and_take_back()).await;
        if let Ok(Err(error)) = &outcome {
            tracing::warn!(%error, "can't write to the database");
        }
        let is_ready = matches!(outcome, Ok(Ok(())));
        *latest = Some((self.clock.now(), is_ready));
        is_ready
    }

    #[expect(clippy::disallowed_methods, reason = "it leaves nothing behind")]
    async fn write_and_take_back(&self) -> Result<()> {
        let id = Uuid::now_v7();
        let filler = " ".repeat(FILLER_BYTES);
        let transaction = self.store.transaction().await?;
        store::insert(
            &transaction,
            [write_checks::Model { id, filler }],
            SameKey::Fail,
        )
        .await?;
        write_checks::Entity::delete_by_id(id)
            .exec(&transaction)
            .await?;
        Ok(transaction.commit().await?)
    }
}
