//! Reading, checking and exporting audit chains.

use std::num::NonZeroU32;
use std::time::Duration;

use actix_web::HttpResponse;
use actix_web::http::header::ContentDisposition;
use delegant_platform::model::audit::Entry;
use delegant_platform::model::page::Paging;
use delegant_platform::work::audit::{self, Bucket, ChainCheck, Filter, Format};
use futures_util::TryStreamExt;
use serde::Deserialize;
use utoipa::IntoParams;

use crate::http::answer::streamed;
use crate::http::path::{AgentOrTeam, Seq};
use crate::http::problem::Problem;
use crate::http::{Answer, InTeam, List, One, Query, SignedIn};

const NDJSON: &str = "application/x-ndjson";
const CSV: &str = "text/csv; charset=utf-8";

pub async fn list(
    InTeam(access): InTeam,
    of: AgentOrTeam,
    Query(filter): Query<Filter>,
    Query(paging): Query<Paging>,
) -> Answer<List<Entry>> {
    Ok(List(
        audit::list(&access, of.agent(), &filter, &paging)
            .await?
            .map(|listed| listed.entry),
    ))
}

pub async fn of_installation(
    SignedIn(caller): SignedIn,
    Query(filter): Query<Filter>,
    Query(paging): Query<Paging>,
) -> Answer<List<Entry>> {
    Ok(List(
        audit::list_installation(&caller, &filter, &paging)
            .await?
            .map(|listed| listed.entry),
    ))
}

pub async fn get(InTeam(access): InTeam, of: AgentOrTeam, Seq(seq): Seq) -> Answer<One<Entry>> {
    Ok(One(audit::get(&access, of.agent(), seq).await?))
}

#[derive(Deserialize, IntoParams)]
pub struct Span {
    /// The width of a bucket. An hour unless given.
    #[param(value_type = Option<u32>)]
    span_seconds: Option<NonZeroU32>,
}

pub async fn activity(
    InTeam(access): InTeam,
    of: AgentOrTeam,
    Query(filter): Query<Filter>,
    Query(span): Query<Span>,
    Query(paging): Query<Paging>,
) -> Answer<List<Bucket>> {
    let span = Duration::from_secs(span.span_seconds.map_or(3600, NonZeroU32::get).into());
    Ok(List(paging.slice(
        audit::activity(&access, of.agent(), &filter, span).await?,
    )?))
}

pub async fn verify(InTeam(access): InTeam, of: AgentOrTeam) -> Answer<One<ChainCheck>> {
    Ok(One(audit::check(&access, of.agent()).await?))
}

#[derive(Deserialize, IntoParams)]
pub struct ExportQuery {
    /// Only `ndjson`, the default, can be verified.
    #[serde(default)]
    #[param(inline)]
    format: Format,
}

streamed!(Export as NDJSON, CSV);

pub async fn export(
    InTeam(access): InTeam,
    of: AgentOrTeam,
    Query(query): Query<ExportQuery>,
) -> Answer<Export> {
    let pieces = audit::export(&access, of.agent(), query.format).await?;
    let file = format!(
        "{}-audit.{}",
        of.agent().unwrap_or(&access.team_name),
        query.format
    );
    Ok(Export(
        HttpResponse::Ok()
            .content_type(if query.format == Format::Csv {
                CSV
            } else {
                NDJSON
            })
            .insert_header(ContentDisposition::attachment(file))
            .streaming(pieces.map_ok(Into::into).map_err(Problem::from)),
    ))
}
