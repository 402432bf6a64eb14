//! Gives each request its id, and logs and counts its answer.

use std::time::Instant;

use actix_web::body::MessageBody;
use actix_web::dev::{ServiceRequest, ServiceResponse};
use actix_web::http::Method;
use actix_web::http::header::{HeaderName, HeaderValue};
use actix_web::middleware::Next;
use actix_web::web::Data;
use delegant_platform::operating::request_id;
use delegant_runtime::Runtime;
use tracing::Instrument;
use uuid::Uuid;

const REQUEST_ID: HeaderName = HeaderName::from_static("x-request-id");
/// Stands for any method or path that the server does not have, since a stranger could invent them without end.
const OTHER: &str = "other";

/// Goes around the whole app. Middleware inside it must answer its refusals, because an `Err` has no headers yet.
pub async fn observe(
    runtime: Data<Runtime>,
    request: ServiceRequest,
    next: Next<impl MessageBody>,
) -> actix_web::Result<ServiceResponse<impl MessageBody>> {
    let id = Uuid::now_v7();
    let began = Instant::now();
    let method = label(request.method());
    // At the highest level, so that it names the request whatever the log's level is.
    let span = tracing::error_span!("request", request_id = %id);
    let mut response = request_id::during(id, async { next.call(request).await })
        .instrument(span.clone())
        .await?;

    // The route stands for the path, which may hold a secret.
    let route = response.request().match_pattern();
    let route = route.as_deref().unwrap_or(OTHER);
    let status = response.status().as_u16();
    let took = began.elapsed();
    runtime
        .platform()
        .metrics
        .answered(method, route, status, took);
    span.in_scope(|| {
        tracing::info!(
            method,
            route,
            status,
            milliseconds = took.as_millis() as u64,
            "answered"
        )
    });
    response
        .headers_mut()
        .insert(REQUEST_ID, HeaderValue::try_from(id.to_string())?);
    Ok(response)
}

fn label(method: &Method) -> &'static str {
    let known = ["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD"];
    known
        .into_iter()
        .find(|name| *name == method.as_str())
        .unwrap_or(OTHER)
}
