//! The one client for every HTTP call that the server makes: it has timeouts, a size cap and the address guard.

use std::error::Error;
use std::iter::successors;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use delegant_platform::kernel::share::{Holding, Share};
use delegant_platform::model::addresses::{
    Destination, SUBAGENT_MARKER, is_plainly_private, is_public,
};
use http::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE};
use http::{HeaderMap, HeaderValue, Method, StatusCode};
use quick_cache::sync::Cache;
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use reqwest::{Certificate, Client, ClientBuilder, Upgraded, redirect};
use tokio::net::TcpStream;
use url::Url;

const MAX_REDIRECTS: usize = 5;
const MAX_AUTHORITIES: usize = 64;
pub(crate) const PROXY_VARIABLES: [&str; 6] = [
    "HTTPS_PROXY",
    "https_proxy",
    "HTTP_PROXY",
    "http_proxy",
    "ALL_PROXY",
    "all_proxy",
];

/// Clones share their connections. Only [`Self::follow`] follows redirects, and it takes no key elsewhere.
#[derive(Clone)]
pub struct Outbound {
    /// For addresses that a team chose. It uses no proxy, because a proxy would resolve names out of the guard's sight.
    guarded: Client,
    /// For trusted private addresses, which mean nothing to a proxy on another machine.
    direct: Client,
    /// For other trusted addresses. It obeys the proxy variables.
    proxied: Client,
    response_bytes: usize,
    share: Share,
    /// The same client with a private authority's certificate too, by that certificate.
    trusting: Arc<Cache<String, Self>>,
}

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub connect: Duration,
    /// The longest silence before or within a response.
    pub idle: Duration,
    pub response_bytes: usize,
}

impl Default for Limits {
    fn default() -> Self {
        // A model may reason for minutes in silence, and a stream spends some hundred bytes on each token.
        Self {
            connect: Duration::from_secs(10),
            idle: Duration::from_secs(300),
            response_bytes: 64 << 20,
        }
    }
}

#[derive(Clone)]
pub struct Call {
    pub method: Method,
    pub url: Url,
    pub headers: HeaderMap,
    pub body: Bytes,
    /// An operator entered this address or allowed its host.
    pub may_be_private: bool,
    /// Adds the marker that our own routes refuse.
    pub for_subagent: bool,
}

/// Messages name the host and never the URL, whose path or query may hold a secret.
#[derive(Clone, Debug, thiserror::Error)]
pub enum OutboundError {
    #[error(
        "{host} is a private or loopback address; an operator can allow it in DELEGANT_ALLOW_HOSTS"
    )]
    Private { host: String },
    #[error("only http and https addresses can be called")]
    NotHttp,
    #[error("{host} is unreachable: {cause}")]
    Unreachable { host: String, cause: String },
    #[error("it was redirected too many times")]
    Redirected,
    #[error("{host} timed out")]
    Silent { host: String },
    #[error("the connection to {host} broke: {cause}")]
    Broken { host: String, cause: String },
    #[error("the response from {host} is larger than {limit} bytes")]
    TooLarge { host: String, limit: usize },
    #[error(
        "the response from {host} was dropped, because the team holds all of its share of the server's memory"
    )]
    NoRoom { host: String },
}

impl Outbound {
    /// Loads the system's certificates, so make one and clone it.
    pub fn new() -> Result<Self, reqwest::Error> {
        Self::with_limits(Limits::default())
    }

    pub fn with_limits(limits: Limits) -> Result<Self, reqwest::Error> {
        Self::with(limits, &[])
    }

    /// The same client, which also trusts the authorities in this PEM.
    pub fn trusting(&self, pem: &str) -> Result<Self, reqwest::Error> {
        let make = || {
            Self::with(
                Limits::default(),
                &Certificate::from_pem_bundle(pem.as_bytes())?,
            )
        };
        Ok(self
            .trusting
            .get_or_insert_with(pem, make)?
            .drawing_on(self.share.clone()))
    }

    #[expect(clippy::disallowed_methods, reason = "this is the outbound client")]
    fn with(limits: Limits, authorities: &[Certificate]) -> Result<Self, reqwest::Error> {
        let builder = || {
            ClientBuilder::new()
                .user_agent(concat!("delegant/", env!("CARGO_PKG_VERSION")))
                .redirect(redirect::Policy::none())
                // A WebSocket begins with an upgrade, which HTTP/2 does not have.
                .http1_only()
                .tls_certs_merge(authorities.to_vec())
                .connect_timeout(limits.connect)
                .read_timeout(limits.idle)
        };
        let guarded = builder().no_proxy().dns_resolver(PublicResolver).build()?;
        let direct = builder().no_proxy().build()?;
        let has_proxy = PROXY_VARIABLES
            .iter()
            .any(|name| std::env::var_os(name).is_some());
        let proxied = if has_proxy {
            builder().build()?
        } else {
            direct.clone()
        };
        Ok(Self {
            guarded,
            direct,
            proxied,
            response_bytes: limits.response_bytes,
            share: Share::default(),
            trusting: Arc::new(Cache::new(MAX_AUTHORITIES)),
        })
    }

    /// The same client, with what is read of its responses counted against a team's share of memory.
    pub fn drawing_on(&self, share: Share) -> Self {
        Self {
            share,
            ..self.clone()
        }
    }

    fn client(&self, url: &Url, may_be_private: bool) -> Result<&Client, OutboundError> {
        admit(url, may_be_private)?;
        Ok(match may_be_private {
            false => &self.guarded,
            true if is_plainly_private(url) => &self.direct,
            true => &self.proxied,
        })
    }

    /// Follows redirects to `trusted` addresses, if the call changes nothing or is told to be sent again as it is (307
    /// and 308). A call that changes nothing also goes elsewhere, but without its headers and to nothing private.
    pub async fn follow(
        &self,
        mut call: Call,
        trusted: impl Fn(&Url) -> bool,
    ) -> Result<Response, OutboundError> {
        for _ in 0..=MAX_REDIRECTS {
            let response = self.send(call.clone()).await?;
            let location = response
                .headers()
                .get(http::header::LOCATION)
                .and_then(|location| location.to_str().ok());
            let next = location.and_then(|location| call.url.join(location).ok());
            let is_resent = matches!(
                response.status(),
                StatusCode::TEMPORARY_REDIRECT | StatusCode::PERMANENT_REDIRECT
            );
            match next.filter(|_| response.status().is_redirection()) {
                Some(url) if trusted(&url) && (is_resent || call.method.is_safe()) => {
                    call.url = url
                }
                Some(url) if call.method.is_safe() => {
                    call = Call {
                        url,
                        headers: HeaderMap::new(),
                        may_be_private: false,
                        ..call
                    };
                }
                _ => return Ok(response),
            }
        }
        Err(OutboundError::Redirected)
    }

    /// Returns once the head of the response has arrived, whatever its status.
    pub async fn send(&self, mut call: Call) -> Result<Response, OutboundError> {
        let client = self.client(&call.url, call.may_be_private)?;
        if call.for_subagent {
            call.headers
                .insert(SUBAGENT_MARKER, HeaderValue::from_static("1"));
        }
        let host = host_of(&call.url);
        match client
            .request(call.method, call.url)
            .headers(call.headers)
            .body(call.body)
            .send()
            .await
        {
            Ok(inner) => Ok(Response {
                inner,
                read: 0,
                limit: self.response_bytes,
                kept: 0,
                holding: self.share.holding(),
            }),
            Err(error) => Err(explain(error, host)),
        }
    }
}

/// The guard's decision on a URL as written. A name passes here, and is judged by what it resolves to on connecting.
pub fn admit(url: &Url, may_be_private: bool) -> Result<(), OutboundError> {
    if !matches!(url.scheme(), "http" | "https") {
        return Err(OutboundError::NotHttp);
    }
    if !may_be_private && url.domain().is_none() && is_plainly_private(url) {
        return Err(OutboundError::Private {
            host: url.host_str().unwrap_or_default().to_owned(),
        });
    }
    Ok(())
}

/// For a program that connects by itself: a name's public addresses in curl's `--resolve` form, or nothing for an address.
pub(crate) async fn pinned(url: &Url) -> Result<Option<String>, Box<dyn Error + Send + Sync>> {
    admit(url, false)?;
    let Some(name) = url.domain() else {
        return Ok(None);
    };
    let addresses = PublicResolver.resolve(name.parse()?).await?;
    let written = addresses.map(|address| address.to_string().trim_end_matches(":0").to_owned());
    Ok(Some(format!(
        "{name}:{}:{}",
        url.port_or_known_default().unwrap_or(443),
        written.collect::<Vec<_>>().join(",")
    )))
}

/// A plain connection, for the sandbox's proxy. It is made to the very addresses that the guard has checked.
pub(crate) async fn connect(destination: &Destination) -> Result<TcpStream, OutboundError> {
    let Destination {
        url,
        may_be_private,
    } = destination;
    let host = url.host_str().unwrap_or_default().to_owned();
    let unreachable = |error: std::io::Error| OutboundError::Unreachable {
        host: host.clone(),
        cause: error.to_string(),
    };
    let connecting = async {
        let found = tokio::net::lookup_host(format!(
            "{host}:{}",
            url.port_or_known_default().unwrap_or_default()
        ))
        .await
        .map_err(unreachable)?;
        let allowed =
            Vec::from_iter(found.filter(|address| *may_be_private || is_public(address.ip())));
        if allowed.is_empty() {
            return Err(OutboundError::Private { host: host.clone() });
        }
        TcpStream::connect(&allowed[..]).await.map_err(unreachable)
    };
    let connected = tokio::time::timeout(Limits::default().connect, connecting).await;
    connected.unwrap_or_else(|_| Err(OutboundError::Silent { host: host.clone() }))
}

impl Call {
    pub fn to(destination: Destination, method: Method) -> Self {
        let Destination {
            url,
            may_be_private,
        } = destination;
        Self {
            method,
            url,
            headers: HeaderMap::new(),
            body: Bytes::new(),
            may_be_private,
            for_subagent: false,
        }
    }

    pub fn form<'a>(
        destination: Destination,
        fields: impl IntoIterator<Item = (&'a str, &'a str)>,
    ) -> Self {
        let mut call = Self::to(destination, Method::POST);
        call.body = url::form_urlencoded::Serializer::new(String::new())
            .extend_pairs(fields)
            .finish()
            .into();
        call.headers.insert(
            CONTENT_TYPE,
            HeaderValue::from_static("application/x-www-form-urlencoded"),
        );
        call.headers
            .insert(ACCEPT, HeaderValue::from_static("application/json"));
        call
    }

    /// A credential that no header can hold is left out, and the server then says so.
    pub fn authorized_by(mut self, credential: &str) -> Self {
        if let Ok(mut value) = HeaderValue::from_str(credential) {
            value.set_sensitive(true);
            self.headers.insert(AUTHORIZATION, value);
        }
        self
    }
}

/// A response whose body can be read only up to the size cap.
pub struct Response {
    inner: reqwest::Response,
    read: usize,
    limit: usize,
    /// How much of what was read is still in memory.
    kept: usize,
    holding: Holding,
}

impl Response {
    pub fn status(&self) -> StatusCode {
        self.inner.status()
    }

    pub fn headers(&self) -> &HeaderMap {
        self.inner.headers()
    }

    pub async fn chunk(&mut self) -> Result<Option<Bytes>, OutboundError> {
        let chunk = self
            .inner
            .chunk()
            .await
            .map_err(|error| explain(error, host_of(self.inner.url())))?;
        let length = chunk.as_ref().map_or(0, Bytes::len);
        self.read += length;
        self.kept += length;
        if self.read > self.limit {
            return Err(OutboundError::TooLarge {
                host: host_of(self.inner.url()),
                limit: self.limit,
            });
        }
        let no_room = |_| OutboundError::NoRoom {
            host: host_of(self.inner.url()),
        };
        self.holding.ask_for(self.kept).map_err(no_room)?;
        Ok(chunk)
    }

    /// The connection, once the server has agreed to speak another protocol on it.
    pub async fn upgraded(self) -> Result<Upgraded, OutboundError> {
        let host = host_of(self.inner.url());
        self.inner
            .upgrade()
            .await
            .map_err(|error| explain(error, host))
    }

    /// For a reader that has let go of all but this much of what it has read.
    pub fn only_keeps(&mut self, bytes: usize) {
        self.kept = bytes;
    }

    /// The rest of the body, which may be no longer than `limit` or the client's own cap.
    pub async fn bytes(&mut self, limit: usize) -> Result<Vec<u8>, OutboundError> {
        self.limit = self.limit.min(limit);
        let mut body = Vec::new();
        while let Some(chunk) = self.chunk().await? {
            body.extend_from_slice(&chunk);
        }
        Ok(body)
    }
}

/// The connection is made to the very addresses checked here, so a name can't change its answer in between.
struct PublicResolver;

impl Resolve for PublicResolver {
    fn resolve(&self, name: Name) -> Resolving {
        Box::pin(async move {
            let found = tokio::net::lookup_host((name.as_str(), 0)).await?;
            let public: Vec<_> = found.filter(|address| is_public(address.ip())).collect();
            if public.is_empty() {
                return Err(OutboundError::Private {
                    host: name.as_str().to_owned(),
                }
                .into());
            }
            Ok(Box::new(public.into_iter()) as Addrs)
        })
    }
}

fn host_of(url: &Url) -> String {
    let host = url.host_str().unwrap_or_default();
    url.port()
        .map_or_else(|| host.to_owned(), |port| format!("{host}:{port}"))
}

fn explain(error: reqwest::Error, host: String) -> OutboundError {
    let error = error.without_url();
    let chain = || {
        successors(Some(&error as &(dyn Error + 'static)), |&error| {
            error.source()
        })
    };
    if let Some(refusal) = chain().find_map(|error| error.downcast_ref::<OutboundError>()) {
        return refusal.clone();
    }
    // The outer errors say only which layer failed.
    let cause = chain().last().map(ToString::to_string).unwrap_or_default();
    if error.is_connect() {
        OutboundError::Unreachable { host, cause }
    } else if error.is_timeout() {
        OutboundError::Silent { host }
    } else {
        OutboundError::Broken { host, cause }
    }
}
