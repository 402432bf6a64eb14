//! Reading a run as it goes.

use std::ops::Deref;
use std::time::Duration;

use async_stream::try_stream;
use futures_util::Stream;

use super::sharing::View;
use super::{Run, items, prompt};
use crate::kernel::access::{Action, Grant};
use crate::kernel::share::Holding;
use crate::kernel::signals::Signal;
use crate::model::ids::RunId;
use crate::model::report::Report;
use crate::model::transcript::{Content, Item, Recorded};
use crate::{Access, Result};

/// How often a waiter looks for itself, in case a signal was lost.
const POLL: Duration = Duration::from_secs(1);
const RECHECK_ACCESS: Duration = Duration::from_secs(5);

pub enum Update {
    Item(Recorded),
    /// More of the reply that is being written. The finished reply follows as an item.
    Text(String),
    /// The text so far is void, because the call is being tried again or has ended.
    Restart,
    /// Nothing has happened for a while.
    Idle,
}

/// Somebody who follows a run.
#[derive(Clone, Copy, PartialEq)]
pub enum Follower {
    /// The request that started it. It is never refused, or its sender would start the run again.
    Starter,
    Onlooker,
}

/// It counts against the team's share of memory until it is dropped.
pub struct Transcript {
    items: Vec<Recorded>,
    _holding: Holding,
}

impl Deref for Transcript {
    type Target = [Recorded];

    fn deref(&self) -> &[Recorded] {
        &self.items
    }
}

fn bytes_of(items: &[Recorded]) -> usize {
    items.iter().map(|recorded| recorded.item.bytes()).sum()
}

pub async fn transcript(access: &Access, id: RunId) -> Result<Transcript> {
    let (grant, run) = super::authorize(access, Action::ReadTranscript, id).await?;
    let view = View::of(access, &run);
    let all = items::after(grant.db(), grant.team(), id, 0).await?;
    let mut holding = access.share().holding();
    holding.ask_for(bytes_of(&all))?;
    Ok(Transcript {
        items: all
            .into_iter()
            .map(|recorded| view.show(recorded))
            .collect(),
        _holding: holding,
    })
}

/// What a person or a parent asked of the run, unless its conversation was deleted.
pub async fn first_message(access: &Access, id: RunId) -> Result<Option<Content>> {
    let (grant, _) = super::authorize(access, Action::ReadTranscript, id).await?;
    items::input(grant.db(), grant.team(), id).await
}

/// A report written from a run's transcript. Whoever may see the run may see that, even if not the transcript.
pub async fn progress(
    access: &Access,
    id: RunId,
    write: impl FnOnce(&[Recorded]) -> Report,
) -> Result<Report> {
    let (grant, _) = super::authorize(access, Action::ViewRun, id).await?;
    Ok(write(&items::after(grant.db(), grant.team(), id, 0).await?))
}

/// The system prompt and tool list that a run started with, as JSON. They hold the agent's files.
pub async fn instructions(access: &Access, id: RunId) -> Result<serde_json::Value> {
    let (grant, run) = super::authorize(access, Action::ReadTranscript, id).await?;
    access.on_agent(Action::ReadAudit, &run.agent).await?;
    let items = items::after(grant.db(), grant.team(), id, 0).await?;
    let stored = prompt::instructions(grant.platform(), grant.team(), &items).await?;
    Ok(serde_json::from_str(&stored.ok_or_else(|| {
        crate::Error::not_found("system prompt of the run", id)
    })?)?)
}

/// The run, once it has ended.
pub async fn wait(access: &Access, id: RunId) -> Result<Run> {
    until_ended(&super::authorize(access, Action::ViewRun, id).await?.0, id).await
}

pub(super) async fn until_ended(grant: &Grant, id: RunId) -> Result<Run> {
    let channel = grant.platform().signals.tune(id);
    let mut ended = channel.ended.subscribe();
    loop {
        let run = super::find(grant.db(), grant.team(), id).await?;
        if run.finished_at.is_some() {
            return Ok(run.into());
        }
        let _ = tokio::time::timeout(POLL, ended.changed()).await;
    }
}

/// The run's items, and then its news, until it ends or the caller loses the right to read it.
pub async fn events(
    access: &Access,
    id: RunId,
    follower: Follower,
) -> Result<impl Stream<Item = Result<Update>> + Send + use<>> {
    let (grant, run) = super::authorize(access, Action::ReadTranscript, id).await?;
    let access = access.clone();
    let channel = grant.platform().signals.tune(id);
    let view = View::of(&access, &run);
    let mut has_ended = run.finished_at.is_some();
    Ok(try_stream! {
            let mut live = channel.live.subscribe();
            let mut commits = None;
            let mut draft = None;
            let mut shown = 0;
    let mut after = 0;
        // A client that does not read leaves here what it has yet to be sent.
        let mut holding = access.share().holding();
        let mut hold = |bytes| match follower {
            Follower::Starter => {
                holding.set(bytes);
                Ok(())
            }
            Follower::Onlooker => holding.ask_for(bytes),
        };
            let mut checked = tokio::time::Instant::now();
            loop {
                let now = live.borrow_and_update().commits;
                if commits.replace(now) != Some(now) {
                    let news = items::after(grant.db(), grant.team(), id, after).await?;
                    hold(bytes_of(&news))?;
                    for recorded in news {
                        (after, has_ended) = (recorded.seq, has_ended || matches!(recorded.item, Item::Ended { .. }));
                        yield Update::Item(view.show(recorded));
                    }
                    // Said again each time, because the run may only now have reached a worker.
                    grant.platform().signals.send_elsewhere(|| Signal::Watching(id));
                }
                if has_ended {
                    break;
                }
                let (restarted, text) = {
                    let live = live.borrow();
                    let restarted = draft.replace(live.draft) != Some(live.draft) && std::mem::take(&mut shown) > 0;
                    (restarted, live.text[std::mem::replace(&mut shown, live.text.len())..].to_owned())
                };
                hold(text.len())?;
                if restarted {
                    yield Update::Restart;
                }
                if !text.is_empty() {
                    yield Update::Text(text);
                }
                if tokio::time::timeout(POLL, live.changed()).await.is_err() {
                    commits = None;
                }
                if checked.elapsed() > RECHECK_ACCESS {
                    let (_, run) = super::authorize(&access.renewed().await?, Action::ReadTranscript, id).await?;
                    (checked, commits, has_ended) = (tokio::time::Instant::now(), None, run.finished_at.is_some());
                    yield Update::Idle;
                }
            }
        })
}
