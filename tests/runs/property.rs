//! Random failures, limits and cancels, thrown at a delegation. A failure names its seed.

use super::*;
use crate::harness::*;

use std::collections::HashMap;
use std::time::Duration;

use fastrand::Rng;

const SEEDS: u64 = 48;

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

#[derive(Debug)]
struct Child {
    script: String,
    steps: usize,
    finale: Finale,
    /// Its last look at a file fails.
    is_blind: bool,
}

fn child(app: &TestApp, rng: &mut Rng) -> Child {
    use Finale::*;
    let finale = rng.choice([Answer, Answer, Report, Report, Silence, CutOff, ProviderError, Endless, Hang]).unwrap();
    let looks: Vec<bool> = (0..rng.usize(0..4)).map(|_| rng.u8(..4) > 0).collect();
    let mut steps: Vec<_> =
        looks.iter().map(|sees| calls([save("A note"), read(if *sees { "soul" } else { "diary" })])).collect();
    steps.push(match finale {
        Answer => say("the end").failing(rng.bool().then_some(500)),
        Report => calls([claim("the end", json!({}))]),
        Silence => say(""),
        CutOff => calls([claim("the end", json!({}))]).saying("the end").cut_off(),
        ProviderError => say("the end").always_failing(rng.choice([400, 401, 500]).unwrap()),
        Endless => calls([read("soul")]).repeated(),
        Hang => say("the end").held_after_text(&Hold::new()),
    });
    Child {
        steps: steps.len(),
        script: app.model.script(steps).to_string(),
        finale,
        is_blind: looks.last() == Some(&false),
    }
}

/// Starts a run with random children and limits, and may stop it or one of them at a random point.
async fn play(app: &TestApp, team: &Team, seed: u64) -> (Value, Vec<Child>) {
    let mut rng = Rng::with_seed(seed);
    let children: Vec<_> = (0..rng.usize(1..5)).map(|_| child(app, &mut rng)).collect();
    let max_tokens = (rng.u8(..4) == 0).then(|| rng.u64(3000..20_000));
    set_limits(
        team,
        "lead",
        json!({"max_parallel": rng.u64(1..4), "max_steps": rng.u64(1..6), "max_tokens": max_tokens}),
    )
    .await;
    let tasks = children.iter().map(|child| {
        let limits = json!({"max_steps": rng.u64(1..6), "timeout_seconds": 60});
        match rng.u8(..4) {
            0 => in_background(task("dba", &child.script)).with(limits),
            1 => task("dba", &child.script).with(merged(limits, json!({"retries": 1}))),
            2 => batch(json!([merged(
                limits,
                json!({"id": "a", "subagent_type": "dba", "prompt": child.script, "items": ["x", "y"]})
            )])),
            _ => task("dba", &child.script).with(limits),
        }
    });
    let before = app.model.requests().len();
    let run = team.start("lead", app.model.script([calls(tasks.collect::<Vec<_>>()), say("Done.").repeated()])).await;

    let mut stop = (rng.u8(..3) == 0).then(|| (before + rng.usize(0..8), rng.bool()));
    let (mut seen, mut quiet_polls) = (before, 0);
    let ended = until("the run to end", async || {
        let calls = app.model.requests().len();
        if let Some((_, whole)) = stop.take_if(|(after, _)| calls >= *after) {
            let victim = if whole { None } else { team.children(&run).await.pop() };
            team.cancel(victim.as_ref().unwrap_or(&run)).await;
        }
        // Only the clock ends a child that hangs.
        quiet_polls = if std::mem::replace(&mut seen, calls) == calls { quiet_polls + 1 } else { 0 };
        if quiet_polls % 8 == 7 {
            app.clock.advance(Duration::from_secs(61));
        }
        Some(team.get(&Team::run_path(&run, "")).await.ok()).filter(|run| !run["finished_at"].is_null())
    });
    (ended.await, children)
}

#[track_caller]
fn assert_each_call_has_one_result(transcript: &[Value], seed: u64) {
    let made = transcript.iter().flat_map(|message| message["tool_calls"].as_array().into_iter().flatten());
    let answered = transcript.iter().filter(|message| message["role"] == "tool");
    let (made, answered): (Vec<_>, Vec<_>) =
        (made.map(|call| &call["id"]).collect(), answered.map(|result| &result["tool_call_id"]).collect());
    assert_eq!(made, answered, "seed {seed}");
}

#[tokio::test]
async fn no_child_that_was_cut_short_is_complete_and_every_call_has_one_result() {
    let (app, team) = TestApp::with_team().await;
    let mut statuses = HashMap::<String, usize>::new();
    for seed in 0..SEEDS {
        let (run, scripts) = play(&app, &team, seed).await;

        assert_each_call_has_one_result(&team.transcript(&run).await, seed);
        let tasks = team.children(&run).await;
        for task in &tasks {
            let (transcript, report) = (team.transcript(task).await, &task["report"]);
            assert_each_call_has_one_result(&transcript, seed);
            let script =
                scripts.iter().find(|child| text(&transcript[0]["content"]).starts_with(&child.script)).unwrap();
            let replies = transcript.iter().filter(|message| message["role"] == "assistant").count();
            let ended_well =
                matches!(script.finale, Finale::Answer | Finale::Report) && replies == script.steps && !script.is_blind;
            if report["status"] == "complete" {
                assert!(
                    ended_well && report["summary"] == "the end" && task["status"] == "completed",
                    "seed {seed}: {script:?} {task}"
                );
            } else {
                assert!(report["incomplete_because"].is_string(), "seed {seed}: {task}");
                assert!(!ended_well || task["status"] != "completed", "seed {seed}: {script:?} {task}");
            }
            *statuses.entry(text(&report["status"]).to_owned()).or_default() += 1;
        }
        let finished =
            team.items(&format!("/agents/lead/audit?action=delegation.finished&run_id={}", text(&run["id"]))).await;
        assert_eq!(finished.len(), tasks.len(), "seed {seed}");
    }
    assert_eq!(statuses.len(), 5, "the seeds no longer reach every ending: {statuses:?}");
}
