//! Waking whoever is waiting on a run, in this process and, through the relay, on other nodes. A signal is only a hint
//! that the database has news: every waiter also looks for itself now and then, so a lost one costs a second.

use std::collections::HashMap;
use std::ops::Deref;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock, Weak};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio::sync::{Notify, mpsc, watch};

use crate::model::ids::RunId;

/// Even if each is escaped, a piece fits in one of PostgreSQL's notifications.
const TEXT_PIECE_BYTES: usize = 1000;

/// What has been asked of a run from outside.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Control {
    /// Why it must stop.
    pub stop: Option<String>,
    /// How many steering messages it has been sent.
    pub steering: i64,
    /// How many of its approvals have been decided.
    pub decisions: i64,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Signal {
    Control(RunId, Control),
    Advanced {
        run: RunId,
        ended: bool,
    },
    /// A run waits for a worker.
    Queued,
    /// Somebody wants the text of the run's replies as they are written. Nodes send text only when asked.
    Watching(RunId),
    /// A piece of the reply that is being written, from a byte offset.
    Text {
        run: RunId,
        offset: usize,
        text: String,
    },
    Cleared(RunId),
}

#[derive(Default)]
pub(crate) struct Live {
    /// The text of the reply that is being written.
    pub text: String,
    /// Rises whenever `text` starts again.
    pub draft: u64,
    pub commits: u64,
}

#[derive(Default)]
pub(crate) struct Channel {
    pub control: watch::Sender<Control>,
    pub live: watch::Sender<Live>,
    pub ended: watch::Sender<bool>,
    is_watched_elsewhere: AtomicBool,
}

#[derive(Clone, Default)]
pub(crate) struct Signals(Arc<Board>);

#[derive(Default)]
pub(crate) struct Board {
    channels: Mutex<HashMap<RunId, Weak<Channel>>>,
    pub(crate) queued: Notify,
    /// Set if there can be other nodes.
    pub(crate) outbox: OnceLock<mpsc::Sender<Signal>>,
}

impl Deref for Signals {
    type Target = Board;

    fn deref(&self) -> &Board {
        &self.0
    }
}

impl Signals {
    pub(crate) fn tune(&self, run: RunId) -> Subscription {
        let mut channels = self.channels.lock();
        let channel = channels
            .get(&run)
            .and_then(Weak::upgrade)
            .unwrap_or_default();
        channels.insert(run, Arc::downgrade(&channel));
        Subscription {
            channel,
            entry: Arc::new(Entry {
                run,
                signals: self.clone(),
            }),
        }
    }

    /// To this process and all others.
    pub fn send(&self, signal: Signal) {
        self.send_elsewhere(|| signal.clone());
        self.deliver(signal);
    }

    pub(crate) fn send_elsewhere(&self, signal: impl FnOnce() -> Signal) {
        if let Some(outbox) = self.outbox.get() {
            let _ = outbox.try_send(signal());
        }
    }

    /// To this process alone.
    pub(crate) fn deliver(&self, signal: Signal) {
        let run = match signal {
            Signal::Queued => return self.queued.notify_one(),
            Signal::Control(run, _) | Signal::Watching(run) | Signal::Cleared(run) => run,
            Signal::Advanced { run, .. } | Signal::Text { run, .. } => run,
        };
        // Held throughout, so that this is never the last holder of a channel, which would leave its entry behind.
        let channels = self.channels.lock();
        let Some(channel) = channels.get(&run).and_then(Weak::upgrade) else {
            return;
        };
        match signal {
            Signal::Control(_, control) => channel.hear(control),
            Signal::Advanced { ended, .. } => {
                channel.live.send_modify(|live| live.commits += 1);
                channel
                    .ended
                    .send_if_modified(|had| ended && !std::mem::replace(had, true));
            }
            Signal::Watching(_) => {
                channel.is_watched_elsewhere.store(true, Ordering::SeqCst);
                self.send_text(run, 0, &channel.live.borrow().text);
            }
            // A piece that is known already, or that would leave a gap, adds nothing.
            Signal::Text { offset, text, .. } => channel.live.send_modify(|live| {
                let unknown = live
                    .text
                    .len()
                    .checked_sub(offset)
                    .and_then(|known| text.get(known..));
                live.text.push_str(unknown.unwrap_or_default());
            }),
            Signal::Cleared(_) => drop(channel.clear()),
            Signal::Queued => {}
        }
    }

    fn send_text(&self, run: RunId, mut offset: usize, mut text: &str) {
        while !text.is_empty() {
            let (piece, rest) = text.split_at(text.floor_char_boundary(TEXT_PIECE_BYTES));
            self.send_elsewhere(|| Signal::Text {
                run,
                offset,
                text: piece.to_owned(),
            });
            (offset, text) = (offset + piece.len(), rest);
        }
    }
}

impl Channel {
    /// Signals can overtake each other, so a stop is never taken back and the count never falls.
    pub fn hear(&self, news: Control) {
        self.control.send_if_modified(|known| {
            let merged = Control {
                stop: known.stop.clone().or(news.stop),
                steering: known.steering.max(news.steering),
                decisions: known.decisions.max(news.decisions),
            };
            std::mem::replace(known, merged) != *known
        });
    }

    fn clear(&self) -> String {
        let mut text = String::new();
        self.live.send_modify(|live| {
            (text, live.draft) = (std::mem::take(&mut live.text), live.draft + 1)
        });
        text
    }
}

/// A hold on a run's channel, which exists only while somebody has one.
#[derive(Clone)]
pub(crate) struct Subscription {
    // Dropped before the entry, which looks at whether anybody still holds it.
    channel: Arc<Channel>,
    entry: Arc<Entry>,
}

struct Entry {
    run: RunId,
    signals: Signals,
}

impl Drop for Entry {
    fn drop(&mut self) {
        let mut channels = self.signals.channels.lock();
        if channels
            .get(&self.run)
            .is_some_and(|channel| channel.strong_count() == 0)
        {
            channels.remove(&self.run);
        }
    }
}

impl Deref for Subscription {
    type Target = Channel;

    fn deref(&self) -> &Channel {
        &self.channel
    }
}

/// Shows a reply to those who watch the run while it is being written.
pub struct Typing(pub(crate) Subscription);

impl Typing {
    pub fn add(&self, text: &str) {
        let Entry { run, signals } = &*self.0.entry;
        self.0.live.send_modify(|live| {
            if self.0.is_watched_elsewhere.load(Ordering::SeqCst) {
                signals.send_text(*run, live.text.len(), text);
            }
            live.text.push_str(text);
        });
    }

    /// Takes back what was shown, and returns it.
    pub fn clear(&self) -> String {
        let text = self.0.clear();
        if self.0.is_watched_elsewhere.load(Ordering::SeqCst) {
            self.0
                .entry
                .signals
                .send_elsewhere(|| Signal::Cleared(self.0.entry.run));
        }
        text
    }
}
