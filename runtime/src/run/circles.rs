//! Telling when a model goes round in circles: step after step, it makes only calls that it has made before, and gets
//! the results that it got then.

use std::borrow::Cow;
use std::time::Duration;

use delegant_platform::model::run_state::{Call, State};
use delegant_platform::model::runs::Failure;
use delegant_platform::model::tools::Tool;
use serde_json::Value;

use crate::calling::arguments;

/// After this many such steps in a row the model is told.
pub const TOLD_AFTER: u64 = 3;
/// The step that would make it this many is the last. The gap leaves room for polling something that changes only now and then.
pub const STOPPED_AFTER: u64 = 8;
/// A call that succeeds after this long has waited for something, as `sleep` does between two looks.
const WAITED: Duration = Duration::from_secs(5);

/// How many of the latest steps, up to [`STOPPED_AFTER`], brought nothing new.
pub fn stale_steps(state: &State) -> u64 {
    let since_news = (state.steps_at_news + 1..=state.steps).rev();
    let is_stale = |step: &u64| {
        let (earlier, rest) = state
            .calls
            .split_at(state.calls.partition_point(|call| call.step < *step));
        let mut made = rest.iter().take_while(|call| call.step == *step).peekable();
        made.peek().is_some()
            && made.all(|call| !waits(call) && earlier.iter().any(|other| repeats(call, other)))
    };
    since_news
        .take(STOPPED_AFTER as usize)
        .take_while(is_stale)
        .count() as u64
}

fn waits(call: &Call) -> bool {
    let Some(result) = call.result().filter(|result| result.failure.is_none()) else {
        return false;
    };
    if call.is(Tool::TaskOutput) {
        return field(&result.content, "status").is_some_and(|status| status == "running");
    }
    // A delegation takes long because it is work, and not because it waits.
    let took = call
        .admitted_at
        .zip(call.returned_at)
        .map(|(began, ended)| ended.since(began));
    !call.is(Tool::Task) && took >= Some(WAITED)
}

fn repeats(call: &Call, other: &Call) -> bool {
    call.call.name == other.call.name
        && have_same_arguments(call, other)
        && gist(call) == gist(other)
}

/// Some servers write a call's arguments in another order each time.
fn have_same_arguments(call: &Call, other: &Call) -> bool {
    let text = &call.call.arguments;
    let other_text = &other.call.arguments;
    text == other_text
        || arguments::members(text)
            .is_ok_and(|members| arguments::members(other_text) == Ok(members))
}

/// A result without the id that makes each of its kind look new.
fn gist(call: &Call) -> Option<Cow<'_, str>> {
    let result = call.result()?;
    Some(match call.call.name.parse() {
        // The refusal lists the faults in the order of the arguments.
        _ if result.failure == Some(Failure::Malformed) => "".into(),
        _ if result.failure.is_some() => (&result.content).into(),
        Ok(Tool::Task) if result.delivers.is_some() => field(&result.content, "summary")?.into(),
        Ok(Tool::MemorySave) => "".into(),
        _ => (&result.content).into(),
    })
}

fn field(report: &str, name: &str) -> Option<String> {
    Some(
        serde_json::from_str::<Value>(report).ok()?[name]
            .as_str()?
            .to_owned(),
    )
}
