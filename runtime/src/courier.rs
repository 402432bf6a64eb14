//! Sends the messages that wait for webhooks. Every working node has one, and the database decides which sends what.

use std::sync::Arc;
use std::time::Duration;

use delegant_platform::automation::webhooks::audit_stream::{self, AuditStream};
use delegant_platform::automation::webhooks::sending::{self, Attempt};
use delegant_platform::{Platform, Result};
use http::header::CONTENT_TYPE;
use http::{HeaderValue, Method};
use tokio::task::JoinSet;

use crate::engine::Engine;
use crate::outbound::Call;
use crate::per_team::PerTeam;

const LOOK_EVERY: Duration = Duration::from_secs(1);
const PATIENCE: Duration = Duration::from_secs(15);
const AT_ONCE: usize = 32;

pub async fn deliver_forever(engine: Arc<Engine>) {
    let clock = &engine.platform.clock;
    let mut sending = JoinSet::new();
    let mut streams = PerTeam::default();
    loop {
        let next_look = clock.now() + LOOK_EVERY;
        match due(&engine, &mut streams, AT_ONCE - sending.len()).await {
            Ok(attempts) => attempts
                .into_iter()
                .for_each(|attempt| drop(sending.spawn(deliver(engine.clone(), attempt)))),
            Err(error) => tracing::warn!(%error, "can't read the webhooks' messages"),
        }
        tokio::select! {
            Some(_) = sending.join_next() => {}
            () = clock.sleep_until(next_look) => {}
        }
    }
}

async fn due(engine: &Engine, streams: &mut PerTeam, most: usize) -> Result<Vec<Attempt>> {
    let behind = audit_stream::streams_behind(&engine.platform)
        .await?
        .into_iter()
        .map(|stream| (stream.team, stream));
    streams
        .round(behind, |behind| {
            queue_audit(engine.platform.clone(), behind)
        })
        .await;
    sending::claim(&engine.platform, most as u64).await
}

async fn queue_audit(platform: Platform, behind: Vec<AuditStream>) {
    for stream in behind {
        if let Err(error) = audit_stream::queue_audit(&platform, stream).await {
            tracing::warn!(%error, "can't queue audit entries for a webhook");
        }
    }
}

async fn deliver(engine: Arc<Engine>, attempt: Attempt) {
    let mut call = Call {
        body: attempt.body().to_owned().into(),
        ..Call::to(attempt.destination.clone(), Method::POST)
    };
    call.headers
        .insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    for (name, value) in &attempt.headers {
        HeaderValue::from_str(value)
            .ok()
            .map(|value| call.headers.insert(*name, value));
    }
    let error = match tokio::time::timeout(PATIENCE, engine.outbound.send(call)).await {
        Ok(Ok(response)) if response.status().is_success() => None,
        Ok(Ok(response)) => Some(format!("It answered {}.", response.status())),
        Ok(Err(error)) => Some(format!("{error}.")),
        Err(_) => Some(format!(
            "It did not answer within {} seconds.",
            PATIENCE.as_secs()
        )),
    };
    if let Err(error) = attempt.settle(&engine.platform, error).await {
        tracing::warn!(%error, "can't record a webhook's delivery, so it will be sent again");
    }
}
