//! What becomes of a refusal: a form's is shown in the form, and any other on a page of its own.

use actix_web::http::StatusCode;
use actix_web::http::header::ContentType;
use actix_web::{HttpRequest, HttpResponse};
use askama::Template;
use delegant_platform::{Error, ErrorKind};
use delegant_templates::Fields;
use delegant_templates::entrance::Problem;
use delegant_templates::forms::Unsent;

use crate::visit::redirect;

pub fn status(error: &Error) -> StatusCode {
    StatusCode::from_u16(error.http_status()).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR)
}

/// Logs our own fault under a new id. The route stands for the path, which may hold a secret.
fn log(request: &HttpRequest, error: &Error) -> Option<String> {
    error.is_ours().then(|| {
        let request_id = uuid::Uuid::now_v7().to_string();
        tracing::error!(request_id, route = request.match_pattern(), %error, "a console request failed");
        request_id
    })
}

/// The error as a form shows it.
pub fn reported(request: &HttpRequest, error: Error) -> Error {
    match log(request, &error) {
        Some(id) => Error {
            detail: format!(
                "{} The log has this request as {id}.",
                error.public_detail()
            ),
            ..error
        },
        None => error,
    }
}

pub fn problem(request: &HttpRequest, error: &Error, unsent: Unsent) -> HttpResponse {
    let sign_in = (error.kind == ErrorKind::Unauthenticated).then(|| sign_in_for(request));
    let detail = match &sign_in {
        Some(address) if unsent.is_empty() => return redirect(address),
        Some(_) => "Nothing was changed. Sign in, and send it again.",
        None => error.public_detail(),
    };
    let page = Problem {
        status: error.http_status(),
        detail,
        request_id: log(request, error),
        unsent,
        sign_in,
    };
    HttpResponse::build(status(error))
        .content_type(ContentType::html())
        .body(page.render().unwrap_or_default())
}

/// The address of the sign-in that leads back to the page.
fn sign_in_for(request: &HttpRequest) -> String {
    let query = Fields::decode(request.query_string().as_bytes()).unwrap_or_default();
    let wanted = format!(
        "{}?{}",
        request.path(),
        query.with("do", "").with("of", "").encode()
    );
    let wanted = Some(wanted.trim_end_matches('?')).filter(|wanted| *wanted != "/");
    let query = Fields::default()
        .with("next", wanted.unwrap_or_default())
        .encode();
    format!("/sign-in?{query}").trim_end_matches('?').to_owned()
}
