//! The audit trail as people read it: entries, filters and exports.

use delegant_platform::model::time::DAY;
use delegant_platform::work::audit::verify_export;
use futures_util::future::join_all;
use serde_json::{Value, json};

use crate::harness::{Team, TestApp, call, calls, each, say, task, text};

/// A run of `lead` in which `dba` saves a memory and is denied a delegation.
async fn delegate(app: &TestApp, team: &Team) -> Value {
    let saving = call("MemorySave", json!({"content": "The replica is kestrel."}));
    let child = app
        .model
        .script([calls([saving, task("dba", "Help me.")]), say("Saved.")]);
    team.run(
        "lead",
        app.model
            .script([calls([task("dba", child)]), say("Done.")]),
    )
    .await
}

#[tokio::test]
async fn an_entry_names_its_real_actor_its_runs_and_the_person_it_was_for() {
    let (app, team) = TestApp::with_team().await;
    let member = team.member("member").await;
    let run = delegate(&app, &member).await;

    let entry = &team.audit("dba", "memory.saved").await[0];
    assert_eq!(
        entry["actor"],
        json!({"type": "agent", "id": team.get("/agents/dba").await.ok()["id"], "name": "dba"})
    );
    assert_eq!(
        entry["on_behalf_of"],
        member.outside().get("/me").await.ok()["id"]
    );
    assert_eq!(
        (&entry["run_id"], &entry["parent_run_id"]),
        (&team.children(&run).await[0]["id"], &run["id"])
    );
    assert_eq!(
        &team
            .get(&format!("/agents/dba/audit/{}", entry["seq"]))
            .await
            .ok(),
        entry
    );
    let everything = json!(team.items("/audit").await).to_string();
    assert!(!everything.contains("kestrel") && !everything.contains("@example.com"));
}

#[tokio::test]
async fn entries_are_found_by_each_filter() {
    let (app, team) = TestApp::with_team().await;
    let member = team.member("member").await;
    let run = delegate(&app, &member).await;
    app.clock.advance(DAY);
    let tomorrow = app.clock.now();
    team.put(
        "/agents/lead/links/dba",
        json!({"capability": "100% \"Größe\"_checks"}),
    )
    .await
    .ok();
    let found =
        async |query: &str| each(&team.items(&format!("/audit?{query}")).await, "action").join(" ");

    assert_eq!(found("outcome=denied").await, "tool.called");
    assert_eq!(found("tool=MemorySave").await, "tool.called tool.finished");
    assert_eq!(
        found("action=delegation").await,
        "delegation.started delegation.finished"
    );
    assert_eq!(found("action=deleg").await, "");
    assert_eq!(found("actor=dba&action=memory").await, "memory.saved");
    assert_eq!(found("actor=lead&action=memory").await, "");
    assert_eq!(
        found(&format!(
            "action=memory&on_behalf_of={}",
            member.email.to_uppercase()
        ))
        .await,
        "memory.saved"
    );
    assert_eq!(
        found(&format!("action=memory&on_behalf_of={}", team.email)).await,
        ""
    );
    assert_eq!(
        found(&format!("action=run.finished&run_id={}", text(&run["id"]))).await,
        "run.finished"
    );
    assert_eq!(
        found(&format!(
            "action=run.finished&parent_run_id={}",
            text(&run["id"])
        ))
        .await,
        "run.finished"
    );
    assert_eq!(
        found(&format!("since={tomorrow}")).await,
        "link.updated link.updated"
    );
    assert_eq!(
        found(&format!("action=link&until={tomorrow}")).await,
        "link.created link.created"
    );
    assert_eq!(
        found("q=100%25+%22größe%22_CHECKS").await,
        "link.updated link.updated"
    );
    assert_eq!(found("q=100%25checks").await, "");
}

#[tokio::test]
async fn activity_counts_entries_and_problems_by_span() {
    let (app, team) = TestApp::with_team().await;
    delegate(&app, &team).await;
    app.clock.advance(DAY * 2);
    team.post("/agents/dba/memory", json!({"content": "Later."}))
        .await
        .ok();

    let days = team
        .items("/agents/dba/audit/activity?span_seconds=86400")
        .await;
    let total = |field: &str| {
        days.iter()
            .map(|day| day[field].as_u64().unwrap() as usize)
            .sum::<usize>()
    };
    assert_eq!(total("entries"), team.audit("dba", "").await.len());
    assert_eq!(
        (total("problems"), &days.last().unwrap()["entries"]),
        (1, &json!(1))
    );
    assert!(
        each(&days, "start")
            .iter()
            .all(|start| start.ends_with("T00:00:00.000Z"))
    );
}

#[tokio::test]
async fn changes_made_at_the_same_time_form_one_whole_chain() {
    let (_app, team) = TestApp::with_team().await;
    join_all((0..20).map(|n| {
        team.post(
            "/agents/dba/memory",
            json!({"content": format!("Fact {n}")}),
        )
    }))
    .await;

    let entries = team.items("/agents/dba/audit?limit=7").await;
    assert_eq!(entries.len(), 22);
    assert_eq!(entries[0]["prev_hash"], "0".repeat(64));
    assert_eq!(
        each(&entries[1..], "prev_hash"),
        each(&entries[..21], "hash")
    );
    assert_eq!(
        team.get("/agents/dba/audit/verify").await.ok(),
        json!({"whole": true, "entries": 22, "fault": null})
    );
}

#[tokio::test]
async fn a_long_chain_is_exported_whole_with_the_export_itself_as_its_last_entry() {
    let (app, team) = TestApp::with_team().await;
    let searches = |step| {
        calls((0..30).map(|_| call("MemorySearch", json!({"query": format!("topic {step}")}))))
    };
    team.run("dba", app.model.script((0..9).map(searches)))
        .await;
    let keys = app
        .nobody
        .under("")
        .get("/.well-known/jwks.json")
        .await
        .text;

    for (chain, at_least) in [("/agents/dba/audit", 540), ("/audit", 4)] {
        let export = team.get(&format!("{chain}/export")).await;
        assert_eq!(export.headers["content-type"], "application/x-ndjson");
        let checkpoint = verify_export(export.text.as_bytes(), &keys, None)
            .unwrap()
            .checkpoint;
        assert!(checkpoint.seq >= at_least);
        let last = team.get(&format!("{chain}/{}", checkpoint.seq)).await.ok();
        assert_eq!(
            (text(&last["action"]), text(&last["hash"])),
            ("audit.exported", checkpoint.hash.as_str())
        );
    }
}

#[tokio::test]
async fn filtered_pages_of_a_chain_longer_than_a_block_miss_and_repeat_nothing_in_either_order() {
    let (app, team) = TestApp::with_team().await;
    let reads = || calls((0..70).map(|_| call("WorkspaceRead", json!({"file": "vision"}))));
    team.run("dba", app.model.script((0..9).map(|_| reads())))
        .await;
    let all = team.items("/agents/dba/audit?limit=1000").await;
    assert!(all.len() > 1200);

    for action in ["run.started", "run.finished", "model.called", "tool.called"] {
        let mut expected: Vec<_> = all
            .iter()
            .filter(|entry| entry["action"] == action)
            .cloned()
            .collect();
        let path = format!("/agents/dba/audit?action={action}&limit=300");
        assert_eq!(
            team.items(&format!("{path}&order=asc")).await,
            expected,
            "{action}"
        );
        expected.reverse();
        assert_eq!(
            team.items(&format!("{path}&order=desc")).await,
            expected,
            "{action}"
        );
    }
}

#[tokio::test]
async fn a_period_long_ago_in_a_long_chain_is_listed_and_charted_by_its_own_entries() {
    let (app, team) = TestApp::with_team().await;
    let reads = || calls((0..70).map(|_| call("WorkspaceRead", json!({"file": "vision"}))));
    let mut dawns = Vec::new();
    for _ in 0..3 {
        app.clock.advance(DAY);
        dawns.push(app.clock.now());
        team.run("dba", app.model.script((0..9).map(|_| reads())))
            .await;
    }
    let (since, until) = (dawns[1], dawns[2]);
    let mut expected = team.items("/agents/dba/audit?limit=1000").await;
    expected.retain(|entry| {
        (since..until).contains(&serde_json::from_value(entry["time"].clone()).unwrap())
    });
    assert!(expected.len() > 1200);

    let period = format!("since={since}&until={until}&limit=1000");
    assert_eq!(
        team.items(&format!("/agents/dba/audit?{period}")).await,
        expected
    );
    let days = team
        .items(&format!(
            "/agents/dba/audit/activity?{period}&span_seconds=86400"
        ))
        .await;
    assert_eq!(
        days.iter()
            .map(|day| day["entries"].as_u64().unwrap() as usize)
            .sum::<usize>(),
        expected.len()
    );

    let summary = team
        .get(&format!(
            "/agents/dba/audit/summary?since={since}&until={until}"
        ))
        .await
        .ok();
    assert_eq!(summary["entries"], expected.len());
}

#[tokio::test]
async fn what_a_model_wrote_stays_text_in_a_spreadsheet() {
    let (app, team) = TestApp::with_team().await;
    let formulas = ["=1+1", "+1", "-1", "@SUM(A1)", "a,\"b\"\n=c"];
    team.run(
        "dba",
        app.model.script([
            calls(formulas.map(|name| call(name, json!({})))),
            say("Done."),
        ]),
    )
    .await;

    let export = team.get("/agents/dba/audit/export?format=csv").await;
    assert_eq!(
        export.headers["content-disposition"],
        "attachment; filename=\"dba-audit.csv\""
    );
    let mut reader = csv::Reader::from_reader(export.text.as_bytes());
    let tool = reader
        .headers()
        .unwrap()
        .iter()
        .position(|column| column == "tool")
        .unwrap();
    let rows: Vec<_> = reader.records().map(Result::unwrap).collect();
    assert_eq!(rows.len(), team.audit("dba", "").await.len());
    let tools: Vec<_> = rows
        .iter()
        .map(|row| &row[tool])
        .filter(|cell| !cell.is_empty())
        .collect();
    assert_eq!(tools, ["'=1+1", "'+1", "'-1", "'@SUM(A1)", "a,\"b\"\n=c"]);
    assert!(
        rows.iter()
            .flatten()
            .all(|cell| !cell.starts_with(['=', '+', '-', '@']))
    );
}
