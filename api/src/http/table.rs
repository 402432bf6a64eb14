//! A table of routes, from which both the server's resources and the OpenAPI document are made.

use std::cell::LazyCell;
use std::rc::Rc;

use actix_web::body::BoxBody;
use actix_web::dev::ServiceRequest;
use actix_web::http::Method;
use actix_web::middleware::{Next, from_fn};
use actix_web::{FromRequest, Handler, Resource, Responder, Route, web};
use utoipa::openapi::path::ParameterIn;
use utoipa::openapi::{HttpMethod, OpenApi, SecurityRequirement};

use super::admission::Audience;
use super::description::{Described, Description};
use super::problem::{Problem, wrong_method};
use super::request::{body_limit, refuse_unknown_parameters};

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
    route: Route,
    section: &'static str,
    summary: &'static str,
    /// Called only when needed, because all the descriptions together take more memory than the rest of the server.
    describe: fn(&mut Description),
}

macro_rules! methods {
    ($($name:ident $served:ident $described:ident,)*) => {$(
        pub fn $name<H, Arguments>(mut self, path: &'static str, handler: H, summary: &'static str) -> Self
        where
            H: Handler<Arguments, Output: Responder + Described + 'static>,
            Arguments: FromRequest + Described + 'static,
        {
            let (method, route) = ((Method::$served, HttpMethod::$described), web::method(Method::$served).to(handler));
            let describe = <(Arguments, H::Output)>::describe;
            self.rows.push(Row { method, path, route, section: self.section, summary, describe });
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

    methods! { get GET Get, post POST Post, put PUT Put, patch PATCH Patch, delete DELETE Delete, }

    /// One resource for each path, in the order of the table, which is the order in which they are tried.
    pub fn into_resources(self) -> Vec<Resource> {
        let mut rows = self.rows;
        let mut resources = Vec::new();
        while let Some(path) = rows.first().map(|row| row.path) {
            let same_path: Vec<_> = rows.extract_if(.., |row| row.path == path).collect();
            let allowed: Vec<_> = same_path.iter().map(|row| row.method.0.clone()).collect();
            let resource = web::resource(path)
                .app_data(body_limit())
                .default_service(web::to(move || std::future::ready(wrong_method(&allowed))));
            resources.push(
                same_path
                    .into_iter()
                    .map(|row| row.guarded(self.audience))
                    .fold(resource, Resource::route),
            );
        }
        resources
    }

    pub fn describe(self, prefix: &str, document: &mut OpenApi) {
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
            document
                .components
                .get_or_insert_default()
                .schemas
                .extend(schemas);
            document
                .paths
                .add_path_operation(path, vec![method.1], operation);
        }
    }
}

impl Row {
    fn guarded(self, audience: Audience) -> Route {
        let known = Rc::new(LazyCell::new(move || {
            let parameters = Description::made_by(self.describe).parameters.into_iter();
            let in_query = parameters.filter(|found| found.parameter_in == ParameterIn::Query);
            in_query.map(|parameter| parameter.name).collect::<Vec<_>>()
        }));
        self.route.wrap(from_fn(
            move |request: ServiceRequest, next: Next<BoxBody>| {
                let known = known.clone();
                async move {
                    let admitted = audience
                        .admit(request.request())
                        .await
                        .map_err(Problem::from);
                    let known: &[String] = if request.query_string().is_empty() {
                        &[]
                    } else {
                        &known
                    };
                    match admitted
                        .and_then(|()| refuse_unknown_parameters(request.request(), known))
                    {
                        Ok(()) => next.call(request).await,
                        Err(problem) => Ok(request.error_response(problem)),
                    }
                }
            },
        ))
    }
}
