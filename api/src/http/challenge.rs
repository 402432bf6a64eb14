//! The refusal from which an MCP client learns where its person can sign in.

use actix_web::http::header::{HeaderValue, WWW_AUTHENTICATE};
use actix_web::{HttpRequest, HttpResponse, ResponseError};
use delegant_platform::{Error, Platform};

use super::problem::Problem;
use super::request::origin;

/// The path of the resource follows it.
pub const RESOURCE_METADATA: &str = "/.well-known/oauth-protected-resource";

pub(super) fn challenge(
    platform: &Platform,
    request: &HttpRequest,
    refusal: Error,
) -> HttpResponse {
    let mut response = Problem::from(refusal).error_response();
    let address = format!(
        "{}{RESOURCE_METADATA}{}",
        origin(platform, request),
        request.path()
    );
    if let Some(header) = response.headers_mut().get_mut(WWW_AUTHENTICATE)
        && let Ok(challenge) =
            HeaderValue::try_from(format!("Bearer resource_metadata={address:?}"))
    {
        *header = challenge;
    }
    response
}
