//! Where an attempt to sign in comes from, and the turns that senders take at having a password checked.

use std::collections::HashMap;
use std::net::{IpAddr, SocketAddr};
use std::sync::{Arc, Weak};

use ipnet::IpNet;
use tokio::sync::{Mutex, OwnedMutexGuard};

use crate::kernel::keys;
use crate::kernel::platform::PerNode;
use crate::model::addresses::is_public;
use crate::model::tables::users;
use crate::people::accounts;
use crate::{Error, ErrorKind, Platform, Result, Settings};

/// How many of one sender's attempts may wait. They are through in a second or two.
const MAX_WAITING: usize = 64;
/// One subscriber has a whole network of this size.
const IPV6_PREFIX: u8 = 64;

pub struct Sender {
    source: String,
    /// False for a private address that no trusted proxy named, since that may be a proxy with everybody behind it.
    is_one_party: bool,
    passes: Vec<String>,
}

struct Senders {
    trusted_proxies: Vec<IpNet>,
    queues: parking_lot::Mutex<HashMap<String, Weak<Mutex<()>>>>,
    /// All who have shown no pass queue here too, so that however many they are, they leave a core for the rest.
    strangers: Arc<Mutex<()>>,
}

impl PerNode for Senders {
    fn new(settings: &Settings) -> Self {
        Self {
            trusted_proxies: settings.trusted_proxies.clone(),
            queues: parking_lot::Mutex::default(),
            strangers: Arc::default(),
        }
    }
}

impl Sender {
    /// `forwarded_for` are the request's `X-Forwarded-For` headers, in order.
    pub fn of<'a>(
        platform: &Platform,
        peer: Option<SocketAddr>,
        forwarded_for: impl Iterator<Item = &'a [u8]>,
    ) -> Self {
        let senders = platform.per_node::<Senders>();
        let is_proxy = |address: &IpAddr| {
            senders
                .trusted_proxies
                .iter()
                .any(|proxy| proxy.contains(address))
        };
        let peer = peer.map_or([0; 4].into(), |peer| peer.ip().to_canonical());
        let mut hops =
            Vec::from_iter(forwarded_for.flat_map(|line| line.split(|byte| *byte == b',')));
        let mut address = peer;
        // Each proxy adds whom it heard from. What stands before the last trusted one's word, anybody may have written.
        while is_proxy(&address)
            && let Some(earlier) = hops.pop().and_then(hop)
        {
            address = earlier;
        }
        let source = match address {
            IpAddr::V4(_) => address.to_string(),
            IpAddr::V6(_) => IpNet::new_assert(address, IPV6_PREFIX).trunc().to_string(),
        };
        Self {
            source,
            is_one_party: !is_proxy(&address) && (address != peer || is_public(address)),
            passes: Vec::new(),
        }
    }

    /// With the passes that its browser was given at earlier sign-ins.
    pub fn showing(self, passes: Vec<String>) -> Self {
        Self { passes, ..self }
    }

    pub(super) async fn has_signed_in_as(&self, platform: &Platform, email: &str) -> Result<bool> {
        if self.passes.is_empty() {
            return Ok(false);
        }
        let expected = accounts::by_email(platform.db(), email)
            .await?
            .map(|user| pass(platform, &user));
        Ok(expected
            .is_some_and(|expected| self.passes.iter().any(|shown| keys::same(shown, &expected))))
    }

    /// What its failures are counted under, unless that could lock out a whole office.
    pub(super) fn own_source(&self) -> Option<&str> {
        self.is_one_party.then_some(&self.source)
    }

    /// Each source has one attempt at a time in the strangers' queue, so a flood delays others by one check.
    pub(super) async fn take_turn(&self, platform: &Platform) -> Result<[OwnedMutexGuard<()>; 2]> {
        let own = take_turn(platform, &self.source).await?;
        let strangers = platform.per_node::<Senders>().strangers.clone();
        Ok([own, strangers.lock_owned().await])
    }
}

/// Some proxies add the port.
fn hop(written: &[u8]) -> Option<IpAddr> {
    let text = str::from_utf8(written).ok()?.trim();
    let address = text
        .parse()
        .or_else(|_| text.parse().map(|socket: SocketAddr| socket.ip()));
    address.ok().map(|address: IpAddr| address.to_canonical())
}

/// What a browser is given when it signs in. It only earns its holder's attempts a count of their own, and only until
/// the password changes, so that somebody who once knew that can't use the count up.
pub(super) fn pass(platform: &Platform, user: &users::Model) -> String {
    platform
        .keys
        .mac("browser", &format!("{} {}", user.id, user.password_hash))
}

pub(super) async fn take_turn(platform: &Platform, name: &str) -> Result<OwnedMutexGuard<()>> {
    let queue = {
        let senders = platform.per_node::<Senders>();
        let mut queues = senders.queues.lock();
        queues.get(name).and_then(Weak::upgrade).unwrap_or_else(|| {
            let new = Arc::default();
            queues.retain(|_, queue| queue.strong_count() > 0);
            queues.insert(name.to_owned(), Arc::downgrade(&new));
            new
        })
    };
    if Arc::strong_count(&queue) > MAX_WAITING {
        let detail = "Too many attempts from your address are waiting. Try again in a few seconds.";
        return Err(Error::new(ErrorKind::TooFast, "too_many_attempts", detail));
    }
    Ok(queue.lock_owned().await)
}
