//! What Prometheus scrapes: this node's own figures, and what the database says of the whole installation.

use std::time::Duration;

use prometheus_client::encoding::text;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::{ConstGauge, Gauge};
use prometheus_client::registry::Registry;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QuerySelect};
use secrecy::ExposeSecret;

use crate::kernel::keys;
use crate::kernel::metrics::{PREFIX, Words, add};
use crate::model::runs::RunStatus;
use crate::model::tables::runs::{self, Column};
use crate::model::time::Time;
use crate::{Error, Platform, Result};

/// Less than a scrape's usual timeout, so that an outage shows as a figure and not as a gap.
const DATABASE_PATIENCE: Duration = Duration::from_secs(2);

/// The figures as OpenMetrics text, for whoever holds the metrics token. Without one set, that is nobody.
pub async fn scrape(platform: &Platform, token: Option<&str>) -> Result<String> {
    let expected = platform
        .metrics
        .token
        .as_ref()
        .map(|token| token.expose_secret().trim());
    if !expected
        .zip(token)
        .is_some_and(|(expected, token)| !token.is_empty() && keys::same(expected, token))
    {
        let detail = "Send the server's DELEGANT_METRICS_TOKEN in the header `Authorization: Bearer <token>`.";
        return Err(Error::unauthenticated(detail));
    }
    let mut figures = String::new();
    text::encode_registry(&mut figures, &platform.metrics.registry).map_err(Error::internal)?;
    let mut readings = of_installation(platform).await;
    readings.register(
        "memory_held_bytes",
        "What is counted against this node's memory budget",
        ConstGauge::new(platform.memory_held() as i64),
    );
    text::encode(&mut figures, &readings).map_err(Error::internal)?;
    Ok(figures)
}

/// What the database says now, which is the same on every node.
async fn of_installation(platform: &Platform) -> Registry {
    let unfinished = runs::Entity::find()
        .filter(Column::FinishedAt.is_null())
        .filter(Column::ParentRunId.is_null());
    let by_status = unfinished
        .select_only()
        .column(Column::Status)
        .group_by(Column::Status);
    let query = by_status
        .expr(Column::Id.count())
        .expr(Column::CreatedAt.min())
        .into_tuple::<(RunStatus, i64, Time)>();
    let rows = tokio::time::timeout(DATABASE_PATIENCE, query.all(platform.db()))
        .await
        .ok()
        .and_then(Result::ok);

    let mut registry = Registry::with_prefix(PREFIX);
    registry.register(
        "database_up",
        "Whether the database answers",
        ConstGauge::new(i64::from(rows.is_some())),
    );
    let Some(rows) = rows else { return registry };
    let find = |wanted: RunStatus| rows.iter().find(|(status, ..)| *status == wanted);
    let runs = add(
        &mut registry,
        "runs",
        "Unfinished runs, without children",
        Family::<Words<1>, Gauge>::default(),
    );
    for status in [RunStatus::Queued, RunStatus::Running, RunStatus::Waiting] {
        runs.get_or_create(&[("status", status.as_str())])
            .set(find(status).map_or(0, |(_, count, _)| *count));
    }
    let waited = find(RunStatus::Queued).map_or(0.0, |(.., oldest)| {
        platform.clock.now().since(*oldest).as_secs_f64()
    });
    registry.register(
        "oldest_queued_seconds",
        "How long the oldest queued run has waited",
        ConstGauge::new(waited),
    );
    registry
}
