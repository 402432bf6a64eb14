//! Carries signals between the nodes of one PostgreSQL database, by LISTEN and NOTIFY.
//!
//! They are sent after their commit and not inside it, because a transaction that notifies takes a lock that the whole
//! database shares.

use std::time::Duration;

use sqlx::PgPool;
use sqlx::postgres::PgListener;
use tokio::sync::mpsc;
use uuid::Uuid;

use crate::kernel::signals::{Signal, Signals};
use crate::{Error, Platform, Result};

const CHANNEL: &str = "delegant";
/// PostgreSQL takes 8,000.
const MAX_PAYLOAD_BYTES: usize = 7900;
/// Beyond this many unsent signals, further ones are dropped.
const OUTBOX: usize = 8192;
/// Lets the pieces of a streamed reply gather into one notification.
const GATHER: Duration = Duration::from_millis(5);
const RECONNECT: Duration = Duration::from_secs(1);

/// Relays from now on, for as long as the tokio runtime lasts. SQLite has nobody to relay to.
pub async fn start(platform: &Platform) -> Result<()> {
    let Some((pool, direct)) = platform.store.postgres_pools() else {
        return Ok(());
    };
    let mut listener = PgListener::connect_with(&direct)
        .await
        .map_err(Error::internal)?;
    listener.listen(CHANNEL).await.map_err(Error::internal)?;
    let (outbox, unsent) = mpsc::channel(OUTBOX);
    platform
        .signals
        .outbox
        .set(outbox)
        .map_err(|_| Error::internal("the relay was started twice"))?;
    let signals = platform.signals.clone();
    let node = Uuid::now_v7().simple().to_string();
    tokio::spawn(async move {
        tokio::join!(
            listen(listener, &signals, &node),
            notify(&pool, unsent, &node)
        )
    });
    Ok(())
}

/// A payload is the sender's id and then one signal to a line.
async fn listen(mut listener: PgListener, signals: &Signals, node: &str) {
    loop {
        match listener.recv().await {
            Ok(heard) if heard.payload().starts_with(node) => {}
            Ok(heard) => {
                let known = heard
                    .payload()
                    .lines()
                    .skip(1)
                    .filter_map(|line| serde_json::from_str(line).ok());
                known.for_each(|signal| signals.deliver(signal));
            }
            Err(error) => {
                tracing::warn!(%error, "can't hear other nodes");
                tokio::time::sleep(RECONNECT).await;
            }
        }
    }
}

async fn notify(pool: &PgPool, mut unsent: mpsc::Receiver<Signal>, node: &str) {
    let mut signals = Vec::new();
    while unsent.recv_many(&mut signals, OUTBOX).await > 0 {
        let mut lines = signals
            .drain(..)
            .filter_map(|signal| serde_json::to_string(&signal).ok())
            .peekable();
        while let Some(first) = lines.next() {
            let mut payload = format!("{node}\n{first}");
            while let Some(line) =
                lines.next_if(|line| payload.len() + line.len() < MAX_PAYLOAD_BYTES)
            {
                payload.extend(["\n", &line]);
            }
            if let Err(error) = sqlx::query("SELECT pg_notify($1, $2)")
                .bind(CHANNEL)
                .bind(payload)
                .execute(pool)
                .await
            {
                tracing::warn!(%error, "can't tell other nodes");
                break;
            }
        }
        tokio::time::sleep(GATHER).await;
    }
}
