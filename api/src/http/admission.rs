//! Who is let in. This runs before anything else of a request is read, so a stranger learns nothing from its errors.

use std::future::{Ready, ready};

use actix_web::body::BoxBody;
use actix_web::dev::{Payload, ServiceRequest, ServiceResponse};
use actix_web::http::header::AUTHORIZATION;
use actix_web::middleware::Next;
use actix_web::web::Data;
use actix_web::{FromRequest, HttpMessage, HttpRequest};
use delegant_platform::model::addresses::SUBAGENT_MARKER;
use delegant_platform::{Access, Caller, Error, Result};
use delegant_runtime::Runtime;

use super::problem::Problem;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Audience {
    Anybody,
    /// The holder of any valid token.
    SignedIn,
    /// Those who belong to the team that the path names.
    Team,
}

pub struct SignedIn(pub Caller);

pub struct InTeam(pub Access);

impl Audience {
    pub(super) async fn admit(self, request: &HttpRequest) -> Result<()> {
        if self == Self::Anybody {
            return Ok(());
        }
        let runtime = request
            .app_data::<Data<Runtime>>()
            .ok_or_else(|| Error::internal("the app has no runtime"))?;
        let missing = || {
            Error::unauthenticated("Send a token in the header `Authorization: Bearer <token>`.")
        };
        let platform = runtime.platform();
        let token = bearer(request).ok_or_else(missing)?;
        if self == Self::Team {
            let access = platform
                .admit(token, request.match_info().query("team"))
                .await?;
            request.extensions_mut().insert(InTeam(access));
        } else {
            let caller = platform.authenticate(token).await?;
            request.extensions_mut().insert(SignedIn(caller));
        }
        Ok(())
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

fn bearer(request: &HttpRequest) -> Option<&str> {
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
