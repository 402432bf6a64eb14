//! This server as an OAuth issuer for MCP clients: the routes that a client calls by itself. They have OAuth's own
//! formats, and so are no part of the API's description. The page on which a person consents is the console's.

use std::collections::HashMap;

use actix_web::http::StatusCode;
use actix_web::http::header::{CACHE_CONTROL, CONTENT_LENGTH, HeaderValue};
use actix_web::web::{self, Data, Payload};
use actix_web::{HttpRequest, HttpResponse, Resource, ResponseError};
use delegant_platform::kernel::body;
use delegant_platform::people::clients::{self, Issued};
use delegant_platform::{Error, Result};
use delegant_runtime::Runtime;
use delegant_runtime::clients::Client;
use serde::Serialize;
use serde_json::{Value, json};

use crate::http::challenge::RESOURCE_METADATA;
use crate::http::problem::Problem;
use crate::http::request::origin;
use crate::routes::{API, TEAM};

const MAX_BODY_BYTES: usize = 16 << 10;
const GRANT_TYPES: [&str; 2] = ["authorization_code", "refresh_token"];

pub fn resources() -> [Resource; 4] {
    [
        web::resource(format!(
            "{RESOURCE_METADATA}{API}{TEAM}/agents/{{agent}}/mcp"
        ))
        .get(resource),
        web::resource("/.well-known/oauth-authorization-server").get(issuer),
        web::resource("/oauth/register").post(async |runtime, request, payload| {
            answer(
                StatusCode::CREATED,
                "invalid_client_metadata",
                register(runtime, request, payload).await,
            )
        }),
        web::resource("/oauth/token").post(async |runtime, request, payload| {
            answer(
                StatusCode::OK,
                "invalid_request",
                token(runtime, request, payload).await,
            )
        }),
    ]
}

/// The same for a parent that does not exist, so it tells a stranger nothing.
async fn resource(runtime: Data<Runtime>, request: HttpRequest) -> HttpResponse {
    let origin = origin(runtime.platform(), &request);
    HttpResponse::Ok().json(json!({
        "resource": format!("{origin}{}", request.path().trim_start_matches(RESOURCE_METADATA)),
        "authorization_servers": [origin],
        "bearer_methods_supported": ["header"],
    }))
}

async fn issuer(runtime: Data<Runtime>, request: HttpRequest) -> HttpResponse {
    let origin = origin(runtime.platform(), &request);
    HttpResponse::Ok().json(json!({
        "issuer": origin,
        "authorization_endpoint": format!("{origin}/oauth/authorize"),
        "token_endpoint": format!("{origin}/oauth/token"),
        "registration_endpoint": format!("{origin}/oauth/register"),
        "response_types_supported": ["code"],
        "grant_types_supported": GRANT_TYPES,
        "code_challenge_methods_supported": ["S256"],
        "token_endpoint_auth_methods_supported": ["none"],
        "client_id_metadata_document_supported": true,
        "authorization_response_iss_parameter_supported": true,
    }))
}

async fn body_of(runtime: &Runtime, request: &HttpRequest, payload: Payload) -> Result<Vec<u8>> {
    let declared = request
        .headers()
        .get(CONTENT_LENGTH)
        .map(HeaderValue::as_bytes);
    let share = runtime.platform().strangers_share();
    Ok(body::receive(
        runtime.platform(),
        &share,
        MAX_BODY_BYTES,
        declared,
        payload,
    )
    .await?
    .0)
}

async fn register(runtime: Data<Runtime>, request: HttpRequest, payload: Payload) -> Result<Value> {
    let client: Client = serde_json::from_slice(&body_of(&runtime, &request, payload).await?)
        .map_err(Error::malformed)?;
    Ok(json!({
        "client_id": client.id()?,
        "client_name": client.name(),
        "redirect_uris": client.redirect_uris,
        "token_endpoint_auth_method": "none",
        "grant_types": GRANT_TYPES,
        "response_types": ["code"],
    }))
}

async fn token(runtime: Data<Runtime>, request: HttpRequest, payload: Payload) -> Result<Issued> {
    let body = body_of(&runtime, &request, payload).await?;
    let fields = HashMap::<_, _>::from_iter(url::form_urlencoded::parse(&body));
    let field = |name: &str| {
        fields
            .get(name)
            .map(AsRef::as_ref)
            .ok_or_else(|| Error::malformed(format!("{name} is missing.")))
    };
    let platform = runtime.platform();
    match field("grant_type")? {
        "authorization_code" => {
            clients::redeem(
                platform,
                field("code")?,
                field("client_id")?,
                field("redirect_uri")?,
                field("code_verifier")?,
            )
            .await
        }
        "refresh_token" => {
            clients::refresh(platform, field("refresh_token")?, field("client_id")?).await
        }
        _ => Err(Error {
            code: "unsupported_grant_type",
            ..Error::malformed("Use a code or a refresh token.")
        }),
    }
}

/// `malformed` is OAuth's word, on this route, for a request that can't be read.
fn answer(status: StatusCode, malformed: &str, outcome: Result<impl Serialize>) -> HttpResponse {
    match outcome {
        Ok(body) => HttpResponse::build(status)
            .insert_header((CACHE_CONTROL, "no-store"))
            .json(body),
        Err(error) if error.is_ours() => Problem::from(error).error_response(),
        Err(refusal) => {
            let code = if refusal.code == "malformed" {
                malformed
            } else {
                refusal.code
            };
            HttpResponse::BadRequest()
                .json(json!({"error": code, "error_description": refusal.detail}))
        }
    }
}
