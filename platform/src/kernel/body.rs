//! Receiving the body of a request, for the API and the console alike: within a size, a time and its sender's share.

use std::fmt::Display;
use std::pin::pin;
use std::time::Duration;

use futures_util::{Stream, TryStreamExt};

use crate::kernel::share::{Holding, Share};
use crate::{Error, ErrorKind, Platform, Result};

pub const MAX_BYTES: usize = 4 << 20;
/// The largest body arrives within this at 600 kbit/s.
const PATIENCE: Duration = Duration::from_secs(60);

/// The body, and the holding that must be kept for as long as it is. `declared` is its `Content-Length`.
pub async fn receive(
    platform: &Platform,
    share: &Share,
    declared: Option<&[u8]>,
    pieces: impl Stream<Item = Result<impl AsRef<[u8]>, impl Display>>,
) -> Result<(Vec<u8>, Holding)> {
    let declared = declared.and_then(|digits| str::from_utf8(digits).ok()?.parse().ok());
    must_fit(declared.unwrap_or(0))?;
    let deadline = platform.clock.now() + PATIENCE;
    tokio::select! {
        biased;
        received = gather(share.holding(), pieces) => received,
        () = platform.clock.sleep_until(deadline) => {
            let detail = format!("The body did not arrive within {} seconds.", PATIENCE.as_secs());
            Err(Error::new(ErrorKind::TooSlow, "too_slow", detail))
        }
    }
}

async fn gather(
    mut holding: Holding,
    pieces: impl Stream<Item = Result<impl AsRef<[u8]>, impl Display>>,
) -> Result<(Vec<u8>, Holding)> {
    let unreadable = |error| Error::malformed(format!("The body can't be read: {error}."));
    let mut pieces = pin!(pieces.map_err(unreadable));
    let mut body = Vec::new();
    while let Some(piece) = pieces.try_next().await? {
        let length = body.len() + piece.as_ref().len();
        must_fit(length)?;
        holding.ask_for(length)?;
        body.extend_from_slice(piece.as_ref());
    }
    Ok((body, holding))
}

fn must_fit(bytes: usize) -> Result<()> {
    if bytes <= MAX_BYTES {
        return Ok(());
    }
    let detail = format!(
        "What was sent is over the limit of {} MiB.",
        MAX_BYTES >> 20
    );
    Err(Error::new(ErrorKind::TooLarge, "too_large", detail))
}
