//! The agent loop: delegation, reports, control, budgets, patterns and resuming.

mod background;
mod budgets;
mod context;
mod dead_ends;
mod delegation;
mod external;
mod gate;
mod limits;
mod offers;
mod parking;
mod patterns;
mod property;
mod providers;
mod questions;
mod rehearsal;
mod reports;
mod resuming;
mod stopping;
mod swarm;

use serde_json::{Value, json};

use crate::harness::{
    Call, ChatRequest, Script, Step, Team, TestApp, call, calls, merged, say, task, until,
};

/// Has `lead` hand `dba` one task, with more of `Task`'s arguments, and gives the report.
pub async fn delegate(app: &TestApp, team: &Team, child: &Script, arguments: Value) -> Value {
    let run = team
        .run(
            "lead",
            delegating(app, [task("dba", child).with(arguments)]),
        )
        .await;
    assert_eq!(run["status"], "completed", "{run}");
    only_child(team, &run).await["report"].clone()
}

/// The report of a subagent that plays these steps.
async fn report_of(steps: impl IntoIterator<Item = Step>, arguments: Value) -> Value {
    let (app, team) = TestApp::with_team().await;
    delegate(&app, &team, &app.model.script(steps), arguments).await
}

/// A script that makes these calls and then says "Done."
pub fn delegating(app: &TestApp, made: impl IntoIterator<Item = Call>) -> Script {
    app.model.script([calls(made), say("Done.")])
}

pub async fn only_child(team: &Team, run: &Value) -> Value {
    let [child] = team.children(run).await.try_into().unwrap();
    child
}

pub async fn until_status(team: &Team, run: &Value, status: &str) {
    until(status, async || {
        (team.get(&Team::run_path(run, "")).await.ok()["status"] == status).then_some(())
    })
    .await;
}

pub async fn set_limits(team: &Team, agent: &str, limits: Value) {
    team.patch(&format!("/agents/{agent}"), json!({"limits": limits}))
        .await
        .ok();
}

pub async fn write_file(team: &Team, agent: &str, file: &str, content: &str) {
    team.put(
        &format!("/agents/{agent}/workspace/{file}"),
        json!({"content": content}),
    )
    .await
    .ok();
}

pub fn read(file: &str) -> Call {
    call("WorkspaceRead", json!({"file": file}))
}

pub fn save(content: &str) -> Call {
    call("MemorySave", json!({"content": content}))
}

/// A `Report` that claims to be complete, unless `more` says otherwise.
pub fn claim(summary: &str, more: Value) -> Call {
    call(
        "Report",
        merged(json!({"status": "complete", "summary": summary}), more),
    )
}

fn in_background(task: Call) -> Call {
    task.with(json!({"run_in_background": true}))
}

fn batch(stages: Value) -> Call {
    call(
        "TaskBatch",
        json!({"description": "A big job", "stages": stages}),
    )
}

/// The tool results in a request, which must all be JSON.
pub fn json_results(request: &ChatRequest) -> Vec<Value> {
    request
        .results()
        .iter()
        .map(|result| serde_json::from_str(result).expect(result))
        .collect()
}

#[track_caller]
pub fn assert_says(value: &Value, words: &str) {
    assert!(
        value.as_str().is_some_and(|text| text.contains(words)),
        "{value} does not say {words:?}"
    );
}
