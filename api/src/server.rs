//! What the server says of itself: its health, its metrics, its public keys and its routes.

use actix_web::HttpResponse;
use actix_web::web::Data;
use delegant_platform::operating::metrics::scrape;
use delegant_platform::{Error, ErrorKind};
use delegant_runtime::Runtime;
use serde::Serialize;
use serde_json::Value;
use utoipa::ToSchema;
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityScheme};
use utoipa::openapi::{Info, OpenApi, Paths};

use crate::http::admission::Bearer;
use crate::http::answer::streamed;
use crate::http::description::refusals;
pub use crate::http::observe::observe;
use crate::http::table::BEARER;
pub use crate::http::unsent::count_unsent;
use crate::http::{Answer, One};
use crate::routes::{self, API, TEAM};

#[derive(Serialize, ToSchema)]
pub struct Health {
    status: &'static str,
}

/// A JSON document whose shape a standard gives.
#[derive(Serialize, ToSchema)]
#[schema(value_type = Object)]
pub struct Document(Value);

impl Document {
    fn of(content: impl Serialize) -> Answer<One<Self>> {
        Ok(One(Self(
            serde_json::to_value(content).map_err(Error::from)?,
        )))
    }
}

pub async fn health() -> One<Health> {
    One(Health { status: "ok" })
}

pub async fn readiness(runtime: Data<Runtime>) -> Answer<One<Health>> {
    if !runtime.platform().is_ready().await {
        return Err(Error::new(
            ErrorKind::Unavailable,
            "unavailable",
            "the database can't be written to",
        )
        .into());
    }
    Ok(health().await)
}

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

streamed!(Figures as OPEN_METRICS);

pub async fn metrics(runtime: Data<Runtime>, Bearer(token): Bearer) -> Answer<Figures> {
    let figures = scrape(runtime.platform(), token.as_deref()).await?;
    Ok(Figures(
        HttpResponse::Ok().content_type(OPEN_METRICS).body(figures),
    ))
}

pub async fn keys(runtime: Data<Runtime>) -> Answer<One<Document>> {
    Document::of(runtime.platform().public_keys())
}

pub async fn openapi() -> Answer<One<Document>> {
    Document::of(description())
}

/// The OpenAPI document.
pub fn description() -> &'static Value {
    static DOCUMENT: std::sync::LazyLock<Value> =
        std::sync::LazyLock::new(|| serde_json::json!(describe()));
    &DOCUMENT
}

fn describe() -> OpenApi {
    let mut document = OpenApi::new(
        Info::new("Delegant", env!("CARGO_PKG_VERSION")),
        Paths::new(),
    );
    let bearer = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    document
        .components
        .get_or_insert_default()
        .add_security_scheme(BEARER, bearer);
    document
        .components
        .get_or_insert_default()
        .responses
        .extend(refusals());
    routes::at_root().describe("", &mut document);
    routes::open().describe(API, &mut document);
    routes::signed_in().describe(API, &mut document);
    routes::in_team().describe(&format!("{API}{TEAM}"), &mut document);
    document
}
