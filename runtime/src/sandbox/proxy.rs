//! A command's only way out of the sandbox: an HTTP proxy to the hosts on its agent's list, behind the address guard.
//!
//! It listens on a socket file. Inside, `delegant relay` leads from a loopback port to that, and starts the command.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Duration;

use delegant_platform::kernel::permit::ToolPermit;
use delegant_platform::model::addresses::SUBAGENT_MARKER;
use delegant_platform::model::hosts::{self, Contact, ContactOutcome};
use delegant_platform::model::text::clip;
use futures_util::{StreamExt, stream};
use parking_lot::Mutex;
use tempfile::TempDir;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpStream, UnixListener, UnixStream};
use url::{Position, Url};

use super::failure;
use crate::calling::answer::ToolResult;
use crate::outbound::{self, OutboundError};

/// Where a command finds them.
pub const PROXY_SOCKET: &str = "/run/delegant/proxy";
pub const PROXY_PORT: u16 = 3128;
const MAX_CONNECTIONS: usize = 64;
const MAX_HEAD_BYTES: usize = 32 << 10;
const HEAD_PATIENCE: Duration = Duration::from_secs(30);
/// Of each outcome, so that a flood of refusals can't hide a host that was reached.
const MAX_LISTED: usize = 50;
const LOOPBACK: [&str; 3] = ["localhost", "127.0.0.1", "[::1]"];

pub struct Proxy {
    hosts: Vec<String>,
    permit: ToolPermit,
    for_subagent: bool,
    folder: TempDir,
    listener: UnixListener,
    contacts: Mutex<BTreeSet<Contact>>,
}

/// What the sandbox needs in order to lead a command to a proxy.
pub struct Route {
    pub(super) socket: PathBuf,
    pub(super) variables: Vec<(&'static str, String)>,
}

/// A request's head, and what came with it.
struct Asked {
    url: Url,
    /// What the host is sent first.
    opening: Vec<u8>,
    is_tunnel: bool,
}

impl Proxy {
    pub fn open(hosts: Vec<String>, permit: ToolPermit, for_subagent: bool) -> ToolResult<Self> {
        let unopened = |error| failure(format!("The proxy can't be opened: {error}."));
        let folder = tempfile::Builder::new()
            .permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700))
            .tempdir()
            .map_err(unopened)?;
        let listener = UnixListener::bind(folder.path().join("proxy")).map_err(unopened)?;
        Ok(Self {
            hosts,
            permit,
            for_subagent,
            folder,
            listener,
            contacts: Mutex::default(),
        })
    }

    pub fn route(&self) -> Route {
        let address = format!("http://127.0.0.1:{PROXY_PORT}");
        let mut variables = Vec::from(
            ["HTTP_PROXY", "http_proxy", "HTTPS_PROXY", "https_proxy"]
                .map(|name| (name, address.clone())),
        );
        variables.push(("NODE_USE_ENV_PROXY", "1".to_owned()));
        // A command's own servers are on its loopback, unless the list means the host's by that.
        if !self
            .hosts
            .iter()
            .any(|entry| LOOPBACK.iter().any(|name| entry.starts_with(name)))
        {
            variables.extend(
                ["NO_PROXY", "no_proxy"].map(|name| (name, "localhost,127.0.0.1,::1".to_owned())),
            );
        }
        Route {
            socket: self.folder.path().join("proxy"),
            variables,
        }
    }

    /// Serves for as long as the command takes.
    pub async fn during<T>(&self, command: impl Future<Output = T>) -> T {
        let clients = stream::unfold((), async |()| {
            Some((self.listener.accept().await.ok()?.0, ()))
        });
        let serving = async {
            clients
                .for_each_concurrent(MAX_CONNECTIONS, async |client| {
                    drop(self.serve(client).await)
                })
                .await;
            std::future::pending().await
        };
        tokio::select! {
            ended = command => ended,
            never = serving => never,
        }
    }

    pub fn contacts(&self) -> Vec<Contact> {
        self.contacts.lock().iter().cloned().collect()
    }

    async fn serve(&self, mut client: UnixStream) -> std::io::Result<()> {
        let Some(asked) =
            tokio::time::timeout(HEAD_PATIENCE, self.read_head(&mut client)).await??
        else {
            return answer(client, "400 Bad Request", "This is an HTTP proxy.").await;
        };
        let host = format!(
            "{}:{}",
            asked.url.host_str().unwrap_or_default(),
            asked.url.port_or_known_default().unwrap_or_default()
        );
        let connected = self.connect(&asked.url).await;
        self.note(
            &host,
            connected
                .as_ref()
                .map_or_else(|(outcome, _)| *outcome, |_| ContactOutcome::Reached),
        );
        let mut server = match connected {
            Ok(server) => server,
            Err((ContactOutcome::Refused, why)) => {
                return answer(client, "403 Forbidden", &why).await;
            }
            Err((_, why)) => return answer(client, "502 Bad Gateway", &why).await,
        };
        if asked.is_tunnel {
            client.write_all(b"HTTP/1.1 200 Connected\r\n\r\n").await?;
        }
        server.write_all(&asked.opening).await?;
        tokio::io::copy_bidirectional(&mut client, &mut server)
            .await
            .map(drop)
    }

    /// A name that is not on the list is not even resolved, since a query to a name server can carry a secret.
    async fn connect(&self, url: &Url) -> Result<TcpStream, (ContactOutcome, String)> {
        let host = url.host_str().unwrap_or_default();
        if !hosts::allows(
            &self.hosts,
            host,
            url.port_or_known_default().unwrap_or_default(),
        ) {
            return Err((
                ContactOutcome::Refused,
                format!(
                    "{} is not among this agent's hosts.",
                    &url[Position::BeforeHost..Position::AfterPort]
                ),
            ));
        }
        let destination = self
            .permit
            .destination(url.as_str())
            .map_err(|error| (ContactOutcome::Refused, error.public_detail().to_owned()))?;
        outbound::connect(&destination)
            .await
            .map_err(|error| match error {
                OutboundError::Private { .. } => (ContactOutcome::Refused, error.to_string()),
                _ => (ContactOutcome::Unreachable, error.to_string()),
            })
    }

    fn note(&self, host: &str, outcome: ContactOutcome) {
        let mut contacts = self.contacts.lock();
        if contacts
            .iter()
            .filter(|contact| contact.outcome == outcome)
            .count()
            < MAX_LISTED
        {
            contacts.insert(Contact {
                host: clip(host, 260).to_owned(),
                outcome,
            });
        }
    }

    /// `None` for anything but a request to a proxy.
    async fn read_head(&self, client: &mut UnixStream) -> std::io::Result<Option<Asked>> {
        let mut received = Vec::new();
        while received.len() < MAX_HEAD_BYTES && client.read_buf(&mut received).await? > 0 {
            let mut headers = [httparse::EMPTY_HEADER; 100];
            let mut request = httparse::Request::new(&mut headers);
            match request.parse(&received) {
                Ok(httparse::Status::Partial) => {}
                Ok(httparse::Status::Complete(end)) => {
                    return Ok(self.asked(&request, &received[end..]));
                }
                Err(_) => break,
            }
        }
        Ok(None)
    }

    fn asked(&self, request: &httparse::Request<'_, '_>, rest: &[u8]) -> Option<Asked> {
        let (method, target) = (request.method?, request.path?);
        if method == "CONNECT" {
            return Some(Asked {
                url: Url::parse(&format!("https://{target}")).ok()?,
                opening: rest.to_vec(),
                is_tunnel: true,
            });
        }
        let url = Url::parse(target)
            .ok()
            .filter(|url| url.scheme() == "http")?;
        let path = &url[Position::BeforePath..Position::AfterQuery];
        let host = &url[Position::BeforeHost..Position::AfterPort];
        // Closed after one answer, because the client's next request may be for another host.
        let mut opening =
            format!("{method} {path} HTTP/1.1\r\nHost: {host}\r\nConnection: close\r\n")
                .into_bytes();
        if self.for_subagent {
            opening.extend(format!("{SUBAGENT_MARKER}: 1\r\n").bytes());
        }
        for header in request.headers.iter() {
            let name = header.name.to_ascii_lowercase();
            if !["host", "connection", "keep-alive"].contains(&name.as_str())
                && !name.starts_with("proxy-")
            {
                opening.extend([header.name.as_bytes(), b": ", header.value, b"\r\n"].concat());
            }
        }
        opening.extend([b"\r\n", rest].concat());
        Some(Asked {
            url,
            opening,
            is_tunnel: false,
        })
    }
}

async fn answer(mut client: UnixStream, status: &str, why: &str) -> std::io::Result<()> {
    let length = why.len() + 1;
    let answer = format!(
        "HTTP/1.1 {status}\r\nContent-Type: text/plain\r\nContent-Length: {length}\r\nConnection: close\r\n\r\n{why}\n"
    );
    client.write_all(answer.as_bytes()).await
}
