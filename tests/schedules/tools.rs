//! `ScheduleCreate`, `ScheduleList` and `ScheduleDelete`.

use serde_json::{Value, json};

use super::{SCHEDULES, app_at, fire, path, schedule};
use crate::harness::{Call, TestApp, call, calls, each, say, task};

fn create(name: &str, when: &str) -> Call {
    call(
        "ScheduleCreate",
        json!({"name": name, "when": when, "timezone": "berlin", "instruction": "Remind them."}),
    )
}

#[tokio::test]
async fn an_agent_makes_a_schedule_and_is_told_its_zone_and_next_run() {
    let (app, team) = app_at("2075-01-16T15:00:00Z").await;
    let script = app
        .model
        .script([calls([create("Stand-up", "weekdays at 9am")]), say("Set.")]);

    let run = team.run("lead", &script).await;

    let told: Value = serde_json::from_str(&script.last_request().results()[0]).unwrap();
    assert_eq!(
        [&told["timezone"], &told["next_run_local"]],
        ["Europe/Berlin", "Thu 17 Jan 2075, 09:00 CET"]
    );
    let [made] = team.items(SCHEDULES).await.try_into().unwrap();
    assert_eq!(
        fire(&app, &team, &path(&made)).await["on_behalf_of"],
        run["on_behalf_of"]
    );
    assert_eq!(
        team.audit("lead", "schedule.created").await[0]["run_id"],
        run["id"]
    );
}

#[tokio::test]
async fn the_tools_keep_their_order_and_reach_only_the_schedules_of_the_person_they_work_for() {
    let (app, team) = TestApp::with_team().await;
    let member = team.member("member").await;
    let private = schedule(&member, "every hour", "A private matter.", json!({})).await;
    let script = app.model.script([
        calls([
            create("Twice", "in 1 hour"),
            create("twice", "in 2 hours"),
            create("Frantic", "every 5 seconds"),
            call("ScheduleList", json!({})),
            call("ScheduleDelete", json!({"id": private["id"]})),
            call("ScheduleDelete", json!({"name": "twice"})),
        ]),
        say("Done."),
    ]);

    team.run("lead", &script).await;

    let results = script.last_request().results();
    let expected = [
        "next_run_at",
        "already a schedule",
        "once a minute",
        "Twice",
        "no schedule",
        "Deleted",
    ];
    crate::harness::assert_told(&results, &expected);
    assert!(!script.last_request().mentions("private matter"));
    assert_eq!(each(&team.items(SCHEDULES).await, "name"), ["every hour"]);
}

#[tokio::test]
async fn a_read_only_run_and_a_task_done_for_no_person_make_no_schedule() {
    let (app, team) = TestApp::with_team().await;
    let script = app
        .model
        .script([calls([create("Later", "in 1 hour")]), say("Done.")]);

    team.start_with("lead", &script, json!({"wait": true, "read_only": true}))
        .await;
    team.as_agent("lead")
        .await
        .post("/agents/lead/delegations", task("dba", &script).arguments())
        .await
        .ok();

    assert!(script.last_request().results()[0].contains("no owner"));
    assert!(team.items("/schedules").await.is_empty());
}
