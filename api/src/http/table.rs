//! A table of routes, from which both the server's resources and the OpenAPI document are made.

use std::cell::LazyCell;
use std::rc::Rc;

use actix_web::dev::Payload;
use actix_web::http::Method;
use actix_web::http::header::{CONTENT_LENGTH, HeaderValue};
use actix_web::{
    FromRequest, Handler, HttpMessage, HttpRequest, HttpResponse, Resource, Responder, Route, web,
};
use delegant_platform::kernel::body;
use delegant_platform::kernel::upload::Upload;
use delegant_runtime::Runtime;
use futures_util::future::LocalBoxFuture;
use utoipa::openapi::path::ParameterIn;
use utoipa::openapi::{HttpMethod, OpenApi, SecurityRequirement};

use super::admission::{Admitted, Audience};
use super::challenge::challenge;
use super::description::{Described, Description};
use super::problem::{Problem, wrong_method};
use super::request::refuse_unknown_parameters;
use crate::http::editions;

/// The name of the security scheme in the OpenAPI document.
pub const BEARER: &str = "bearer";

pub struct Table {
    audience: Audience,
    section: &'static str,
    rows: Vec<Row>,
}

struct Row {
    method: (Method, HttpMethod),
    path: &'static str,
    serve: Serve,
    section: &'static str,
    summary: &'static str,
    /// Called only when needed, because all the descriptions together take more memory than the rest of the server.
    describe: fn(&mut Description),
    intake: Intake,
    /// In place of its table's.
    audience: Option<Audience>,
}

/// How a route's body is received.
#[derive(Clone, Copy)]
pub enum Intake {
    /// Up to this many bytes.
    InMemory(usize),
    /// It waits on disk.
    File,
}

type Erased = dyn Fn(HttpRequest, Payload) -> LocalBoxFuture<'static, HttpResponse>;

/// A handler with its extractors. Unlike one of actix's own routes, it can be called more than once for a request.
#[derive(Clone)]
pub(super) struct Serve(Rc<Erased>);

impl Serve {
    fn by<Arguments: FromRequest>(handler: impl Handler<Arguments, Output: Responder>) -> Self {
        Self(Rc::new(move |request, mut payload| {
            let handler = handler.clone();
            Box::pin(async move {
                match Arguments::from_request(&request, &mut payload).await {
                    Ok(arguments) => handler
                        .call(arguments)
                        .await
                        .respond_to(&request)
                        .map_into_boxed_body(),
                    Err(refusal) => HttpResponse::from_error(refusal),
                }
            })
        }))
    }

    pub async fn to(
        &self,
        request: &HttpRequest,
        payload: Payload,
        admitted: &Admitted,
    ) -> HttpResponse {
        admitted.hand_over(request);
        self.0(request.clone(), payload).await
    }
}

macro_rules! methods {
    ($($name:ident $served:ident $described:ident,)*) => {$(
        pub fn $name<H, Arguments>(mut self, path: &'static str, handler: H, summary: &'static str) -> Self
        where
            H: Handler<Arguments, Output: Responder + Described + 'static>,
            Arguments: FromRequest + Described + 'static,
        {
            let method = (Method::$served, HttpMethod::$described);
            let describe = <(Arguments, H::Output)>::describe;
            self.rows.push(Row { method, path, serve: Serve::by(handler), section: self.section, summary, describe, intake: Intake::InMemory(body::MAX_BYTES), audience: None });
            self
        }
    )*};
}

impl Table {
    pub fn new(audience: Audience) -> Self {
        Self {
            audience,
            section: "",
            rows: Vec::new(),
        }
    }

    /// The heading of the routes that follow.
    pub fn section(self, section: &'static str) -> Self {
        Self { section, ..self }
    }

    /// For the route before this.
    pub fn open_to(mut self, audience: Audience) -> Self {
        if let Some(row) = self.rows.last_mut() {
            row.audience = Some(audience);
        }
        self
    }

    /// For the route before this.
    pub fn taking(mut self, intake: Intake) -> Self {
        if let Some(row) = self.rows.last_mut() {
            row.intake = intake;
        }
        self
    }

    methods! {
    get GET Get, post POST Post, put PUT Put, patch PATCH Patch, delete DELETE Delete, }

    /// One resource for each path, in the order of the table, which is the order in which they are tried.
    pub fn into_resources(self) -> Vec<Resource> {
        let mut rows = self.rows;
        let mut resources = Vec::new();
        while let Some(path) = rows.first().map(|row| row.path) {
            let same_path: Vec<_> = rows.extract_if(.., |row| row.path == path).collect();
            let allowed: Vec<_> = same_path.iter().map(|row| row.method.0.clone()).collect();
            let read = same_path.iter().find(|row| row.method.0 == Method::GET);
            let read = read
                .filter(|_| allowed.iter().any(edits))
                .map(|row| row.serve.clone());
            let resource = web::resource(path)
                // The route's own limit has been kept by the time that an extractor reads the body.
                .app_data(web::PayloadConfig::new(usize::MAX))
                .default_service(web::to(move || std::future::ready(wrong_method(&allowed))));
            resources.push(
                same_path
                    .into_iter()
                    .map(|row| row.guarded(self.audience, read.clone()))
                    .fold(resource, Resource::route),
            );
        }
        resources
    }

    pub fn describe(self, prefix: &str, document: &mut OpenApi) {
        let readable = Vec::from_iter(
            self.rows
                .iter()
                .filter(|row| row.method.0 == Method::GET)
                .map(|row| row.path),
        );
        for Row {
            method,
            path,
            section,
            summary,
            describe,
            ..
        } in self.rows
        {
            let mut description = Description::made_by(describe);
            if edits(&method.0) && readable.contains(&path) {
                description.conditions();
            }
            let path = format!("{prefix}{}", path.replace(":.+", ""));
            for name in path
                .split('/')
                .filter_map(|segment| segment.strip_prefix('{')?.strip_suffix('}'))
            {
                description.path_parameter(name);
            }
            let Description {
                mut operation,
                parameters,
                schemas,
            } = description;
            (operation.summary, operation.tags) =
                (Some(summary.to_owned()), Some(vec![section.to_owned()]));
            operation.parameters = Some(parameters.into_iter().map(Into::into).collect());
            if self.audience != Audience::Anybody {
                operation.security = Some(vec![SecurityRequirement::new(BEARER, [""; 0])]);
            }
            let known = &mut document.components.get_or_insert_default().schemas;
            for (name, schema) in schemas {
                let other = known.insert(name.clone(), schema);
                debug_assert!(
                    other.is_none_or(|other| other == known[&name]),
                    "two types are named {name}"
                );
            }
            document
                .paths
                .add_path_operation(path, vec![method.1], operation);
        }
    }
}

fn edits(method: &Method) -> bool {
    [Method::PUT, Method::PATCH, Method::DELETE].contains(method)
}

impl Row {
    /// `read` serves `GET` on the same path, if that can also be edited.
    fn guarded(self, audience: Audience, read: Option<Serve>) -> Route {
        let audience = self.audience.unwrap_or(audience);
        let Self {
            method: (method, _),
            serve,
            describe,
            intake,
            ..
        } = self;
        let known = Rc::new(LazyCell::new(move || {
            let parameters = Description::made_by(describe).parameters.into_iter();
            let in_query = parameters.filter(|found| found.parameter_in == ParameterIn::Query);
            in_query.map(|parameter| parameter.name).collect::<Vec<_>>()
        }));
        web::method(method).to(
            move |runtime: web::Data<Runtime>, request: HttpRequest, payload: web::Payload| {
                let known = known.clone();
                let serve = serve.clone();
                let read = read.clone();
                async move {
                    let platform = runtime.platform();
                    let admitted = match audience.admit(platform, &request).await {
                        Err(refusal) if audience == Audience::Clients => {
                            return Ok(challenge(platform, &request, refusal));
                        }
                        admitted => admitted?,
                    };
                    if !request.query_string().is_empty() {
                        refuse_unknown_parameters(&request, &known)?;
                    }
                    let declared = request
                        .headers()
                        .get(CONTENT_LENGTH)
                        .map(HeaderValue::as_bytes);
                    let share = admitted.share(platform);
                    let (body, _holding) = match intake {
                        Intake::InMemory(most) => {
                            body::receive(platform, &share, most, declared, payload).await?
                        }
                        Intake::File => {
                            let upload =
                                Upload::receive(platform, &share, declared, payload).await?;
                            request.extensions_mut().insert(upload);
                            (Vec::new(), share.holding())
                        }
                    };
                    let body = web::Bytes::from(body);
                    let answer = if edits(request.method()) && editions::is_conditional(&request) {
                        editions::write_if(&request, body, &admitted, read.as_ref(), &serve).await?
                    } else {
                        serve.to(&request, body.into(), &admitted).await
                    };
                    request.extensions_mut().remove::<Upload>();
                    Ok::<_, Problem>(match read {
                        Some(_) => editions::tagged(&request, answer),
                        None => answer,
                    })
                }
            },
        )
    }
}
