//! What a replay finds.

use super::*;
use crate::harness::wire::Answer;

#[tokio::test]
async fn a_past_call_gets_its_recorded_result_a_new_read_runs_and_a_new_write_is_only_listed() {
    let (app, team) = TestApp::with_team().await;
    let service = Service::start(|request| Answer::json(200, json!({"saw": request.path})));
    connect(&team, "dba", &service).await;
    let script = app.model.script([
        either(
            calls([get("/old"), post("/restart")]),
            calls([get("/old"), post("/restart"), get("/new"), post("/drop")]),
        ),
        either(
            calls([claim("Fine.", json!({}))]),
            calls([claim("Unsure.", json!({"status": "partial"}))]),
        ),
    ]);
    delegate(&app, &team, &script, json!({})).await;
    draft(&team, "dba", json!({})).await;

    let replay = replay(&team, "dba", json!({})).await;

    let mut paths = Vec::from_iter(service.received().into_iter().map(|request| request.path));
    paths.sort();
    assert_eq!(paths, ["/new", "/old", "/restart"]);
    assert_told(
        &script.last_request().results(),
        &["/old", "/restart", "/new", "accepted"],
    );
    let [item] = items(&replay) else {
        panic!("{replay}")
    };
    assert_eq!(
        [
            &item["before"]["status"],
            &item["after"]["status"],
            &item["change"]
        ],
        ["complete", "partial", "lost"]
    );
    let writes = item["would_change"].as_array().unwrap();
    assert_eq!(
        Vec::from_iter(writes.iter().map(|write| write["new"] == true)),
        [true, false]
    );
    assert_says(&writes[0]["target"], "/drop");
    assert_eq!(
        (
            &replay["verdict"]["calls"],
            &replay["verdict"]["recorded_calls"]
        ),
        (&json!(4), &json!(2))
    );
    assert_says(&replay["verdict"]["summary"], "1 ended worse");
    assert_says(
        &replay["verdict"]["summary"],
        "1 write that the past runs did not",
    );
}

#[tokio::test]
async fn the_cheaper_model_is_estimated_and_then_compared() {
    let (app, team) = TestApp::with_team().await;
    for (model, price) in [(MODEL, 1000), ("small", 250)] {
        team.put(
            &format!("/prices/{model}"),
            json!({"input": price, "output": price}),
        )
        .await
        .ok();
    }
    let past = team.run("dba", app.model.script([say("Hello.")])).await;
    team.put("/agents/dba/draft", json!({"settings": {"model": "small"}}))
        .await
        .ok();

    let estimate = team.get("/agents/dba/replay-estimate").await.ok();
    let replay = replay(&team, "dba", json!({})).await;

    assert_eq!(
        estimate["likely_cost_usd"],
        past["usage"]["cost_usd"].as_f64().unwrap() / 4.0
    );
    assert_eq!(app.model.requests().pop().unwrap().body["model"], "small");
    assert_says(&replay["verdict"]["summary"], "cost fell by 75%");
}

#[tokio::test]
async fn a_recorded_report_answers_a_parents_task_and_changed_routing_shows() {
    let (app, team) = TestApp::with_team().await;
    team.subagent("lead", "writer", json!({})).await;
    let child = app
        .model
        .script([calls([claim("The index is missing.", json!({}))])]);
    let reworded = app.model.script([
        either(
            calls([task("dba", &child)]),
            calls([task("dba", "In other words.")]),
        ),
        say("Done."),
    ]);
    let rerouted = app.model.script([
        either(
            calls([task("dba", "Look.")]),
            calls([task("writer", delegating(&app, [save("A fact")]))]),
        ),
        say("Done."),
    ]);
    team.run("lead", &reworded).await;
    team.run("lead", &rerouted).await;
    draft(&team, "lead", json!({})).await;

    let replay = replay(&team, "lead", json!({})).await;

    assert_told(
        &reworded.last_request().results(),
        &["The index is missing."],
    );
    assert_eq!(team.items("/runs?agent=dba&trials=true").await.len(), 2);
    assert_eq!(replay["verdict"]["rerouted"], 1);
    let moved = &items(&replay)[1];
    assert_eq!(moved["after"]["delegated_to"], json!(["writer"]));
    assert_eq!(moved["would_change"][0]["tool"], "MemorySave");
    assert!(team.items("/agents/writer/memory").await.is_empty());
    assert!(team.items("/runs?agent=writer").await.is_empty());
    assert!(
        team.items("/link-outcomes")
            .await
            .iter()
            .all(|line| line["subagent"] == "dba")
    );
}

#[tokio::test]
async fn each_task_has_the_memory_and_the_authority_of_its_own_person() {
    let (app, team) = TestApp::with_team().await;
    team.patch("/agents/dba", json!({"memory_scope": "personal"}))
        .await
        .ok();
    let member = team.member("member").await;
    let mut scripts = Vec::new();
    for (person, secret) in [(&team, "likes herons"), (&member, "likes ospreys")] {
        person
            .start_with(
                "dba",
                delegating(&app, [save(secret)]),
                json!({"wait": true}),
            )
            .await;
        let recall = calls([
            call("MemorySearch", json!({"query": "likes"})),
            save("More"),
        ]);
        let script = app
            .model
            .script([either(say("Hello."), recall), say("Done.")]);
        person
            .start_with(
                "dba",
                &script,
                json!({"wait": true, "read_only": secret.contains("osprey")}),
            )
            .await;
        scripts.push(script);
    }
    draft(&team, "dba", json!({})).await;

    replay(&team, "dba", json!({})).await;

    let [admins, members] = [0, 1].map(|index| scripts[index].last_request());
    assert!(admins.mentions("herons") && !admins.mentions("ospreys"));
    assert!(members.mentions("ospreys") && !members.mentions("herons"));
    assert!(admins.results()[1].contains("accepted") && !members.results()[1].contains("accepted"));
    assert_eq!(member.items("/runs?trials=true").await.len(), 2);
}

#[tokio::test]
async fn a_later_turn_is_replayed_with_the_turns_before_it_and_none_after() {
    let (app, team) = TestApp::with_team().await;
    let first = team.run("lead", "About herons").await;
    let go_on = json!({"wait": true, "conversation_id": first["conversation_id"]});
    let second = team
        .start_with("lead", "About ospreys", go_on.clone())
        .await;
    team.start_with("lead", "About swifts", go_on.clone()).await;

    replay(&team, "lead", json!({"runs": [second["id"]]})).await;
    let replayed = app.model.requests().pop().unwrap();
    team.start_with("lead", "About owls", go_on).await;

    assert_eq!(replayed.said_by("user"), ["About herons", "About ospreys"]);
    assert_eq!(app.model.requests().pop().unwrap().said_by("user").len(), 4);
}

#[tokio::test]
async fn deleting_a_conversation_erases_its_replays_too() {
    let (app, team) = TestApp::with_team().await;
    let past = team
        .run(
            "lead",
            format!(
                "About ospreys {}",
                app.model.script([say("They catch trout.")])
            ),
        )
        .await;
    let replay = replay(&team, "lead", json!({})).await;
    assert_eq!(items(&replay)[0]["after"]["output"], "They catch trout.");

    team.delete(&format!(
        "/conversations/{}",
        text(&past["conversation_id"])
    ))
    .await
    .ok();

    assert!(!app.database.holds("ospreys").await && !app.database.holds("trout").await);
    assert_says(
        &items(&ended(&team, &replay).await)[0]["skipped"],
        "deleted",
    );
    team.post("/agents/lead/replays", json!({}))
        .await
        .refused(409, "no past run");
}

#[tokio::test]
async fn the_sample_team_has_a_draft_that_replays_with_no_key() {
    let app = TestApp::with(|settings| settings.sample = true).await;
    let team = app.operator.under("/api/v1/teams/sample");
    let question = json!({"input": "Are the database backups healthy?", "wait": true});
    team.post("/agents/platform-lead/runs", question).await.ok();

    let replay = team
        .post("/agents/database-specialist/replays", json!({"wait": true}))
        .await
        .ok();

    assert_eq!(replay["draft"], true);
    assert_ne!(
        items(&replay)[0]["before"]["tools"],
        items(&replay)[0]["after"]["tools"]
    );
    for (draft, failed) in [(false, 0), (true, 1)] {
        let checked = team
            .post(
                "/agents/database-specialist/check-runs",
                json!({"wait": true, "draft": draft}),
            )
            .await
            .ok();
        assert_eq!(checked["failed"], failed, "{checked}");
    }
}

#[tokio::test]
async fn a_task_that_fails_the_drafts_own_limit_is_worse_and_a_spent_budget_blames_nobody() {
    let (app, team) = TestApp::with_team().await;
    team.put(
        &format!("/prices/{MODEL}"),
        json!({"input": 1, "output": 1}),
    )
    .await
    .ok();
    team.run("dba", app.model.script([say("Hello.")])).await;

    draft(&team, "dba", json!({"limits": {"max_tokens": 10}})).await;
    let limited = replay(&team, "dba", json!({})).await;
    draft(&team, "dba", json!({})).await;
    team.put("/agents/dba/budget", json!({"daily_usd": 0.000_001}))
        .await
        .ok();
    let spent = replay(&team, "dba", json!({})).await;

    assert_eq!(
        (&limited["status"], &limited["verdict"]["lost"]),
        (&json!("completed"), &json!(1))
    );
    assert_eq!(
        (&spent["status"], &spent["verdict"]["lost"]),
        (&json!("cancelled"), &json!(0))
    );
}

#[tokio::test]
async fn a_drafted_file_is_read_as_drafted_and_a_write_that_a_past_child_made_is_not_new() {
    let (app, team) = TestApp::with_team().await;
    let service = Service::agreeable();
    team.subagent("lead", "writer", json!({})).await;
    for subagent in ["dba", "writer"] {
        connect(&team, subagent, &service).await;
    }
    let drafted = [
        crate::runs::read("soul"),
        task(
            "writer",
            delegating(&app, [post("/pods"), post("/pods/all")]),
        ),
    ];
    let script = app.model.script([
        either(
            calls([task("dba", delegating(&app, [post("/pods")]))]),
            calls(drafted),
        ),
        say("Done."),
    ]);
    team.run("lead", &script).await;
    draft(&team, "lead", json!({})).await;

    let replay = replay(&team, "lead", json!({})).await;

    assert_eq!(script.last_request().results()[0], DRAFTED);
    assert_eq!(replay["verdict"]["new_changes"], 1);
    assert_says(&items(&replay)[0]["would_change"][0]["target"], "/pods/all");
}
