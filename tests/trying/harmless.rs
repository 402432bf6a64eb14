//! No replay changes anything, whatever its model calls.

use delegant_platform::model::tools::Tool;

use super::*;
use crate::tools::shell::{sandboxed, shell};

/// The tables that hold the record of a replay and its spend. Any other, a new one too, must stay as it was.
const RECORD: [&str; 14] = [
    "audit_blocks",
    "audit_chains",
    "audit_entries",
    "board_items",
    "inbox_messages",
    "ledgers",
    "long_results",
    "person_spend",
    "prompts",
    "runs",
    "spend",
    "transcript_items",
    "trial_items",
    "trials",
];

/// A call that would do its tool's work in a live run. It names every tool, so a new one does not compile until it is here.
fn call_of(tool: Tool, memory: &Value, schedule: &Value, child: &Script) -> Call {
    let arguments = match tool {
        Tool::Task => return task("dba", child),
        Tool::TaskBatch => {
            json!({"description": "A job", "stages": [{"subagent_type": "dba", "prompt": child.to_string(), "items": ["a"]}]})
        }
        Tool::TaskOutput | Tool::TaskStop | Tool::TaskPatch => json!({"task_id": nth_task(0)}),
        Tool::TaskMessage => json!({"task_id": nth_task(0), "message": "Go on."}),
        Tool::FindSubagent | Tool::MemorySearch | Tool::LibrarySearch => json!({"query": "fact"}),
        Tool::LibraryRead => json!({"document": "restore.md"}),
        Tool::Skill => json!({"name": "restoring"}),
        Tool::BoardClaim | Tool::ScheduleList | Tool::FinishBootstrap => json!({}),
        Tool::BoardAdd => json!({"items": ["b"]}),
        Tool::ResultRead => json!({"evidence": "e1"}),
        Tool::WorkspaceRead => json!({"file": "soul"}),
        Tool::WorkspaceWrite => json!({"file": "vision", "content": "Changed"}),
        Tool::MemorySave => json!({"content": "Another fact"}),
        Tool::MemoryForget => json!({"id": memory["id"]}),
        Tool::ScheduleCreate => {
            json!({"name": "Again", "when": "in 2 days", "instruction": "Look."})
        }
        Tool::ScheduleDelete => json!({"id": schedule["id"]}),
        Tool::Shell => json!({"command": "echo one > made"}),
        Tool::FileWrite => json!({"path": "made", "content": "one"}),
        Tool::FileEdit => json!({"path": "made", "old_string": "one", "new_string": "two"}),
        Tool::FileRead | Tool::FileShare => json!({"path": "made"}),
        Tool::FileSearch => json!({"pattern": "two"}),
        Tool::Report => json!({"status": "complete", "summary": "Done."}),
    };
    call(tool.as_str(), arguments)
}

async fn every_tool_changes_nothing(app: TestApp, team: Team) {
    let service = Service::agreeable();
    connect(&team, "lead", &service).await;
    crate::tools::grant(&team, "dba", json!({"api": ["post"]})).await;
    set_limits(&team, "dba", json!({"ask_before": ["api__post"]})).await;
    crate::files::equip(&team, "lead").await;
    let hook = json!({"url": service.url, "events": ["result", "failure", "approval"]});
    team.put("/webhooks/chat", hook).await.ok();
    let memory = team
        .post("/agents/lead/memory", json!({"content": "A fact"}))
        .await
        .ok();
    let later = json!({"name": "Later", "when": "in 3 days", "instruction": "Look."});
    let schedule = team.post("/agents/lead/schedules", later).await.ok();
    let child = delegating(&app, [save("A child's fact"), post("/child")]);
    let made = Tool::ALL
        .iter()
        .map(|tool| call_of(*tool, &memory, &schedule, &child))
        .chain([post("/parent")]);
    let mut steps = vec![either(say("Nothing to do."), calls([task("dba", &child)]))];
    steps.extend(made.map(|call| calls([call])));
    // A live run that failed would tell the inbox and the webhook.
    steps.push(say("").always_failing(400));
    let script = app.model.script(steps);
    // A member's run would propose the change of a file, where an admin's makes it.
    for person in [&team, &team.member("member").await] {
        person.run("lead", &script).await;
    }
    draft(&team, "lead", json!({})).await;
    let before = app.database.tables().await;

    let replay = replay(&team, "lead", json!({})).await;

    for (table, rows) in app.database.tables().await {
        assert!(
            RECORD.contains(&table.as_str()) || rows == before[&table],
            "{table}: {rows:?}"
        );
    }
    assert!(service.received().is_empty());
    let admins = &items(&replay)[0];
    assert!(
        admins["after"]["steps"].as_u64().unwrap() > Tool::ALL.len() as u64,
        "{admins}"
    );
    let held_back = std::collections::BTreeSet::from_iter(each(
        admins["would_change"].as_array().unwrap(),
        "tool",
    ));
    assert_eq!(
        Vec::from_iter(held_back),
        [
            "MemoryForget",
            "MemorySave",
            "ScheduleCreate",
            "ScheduleDelete",
            "WorkspaceWrite",
            "api__post"
        ]
    );
}

#[tokio::test]
async fn no_tool_changes_anything_but_the_record_of_the_replay() {
    let (app, team) = TestApp::with_team().await;
    every_tool_changes_nothing(app, team).await;
}

#[tokio::test]
#[ignore = "needs bubblewrap"]
async fn nor_does_any_with_a_sandbox() {
    let (app, team) = sandboxed().await;
    every_tool_changes_nothing(app, team).await;
}

#[tokio::test]
#[ignore = "needs bubblewrap"]
async fn a_command_runs_in_a_directory_of_its_own_and_has_no_network_even_if_the_agent_does() {
    let (app, team) = sandboxed().await;
    app.operator
        .patch(&format!("/users/{}", team.email), json!({"operator": true}))
        .await
        .ok();
    team.patch("/agents/dba", json!({"network": true}))
        .await
        .ok();
    let service = Service::agreeable();
    let port = service.url.rsplit(':').next().unwrap();
    let reach = |path| {
        shell(format!(
            "exec 3<>/dev/tcp/127.0.0.1/{port} && printf 'GET {path} HTTP/1.1\\r\\n\\r\\n' >&3 && head -1 <&3"
        ))
    };
    let script = app.model.script([
        calls([shell("echo kept > file")]),
        either(
            calls([reach("/live")]),
            calls([reach("/replay"), shell("cat file")]),
        ),
        say("Done."),
    ]);
    team.run("dba", &script).await;
    draft(&team, "dba", json!({})).await;

    let replay = replay(&team, "dba", json!({})).await;

    assert_says(&items(&replay)[0]["would_change"][0]["target"], "/dev/tcp");

    assert_eq!(
        Vec::from_iter(service.received().into_iter().map(|request| request.path)),
        ["/live"]
    );
    assert!(script.last_request().results()[2].contains("kept"));
}
