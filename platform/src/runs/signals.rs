//! Waking whoever in this process is waiting on a run. A signal is only a hint that the database has news: every waiter
//! also looks for itself now and then, which is how news crosses between nodes.

use std::collections::HashMap;
use std::ops::Deref;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use tokio::sync::{Notify, watch};

use crate::ids::RunId;

/// What has been asked of a run from outside.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Control {
    /// Why it must stop.
    pub stop: Option<String>,
    /// How many messages its inbox has had.
    pub inbox: i64,
}

pub(crate) enum Signal {
    Control(RunId, Control),
    Advanced {
        run: RunId,
        ended: bool,
    },
    /// A run waits for a worker.
    Queued,
}

#[derive(Default)]
pub(super) struct Live {
    /// The text of the reply that is being written.
    pub text: String,
    /// Rises whenever `text` starts again.
    pub draft: u64,
    pub commits: u64,
}

#[derive(Default)]
pub(super) struct Channel {
    pub control: watch::Sender<Control>,
    pub live: watch::Sender<Live>,
    pub ended: watch::Sender<bool>,
}

type Channels = Arc<Mutex<HashMap<RunId, Weak<Channel>>>>;

#[derive(Default)]
pub(crate) struct Signals {
    channels: Channels,
    pub(super) queued: Notify,
}

impl Signals {
    pub(super) fn tune(&self, run: RunId) -> Tuned {
        let mut channels = self.channels.lock();
        let channel = channels.get(&run).and_then(Weak::upgrade).unwrap_or_default();
        channels.insert(run, Arc::downgrade(&channel));
        Tuned { channel, _entry: Arc::new(Entry { run, channels: self.channels.clone() }) }
    }

    pub fn send(&self, signal: Signal) {
        let run = match signal {
            Signal::Queued => return self.queued.notify_one(),
            Signal::Control(run, _) | Signal::Advanced { run, .. } => run,
        };
        // Held throughout, so that this is never the last holder of a channel, which would leave its entry behind.
        let channels = self.channels.lock();
        let Some(channel) = channels.get(&run).and_then(Weak::upgrade) else { return };
        match signal {
            Signal::Control(_, control) => channel.hear(control),
            Signal::Advanced { ended, .. } => {
                channel.live.send_modify(|live| live.commits += 1);
                channel.ended.send_if_modified(|had| ended && !std::mem::replace(had, true));
            }
            Signal::Queued => {}
        }
    }
}

impl Channel {
    /// Signals can overtake each other, so a stop is never taken back and the count never falls.
    pub fn hear(&self, news: Control) {
        self.control.send_if_modified(|known| {
            let merged = Control { stop: known.stop.clone().or(news.stop), inbox: known.inbox.max(news.inbox) };
            std::mem::replace(known, merged) != *known
        });
    }
}

/// A hold on a run's channel, which exists only while somebody has one.
#[derive(Clone)]
pub(super) struct Tuned {
    // Dropped before the entry, which looks at whether anybody still holds it.
    channel: Arc<Channel>,
    _entry: Arc<Entry>,
}

struct Entry {
    run: RunId,
    channels: Channels,
}

impl Drop for Entry {
    fn drop(&mut self) {
        let mut channels = self.channels.lock();
        if channels.get(&self.run).is_some_and(|channel| channel.strong_count() == 0) {
            channels.remove(&self.run);
        }
    }
}

impl Deref for Tuned {
    type Target = Channel;

    fn deref(&self) -> &Channel {
        &self.channel
    }
}

/// Shows a reply to those who watch the run while it is being written.
pub struct Typing(pub(super) Tuned);

impl Typing {
    pub fn add(&self, text: &str) {
        self.0.live.send_modify(|live| live.text.push_str(text));
    }

    /// Takes back what was shown, and returns it.
    pub fn clear(&self) -> String {
        let mut text = String::new();
        self.0.live.send_modify(|live| (text, live.draft) = (std::mem::take(&mut live.text), live.draft + 1));
        text
    }
}
