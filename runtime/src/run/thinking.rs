//! Calling the model: within the run's budgets, streamed to those who watch, and given up when the run is stopped.

use std::time::{Duration, Instant};

use delegant_platform::Result;
use delegant_platform::agents::snapshot::{Snapshot, Source};
use delegant_platform::kernel::share::Share;
use delegant_platform::model::agents::Kind;
use delegant_platform::model::endpoint::Endpoint;
use delegant_platform::model::reply::{Reply, Stop, Tokens};
use delegant_platform::model::runs::Exhaustion;
use delegant_platform::model::text::headline;
use delegant_platform::model::time::Time;
use delegant_platform::model::tools::Tool;
use delegant_platform::model::transcript::Meter;
use delegant_platform::work::runs::{Allowance, Journal, Unanswered, allowance};

use super::driver::Driver;
use super::messages::Messages;
use super::next::Move;
use super::{compaction, deadline, notices};
use crate::delegation::context;
use crate::ending::Ending;
use crate::model::{Allowed, ModelError, Progress, Request, Retries};
use crate::{cutting, rehearsal};

const TRIES_BEFORE_FALLBACK: u32 = 3;
const FIRST_BUSY_WAIT: Duration = Duration::from_millis(10);
const LAST_BUSY_WAIT: Duration = Duration::from_millis(500);

#[derive(Clone, Copy)]
pub(super) enum Purpose<'a> {
    Step,
    Summary {
        instructions: &'static str,
        conversation: &'a str,
    },
}

/// What a call may spend.
#[derive(Default)]
struct Room {
    max_output: Option<u64>,
    squeezed_by: Option<Exhaustion>,
    nearly_spent: bool,
}

/// A run that has fallen back stays there, so that no later step waits for the same outage.
fn fallback<'a>(journal: &Journal, snapshot: &'a Snapshot) -> Option<&'a Source> {
    snapshot
        .fallback
        .as_ref()
        .filter(|_| journal.state().has_fallen_back)
}

fn source<'a>(journal: &Journal, snapshot: &'a Snapshot) -> Result<&'a Source, &'a String> {
    fallback(journal, snapshot).map_or(snapshot.source.as_ref(), Ok)
}

/// Whether a call that has just failed, and would be made again at `retry_at`, is to go to the fallback.
fn should_fall_back(driver: &Driver, error: &ModelError, retry_at: Option<Time>) -> bool {
    let state = driver.journal.state();
    let tries = state
        .retrying
        .as_ref()
        .map_or(0, |earlier| earlier.failures)
        + 1;
    let is_given_up = tries >= TRIES_BEFORE_FALLBACK || retry_at.is_none();
    is_given_up
        && !error.is_overflow()
        && !state.has_fallen_back
        && driver.snapshot.fallback.is_some()
}

/// The model that the parent chose for the task, while the subagent's settings allow it, or else the agent's own.
pub(super) fn model<'a>(journal: &'a Journal, snapshot: &Snapshot, source: &'a Source) -> &'a str {
    let chosen = journal
        .assignment()
        .task
        .as_ref()
        .and_then(|task| task.model.as_deref());
    match source {
        Source::Provider { model, .. } => chosen
            .filter(|chosen| {
                snapshot.agent.allows_model(chosen) && fallback(journal, snapshot).is_none()
            })
            .unwrap_or(model),
        Source::Rehearsal => source.names().1,
    }
}

const ASKED_CHARS: usize = 300;

/// Where the run's calls go, unless it has no provider.
pub(super) fn provider(driver: &Driver) -> Option<(&Endpoint, &str)> {
    match source(&driver.journal, &driver.snapshot) {
        Ok(source @ Source::Provider { endpoint, .. }) => {
            Some((endpoint, model(&driver.journal, &driver.snapshot, source)))
        }
        _ => None,
    }
}

fn share(driver: &Driver) -> Share {
    driver.engine.platform.share_of(driver.journal.team())
}

fn is_subagent(driver: &Driver) -> bool {
    driver.snapshot.agent.kind == Kind::Subagent
}

/// One step.
pub(super) async fn think(driver: &mut Driver) -> Result<()> {
    if let Some((endpoint, model)) = provider(driver) {
        driver
            .engine
            .models
            .learn_limits(endpoint, model, is_subagent(driver), share(driver))
            .await;
    }
    for (source, text) in notices::due(&driver.situation(), &driver.instructions.tools) {
        driver.journal.add_message(source, text);
    }
    if !driver.commit_and_go_on(false).await? || driver.situation().next_move() != Move::Think {
        return Ok(());
    }
    let room = cutting::result_chars(compaction::window(driver));
    let share = share(driver);
    Box::pin(
        driver
            .attachments
            .load(&driver.journal, &driver.history, room, share),
    )
    .await?;
    if Box::pin(compaction::make_room(driver)).await? {
        return Ok(());
    }
    let Some(room) = reserve(driver, Purpose::Step).await? else {
        return Ok(());
    };
    if let Some((source, text)) =
        notices::warning(&driver.situation(), "the budget").filter(|_| room.nearly_spent)
    {
        driver.journal.add_message(source, text);
        if !driver.commit_and_go_on(false).await? {
            return Ok(());
        }
    }
    driver.unsaved = Some(driver.engine.drain.call().await);
    match ask(driver, Purpose::Step, &room).await {
        (Ok(reply), meter) => {
            driver.halt = room
                .squeezed_by
                .filter(|_| reply.stop == Stop::Truncated)
                .map(Ending::Exhausted);
            driver.journal.replied(reply, meter);
        }
        (Err(call), meter) => driver.journal.unanswered(call, meter),
    }
    Ok(())
}

/// Summarizes the conversation for tasks that asked for that context.
pub(super) async fn summarize(driver: &mut Driver) -> Result<()> {
    let conversation = context::conversation(&driver.history, driver.journal.items());
    if let Some((text, meter)) = summary(driver, context::SUMMARY_PROMPT, &conversation).await? {
        driver.journal.summarized(text, meter);
    }
    Ok(())
}

/// A call that is paid for and is not a step. `None` if it must not be made or is to be made again, and no text if it failed.
pub(super) async fn summary(
    driver: &mut Driver,
    instructions: &'static str,
    conversation: &str,
) -> Result<Option<(Option<String>, Meter)>> {
    let purpose = Purpose::Summary {
        instructions,
        conversation,
    };
    let Some(room) = reserve(driver, purpose).await? else {
        return Ok(None);
    };
    driver.unsaved = Some(driver.engine.drain.call().await);
    let (reply, meter) = ask(driver, purpose, &room).await;
    if let Err(Unanswered {
        error,
        retry_at: retry_at @ Some(_),
        falls_back,
        ..
    }) = reply
    {
        driver.journal.unanswered(
            Unanswered {
                error,
                retry_at,
                falls_back,
                ..Unanswered::default()
            },
            meter,
        );
        return Ok(None);
    }
    Ok(Some((
        reply
            .ok()
            .map(|reply| reply.text())
            .filter(|text| !text.trim().is_empty()),
        meter,
    )))
}

/// `None` if the call must not be made, in which case the loop will find out why.
async fn reserve(driver: &mut Driver, purpose: Purpose<'_>) -> Result<Option<Room>> {
    let snapshot = driver.snapshot.clone();
    let model = match source(&driver.journal, &snapshot) {
        Ok(Source::Rehearsal) => return Ok(Some(Room::default())),
        Ok(source) => model(&driver.journal, &snapshot, source).to_owned(),
        Err(why) => {
            driver.halt = Some(Ending::Failed(why.clone()));
            return Ok(None);
        }
    };
    let Some(budgets) = allowance::budgets(&driver.journal, &snapshot).await? else {
        return Ok(Some(Room::default()));
    };
    let input = input_tokens(driver, purpose);
    let mut wait = FIRST_BUSY_WAIT;
    loop {
        match allowance::reserve(&mut driver.journal, &budgets, &snapshot, &model, input).await? {
            Allowance::Reserved {
                max_output,
                squeezed_by,
                nearly_spent,
            } => {
                return Ok(Some(Room {
                    max_output: Some(max_output),
                    squeezed_by,
                    nearly_spent,
                }));
            }
            Allowance::Refused(budget) => {
                driver.halt = Some(Ending::Exhausted(budget));
                return Ok(None);
            }
            Allowance::Busy
                if tokio::time::timeout(wait, deadline::interrupted(driver))
                    .await
                    .is_ok() =>
            {
                return Ok(None);
            }
            Allowance::Busy => wait = LAST_BUSY_WAIT.min(wait * 2),
        }
    }
}

pub(super) fn messages<'a>(driver: &'a Driver, purpose: Purpose<'a>) -> Messages<'a> {
    match purpose {
        Purpose::Step => Messages::of(
            &driver.history,
            driver.journal.items(),
            &driver.attachments,
            driver.journal.assignment().task.is_some(),
        ),
        Purpose::Summary { conversation, .. } => Messages::one(conversation),
    }
}

fn request<'a>(
    driver: &'a Driver,
    purpose: Purpose<'_>,
    model: &'a str,
    messages: &'a Messages<'_>,
) -> Request<'a> {
    let (system, tools) = match purpose {
        Purpose::Step => (
            driver.instructions.system.as_str(),
            driver.instructions.tools.as_slice(),
        ),
        Purpose::Summary { instructions, .. } => (instructions, [].as_slice()),
    };
    let state = driver.journal.state();
    Request {
        model,
        system,
        tools,
        messages: messages.as_request(),
        tuning: driver.snapshot.agent.tuning,
        asked: headline(&state.input.text(), ASKED_CHARS),
        allowed: match driver.journal.assignment().task {
            _ if state.last_step != Some(state.steps + 1) => Allowed::Any,
            // Only `Report` can say that a task did not finish.
            Some(_) => Allowed::Only(Tool::Report.as_str()),
            None => Allowed::None,
        },
        max_output_tokens: None,
        for_subagent: is_subagent(driver),
        share: share(driver),
    }
}

/// When to make a call again that has just failed, if ever.
fn retry_time(driver: &Driver, error: &ModelError) -> Option<Time> {
    let state = driver.journal.state();
    let now = driver.now();
    let retries = Retries {
        first_wait: driver.engine.settings.retry_wait,
        patience: driver.engine.settings.retry_for,
    };
    let wait = match &state.retrying {
        Some(earlier) => retries.wait(error, earlier.failures, now.since(earlier.first_failed_at)),
        None => retries.wait(error, 0, Duration::ZERO),
    };
    // Failing now names the cause, where running out of time would not.
    Some(now + wait?).filter(|due| *due < deadline::of(driver))
}

fn input_tokens(driver: &Driver, purpose: Purpose<'_>) -> u64 {
    let messages = messages(driver, purpose);
    Tokens::estimate(request(driver, purpose, "", &messages).bytes())
        .max(messages.tokens_by_last_count())
}

async fn ask(
    driver: &Driver,
    purpose: Purpose<'_>,
    room: &Room,
) -> (Result<Reply, Unanswered>, Meter) {
    let began = Instant::now();
    let typing = driver.journal.typing();
    let source = source(&driver.journal, &driver.snapshot);
    let model = source.map_or("", |source| {
        model(&driver.journal, &driver.snapshot, source)
    });
    let mut sent = 0;
    let mut overflow = false;
    let mut rejected = false;
    let mut retry_at = None;
    let mut falls_back = false;
    let outcome = match (source, purpose) {
        (Err(why), _) => Err(why.clone()),
        (Ok(Source::Rehearsal), Purpose::Summary { conversation, .. }) => {
            Ok(rehearsal::summary(conversation))
        }
        (Ok(Source::Rehearsal), Purpose::Step) => {
            let state = driver.journal.state();
            Ok(rehearsal::reply(
                &driver.engine.platform,
                state,
                &driver.snapshot,
                &driver.instructions,
            )
            .await)
        }
        (Ok(Source::Provider { endpoint, .. }), _) => {
            let messages = messages(driver, purpose);
            let request = Request {
                max_output_tokens: room.max_output,
                ..request(driver, purpose, model, &messages)
            };
            let is_shown = matches!(purpose, Purpose::Step);
            let show = |progress: Progress<'_>| match progress {
                Progress::Text(text) if is_shown => typing.add(text),
                Progress::Text(_) => {}
                Progress::Restart => drop(typing.clear()),
            };
            tokio::select! {
                biased;
                () = deadline::interrupted_for_good(driver) => {
                    sent = input_tokens(driver, purpose);
                    Err("the call was interrupted".to_owned())
                }
                reply = driver.engine.models.call(endpoint, &request, &show) => {
                    overflow = reply.as_ref().is_err_and(ModelError::is_overflow);
                    rejected = reply.as_ref().is_err_and(ModelError::is_rejection);
                    retry_at = reply.as_ref().err().and_then(|error| retry_time(driver, error));
                    falls_back = reply.as_ref().is_err_and(|error| should_fall_back(driver, error, retry_at));
                    if falls_back {
                        (retry_at, rejected) = (Some(driver.now()), false);
                    }
                    reply.map_err(|error| error.with_advice())
                }
            }
        }
    };
    let written = typing.clear();
    // A provider bills a call that is dropped or breaks off, and never says for how much.
    let estimated = || {
        let input = if written.is_empty() {
            sent
        } else {
            input_tokens(driver, purpose)
        };
        Tokens {
            input,
            output: Tokens::estimate(written.len()),
            ..Tokens::default()
        }
    };
    let tokens = outcome
        .as_ref()
        .map_or_else(|_| estimated(), |reply| reply.tokens);
    let tariff = driver.snapshot.tariff(model, tokens.input, driver.now());
    let meter = Meter {
        model: model.to_owned(),
        fallback: fallback(&driver.journal, &driver.snapshot)
            .map(|source| source.names().0.to_owned()),
        tokens,
        cost: tariff.map(|tariff| tariff.of(tokens)).unwrap_or_default(),
        unpriced: tariff.is_none() && tokens.total() > 0,
        milliseconds: began.elapsed().as_millis() as u64,
    };
    (
        outcome.map_err(|error| Unanswered {
            error,
            written,
            overflow,
            rejected,
            retry_at,
            falls_back,
        }),
        meter,
    )
}
