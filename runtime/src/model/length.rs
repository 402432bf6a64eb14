//! How long a reply has grown. A provider may ignore the output cap, so we have one of our own.

use delegant_platform::kernel::share::{Holding, Share};
use delegant_platform::model::json;
use rig_core::streaming::StreamEvent;

use super::error::ModelError;

/// Half a million tokens, which is several times what any model writes in one reply.
pub const MAX_REPLY_BYTES: usize = 2 << 20;
/// What a part costs before it has any text.
const PART_BYTES: usize = 256;
/// A finished part may hold its text a second time, in the provider's own form.
const COPIES_WHEN_ENDED: usize = 2;

pub struct Length {
    streamed: usize,
    /// Of the parts that have ended. Some of those are never streamed.
    ended: usize,
    holding: Holding,
}

impl Length {
    pub fn within(share: &Share) -> Self {
        Self {
            streamed: 0,
            ended: 0,
            holding: share.holding(),
        }
    }

    pub fn add(&mut self, event: &StreamEvent) -> Result<(), ModelError> {
        match event {
            StreamEvent::Start { .. } => self.streamed += PART_BYTES,
            StreamEvent::Text { text, .. }
            | StreamEvent::Reasoning { text, .. }
            | StreamEvent::Arguments { json: text, .. } => self.streamed += text.len(),
            StreamEvent::End { content, .. } => self.ended += json::size_of(content),
        }
        let no_room = |error| ModelError::transient("a long reply was dropped").quoting(error);
        self.holding.ask_for(self.bytes()).map_err(no_room)
    }

    pub fn bytes(&self) -> usize {
        self.streamed.max(self.ended / COPIES_WHEN_ENDED)
    }
}
