//! How a request reaches a page, and what becomes of a refusal: a form's is shown in the form, and any other on a page
//! of its own.

use actix_web::http::header::{self, ContentType};
use actix_web::http::{Method, StatusCode};
use actix_web::middleware::DefaultHeaders;
use actix_web::{HttpRequest, HttpResponse, Resource, web};
use askama::Template;
use delegant_platform::{Error, ErrorKind, Result};
use delegant_templates::Fields;
use delegant_templates::entrance::Problem;

use crate::visit::{Visit, redirect};
use crate::visitors::Visitor;

pub type Answer = Result<HttpResponse>;

const CONTENT_SECURITY_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

pub fn protective_headers() -> DefaultHeaders {
    DefaultHeaders::new()
        .add((header::CONTENT_SECURITY_POLICY, CONTENT_SECURITY_POLICY))
        .add((header::CACHE_CONTROL, "no-store"))
        // Set-up and invitation links hold their secret in the address.
        .add((header::REFERRER_POLICY, "no-referrer"))
        .add((header::X_CONTENT_TYPE_OPTIONS, "nosniff"))
        .add((header::CROSS_ORIGIN_OPENER_POLICY, "same-origin"))
}

/// A page without forms.
pub fn page<V: Visitor>(path: &str, show: impl AsyncFn(&V) -> Answer + Copy + 'static) -> Resource {
    forms(path, show, async |_: &V| Err(no_such_form()))
}

/// A page and its forms. No handler is registered any other way, so none gets a post that `Visit` has not checked.
pub fn forms<V: Visitor>(
    path: &str,
    show: impl AsyncFn(&V) -> Answer + Copy + 'static,
    act: impl AsyncFn(&V) -> Answer + Copy + 'static,
) -> Resource {
    web::resource(path).to(move |request: HttpRequest, body: web::Payload| async move {
        let answer = async {
            let visitor = V::admit(Visit::read(request.clone(), body).await?).await?;
            if request.method() != Method::POST {
                return show(&visitor).await;
            }
            match act(&visitor).await {
                Err(refusal) => {
                    visitor.visit().refuse(reported(&request, refusal.clone()));
                    // The page itself may be out of reach, and then the first cause is the one to name.
                    show(&visitor).await.map_err(|_| refusal)
                }
                done => done,
            }
        };
        answer
            .await
            .unwrap_or_else(|error| problem(&request, &error))
    })
}

pub fn no_such_form() -> Error {
    Error::malformed("This page has no such form.")
}

pub async fn no_such_page(request: HttpRequest, body: web::Payload) -> HttpResponse {
    let absent = Error::new(
        ErrorKind::NotFound,
        "not_found",
        "There is no page at this address.",
    );
    let refused = Visit::read(request.clone(), body)
        .await
        .err()
        .filter(|error| error.code == "subagent");
    problem(&request, &refused.unwrap_or(absent))
}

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
fn reported(request: &HttpRequest, error: Error) -> Error {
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

fn problem(request: &HttpRequest, error: &Error) -> HttpResponse {
    if error.kind == ErrorKind::Unauthenticated {
        let wanted = request
            .uri()
            .path_and_query()
            .map(|wanted| wanted.as_str())
            .filter(|wanted| *wanted != "/");
        let query = Fields::default()
            .with("next", wanted.unwrap_or_default())
            .encode();
        return redirect(format!("/sign-in?{query}").trim_end_matches('?'));
    }
    let page = Problem {
        status: error.http_status(),
        detail: error.public_detail(),
        request_id: log(request, error),
    };
    HttpResponse::build(status(error))
        .content_type(ContentType::html())
        .body(page.render().unwrap_or_default())
}
