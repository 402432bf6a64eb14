//! `ETag`, `If-Match` and `If-None-Match: *`, for every path that can be both read and changed.
//!
//! A tag is the digest of what `GET` answers. So a conditional write reads first, under a watch that refuses its commit
//! if anybody edits anything in between, and no handler has to know.

use actix_web::body::MessageBody;
use actix_web::http::StatusCode;
use actix_web::http::header::{self, EntityTag, Header, IfMatch, IfNoneMatch, TryIntoHeaderPair};
use actix_web::web::{Bytes, Data};
use actix_web::{HttpRequest, HttpResponse, dev};
use delegant_platform::kernel::watch::{EDITED_MEANWHILE, MOST_TRIES};
use delegant_platform::{Error, ErrorKind};
use delegant_runtime::Runtime;
use serde_json::{Map, Value};

use super::admission::Admitted;
use super::problem::Problem;
use super::table::Serve;

/// Fields that change with no edit, or that only the answer to a write has. A tag leaves them out.
const PASSING: [&str; 13] = [
    "documents",
    "sync",
    "spent_today_usd",
    "spent_this_month_usd",
    "unpriced_calls_this_month",
    "next_run_at",
    "last_run_at",
    "last_run_id",
    "skipped_because",
    "active_at",
    "warnings",
    "secret",
    "error",
];

pub fn is_conditional(request: &HttpRequest) -> bool {
    [header::IF_MATCH, header::IF_NONE_MATCH]
        .iter()
        .any(|name| request.headers().contains_key(name))
}

/// Writes only if the request's condition holds for what `read` answers.
pub async fn write_if(
    request: &HttpRequest,
    body: Bytes,
    admitted: &Admitted,
    read: Option<&Serve>,
    write: &Serve,
) -> Result<HttpResponse, Problem> {
    let read =
        read.ok_or_else(|| failed("This path can't be read, so it has no ETag to match."))?;
    let mut tries = 1;
    loop {
        let watching = admitted.watching().await?;
        let present = tagged(
            request,
            read.to(request, dev::Payload::None, &watching).await,
        );
        if !present.status().is_success() && present.status() != StatusCode::NOT_FOUND {
            return Ok(present);
        }
        let tag = present
            .headers()
            .get(header::ETAG)
            .and_then(|tag| tag.to_str().ok()?.parse().ok());
        check(request, tag.as_ref())?;
        let answer = write.to(request, body.clone().into(), &watching).await;
        let problem = answer.error().and_then(|error| error.as_error::<Problem>());
        if tries == MOST_TRIES || problem.is_none_or(|problem| problem.code != EDITED_MEANWHILE) {
            return Ok(answer);
        }
        tries += 1;
    }
}

/// A proxy that compresses answers marks their tags as weak, so the comparison does not ask.
fn check(request: &HttpRequest, present: Option<&EntityTag>) -> Result<(), Problem> {
    let is_among = |tags: &[EntityTag]| {
        present.is_some_and(|present| tags.iter().any(|tag| tag.weak_eq(present)))
    };
    let matches = match IfMatch::parse(request) {
        _ if !request.headers().contains_key(header::IF_MATCH) => true,
        Ok(IfMatch::Any) => present.is_some(),
        Ok(IfMatch::Items(tags)) => is_among(&tags),
        Err(_) => false,
    };
    if !matches {
        return Err(failed(
            "It has changed, or is gone, since that ETag was given. Read it again.",
        ));
    }
    let is_excluded = match IfNoneMatch::parse(request) {
        Ok(IfNoneMatch::Items(tags)) => is_among(&tags),
        Ok(IfNoneMatch::Any) | Err(_) => present.is_some(),
    };
    if is_excluded {
        Err(failed("It exists already."))
    } else {
        Ok(())
    }
}

fn failed(detail: &str) -> Problem {
    Error::new(ErrorKind::Precondition, "precondition_failed", detail).into()
}

/// The answer with its `ETag`, if it is an object.
pub fn tagged(request: &HttpRequest, answer: HttpResponse) -> HttpResponse {
    let Some(runtime) = request
        .app_data::<Data<Runtime>>()
        .filter(|_| answer.status() == StatusCode::OK)
    else {
        return answer;
    };
    let (mut head, body) = answer.into_parts();
    let bytes = match body.try_into_bytes() {
        Ok(bytes) => bytes,
        Err(stream) => return head.set_body(stream),
    };
    if let Ok(mut fields) = serde_json::from_slice::<Map<String, Value>>(&bytes) {
        fields.retain(|name, _| !PASSING.contains(&name.as_str()));
        let tag = EntityTag::new_strong(
            runtime
                .platform()
                .edition_of(&Value::from(fields).to_string()),
        );
        if let Ok((name, value)) = header::ETag(tag).try_into_pair() {
            head.headers_mut().insert(name, value);
        }
    }
    head.set_body(bytes).map_into_boxed_body()
}
