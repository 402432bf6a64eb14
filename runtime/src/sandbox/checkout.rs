//! Cloning a team's repository. It is the one time that git runs outside the sandbox, into a folder that is still empty.

use std::path::Path;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD as BASE64, Engine};
use delegant_platform::resources::repositories::Remote;
use secrecy::ExposeSecret;
use tokio::process::Command;

use super::watch::watch;
use super::{Job, SandboxLimits, failure};
use crate::calling::answer::ToolResult;
use crate::outbound;

const PATIENCE: Duration = Duration::from_secs(600);
const KEPT_VARIABLES: [&str; 4] = ["PATH", "SSL_CERT_FILE", "SSL_CERT_DIR", "GIT_SSL_CAINFO"];

#[expect(
    clippy::disallowed_methods,
    reason = "git only clones here, into an empty folder"
)]
pub(super) async fn clone(remote: Remote, into: &Path, limits: SandboxLimits) -> ToolResult<()> {
    let mut command = Command::new("git");
    let inherit = |names: &[&'static str]| {
        names
            .iter()
            .filter_map(|name| Some((*name, std::env::var_os(name)?)))
            .collect::<Vec<_>>()
    };
    command
        .env_clear()
        .envs(inherit(&KEPT_VARIABLES))
        .env("GIT_TERMINAL_PROMPT", "0")
        .env("GIT_CONFIG_NOSYSTEM", "1");
    let mut settings = vec![("http.followRedirects", "false".to_owned())];
    match &remote.destination {
        None => drop(command.env("GIT_ALLOW_PROTOCOL", "file")),
        Some(destination) => {
            command.env("GIT_ALLOW_PROTOCOL", "http:https");
            if destination.may_be_private {
                command
                    .envs(inherit(&outbound::PROXY_VARIABLES))
                    .envs(inherit(&["NO_PROXY", "no_proxy"]));
            } else if let Some(pin) = outbound::pinned(&destination.url).await.map_err(failure)? {
                settings.push(("http.curloptResolve", pin));
            }
        }
    }
    if let Some(token) = remote.token.as_ref().map(ExposeSecret::expose_secret) {
        let pair = if token.contains(':') {
            token.to_owned()
        } else {
            format!("x-access-token:{token}")
        };
        settings.push((
            "http.extraHeader",
            format!("Authorization: Basic {}", BASE64.encode(pair)),
        ));
    }
    // Variables keep the token out of the process list and out of the clone's own settings.
    command.env("GIT_CONFIG_COUNT", settings.len().to_string());
    for (number, (key, value)) in settings.into_iter().enumerate() {
        command
            .env(format!("GIT_CONFIG_KEY_{number}"), key)
            .env(format!("GIT_CONFIG_VALUE_{number}"), value);
    }
    command.args([
        "clone",
        "--quiet",
        "--no-local",
        "--no-tags",
        "--depth=50",
        "--template=",
        "--no-checkout",
    ]);
    // An operator has vouched for a folder, which seldom belongs to the server's user.
    command.args(
        remote
            .destination
            .is_none()
            .then_some("--upload-pack=git -c safe.directory='*' upload-pack"),
    );
    command
        .args(remote.branch.map(|branch| format!("--branch={branch}")))
        .arg("--")
        .arg(&remote.url)
        .arg(into);
    let cloned = watch(
        command,
        Job {
            patience: PATIENCE,
            ..Job::new("", [""])
        },
        limits,
        Some(into),
    )
    .await;
    cloned
        .and_then(|finished| finished.output())
        .map(drop)
        .map_err(|error| failure(format!("The repository can't be cloned. {error}")))
}
