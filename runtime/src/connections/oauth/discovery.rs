//! Beginning a sign-in: finding the server's issuer, becoming its client, and making the link for the person.

use std::sync::Arc;

use delegant_platform::model::addresses::is_plainly_private;
use delegant_platform::resources::connections::{OAuth, Reach};
use http::header::{ACCEPT, CONTENT_TYPE, WWW_AUTHENTICATE};
use http::{HeaderValue, Method};
use rmcp::transport::auth::OAuthClientConfig;
use rmcp::transport::{
    AuthError, AuthorizationManager, InMemoryStateStore, OAuthHttpClient, OAuthHttpClientFuture,
    OAuthHttpRedirectPolicy, OAuthHttpRequest, StateStore,
};
use secrecy::ExposeSecret;
use serde_json::{Value, json};
use url::Url;

use super::grant::{Begun, Client, Issuer, MAX_ANSWER_BYTES};
use crate::outbound::Call;

impl OAuthHttpClient for Issuer {
    fn execute(&self, asked: OAuthHttpRequest) -> OAuthHttpClientFuture<'_> {
        Box::pin(async move {
            let (head, body) = asked.request.into_parts();
            let mut call = Call::to(self.destination(&head.uri.to_string())?, head.method);
            (call.headers, call.body) = (head.headers, body.into());
            let origin = call.url.origin();
            let mut response = match asked.redirect_policy {
                OAuthHttpRedirectPolicy::Follow => {
                    self.outbound
                        .follow(call, |url| url.origin() == origin)
                        .await?
                }
                _ => self.outbound.send(call).await?,
            };
            // The library may probe the MCP address itself, whose stream would never end.
            let is_stream = response
                .headers()
                .get("content-type")
                .is_some_and(|kind| kind.as_bytes().starts_with(b"text/event-stream"));
            let mut answer = http::Response::new(if is_stream {
                Vec::new()
            } else {
                response.bytes(MAX_ANSWER_BYTES).await?
            });
            (*answer.status_mut(), *answer.headers_mut()) =
                (response.status(), response.headers().clone());
            Ok(answer)
        })
    }
}

/// How the server refuses a request without a token. That may be the only place where it names its issuer and its scopes,
/// and the library by itself asks with GET, which many servers don't answer.
async fn challenge(issuer: &Issuer) -> Option<String> {
    let mut call = Call::to(issuer.server.clone(), Method::POST);
    call.headers
        .insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    call.headers.insert(
        ACCEPT,
        HeaderValue::from_static("application/json, text/event-stream"),
    );
    call.body = json!({"jsonrpc": "2.0", "id": 0, "method": "tools/list"})
        .to_string()
        .into();
    let refusal = issuer.outbound.send(call).await.ok()?;
    let challenge = refusal.headers().get(WWW_AUTHENTICATE)?;
    Some(challenge.to_str().ok()?.to_owned())
}

/// Gives the link, its state, and what is needed when the browser comes back.
pub async fn begin(
    issuer: &Issuer,
    reach: &Reach,
    terms: &OAuth,
    redirect_uri: &Url,
) -> Result<(Url, String, Begun), AuthError> {
    let unfit = |why: &str| AuthError::MetadataError(why.to_owned());
    let mut manager = AuthorizationManager::new_with_oauth_http_client(
        &reach.connection.address,
        Arc::new(issuer.clone()),
    )
    .await?;
    let states = InMemoryStateStore::new();
    manager.set_state_store(states.clone());
    let challenge = challenge(issuer).await;
    let metadata = manager
        .resolve_metadata_from_challenge(challenge.as_deref())
        .await?
        .metadata;
    // The library would go on, and the standard says not to.
    if metadata.code_challenge_methods_supported.is_none() {
        return Err(unfit("the server names no issuer that supports PKCE"));
    }
    manager.set_metadata(metadata.clone());
    let scopes = if terms.scopes.is_empty() {
        manager.select_initial_scopes(&[]).await
    } else {
        terms.scopes.clone()
    };
    let scopes = Vec::from_iter(scopes.iter().map(String::as_str));

    // An issuer may refuse a web application whose address is loopback or not HTTPS.
    let kind = if redirect_uri.scheme() == "https" && !is_plainly_private(redirect_uri) {
        "web"
    } else {
        "native"
    };
    let mut client = OAuthClientConfig::new(
        terms.client_id.clone().unwrap_or_default(),
        redirect_uri.as_str(),
    )
    .with_application_type(kind);
    client.client_secret = reach
        .client_secret
        .as_ref()
        .map(|secret| secret.expose_secret().to_owned());
    manager.configure_client(client.clone())?;
    if terms.client_id.is_none() {
        client = manager
            .register_client("Delegant", redirect_uri.as_str(), &scopes)
            .await?;
    }

    let link = Url::parse(&manager.get_authorization_url(&scopes).await?).ok();
    let link = link
        .filter(|link| matches!(link.scheme(), "http" | "https"))
        .ok_or_else(|| unfit("its sign-in is no web page"))?;
    let parameter = |name: &str| {
        link.query_pairs()
            .find(|(other, _)| other == name)
            .unwrap_or_default()
            .1
            .into_owned()
    };
    let state = parameter("state");
    let stored = states
        .load(&state)
        .await?
        .ok_or_else(|| unfit("its sign-in address has a state of its own"))?;
    let methods = metadata
        .additional_fields
        .get("token_endpoint_auth_methods_supported")
        .and_then(Value::as_array);
    let begun = Begun {
        client: Client {
            token_endpoint: metadata.token_endpoint.clone(),
            id: client.client_id,
            secret: client.client_secret,
            sends_basic: methods
                .is_none_or(|methods| methods.contains(&"client_secret_basic".into())),
            resource: parameter("resource"),
        },
        redirect_uri: redirect_uri.to_string(),
        verifier: stored.pkce_verifier,
        issuer: stored.expected_issuer,
        requires_issuer: stored.require_issuer,
    };
    Ok((link, state, begun))
}
