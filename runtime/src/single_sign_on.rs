//! OpenID Connect: the authorization code flow with PKCE, against the one provider that the operator named.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64, Engine};
use delegant_platform::model::addresses::Destination;
use delegant_platform::model::text;
use delegant_platform::people::logins::Login;
use delegant_platform::people::single_sign_on::Vouched;
use delegant_platform::{Error, Result, lifecycle};
use http::header::AUTHORIZATION;
use openidconnect::core::{
    CoreAuthenticationFlow, CoreClient, CoreClientAuthMethod, CoreProviderMetadata,
};
use openidconnect::{
    Audience, AuthType, AuthorizationCode, ClientId, ClientSecret, CsrfToken, EndpointMaybeSet,
    EndpointNotSet, EndpointSet, HttpRequest, HttpResponse, IssuerUrl, Nonce, OAuth2TokenResponse,
    PkceCodeChallenge, PkceCodeVerifier, RedirectUrl, Scope, TokenResponse,
};
use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use url::Url;

use crate::Runtime;
use crate::outbound::{Call, Outbound};

const MAX_ANSWER_BYTES: usize = 1 << 20;
const PATIENCE: std::time::Duration = std::time::Duration::from_secs(15);

type Client = CoreClient<
    EndpointSet,
    EndpointNotSet,
    EndpointNotSet,
    EndpointNotSet,
    EndpointMaybeSet,
    EndpointMaybeSet,
>;

#[derive(Clone, Debug)]
pub struct OpenIdSettings {
    /// Exactly as the provider writes it.
    pub issuer: String,
    pub client_id: String,
    pub client_secret: Option<SecretString>,
    /// Beside `openid`.
    pub scopes: Vec<String>,
    pub groups_claim: String,

    /// Those that an ID token may be meant for as well.
    pub other_audiences: Vec<String>,
    /// An email counts as verified unless the provider says otherwise.
    pub trusts_emails: bool,
}

/// What the browser keeps while it is away at the provider.
#[derive(Serialize, Deserialize)]
pub struct Flow {
    state: String,
    nonce: String,
    verifier: String,
}

impl Runtime {
    /// Gives the address to send the browser to. The provider sends it back to `callback`.
    pub async fn begin_sign_on(
        &self,
        settings: &OpenIdSettings,
        callback: String,
    ) -> Result<(Url, Flow)> {
        let (client, (challenge, verifier)) = (
            self.openid_client(settings, callback).await?,
            PkceCodeChallenge::new_random_sha256(),
        );
        let request = client.authorize_url(
            CoreAuthenticationFlow::AuthorizationCode,
            CsrfToken::new_random,
            Nonce::new_random,
        );
        let (url, state, nonce) = request
            .add_scopes(settings.scopes.iter().cloned().map(Scope::new))
            .set_pkce_challenge(challenge)
            .url();
        Ok((
            url,
            Flow {
                state: state.into_secret(),
                nonce: nonce.secret().clone(),
                verifier: verifier.into_secret(),
            },
        ))
    }

    pub async fn finish_sign_on(
        &self,
        settings: &OpenIdSettings,
        callback: String,
        flow: Flow,
        state: &str,
        code: String,
    ) -> Result<Login> {
        if state != flow.state {
            return Err(Error::forbidden(
                "This sign-in was not begun in this browser. Begin it again.",
            ));
        }
        let client = self.openid_client(settings, callback).await?;
        let outbound = &self.worker.engine.outbound;
        let exchange = client
            .exchange_code(AuthorizationCode::new(code))
            .map_err(failed)?;
        let exchange = exchange.set_pkce_verifier(PkceCodeVerifier::new(flow.verifier));
        let tokens = exchange
            .request_async(&|request| send(outbound, request))
            .await
            .map_err(failed)?;
        let id_token = tokens
            .id_token()
            .ok_or_else(|| Error::forbidden("The provider sent no ID token."))?;
        let is_trusted = |audience: &Audience| settings.other_audiences.contains(audience);
        let verifier = client
            .id_token_verifier()
            .set_other_audience_verifier_fn(is_trusted);
        let verified = id_token
            .claims(&verifier, &Nonce::new(flow.nonce))
            .map_err(failed)?;

        // The groups' claim has no fixed name, so it is read from the text that was just verified.
        let payload = BASE64
            .decode(id_token.to_string().split('.').nth(1).unwrap_or_default())
            .map_err(failed)?;
        let mut claims: Map<String, Value> = serde_json::from_slice(&payload).map_err(failed)?;
        // Entra leaves out more than 200 groups, and names the claim among those that are to be had elsewhere.
        let has_too_many = claims
            .get("_claim_names")
            .is_some_and(|names| names.get(&settings.groups_claim).is_some());
        let lacks_groups = !self.platform().group_roles().is_empty()
            && !claims.contains_key(&settings.groups_claim);
        if let Some(url) = client
            .user_info_url()
            .filter(|_| lacks_groups || !claims.contains_key("email"))
        {
            let request = http::Request::get(url.as_str()).header(
                AUTHORIZATION,
                format!("Bearer {}", tokens.access_token().secret()),
            );
            let answer = send(outbound, request.body(Vec::new()).map_err(failed)?)
                .await
                .map_err(failed)?;
            let more: Map<String, Value> = serde_json::from_slice(answer.body()).map_err(failed)?;
            if more.get("sub") != claims.get("sub") {
                return Err(Error::forbidden(
                    "The provider's user information is not that of the person who signed in.",
                ));
            }
            claims.extend(more);
        }
        let claims = Value::Object(claims);
        let groups = &claims[&settings.groups_claim];
        let are_unknown = has_too_many && groups.is_null();
        let groups = groups
            .as_array()
            .map_or(std::slice::from_ref(groups), Vec::as_slice)
            .iter()
            .filter_map(Value::as_str);
        let vouched = Vouched {
            issuer: verified.issuer().to_string(),
            subject: verified.subject().to_string(),
            email: claims["email"].as_str().map(str::to_owned),
            email_verified: claims
                .get("email_verified")
                .map(|said| *said == true || *said == "true")
                .or(settings.trusts_emails.then_some(true)),
            groups: (!are_unknown).then(|| groups.map(str::to_owned).collect()),
        };
        lifecycle::group_roles::sign_in(self.platform(), vouched).await
    }

    /// Read anew for each sign-in, so that the provider's keys are never stale and its outage does not stop a start.
    async fn openid_client(&self, settings: &OpenIdSettings, callback: String) -> Result<Client> {
        let issuer = IssuerUrl::new(settings.issuer.clone()).map_err(failed)?;
        let outbound = &self.worker.engine.outbound;
        let provider =
            CoreProviderMetadata::discover_async(issuer, &|request| send(outbound, request))
                .await
                .map_err(failed)?;
        let secret = settings
            .client_secret
            .as_ref()
            .map(|secret| ClientSecret::new(secret.expose_secret().to_owned()));
        let ways = provider.token_endpoint_auth_methods_supported();
        let takes_basic =
            ways.is_none_or(|ways| ways.contains(&CoreClientAuthMethod::ClientSecretBasic));
        let client = CoreClient::from_provider_metadata(
            provider,
            ClientId::new(settings.client_id.clone()),
            secret,
        );
        let client = client.set_auth_type(if takes_basic {
            AuthType::BasicAuth
        } else {
            AuthType::RequestBody
        });
        Ok(client.set_redirect_uri(RedirectUrl::new(callback).map_err(failed)?))
    }
}

async fn send(outbound: &Outbound, request: HttpRequest) -> std::io::Result<HttpResponse> {
    let (head, body) = request.into_parts();
    let destination = Destination {
        url: head
            .uri
            .to_string()
            .parse()
            .map_err(std::io::Error::other)?,
        may_be_private: true,
    };
    let answered = async {
        let mut response = outbound
            .send(Call {
                headers: head.headers,
                body: body.into(),
                ..Call::to(destination, head.method)
            })
            .await?;
        let mut answer = HttpResponse::new(response.bytes(MAX_ANSWER_BYTES).await?);
        (*answer.status_mut(), *answer.headers_mut()) =
            (response.status(), response.headers().clone());
        Ok::<_, crate::outbound::OutboundError>(answer)
    };
    tokio::time::timeout(PATIENCE, answered)
        .await?
        .map_err(std::io::Error::other)
}

fn failed(error: impl std::error::Error) -> Error {
    let causes = std::iter::successors(error.source(), |cause| cause.source());
    let said = causes.fold(error.to_string(), |said, cause| format!("{said}: {cause}"));
    Error::conflict(
        "sign_on_failed",
        format!("Single sign-on failed. {}.", text::headline(&said, 400)),
    )
}
