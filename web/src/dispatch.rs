//! How a request reaches a page or one of its forms.

use std::rc::Rc;

use actix_web::http::{Method, header};
use actix_web::middleware::DefaultHeaders;
use actix_web::{HttpRequest, HttpResponse, Resource, web};
use delegant_platform::kernel::watch::{EDITED_MEANWHILE, MOST_TRIES};
use delegant_platform::{Error, ErrorKind, Result};
use delegant_templates::forms::{Inquiry, Unsent};
use futures_util::future::LocalBoxFuture;
use futures_util::{Stream, TryStreamExt};

use crate::refusals::{problem, reported};
use crate::visit::Visit;
use crate::visitors::Visitor;

pub type Answer = Result<HttpResponse>;

type Handler<V> = dyn Fn(&V) -> LocalBoxFuture<'_, Answer>;

pub const CONTENT_SECURITY_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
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
    Page {
        show: erased(show),
        act: None,
    }
    .at(path)
}

/// A page and its forms. No handler is registered any other way, so `act` gets only a post that is genuine, whose form
/// the page still offers, and whose untouched fields hold what is stored now.
pub fn forms<V: Visitor>(
    path: &str,
    show: impl AsyncFn(&V) -> Answer + Copy + 'static,
    act: impl AsyncFn(&V) -> Answer + Copy + 'static,
) -> Resource {
    Page {
        show: erased(show),
        act: Some(erased(act)),
    }
    .at(path)
}

fn erased<V: Visitor>(handler: impl AsyncFn(&V) -> Answer + Copy + 'static) -> Box<Handler<V>> {
    Box::new(move |visitor| Box::pin(async move { handler(visitor).await }))
}

struct Page<V> {
    show: Box<Handler<V>>,
    act: Option<Box<Handler<V>>>,
}

impl<V: Visitor> Page<V> {
    fn at(self, path: &str) -> Resource {
        let page = Rc::new(self);
        web::resource(path).to(move |request: HttpRequest, body: web::Payload| {
            let page = page.clone();
            async move {
                let visit = match Visit::read(request.clone(), body).await {
                    Ok(visit) => visit,
                    Err(error) => return problem(&request, &error, Unsent::default()),
                };
                let answer = page.serve(&request, &visit).await;
                answer.unwrap_or_else(|error| problem(&request, &error, Unsent::of(&visit.form)))
            }
        })
    }

    async fn serve(&self, request: &HttpRequest, visit: &Visit) -> Answer {
        if request.method() != Method::POST {
            return (self.show)(&V::admit(visit.clone()).await?).await;
        }
        let act = self.act.as_ref().ok_or_else(no_such_form)?;
        let mut tries = 1;
        loop {
            let mut visitor = V::admit(visit.clone()).await?;
            visit.must_be_genuine()?;
            let refusal = match self.merge_and_act(&mut visitor, act).await {
                Err(error) if error.code == EDITED_MEANWHILE && tries < MOST_TRIES => {
                    tries += 1;
                    continue;
                }
                Err(refusal) => refusal,
                done => return done,
            };
            visitor
                .visit_mut()
                .refuse(reported(request, refusal.clone()));
            // The page itself may be out of reach, and then the first cause is the one to name.
            return (self.show)(&visitor).await.map_err(|_| refusal);
        }
    }

    /// The visitor was admitted under a watch, so what the page shows now still holds when `act` commits.
    async fn merge_and_act(&self, visitor: &mut V, act: &Handler<V>) -> Answer {
        let inquiry: Rc<Inquiry> = visitor.visit_mut().begin_inquiry();
        let shown = (self.show)(visitor).await;
        let settled = visitor.visit_mut().end_inquiry(&inquiry);
        shown.and(settled)?;
        act(visitor).await
    }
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
    problem(&request, &refused.unwrap_or(absent), Unsent::default())
}

/// A file that is sent while it is written.
pub fn download(
    file: String,
    media_type: &'static str,
    pieces: impl Stream<Item = delegant_platform::Result<Vec<u8>>> + 'static,
) -> HttpResponse {
    HttpResponse::Ok()
        .content_type(media_type)
        .insert_header(actix_web::http::header::ContentDisposition::attachment(
            file,
        ))
        .streaming(pieces.map_ok(Into::into))
}
