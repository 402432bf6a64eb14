//! Git on a team's repository. It runs outside the sandbox, and so only in a folder that nothing else has written to,
//! where it checks out no file.

use std::path::{Path, PathBuf};
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD as BASE64, Engine};
use delegant_platform::resources::repositories::Remote;
use secrecy::ExposeSecret;
use tempfile::TempDir;
use tokio::process::Command;

use super::watch::watch;
use super::{Job, Sandbox, SandboxLimits, failure};
use crate::calling::answer::{ToolError, ToolResult};
use crate::{outbound, secrets};

const PATIENCE: Duration = Duration::from_secs(600);
const KEPT_VARIABLES: [&str; 4] = ["PATH", "SSL_CERT_FILE", "SSL_CERT_DIR", "GIT_SSL_CAINFO"];
const MAX_OUTPUT_BYTES: usize = 32 << 20;

pub struct Git {
    remote: Remote,
    folder: PathBuf,
    limits: SandboxLimits,
    settings: Vec<(&'static str, String)>,
    _scratch: Option<TempDir>,
}

/// A file of a commit.
pub struct Blob {
    pub path: String,
    pub id: String,
    pub bytes: usize,
}

impl Git {
    pub(super) async fn in_folder(
        sandbox: &Sandbox,
        remote: Remote,
        folder: &Path,
    ) -> ToolResult<Self> {
        let mut settings = vec![
            ("http.followRedirects", "false".to_owned()),
            ("gc.auto", "0".to_owned()),
            ("maintenance.auto", "false".to_owned()),
        ];
        if let Some(destination) = remote
            .destination
            .as_ref()
            .filter(|destination| !destination.may_be_private)
        {
            let pin = outbound::pinned(&destination.url).await.map_err(failure)?;
            settings.extend(pin.map(|pin| ("http.curloptResolve", pin)));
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
        Ok(Self {
            remote,
            folder: folder.to_owned(),
            limits: sandbox.limits,
            settings,
            _scratch: None,
        })
    }

    /// In an empty repository that lasts as long as this does.
    pub async fn scratch(sandbox: &Sandbox, remote: Remote) -> ToolResult<Self> {
        let scratch = tempfile::tempdir().map_err(ToolError::ours)?;
        let git = Self::in_folder(sandbox, remote, scratch.path()).await?;
        git.run(&["init", "--quiet", "--bare", "--template="])
            .await?;
        Ok(Self {
            _scratch: Some(scratch),
            ..git
        })
    }

    /// The branch that the repository was registered with, or else its default.
    pub fn usual_ref(&self) -> &str {
        self.remote.branch.as_deref().unwrap_or("HEAD")
    }

    pub fn set(&mut self, key: &'static str, value: &str) {
        self.settings.push((key, value.to_owned()));
    }

    /// The commit of a branch there, or of a ref that is named in full.
    pub async fn tip(&self, name: &str) -> ToolResult<Option<String>> {
        let listed = self.on_remote("ls-remote", &[], &[name]).await?;
        let is_it = |full: &str| full == name || full.strip_prefix("refs/heads/") == Some(name);
        let mut refs = listed.lines().filter_map(|line| line.split_once('\t'));
        Ok(refs
            .find(|(_, full)| is_it(full))
            .map(|(commit, _)| commit.to_owned()))
    }

    /// Gives the commit that the name stands for.
    pub async fn fetch(&self, name: &str, depth: u32) -> ToolResult<String> {
        self.on_remote(
            "fetch",
            &["--quiet", "--no-tags", &format!("--depth={depth}")],
            &[name],
        )
        .await?;
        self.run(&["rev-parse", "--verify", "FETCH_HEAD^{commit}"])
            .await
    }

    /// The files under a folder, by their paths in it. Links and submodules are left out.
    pub async fn blobs(&self, commit: &str, folder: &str) -> ToolResult<Vec<Blob>> {
        let listed = self
            .run(&[
                "ls-tree",
                "-r",
                "-z",
                "--long",
                &format!("{commit}:{folder}"),
            ])
            .await;
        let listed =
            listed.map_err(|error| error.reworded(|_| format!("It has no folder {folder:?}.")))?;
        let blob = |line: &str| {
            let (facts, path) = line.split_once('\t')?;
            let ["100644" | "100755", _, id, bytes] = Vec::from_iter(facts.split_whitespace())[..]
            else {
                return None;
            };
            Some(Blob {
                path: path.to_owned(),
                id: id.to_owned(),
                bytes: bytes.parse().ok()?,
            })
        };
        Ok(listed.split('\0').filter_map(blob).collect())
    }

    pub async fn content(&self, blob: &Blob) -> ToolResult<Vec<u8>> {
        self.fed(&["cat-file", "blob", &blob.id], Vec::new()).await
    }

    /// `options` go before the repository's address, and `rest` after it.
    pub async fn on_remote(
        &self,
        command: &str,
        options: &[&str],
        rest: &[&str],
    ) -> ToolResult<String> {
        let service = if command == "push" {
            "receive-pack"
        } else {
            "upload-pack"
        };
        // An operator has vouched for a folder, which seldom belongs to the server's user.
        let trusting = format!("--{service}=git -c safe.directory='*' {service}");
        let trusting = Vec::from_iter(
            self.remote
                .destination
                .is_none()
                .then_some(trusting.as_str()),
        );
        self.run(
            &[
                &[command],
                options,
                &trusting,
                &["--", &self.remote.url],
                rest,
            ]
            .concat(),
        )
        .await
    }

    pub async fn run(&self, arguments: &[&str]) -> ToolResult<String> {
        let output = self.fed(arguments, Vec::new()).await?;
        Ok(String::from_utf8_lossy(&output).trim_end().to_owned())
    }

    #[expect(
        clippy::disallowed_methods,
        reason = "git checks out no file here, and its folder is its own"
    )]
    pub async fn fed(&self, arguments: &[&str], input: Vec<u8>) -> ToolResult<Vec<u8>> {
        let mut command = Command::new("git");
        let inherit = |names: &[&'static str]| {
            Vec::from_iter(
                names
                    .iter()
                    .filter_map(|name| Some((*name, std::env::var_os(name)?))),
            )
        };
        command
            .env_clear()
            .envs(inherit(&KEPT_VARIABLES))
            .env("GIT_TERMINAL_PROMPT", "0")
            .env("GIT_CONFIG_NOSYSTEM", "1");
        let destination = self.remote.destination.as_ref();
        command.env(
            "GIT_ALLOW_PROTOCOL",
            if destination.is_some() {
                "http:https"
            } else {
                "file"
            },
        );
        if destination.is_some_and(|destination| destination.may_be_private) {
            command
                .envs(inherit(&outbound::PROXY_VARIABLES))
                .envs(inherit(&["NO_PROXY", "no_proxy"]));
        }
        // Variables keep the token out of the process list and out of the clone's own settings.
        command.env("GIT_CONFIG_COUNT", self.settings.len().to_string());
        for (number, (key, value)) in self.settings.iter().enumerate() {
            command
                .env(format!("GIT_CONFIG_KEY_{number}"), key)
                .env(format!("GIT_CONFIG_VALUE_{number}"), value);
        }
        command.current_dir(&self.folder).args(arguments);
        let job = Job {
            patience: PATIENCE,
            input,
            max_output: MAX_OUTPUT_BYTES,
            ..Job::new("", [""])
        };
        let output = watch(command, job, self.limits, Some(&self.folder))
            .await?
            .output();
        let token = self.remote.token.iter().map(ExposeSecret::expose_secret);
        let output = output.map_err(|error| error.reworded(|told| secrets::scrub(&told, token)))?;
        if output.is_cut() {
            return Err(failure(format!(
                "Git gave over {} MiB.",
                MAX_OUTPUT_BYTES >> 20
            )));
        }
        Ok(output.start)
    }
}
