//! Which network addresses a team may make the server connect to.

use std::net::{IpAddr, Ipv4Addr};
use std::sync::LazyLock;

use ipnet::IpNet;
use url::{Host, Url};

use crate::model::text;
use crate::{Error, Result};

/// The header on every outbound call made for a subagent. Our own routes refuse it, so a provider that points back at
/// this server can't give a subagent a way to delegate.
pub const SUBAGENT_MARKER: &str = "delegant-subagent";

/// The ranges of IANA's special-purpose registries that are not globally reachable, or that tunnel to another address.
static NOT_PUBLIC: LazyLock<Vec<IpNet>> = LazyLock::new(|| {
    let ranges = "0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24 \
                  192.0.2.0/24 192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 224.0.0.0/3 \
                  ::/96 64:ff9b:1::/48 100::/64 2001::/32 2001:db8::/32 2002::/16 fc00::/7 fe80::/9 ff00::/8";
    ranges
        .split_whitespace()
        .map(|range| range.parse().expect("the ranges above are well formed"))
        .collect()
});

pub fn is_public(address: IpAddr) -> bool {
    let address = match address.to_canonical() {
        // NAT64 reaches the IPv4 address in the last 32 bits.
        IpAddr::V6(v6) if v6.segments()[..6] == [0x64, 0xff9b, 0, 0, 0, 0] => {
            Ipv4Addr::from(v6.to_bits() as u32).into()
        }
        other => other,
    };
    !NOT_PUBLIC.iter().any(|range| range.contains(&address))
}

/// Whether a URL names a private host outright. Other names are judged when they are resolved.
pub fn is_plainly_private(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => !is_public(address.into()),
        Some(Host::Ipv6(address)) => !is_public(address.into()),
        Some(Host::Domain(name)) => {
            name.trim_end_matches('.').rsplit('.').next() == Some("localhost")
        }
        None => true,
    }
}

/// The private or loopback hosts that any team may reach.
#[derive(Clone, Debug, Default)]
pub struct AllowedHosts(Vec<String>);

impl AllowedHosts {
    pub fn new(hosts: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        Self(hosts.into_iter().map(|host| bare(host.as_ref())).collect())
    }

    pub fn contains(&self, url: &Url) -> bool {
        url.host_str()
            .is_some_and(|host| self.0.contains(&bare(host)))
    }
}

fn bare(host: &str) -> String {
    host.trim().trim_matches(['[', ']']).to_ascii_lowercase()
}

/// An address that the server may call for a team.
#[derive(Clone, Debug)]
pub struct Destination {
    pub url: Url,
    /// An operator entered this address or allowed its host.
    pub may_be_private: bool,
}

/// A typed address that will be kept secret, and so may have a query.
pub(crate) fn web_url(field: &'static str, typed: &str, example: &str) -> Result<Url> {
    let invalid = |why: &str| Error::invalid(field, format!("The URL {why}, as in {example}."));
    let url: Url = text::phrase(field, typed, 2000)?
        .parse()
        .map_err(|_| invalid("must be a whole URL"))?;
    if !matches!(url.scheme(), "http" | "https") {
        return Err(invalid("must begin with https:// or http://"));
    }
    Ok(url)
}

/// A typed address that will be shown and recorded, and so must not be a place for secrets.
pub(crate) fn plain_url(field: &'static str, typed: &str, example: &str) -> Result<Url> {
    let url = web_url(field, typed, example)?;
    if !url.username().is_empty()
        || url.password().is_some()
        || url.query().is_some()
        || url.fragment().is_some()
    {
        return Err(Error::invalid(
            field,
            format!("The URL takes no password, query or fragment, as in {example}."),
        ));
    }
    Ok(url)
}

/// The same, for an address that needs a query such as `?api-version=`.
pub(crate) fn plain_url_with_query(field: &'static str, typed: &str, example: &str) -> Result<Url> {
    const SECRET_WORDS: [&str; 6] = ["key", "token", "secret", "password", "sig", "auth"];
    let url = web_url(field, typed, example)?;
    if !url.username().is_empty() || url.password().is_some() || url.fragment().is_some() {
        return Err(Error::invalid(
            field,
            format!("The URL takes no password or fragment, as in {example}."),
        ));
    }
    if url.query_pairs().any(|(name, _)| {
        SECRET_WORDS
            .iter()
            .any(|word| name.to_lowercase().contains(word))
    }) {
        return Err(Error::invalid(
            field,
            "The URL is shown and recorded, so its query can't hold a key. Use a header.",
        ));
    }
    Ok(url)
}

/// Whether a header may be set by a team. The others belong to the connection or to the platform.
pub(crate) fn is_settable_header(name: &str) -> bool {
    const OWN_HEADERS: [&str; 5] = [
        "host",
        "content-length",
        "transfer-encoding",
        "connection",
        SUBAGENT_MARKER,
    ];
    let is_a_name = name
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
    is_a_name
        && (1..=100).contains(&name.len())
        && !OWN_HEADERS.contains(&name.to_lowercase().as_str())
}

/// What a secret for this address is bound to, so that nobody can read it by pointing it at a server of their own.
pub(crate) fn origin_of(address: &str) -> String {
    let url = address.parse::<Url>().ok().filter(Url::has_host);
    url.map_or_else(
        || address.to_owned(),
        |url| url.origin().ascii_serialization(),
    )
}

impl Destination {
    /// For an address that `server` has named, such as its issuer's. On that server's own host it is trusted as far.
    pub fn named_by(self, server: &Self) -> Self {
        let is_vouched_for = server.may_be_private && server.url.host() == self.url.host();
        Self {
            may_be_private: self.may_be_private || is_vouched_for,
            ..self
        }
    }
}
