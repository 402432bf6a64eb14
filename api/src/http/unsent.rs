//! Counts an answer against its team's share of memory until the client has read it.

use std::convert::Infallible;

use actix_web::HttpMessage;
use actix_web::body::{BodySize, BoxBody, MessageBody, SizedStream};
use actix_web::dev::{ServiceRequest, ServiceResponse};
use actix_web::middleware::Next;
use actix_web::web::Bytes;
use delegant_platform::kernel::share::{Holding, Share};
use futures_util::stream;

use super::problem::Problem;

/// The server copies whatever piece it is given into a buffer of its own.
const PIECE_BYTES: usize = 64 << 10;

/// Goes around the API and the console, which leave a `Share` with each request that they let into a team.
pub async fn count_unsent(
    request: ServiceRequest,
    next: Next<impl MessageBody + 'static>,
) -> actix_web::Result<ServiceResponse> {
    let response = next.call(request).await?.map_into_boxed_body();
    let share = response.request().extensions().get::<Share>().cloned();
    let (Some(share), BodySize::Sized(size)) = (share, response.response().body().size()) else {
        return Ok(response);
    };
    let size = size as usize;
    if size <= PIECE_BYTES {
        return Ok(response);
    }
    let mut holding = share.holding();
    // What a request has changed is done, so only one that reads can still be refused.
    if !response.request().method().is_safe() {
        holding.set(size);
    } else if let Err(refusal) = holding.ask_for(size) {
        return Ok(response.error_response(Problem::from(refusal)));
    }
    Ok(response.map_body(|_, body| match body.try_into_bytes() {
        Ok(bytes) => in_pieces(bytes, holding),
        Err(stream) => stream,
    }))
}

fn in_pieces(mut unsent: Bytes, holding: Holding) -> BoxBody {
    let size = unsent.len() as u64;
    let pieces = std::iter::from_fn(move || {
        let _kept = &holding;
        let piece = unsent.split_to(unsent.len().min(PIECE_BYTES));
        (!piece.is_empty()).then_some(Ok::<_, Infallible>(piece))
    });
    SizedStream::new(size, stream::iter(pieces)).boxed()
}
