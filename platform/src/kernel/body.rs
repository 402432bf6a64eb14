//! Receiving the body of a request, for the API and the console alike: within a size, a time and its sender's share.

use std::fmt::Display;
use std::pin::pin;
use std::time::Duration;

use futures_util::{Stream, TryStreamExt};

use crate::kernel::share::{Holding, Share};
use crate::{Error, ErrorKind, Platform, Result};

pub const MAX_BYTES: usize = 4 << 20;
/// For a body that holds files in base64, which must come with every message of a conversation.
pub const MAX_BYTES_WITH_FILES: usize = 32 << 20;
/// A body of [`MAX_BYTES`] arrives within this at 600 kbit/s.
pub const PATIENCE: Duration = Duration::from_secs(60);

/// The body, and the holding that must be kept for as long as it is. `declared` is its `Content-Length`.
pub async fn receive(
    platform: &Platform,
    share: &Share,
    most: usize,
    declared: Option<&[u8]>,
    pieces: impl Stream<Item = Result<impl AsRef<[u8]>, impl Display>>,
) -> Result<(Vec<u8>, Holding)> {
    must_fit(length_in(declared), most)?;
    within(platform, PATIENCE, gather(share.holding(), most, pieces)).await
}

/// What a `Content-Length` says, or 0.
pub fn length_in(declared: Option<&[u8]>) -> usize {
    declared
        .and_then(|digits| str::from_utf8(digits).ok()?.parse().ok())
        .unwrap_or(0)
}

pub async fn within<T>(
    platform: &Platform,
    patience: Duration,
    receiving: impl Future<Output = Result<T>>,
) -> Result<T> {
    let deadline = platform.clock.now() + patience;
    tokio::select! {
        biased;
        received = receiving => received,
        () = platform.clock.sleep_until(deadline) => {
            let detail = format!("The body did not arrive within {} seconds.", patience.as_secs());
            Err(Error::new(ErrorKind::TooSlow, "too_slow", detail))
        }
    }
}

pub fn unreadable(error: impl Display) -> Error {
    Error::malformed(format!("The body can't be read: {error}."))
}

async fn gather(
    mut holding: Holding,
    most: usize,
    pieces: impl Stream<Item = Result<impl AsRef<[u8]>, impl Display>>,
) -> Result<(Vec<u8>, Holding)> {
    let mut pieces = pin!(pieces.map_err(unreadable));
    let mut body = Vec::new();
    while let Some(piece) = pieces.try_next().await? {
        let length = body.len() + piece.as_ref().len();
        must_fit(length, most)?;
        holding.ask_for(length)?;
        body.extend_from_slice(piece.as_ref());
    }
    Ok((body, holding))
}

pub fn must_fit(bytes: usize, most: usize) -> Result<()> {
    if bytes <= most {
        return Ok(());
    }
    let detail = format!("What was sent is over the limit of {} MiB.", most >> 20);
    Err(Error::new(ErrorKind::TooLarge, "too_large", detail))
}
