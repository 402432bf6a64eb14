//! Whose schedule it is, and what its runs may do.

use serde_json::json;

use super::{HOUR, SCHEDULES, fire, let_the_scheduler_look, path, runs, schedule};
use crate::harness::{Script, TestApp, call, calls, say, task};

fn withheld_but_offered(script: &Script) -> Vec<String> {
    let is_withheld = |tool: &&str| {
        ["Task", "Schedule", "WorkspaceWrite"]
            .iter()
            .any(|start| tool.starts_with(start))
    };
    script
        .last_request()
        .tools()
        .into_iter()
        .filter(is_withheld)
        .map(str::to_owned)
        .collect()
}

#[tokio::test]
async fn a_scheduled_run_cannot_delegate_schedule_or_rewrite_its_files() {
    let (app, team) = TestApp::with_team().await;
    let breed = call(
        "ScheduleCreate",
        json!({"name": "more", "when": "hourly", "instruction": "Again."}),
    );
    let rewrite = call(
        "WorkspaceWrite",
        json!({"file": "soul", "content": "Changed."}),
    );
    let script = app
        .model
        .script([calls([task("dba", "Look."), breed, rewrite]), say("Done.")]);

    fire(
        &app,
        &team,
        &path(&schedule(&team, "in 1 hour", &script, json!({})).await),
    )
    .await;

    assert!(
        withheld_but_offered(&script).is_empty() && !script.last_request().system().contains("dba")
    );
    assert_eq!(
        team.items("/agents/lead/audit?action=tool.called&outcome=denied")
            .await
            .len(),
        3
    );
}

#[tokio::test]
async fn an_admin_lets_one_schedule_delegate_and_its_children_gain_nothing_else() {
    let (app, team) = TestApp::with_team().await;
    let (member, child) = (
        team.member("member").await,
        app.model.script([say("Fine.")]),
    );
    let script = app
        .model
        .script([calls([task("dba", &child)]), say("Done.")]);
    let made = path(&schedule(&member, "every hour", &script, json!({})).await);

    member
        .patch(&made, json!({"may_delegate": true}))
        .await
        .refused(403, "Only an admin");
    team.patch(&made, json!({"may_delegate": true})).await.ok();
    let run = fire(&app, &member, &made).await;

    assert_eq!(member.children(&run).await[0]["report"]["summary"], "Fine.");
    assert!(
        withheld_but_offered(&script)
            .iter()
            .all(|tool| tool.starts_with("Task"))
    );
    assert!(withheld_but_offered(&child).is_empty());
    assert_eq!(
        member
            .patch(&made, json!({"instruction": "Something else."}))
            .await
            .ok()["may_delegate"],
        false
    );
}

#[tokio::test]
async fn a_schedule_is_its_owners_and_whoever_rewrites_it_takes_it_over() {
    let (_app, team) = TestApp::with_team().await;
    let (member, other) = (team.member("member").await, team.member("member").await);
    let made = schedule(&member, "every hour", "Look.", json!({})).await;

    assert!(other.items(SCHEDULES).await.is_empty() && other.items("/schedules").await.is_empty());
    other.delete(&path(&made)).await.refused(404, "no schedule");
    schedule(&other, "every hour", "The same name.", json!({})).await;
    team.get(&format!("{SCHEDULES}/every%20hour"))
        .await
        .refused(409, "Use the id");
    assert_eq!(
        team.patch(&path(&made), json!({"when": "every 3 hours"}))
            .await
            .ok()["owner_id"],
        made["owner_id"]
    );

    let rewritten = team
        .patch(&path(&made), json!({"instruction": "My words."}))
        .await
        .ok();
    assert_eq!(
        rewritten["owner_id"],
        team.outside().get("/me").await.ok()["id"]
    );
}

#[tokio::test]
async fn a_schedule_pauses_when_its_owner_leaves_and_runs_for_the_admin_who_resumes_it() {
    let (app, team) = TestApp::with_team().await;
    let (leaver, demoted) = (team.member("member").await, team.member("member").await);
    let token = team.as_agent("lead").await;
    let mut made = Vec::new();
    for (owner, when) in [
        (&leaver, "every hour"),
        (&demoted, "every 2 hours"),
        (&token, "every 3 hours"),
    ] {
        made.push(schedule(owner, when, "Look.", json!({})).await);
    }

    team.delete(&format!("/members/{}", leaver.email))
        .await
        .ok();
    team.put(
        &format!("/members/{}", demoted.email),
        json!({"role": "auditor"}),
    )
    .await
    .ok();
    team.delete("/agents/lead/token").await.ok();
    assert_eq!(
        crate::harness::each(&team.items(SCHEDULES).await, "state"),
        ["paused"; 3]
    );
    app.clock.advance(HOUR * 4);
    let_the_scheduler_look(&app, &team).await;
    assert!(runs(&team).await.is_empty());

    team.patch(&path(&made[0]), json!({"state": "active"}))
        .await
        .ok();
    let run = fire(&app, &team, &path(&made[0])).await;
    assert_eq!(
        run["on_behalf_of"],
        team.outside().get("/me").await.ok()["id"]
    );
}
