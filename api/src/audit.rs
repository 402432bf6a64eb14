//! Reading, checking and exporting audit trails.

use std::num::NonZeroU32;
use std::time::Duration;

use actix_web::dev::Payload;
use actix_web::{FromRequest, HttpRequest};
use delegant_platform::model::audit::Entry;
use delegant_platform::model::page::Paging;
use delegant_platform::work::audit::{self, Bucket, ChainCheck, Filter, Format, Summary, Trail};
use futures_util::future::LocalBoxFuture;
use serde::Deserialize;
use utoipa::IntoParams;

use crate::http::answer::{download, streamed};
use crate::http::description::Described;
use crate::http::path::Seq;
use crate::http::problem::Problem;
use crate::http::{Answer, InTeam, List, One, Query, SignedIn};

const NDJSON: &str = "application/x-ndjson";
const CSV: &str = "text/csv; charset=utf-8";

/// The trail of the agent or the team that the path names, or else the installation's.
pub struct Of(Trail);

impl FromRequest for Of {
    type Error = Problem;
    type Future = LocalBoxFuture<'static, Answer<Self>>;

    fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
        let request = request.clone();
        Box::pin(async move {
            let path = request.match_info();
            Ok(Self(match path.get("team") {
                Some(_) => {
                    Trail::of(&InTeam::extract(&request).await?.0, path.get("agent")).await?
                }
                None => Trail::of_installation(&SignedIn::extract(&request).await?.0)?,
            }))
        })
    }
}

impl Described for Of {}

pub async fn list(
    Of(trail): Of,
    Query(filter): Query<Filter>,
    Query(paging): Query<Paging>,
) -> Answer<List<Entry>> {
    let page = audit::list(&trail, &filter, &paging).await?;
    Ok(List(page.map(|listed| listed.entry)))
}

pub async fn get(Of(trail): Of, Seq(seq): Seq) -> Answer<One<Entry>> {
    Ok(One(audit::get(&trail, seq).await?))
}

pub async fn summary(Of(trail): Of, Query(filter): Query<Filter>) -> Answer<One<Summary>> {
    Ok(One(audit::summary(&trail, &filter).await?))
}

#[derive(Deserialize, IntoParams)]
pub struct Span {
    /// The width of a bucket. An hour unless given.
    #[param(value_type = Option<u32>)]
    span_seconds: Option<NonZeroU32>,
}

pub async fn activity(
    Of(trail): Of,
    Query(filter): Query<Filter>,
    Query(span): Query<Span>,
    Query(paging): Query<Paging>,
) -> Answer<List<Bucket>> {
    let span = Duration::from_secs(span.span_seconds.map_or(3600, NonZeroU32::get).into());
    let buckets = audit::activity(&trail, &filter, span).await?;
    Ok(List(paging.slice(buckets)?))
}

pub async fn verify(Of(trail): Of) -> Answer<One<ChainCheck>> {
    Ok(One(audit::check(&trail).await?))
}

#[derive(Deserialize, IntoParams)]
pub struct ExportQuery {
    /// Only `ndjson`, the default, can be verified.
    #[serde(default)]
    #[param(inline)]
    format: Format,
}

streamed!(Export as NDJSON, CSV);

pub async fn export(Of(trail): Of, Query(query): Query<ExportQuery>) -> Answer<Export> {
    let pieces = audit::export(&trail, query.format).await?;
    let file = format!("{}-audit.{}", trail.name, query.format);
    let media_type = if query.format == Format::Csv {
        CSV
    } else {
        NDJSON
    };
    Ok(Export(download(file, media_type, pieces)))
}

streamed!(Extract as CSV);

pub async fn extract(Of(trail): Of, Query(filter): Query<Filter>) -> Answer<Extract> {
    let pieces = audit::extract(&trail, filter).await?;
    Ok(Extract(download(
        format!("{}-audit-extract.csv", trail.name),
        CSV,
        pieces,
    )))
}
