//! The hosts that an agent's commands may reach: `example.org`, `*.github.com` or `registry.example.com:5000`.

use serde::{Deserialize, Serialize};
use url::Url;
use utoipa::ToSchema;

use crate::model::text;
use crate::{Error, Result};

const MAX_HOSTS: usize = 100;
/// What an entry without a port stands for.
const WEB_PORTS: [u16; 2] = [80, 443];

/// A host that a command asked for.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
pub struct Contact {
    /// With its port.
    pub host: String,
    pub outcome: ContactOutcome,
}

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    ToSchema,
    strum::Display,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum ContactOutcome {
    Reached,
    /// It is not on the list, or its address is private.
    Refused,
    Unreachable,
}

/// In one spelling, in order and without repeats. Of a pasted URL, the host and port are kept.
pub(crate) fn checked(typed: &[String]) -> Result<Vec<String>> {
    if typed.len() > MAX_HOSTS {
        return Err(Error::invalid(
            "hosts",
            format!("At most {MAX_HOSTS} hosts can be listed."),
        ));
    }
    let check = |typed: &String| {
        let unfit = || {
            Error::invalid(
                "hosts",
                format!(
                    "{:?} is not a host such as example.org, *.github.com or registry.example.com:5000.",
                    text::clip(typed, 80)
                ),
            )
        };
        entry(typed.trim()).ok_or_else(unfit)
    };
    let hosts: std::collections::BTreeSet<_> = typed.iter().map(check).collect::<Result<_>>()?;
    Ok(Vec::from_iter(hosts))
}

fn entry(typed: &str) -> Option<String> {
    let address = typed.split_once("://").map_or(typed, |(_, rest)| rest);
    let (wildcard, address) = address
        .strip_prefix("*.")
        .map_or(("", address), |rest| ("*.", rest));
    let url = Url::parse(&format!("http://{address}")).ok()?;
    let host = url.host_str()?.trim_end_matches('.');
    let is_plain = host.len() <= 253
        && host
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"-_.:[]".contains(&byte));
    let is_too_wide = !wildcard.is_empty() && url.domain().is_none_or(|_| !host.contains('.'));
    if !is_plain || is_too_wide || !url.username().is_empty() {
        return None;
    }
    let port = url
        .port()
        .filter(|port| !WEB_PORTS.contains(port))
        .map(|port| format!(":{port}"));
    Some(format!("{wildcard}{host}{}", port.unwrap_or_default()))
}

/// `host` is as a parsed URL spells it.
pub fn allows(hosts: &[String], host: &str, port: u16) -> bool {
    let host = host.trim_end_matches('.');
    let asked = if WEB_PORTS.contains(&port) {
        host.to_owned()
    } else {
        format!("{host}:{port}")
    };
    hosts.iter().any(|entry| match entry.strip_prefix('*') {
        Some(ending) => asked.ends_with(ending),
        None => asked == *entry,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_stands_for_its_host_or_those_under_it_on_its_own_ports() {
        let typed = [
            "https://Example.org/simple",
            "*.github.com",
            "registry.example.com:5000",
        ];
        let hosts = checked(&typed.map(str::to_owned)).unwrap();
        assert_eq!(
            hosts,
            ["*.github.com", "example.org", "registry.example.com:5000"]
        );
        for (host, port) in [
            ("example.org", 443),
            ("example.org.", 80),
            ("a.b.github.com", 443),
            ("registry.example.com", 5000),
        ] {
            assert!(allows(&hosts, host, port), "{host}:{port}");
        }
        let others = [
            ("example.org", 22),
            ("x.example.org", 443),
            ("github.com", 443),
            ("notgithub.com", 443),
            ("registry.example.com", 443),
        ];
        for (host, port) in others {
            assert!(!allows(&hosts, host, port), "{host}:{port}");
        }
        for wide in [
            "*",
            "*.com",
            "*.10.0.0.1",
            "a*.example.com",
            "me@example.com",
            "a b",
            "",
        ] {
            assert!(checked(&[wide.to_owned()]).is_err(), "{wide}");
        }
    }
}
