//! Who is let in. This runs before anything else of a request is read, so a stranger learns nothing from its errors.

use std::future::{Ready, ready};

use actix_web::body::BoxBody;
use actix_web::dev::{Payload, ServiceRequest, ServiceResponse};
use actix_web::http::header::AUTHORIZATION;
use actix_web::middleware::Next;
use actix_web::{FromRequest, HttpMessage, HttpRequest};
use delegant_platform::kernel::share::Share;
use delegant_platform::model::addresses::SUBAGENT_MARKER;
use delegant_platform::{Access, Caller, Error, Platform, Result};

use super::problem::Problem;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Audience {
    Anybody,
    /// The holder of any valid token.
    SignedIn,
    /// Those who belong to the team that the path names.
    Team,
    /// Those, and the MCP clients that have been granted the parent that the path names.
    Clients,
}

pub struct SignedIn(pub Caller);

pub struct InTeam(pub Access);

/// Whom a request was let in as.
pub(super) enum Admitted {
    Anybody,
    SignedIn(Caller),
    InTeam(Access),
}

impl Admitted {
    pub async fn watching(&self) -> Result<Self> {
        Ok(match self {
            Self::Anybody => Self::Anybody,
            Self::SignedIn(caller) => Self::SignedIn(caller.watching().await?),
            Self::InTeam(access) => Self::InTeam(access.watching().await?),
        })
    }

    /// Whose memory the request and its answer take.
    pub fn share(&self, platform: &Platform) -> Share {
        match self {
            Self::Anybody | Self::SignedIn(_) => platform.strangers_share(),
            Self::InTeam(access) => access.share(),
        }
    }

    /// Leaves it where a handler's extractors look.
    pub fn hand_over(&self, request: &HttpRequest) {
        let mut extensions = request.extensions_mut();
        match self {
            Self::Anybody => {}
            Self::SignedIn(caller) => drop(extensions.insert(SignedIn(caller.clone()))),
            Self::InTeam(access) => {
                extensions.insert(InTeam(access.clone()));
                extensions.insert(access.share());
            }
        }
    }
}

impl Audience {
    pub(super) async fn admit(
        self,
        platform: &Platform,
        request: &HttpRequest,
    ) -> Result<Admitted> {
        if self == Self::Anybody {
            return Ok(Admitted::Anybody);
        }
        let missing = || {
            Error::unauthenticated("Send a token in the header `Authorization: Bearer <token>`.")
        };
        let token = bearer(request).ok_or_else(missing)?;
        if self != Self::SignedIn {
            let mcp_of = request
                .match_info()
                .get("agent")
                .filter(|_| self == Self::Clients);
            let team = request.match_info().query("team");
            return Ok(Admitted::InTeam(
                platform.admit_at(token, team, mcp_of).await?,
            ));
        }
        Ok(Admitted::SignedIn(platform.authenticate(token).await?))
    }
}

/// The request's token, for a route that judges it by itself.
pub struct Bearer(pub Option<String>);

impl FromRequest for Bearer {
    type Error = Problem;
    type Future = Ready<Result<Self, Problem>>;

    fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
        ready(Ok(Self(bearer(request).map(str::to_owned))))
    }
}

pub fn bearer(request: &HttpRequest) -> Option<&str> {
    let (scheme, token) = request
        .headers()
        .get(AUTHORIZATION)?
        .to_str()
        .ok()?
        .split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}

fn admitted<T: 'static>(request: &HttpRequest) -> Ready<Result<T, Problem>> {
    let misplaced = || Error::internal("the handler is listed under another audience").into();
    ready(request.extensions_mut().remove().ok_or_else(misplaced))
}

impl FromRequest for SignedIn {
    type Error = Problem;
    type Future = Ready<Result<Self, Problem>>;

    fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
        admitted(request)
    }
}

impl FromRequest for InTeam {
    type Error = Problem;
    type Future = Ready<Result<Self, Problem>>;

    fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
        admitted(request)
    }
}

/// Keeps delegation flat when a subagent's provider is pointed back at this server.
pub async fn refuse_subagents(
    request: ServiceRequest,
    next: Next<BoxBody>,
) -> actix_web::Result<ServiceResponse> {
    if request.headers().contains_key(SUBAGENT_MARKER) {
        let refusal = Error::forbidden(
            "This request was made for a subagent, and a subagent can't delegate.",
        );
        return Ok(request.error_response(Problem::from(Error {
            code: "subagent_request",
            ..refusal
        })));
    }
    next.call(request).await
}
