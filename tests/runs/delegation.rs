//! The five steps of a delegation, and the walls between agents.

use super::*;
use crate::harness::*;

const FILES: [&str; 6] = [
    "soul",
    "user-profile",
    "memory-summary",
    "heartbeat",
    "vision",
    "agent-guide",
];

#[tokio::test]
async fn a_prompt_goes_in_and_a_report_comes_out() {
    let (app, team) = TestApp::with_team().await;
    let child = app.model.script([
        calls([read("vision")]).saying("Thinking aloud."),
        say("The backups restore."),
    ]);
    let parent = app.model.script([
        calls([task("dba", &child)]),
        say("dba says that they restore."),
    ]);

    let run = team.run("lead", &parent).await;

    assert_eq!(
        (text(&run["status"]), text(&run["output"])),
        ("completed", "dba says that they restore.")
    );
    assert!(parent.requests()[0].mentions("- dba: The work of a dba"));
    let delegated = only_child(&team, &run).await;
    assert_eq!(
        json_results(&parent.last_request()),
        [delegated["report"].clone()]
    );
    assert_eq!(delegated["report"]["task_id"], delegated["id"]);
    assert_eq!(delegated["report"]["summary"], "The backups restore.");
    assert!(!parent.last_request().mentions("Thinking aloud"));
}

#[tokio::test]
async fn each_agent_sees_its_own_six_files_and_no_others() {
    let (app, team) = TestApp::with_team().await;
    for (agent, file) in ["lead", "dba"]
        .into_iter()
        .flat_map(|agent| FILES.map(|file| (agent, file)))
    {
        write_file(&team, agent, file, &format!("own-{agent}-{file}")).await;
    }
    let child = app.model.script([calls([read("soul")]), say("Fine.")]);
    let parent = delegating(&app, [task("dba", &child)]);

    team.run("lead", format!("for the parent alone {parent}"))
        .await;

    let (to_parent, to_child) = (parent.last_request(), child.last_request());
    assert!(
        FILES
            .iter()
            .all(|file| to_parent.mentions(&format!("own-lead-{file}")))
    );
    assert!(
        FILES
            .iter()
            .all(|file| to_child.mentions(&format!("own-dba-{file}")))
    );
    assert!(
        !to_parent.mentions("own-dba")
            && !to_child.mentions("own-lead")
            && !to_child.mentions("parent alone")
    );
}

#[tokio::test]
async fn memory_outlasts_a_task_and_context_does_not() {
    let (app, team) = TestApp::with_team().await;
    let first = app.model.script([
        calls([save("The replica is named kestrel")]),
        say("a passing remark"),
    ]);
    delegate(&app, &team, &first, json!({})).await;
    let search = || delegating(&app, [call("MemorySearch", json!({"query": "replica"}))]);
    let (by_dba, by_lead) = (search(), search());

    delegate(&app, &team, &by_dba, json!({})).await;
    team.run("lead", &by_lead).await;

    assert!(
        by_dba.last_request().mentions("kestrel")
            && !by_dba.last_request().mentions("a passing remark")
    );
    assert_eq!(by_lead.last_request().results(), ["No memory matches."]);
}

#[tokio::test]
async fn an_agent_cannot_forget_anothers_memory() {
    let (app, team) = TestApp::with_team().await;
    let memory = team
        .post("/agents/dba/memory", json!({"content": "Mine"}))
        .await
        .ok();
    let forget = || delegating(&app, [call("MemoryForget", json!({"id": memory["id"]}))]);

    team.run("lead", forget()).await;
    assert_eq!(team.items("/agents/dba/memory").await.len(), 1);
    team.run("dba", forget()).await;
    assert_eq!(team.items("/agents/dba/memory").await.len(), 0);
}

#[tokio::test]
async fn a_subagent_cannot_delegate_by_any_tool() {
    let (app, team) = TestApp::with_team().await;
    team.subagent("lead", "writer", json!({})).await;
    let never = app.model.script([say("Never.")]);
    let stages = json!([{"id": "a", "subagent_type": "writer", "prompt": never.to_string()}]);
    let child = delegating(&app, [task("writer", &never), batch(stages)]);

    let report = delegate(&app, &team, &child, json!({"tools": ["Task", "TaskBatch"]})).await;

    assert_eq!(child.last_request().tools(), ["Report"]);
    assert!(
        child
            .last_request()
            .results()
            .iter()
            .all(|result| result.contains("A subagent can't delegate"))
    );
    assert_eq!(
        each(&team.audit("dba", "tool.called").await, "outcome"),
        ["denied", "denied"]
    );
    assert_eq!(report["status"], "partial");
    assert!(never.requests().is_empty());
}

#[tokio::test]
async fn two_calls_to_one_subagent_run_at_once_and_each_gets_its_own_report() {
    let (app, team) = TestApp::with_team().await;
    let (slow, quick) = (Hold::new(), Hold::new());
    let first = app.model.script([say("One.").held(&slow)]);
    let second = app.model.script([say("Two.").held(&quick)]);
    let parent = delegating(&app, [task("dba", &first), task("dba", &second)]);

    let run = team.start("lead", &parent).await;
    tokio::join!(slow.reached(), quick.reached());
    until_status(&team, &run, "waiting").await;
    quick.release();
    team.finished(&team.children(&run).await[1]).await;
    slow.release();
    team.finished(&run).await;

    assert_eq!(
        each(&json_results(&parent.last_request()), "summary"),
        ["One.", "Two."]
    );
}

#[tokio::test]
async fn children_beyond_max_parallel_wait_their_turn() {
    let (app, team) = TestApp::with_team().await;
    set_limits(&team, "lead", json!({"max_parallel": 2})).await;
    let hold = Hold::new();
    let child = app.model.script([say("Fine.").held(&hold)]);

    let run = team
        .start("lead", delegating(&app, vec![task("dba", &child); 5]))
        .await;
    hold.reached_by(2).await;

    assert_eq!(
        each(&team.children(&run).await, "status"),
        ["running", "running", "queued", "queued", "queued"]
    );
    hold.release();
    team.finished(&run).await;
    assert_eq!(each(&team.children(&run).await, "status"), ["completed"; 5]);
}

#[tokio::test]
async fn a_name_typed_loosely_reaches_the_subagent_and_a_wrong_one_lists_the_roster() {
    let (app, team) = TestApp::with_team().await;
    let parent = delegating(
        &app,
        ["DBA", " dba ", "['dba']", "dbb"].map(|name| task(name, "Hello")),
    );

    let run = team.run("lead", &parent).await;

    assert_eq!(each(&team.children(&run).await, "agent"), ["dba"; 3]);
    assert!(parent.last_request().results()[3].contains("You have: dba"));
}

#[tokio::test]
async fn both_chains_record_a_delegation_with_its_person_and_revisions() {
    let (app, team) = TestApp::with_team().await;
    write_file(&team, "dba", "soul", "Second version").await;
    let member = team.member("member").await;
    let person = member.outside().get("/me").await.ok()["id"].clone();
    let child = delegating(&app, [save("private words")]);

    let run = member
        .run("lead", delegating(&app, [task("dba", &child)]))
        .await;

    let task_id = only_child(&team, &run).await["id"].clone();
    let in_child = team
        .items(&format!(
            "/agents/dba/audit?parent_run_id={}",
            text(&run["id"])
        ))
        .await;
    let expected = [
        "run.started",
        "model.called",
        "tool.called",
        "memory.saved",
        "tool.finished",
        "model.called",
        "run.finished",
    ];
    assert_eq!(each(&in_child, "action"), expected);
    assert!(
        in_child
            .iter()
            .all(|entry| entry["actor"]["name"] == "dba" && entry["on_behalf_of"] == person)
    );
    assert!(in_child.iter().all(|entry| entry["run_id"] == task_id && !entry.to_string().contains("private words")));
    assert_eq!(in_child[0]["detail"]["revisions"]["files"]["soul"], 2);
    let in_parent = team.audit("lead", "delegation").await;
    assert_eq!(
        each(&in_parent, "action"),
        ["delegation.started", "delegation.finished"]
    );
    assert!(
        in_parent
            .iter()
            .all(|entry| entry["detail"]["task_id"] == task_id)
    );
    let link = team.get("/agents/lead/links/dba").await.ok();
    assert_eq!(
        team.audit("lead", "run.started").await[0]["detail"]["revisions"]["links"]["dba"],
        link["revision"]
    );
}

#[tokio::test]
async fn a_second_message_queues_behind_the_first_and_sees_it() {
    let (app, team) = TestApp::with_team().await;
    let hold = Hold::new();
    let first = team
        .start(
            "lead",
            app.model.script([say("The first answer.").held(&hold)]),
        )
        .await;
    hold.reached().await;
    let script = app.model.script([say("The second answer.")]);

    let second = team
        .start_with(
            "lead",
            &script,
            json!({"conversation_id": first["conversation_id"]}),
        )
        .await;
    write_file(&team, "lead", "vision", "written while it queued").await;
    assert!(script.requests().is_empty());
    hold.release();

    assert_eq!(team.finished(&second).await["output"], "The second answer.");
    assert!(
        script.last_request().mentions("The first answer.")
            && script.last_request().mentions("written while it queued")
    );
}

#[tokio::test]
async fn each_subagent_has_its_own_model_and_a_task_may_pick_only_an_allowed_one() {
    let (app, team) = TestApp::with_team().await;
    team.patch(
        "/agents/dba",
        json!({"model": "small", "task_models": ["large"]}),
    )
    .await
    .ok();
    let [usual, allowed, other] = [(); 3].map(|()| app.model.script([say("Fine.")]));
    let with_model = |script, model| task("dba", script).with(json!({"model": model}));
    let parent = delegating(
        &app,
        [
            task("dba", &usual),
            with_model(&allowed, "large"),
            with_model(&other, "huge"),
        ],
    );

    team.run("lead", &parent).await;

    let models =
        [&parent, &usual, &allowed].map(|script| script.last_request().body["model"].clone());
    assert_eq!(models, [MODEL, "small", "large"]);
    assert!(
        other.requests().is_empty()
            && parent.last_request().results()[2].contains("may not use the model")
    );
}

#[tokio::test]
async fn whether_a_link_pays_leaves_out_the_fixed_prompt() {
    let (app, team) = TestApp::with_team().await;
    team.subagent("lead", "guesser", json!({})).await;
    write_file(&team, "dba", "vision", &"word ".repeat(5000)).await;
    let reader = app.model.script([calls([read("vision")]), say("No.")]);
    team.run(
        "lead",
        delegating(
            &app,
            [
                task("dba", &reader),
                task("guesser", app.model.script([say("No.")])),
            ],
        ),
    )
    .await;

    let [dba, guesser] = team.items("/link-outcomes").await.try_into().unwrap();

    assert_eq!(
        (&dba["tasks"], &dba["outcomes"], &dba["cheaper_inline"]),
        (&json!(1), &json!({"complete": 1}), &json!(false))
    );
    assert!(
        (6250..6300).contains(&dba["tokens_worked"].as_u64().unwrap()),
        "{dba}"
    );
    assert!(guesser["ratio"].as_f64().unwrap() < 1.0, "{guesser}");
    assert_says(&guesser["verdict"], "Too few tasks");

    let guesses = [(); 4].map(|()| task("guesser", app.model.script([say("No.")])));
    team.run("lead", delegating(&app, guesses)).await;
    let [_, guesser] = team.items("/link-outcomes").await.try_into().unwrap();
    assert_says(&guesser["verdict"], "cheaper done inline");
}
