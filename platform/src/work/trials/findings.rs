//! What one item of a trial found. It is stored when the item's run ends, so that reading a trial reads no transcript.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::model::ids::RunId;
use crate::model::money::Money;
use crate::model::run_state::State;
use crate::model::runs::StandIn;
use crate::model::text;
use crate::model::tools::Tool;
use crate::model::transcript::Recorded;
use crate::work::checks::EndStatus;

const OUTPUT_CHARS: usize = 8000;
const ERROR_CHARS: usize = 500;
/// Of each list.
pub(super) const MOST_LISTED: usize = 100;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Findings {
    pub request: Option<String>,
    /// Why it says nothing about the agent.
    pub skipped: Option<String>,
    pub before: Option<Side>,
    pub after: Option<Side>,
    pub would_change: Vec<WouldChange>,
    /// How it fell short of its check.
    pub failures: Vec<String>,
    pub judgement: Option<Judgement>,
}

/// One run of a task. Its figures are of its own model calls, without those of its subagents.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Side {
    /// That of its report if it was a task, and else that of the run.
    pub status: EndStatus,
    /// Its first 8,000 characters. The run has all of it.
    pub output: Option<String>,
    pub error: Option<String>,
    /// Of its first hundred calls, in order. `Report` is left out.
    pub tools: Vec<String>,
    /// The subagents that it gave tasks to.
    pub delegated_to: Vec<String>,
    pub cost_usd: Money,
    /// A model had no price, so the cost leaves out its calls.
    pub unpriced: bool,
    pub steps: u64,
    /// Spent in model calls. A replay skips most of the time that tools take.
    pub milliseconds: u64,
    pub calls: usize,
    /// How many of its calls got the result of the past run.
    pub recorded_calls: usize,
}

/// A call that writes, and that was not made.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct WouldChange {
    pub tool: String,
    pub target: String,
    /// The past run made no such change.
    pub new: bool,
}

/// A model's opinion, and not a fact.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Judgement {
    pub passed: bool,
    pub reason: String,
    pub model: String,
    pub run_id: RunId,
}

impl Side {
    pub(super) fn of(
        items: &[Recorded],
        state: &State,
        status: EndStatus,
        output: Option<&str>,
        error: Option<&str>,
    ) -> Self {
        let meters = || items.iter().filter_map(|recorded| recorded.item.meter());
        let calls = || state.calls.iter().filter(|call| !call.is(Tool::Report));
        let recorded = calls().filter(|call| {
            call.result()
                .is_some_and(|result| result.stand_in == Some(StandIn::Recorded))
        });
        let kept = |text: &str, chars| text::storable(text::clip(text, chars));
        Self {
            status,
            output: output.map(|output| kept(output, OUTPUT_CHARS)),
            error: error.map(|error| kept(error, ERROR_CHARS)),
            tools: calls()
                .take(MOST_LISTED)
                .map(|call| kept(&call.call.name, 128))
                .collect(),
            delegated_to: delegated_to(state),
            cost_usd: meters().fold(Money(0), |sum, meter| sum + meter.cost),
            unpriced: meters().any(|meter| meter.unpriced),
            steps: state.steps,
            milliseconds: meters().map(|meter| meter.milliseconds).sum(),
            calls: calls().count(),
            recorded_calls: recorded.count(),
        }
    }
}

/// A delegation that a recorded report answered started no task, so the calls' own arguments count too.
fn delegated_to(state: &State) -> Vec<String> {
    let started = state
        .tasks
        .iter()
        .map(|task| task.started.subagent.to_string());
    let answered = state.calls.iter().filter(|call| {
        call.result()
            .is_some_and(|result| result.stand_in.is_some())
    });
    let named = answered
        .filter(|call| call.is(Tool::Task) || call.is(Tool::TaskBatch))
        .flat_map(|call| {
            let arguments: serde_json::Value =
                serde_json::from_str(&call.call.arguments).unwrap_or_default();
            let stages = arguments["stages"].as_array().into_iter().flatten();
            Vec::from_iter(
                stages
                    .chain([&arguments])
                    .filter_map(|order| Some(text::slug(order["subagent_type"].as_str()?, 64))),
            )
        });
    let all = std::collections::BTreeSet::from_iter(started.chain(named));
    all.into_iter().take(MOST_LISTED).collect()
}
