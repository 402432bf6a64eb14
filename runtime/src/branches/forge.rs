//! Opening a pull request on GitHub, GitLab or Gitea. Which one a server is shows by the API that knows the repository.

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD as BASE64, Engine};
use delegant_platform::model::addresses::Destination;
use delegant_platform::model::json;
use delegant_platform::model::text::headline;
use delegant_platform::work::runs::branches::Push;
use http::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE};
use http::{HeaderValue, Method, StatusCode};
use secrecy::ExposeSecret;
use serde_json::{Value, json};
use url::Url;

use super::pull_request_text;
use crate::outbound::{Call, Outbound};
use crate::secrets;

const PATIENCE: Duration = Duration::from_secs(60);
const MAX_ANSWER_BYTES: usize = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Forge {
    GitHub,
    GitLab,
    /// And Forgejo.
    Gitea,
}

/// Where each API would describe the repository.
fn candidates(repository: &Url) -> Vec<(Forge, String)> {
    let origin = repository.origin().ascii_serialization();
    let path = repository.path().trim_matches('/').trim_end_matches(".git");
    // The owner and the name come last, after the folder that the server may be under.
    let (folder, name) = path
        .rmatch_indices('/')
        .nth(1)
        .map_or(("", path), |(slash, _)| path.split_at(slash + 1));
    let gitlab = (
        Forge::GitLab,
        format!("{origin}/api/v4/projects/{}", path.replace('/', "%2F")),
    );
    match repository.host_str().unwrap_or_default() {
        host if host == "github.com" || host.ends_with(".ghe.com") => {
            vec![(Forge::GitHub, format!("https://api.{host}/repos/{name}"))]
        }
        "gitlab.com" => vec![gitlab],
        _ => vec![
            (
                Forge::Gitea,
                format!("{origin}/{folder}api/v1/repos/{name}"),
            ),
            gitlab,
            (Forge::GitHub, format!("{origin}/api/v3/repos/{name}")),
        ],
    }
}

/// Gives its address, or why there is none. Without `base`, it is against the repository's default branch.
pub async fn open_pull_request(
    outbound: &Outbound,
    push: &Push,
    base: Option<String>,
) -> Result<String, String> {
    let destination = push
        .remote
        .destination
        .as_ref()
        .ok_or("The repository is not on a server.")?;
    let token = push
        .remote
        .token
        .as_ref()
        .ok_or("The repository has no token.")?
        .expose_secret();
    let api = Api {
        outbound,
        destination,
        token,
    };
    let opened = tokio::time::timeout(PATIENCE, api.open(push, base)).await;
    let opened = opened.unwrap_or_else(|_| {
        Err("The server did not answer in time. Look there before you try again.".to_owned())
    });
    opened.map_err(|why| secrets::scrub(&why, [token, api.secret()]))
}

struct Api<'a> {
    outbound: &'a Outbound,
    destination: &'a Destination,
    token: &'a str,
}

impl Api<'_> {
    async fn open(&self, push: &Push, base: Option<String>) -> Result<String, String> {
        let (forge, address, default_branch) = self.find().await?;
        let base = base.unwrap_or(default_branch);
        let text = pull_request_text(&push.run, &push.transcript, push.link.as_deref());
        let (route, body, link) = match forge {
            Forge::GitLab => {
                let body = json!({"title": push.title, "source_branch": push.name, "target_branch": base, "description": text});
                ("merge_requests", body, "web_url")
            }
            Forge::GitHub | Forge::Gitea => (
                "pulls",
                json!({"title": push.title, "head": push.name, "base": base, "body": text}),
                "html_url",
            ),
        };
        let (status, answer) = self
            .call(forge, &format!("{address}/{route}"), Some(body))
            .await?;
        let made = answer[link].as_str().and_then(|link| Url::parse(link).ok());
        let made =
            made.filter(|link| status.is_success() && matches!(link.scheme(), "http" | "https"));
        made.map(String::from).ok_or_else(|| {
            format!(
                "{forge:?} answered {status}: {}",
                headline(&answer.to_string(), 300)
            )
        })
    }

    /// The kind of server, the repository's address in its API, and its default branch.
    async fn find(&self) -> Result<(Forge, String, String), String> {
        let mut statuses = Vec::new();
        for (forge, address) in candidates(&self.destination.url) {
            let (status, answer) = self.call(forge, &address, None).await?;
            if let Some(branch) = answer["default_branch"]
                .as_str()
                .filter(|_| status.is_success())
            {
                return Ok((forge, address, branch.to_owned()));
            }
            statuses.push(format!("as {forge:?}, {}", status.as_u16()));
        }
        Err(format!(
            "The server's API did not show the repository ({}). The token must be able to use it.",
            statuses.join("; ")
        ))
    }

    /// Of `user:password`, the password.
    fn secret(&self) -> &str {
        self.token
            .split_once(':')
            .map_or(self.token, |(_, password)| password)
    }

    async fn call(
        &self,
        forge: Forge,
        address: &str,
        body: Option<Value>,
    ) -> Result<(StatusCode, Value), String> {
        let url = Url::parse(address).map_err(|error| error.to_string())?;
        let method = if body.is_some() {
            Method::POST
        } else {
            Method::GET
        };
        let mut call = Call::to(
            Destination {
                url,
                ..self.destination.clone()
            },
            method,
        );
        let credential = match forge {
            Forge::Gitea if self.token.contains(':') => {
                format!("Basic {}", BASE64.encode(self.token))
            }
            _ => format!("Bearer {}", self.secret()),
        };
        let mut credential =
            HeaderValue::from_str(&credential).map_err(|error| error.to_string())?;
        credential.set_sensitive(true);
        call.headers.insert(AUTHORIZATION, credential);
        for header in [ACCEPT, CONTENT_TYPE] {
            call.headers
                .insert(header, HeaderValue::from_static("application/json"));
        }
        call.body = body.map(|body| body.to_string().into()).unwrap_or_default();
        let mut response = self
            .outbound
            .send(call)
            .await
            .map_err(|error| error.to_string())?;
        let answer = response
            .bytes(MAX_ANSWER_BYTES)
            .await
            .map_err(|error| error.to_string())?;
        Ok((
            response.status(),
            json::parse_if_modest(&answer).unwrap_or_default(),
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_api_is_asked_at_its_own_address() {
        let addresses = |url: &str| {
            Vec::from_iter(
                candidates(&url.parse().unwrap())
                    .into_iter()
                    .map(|(_, address)| address),
            )
        };
        assert_eq!(
            addresses("https://github.com/acme/shop.git"),
            ["https://api.github.com/repos/acme/shop"]
        );
        assert_eq!(
            addresses("https://gitlab.com/acme/web/shop/"),
            ["https://gitlab.com/api/v4/projects/acme%2Fweb%2Fshop"]
        );
        assert_eq!(
            addresses("https://example.com:8443/git/acme/shop.git")[0],
            "https://example.com:8443/git/api/v1/repos/acme/shop"
        );
    }
}
