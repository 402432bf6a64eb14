//! Delegant's JSON API. A handler parses, calls one operation and renders; `routes` lists them all.

mod accounts;
mod agents;
mod audit;
mod budgets;
mod connections;
mod conversations;
mod files;
mod http;
mod inbox;
mod libraries;
mod links;
mod mcp;
mod memory;
mod money;
mod oauth;
mod openai;
mod personal_data;
mod policies;
mod portable;
mod providers;
mod repositories;
mod routes;
mod routing;
mod runs;
mod schedules;
mod scim;
pub mod server;
mod skills;
mod slack;
mod teams;
mod transcripts;
mod trials;
mod versions;
mod webhooks;
mod workspace;

use actix_web::middleware::from_fn;
use actix_web::web::{self, ServiceConfig};

use crate::http::admission::refuse_subagents;
use crate::http::problem::no_such_route;

/// Registers `/api/v1`, OAuth's and SCIM's routes, the health checks and the JWKS. The app must hold a `Data<Runtime>`.
pub fn configure(config: &mut ServiceConfig) {
    let scope = |prefix| web::scope(prefix).default_service(web::to(no_such_route));
    config.service(
        scope(routes::API)
            .wrap(from_fn(refuse_subagents))
            .wrap(from_fn(openai::in_its_shape))
            .service(scope(routes::TEAM).service(routes::in_team().into_resources()))
            .service(routes::signed_in().into_resources())
            .service(routes::open().into_resources()),
    );
    for resource in oauth::resources() {
        config.service(resource.wrap(from_fn(refuse_subagents)));
    }
    config.service(scim::scope().wrap(from_fn(refuse_subagents)));
    configure_probes(config);
}

/// Registers only the routes outside `/api/v1`, which are all that a worker node serves.
pub fn configure_probes(config: &mut ServiceConfig) {
    for resource in routes::at_root().into_resources() {
        config.service(resource.wrap(from_fn(refuse_subagents)));
    }
}
