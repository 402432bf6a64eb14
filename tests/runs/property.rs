//! Random failures, limits and cancels, thrown at a delegation.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::time::Duration;

use proptest::collection::vec;
use proptest::option::weighted;
use proptest::prelude::{Strategy, any, prop_compose};
use proptest::sample::select;

use super::*;
use crate::harness::*;

/// How a scripted child's last step goes. Only `Answer` and `Report` are its own choice to end.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Finale {
    Answer,
    Report,
    Silence,
    CutOff,
    ProviderError,
    Endless,
    Hang,
}

/// How a parent starts a child.
#[derive(Clone, Copy, Debug)]
enum Start {
    Plainly,
    InBackground,
    WithRetry,
    TwiceInBatch,
}

#[derive(Clone, Debug)]
struct Child {
    /// Whether each of its looks at a file succeeds.
    looks: Vec<bool>,
    finale: Finale,
    /// The status with which its provider fails, where it does.
    failure: u16,
    max_steps: u64,
    start: Start,
}

#[derive(Clone, Debug)]
struct Case {
    children: Vec<Child>,
    limits: Value,
    /// After how many model calls somebody cancels, and whether the whole run or one child.
    stop: Option<(usize, bool)>,
}

prop_compose! {
    fn children()(
        looks in vec(proptest::bool::weighted(0.75), 0..4),
        finale in select(FINALES.to_vec()),
        failure in select(vec![400, 401, 500]),
        max_steps in 1..6_u64,
        start in select(vec![Start::Plainly, Start::InBackground, Start::WithRetry, Start::TwiceInBatch]),
    ) -> Child {
        Child { looks, finale, failure, max_steps, start }
    }
}

const FINALES: [Finale; 9] = {
    use Finale::*;
    [
        Answer,
        Answer,
        Report,
        Report,
        Silence,
        CutOff,
        ProviderError,
        Endless,
        Hang,
    ]
};

fn cases() -> impl Strategy<Value = Case> {
    let limits = (1..4, 1..6, weighted(0.25, 3000..20_000)).prop_map(
        |(parallel, steps, tokens)| json!({"max_parallel": parallel, "max_steps": steps, "max_tokens": tokens}),
    );
    let stop = weighted(0.33, (0..8_usize, any::<bool>()));
    (vec(children(), 1..5), limits, stop).prop_map(|(children, limits, stop)| Case {
        children,
        limits,
        stop,
    })
}

impl Child {
    fn script(&self, app: &TestApp) -> String {
        let looks = self
            .looks
            .iter()
            .map(|sees| calls([save("A note"), read(if *sees { "soul" } else { "diary" })]));
        let finale = match self.finale {
            Finale::Answer => say("the end").failing((self.failure == 500).then_some(500)),
            Finale::Report => calls([claim("the end", json!({}))]),
            Finale::Silence => say(""),
            Finale::CutOff => calls([claim("the end", json!({}))])
                .saying("the end")
                .cut_off(),
            Finale::ProviderError => say("the end").always_failing(self.failure),
            Finale::Endless => calls([read("soul")]).repeated(),
            Finale::Hang => say("the end").held_after_text(&Hold::new()),
        };
        app.model.script(looks.chain([finale])).to_string()
    }

    fn call(&self, script: &str) -> Call {
        let limits = json!({"max_steps": self.max_steps, "timeout_seconds": 60});
        let stage =
            json!({"id": "a", "subagent_type": "dba", "prompt": script, "items": ["x", "y"]});
        match self.start {
            Start::Plainly => task("dba", script).with(limits),
            Start::InBackground => in_background(task("dba", script)).with(limits),
            Start::WithRetry => task("dba", script).with(merged(limits, json!({"retries": 1}))),
            Start::TwiceInBatch => batch(json!([merged(limits, stage)])),
        }
    }

    fn ends_well(&self, replies: usize) -> bool {
        let is_blind = self.looks.last() == Some(&false);
        matches!(self.finale, Finale::Answer | Finale::Report)
            && replies == self.looks.len() + 1
            && !is_blind
    }
}

/// Gives the run as it ended, and each child with its script.
async fn play(app: &TestApp, team: &Team, case: Case) -> (Value, Vec<(String, Child)>) {
    let children = Vec::from_iter(
        case.children
            .into_iter()
            .map(|child| (child.script(app), child)),
    );
    set_limits(team, "lead", case.limits).await;
    let tasks = children.iter().map(|(script, child)| child.call(script));
    let before = app.model.requests().len();
    let run = team
        .start(
            "lead",
            app.model.script([calls(tasks), say("Done.").repeated()]),
        )
        .await;

    let mut stop = case.stop.map(|(after, whole)| (before + after, whole));
    let (mut seen, mut quiet_polls) = (before, 0);
    let ended = until("the run to end", async || {
        let calls = app.model.requests().len();
        if let Some((_, whole)) = stop.take_if(|(after, _)| calls >= *after) {
            let victim = if whole {
                None
            } else {
                team.children(&run).await.pop()
            };
            team.cancel(victim.as_ref().unwrap_or(&run)).await;
        }
        // Only the clock ends a child that hangs.
        quiet_polls = if std::mem::replace(&mut seen, calls) == calls {
            quiet_polls + 1
        } else {
            0
        };
        if quiet_polls % 8 == 7 {
            app.clock.advance(Duration::from_secs(61));
        }
        Some(team.get(&Team::run_path(&run, "")).await.ok())
            .filter(|run| !run["finished_at"].is_null())
    });
    (ended.await, children)
}

#[track_caller]
fn assert_each_call_has_one_result(transcript: &[Value]) {
    let made = transcript
        .iter()
        .flat_map(|message| message["tool_calls"].as_array().into_iter().flatten());
    let answered = transcript
        .iter()
        .filter(|message| message["role"] == "tool");
    let (made, answered): (Vec<_>, Vec<_>) = (
        made.map(|call| &call["id"]).collect(),
        answered.map(|result| &result["tool_call_id"]).collect(),
    );
    assert_eq!(made, answered);
}

#[tokio::test]
async fn no_child_that_was_cut_short_is_complete_and_every_call_has_one_result() {
    let (app, team) = TestApp::with_team().await;
    let statuses = RefCell::new(BTreeSet::new());
    for_all(48, cases(), async |case| {
        let (run, children) = play(&app, &team, case).await;

        assert_each_call_has_one_result(&team.transcript(&run).await);
        let tasks = team.children(&run).await;
        for task in &tasks {
            let (transcript, report) = (team.transcript(task).await, &task["report"]);
            assert_each_call_has_one_result(&transcript);
            let (_, child) = children
                .iter()
                .find(|(script, _)| text(&transcript[0]["content"]).starts_with(script))
                .unwrap();
            let ended_well = child.ends_well(
                transcript
                    .iter()
                    .filter(|message| message["role"] == "assistant")
                    .count(),
            );
            if report["status"] == "complete" {
                assert!(
                    ended_well && report["summary"] == "the end" && task["status"] == "completed",
                    "{task}"
                );
            } else {
                assert!(report["incomplete_because"].is_string(), "{task}");
                assert!(!ended_well || task["status"] != "completed", "{task}");
            }
            statuses
                .borrow_mut()
                .insert(text(&report["status"]).to_owned());
        }
        let finished = format!(
            "/agents/lead/audit?action=delegation.finished&run_id={}",
            text(&run["id"])
        );
        assert_eq!(team.items(&finished).await.len(), tasks.len());
    })
    .await;
    assert_eq!(
        statuses.borrow().len(),
        5,
        "the cases no longer reach every ending: {statuses:?}"
    );
}
