//! What a page says is so.

use serde_json::{Value, json};

use super::{Busy, Tab, admin};
use crate::harness::{PASSWORD, Team, TestApp, each, say, text, until};
use crate::tools::grant;

#[tokio::test]
async fn the_failed_filter_has_tasks_whose_report_failed() {
    let (app, team, tab) = admin().await;
    let gives_up = crate::runs::claim("No access.", json!({"status": "failed"}));
    let report = crate::runs::delegate(
        &app,
        &team,
        &app.model.script([crate::harness::calls([gives_up])]),
        json!({}),
    )
    .await;
    assert_eq!(
        team.get(&Team::run_path(&report["task_id"], "")).await.ok()["status"],
        "completed"
    );
    tab.open("runs?status=failed").await.says("dba A small job");
    tab.open("runs?status=complete")
        .await
        .says("lead")
        .lacks("A small job");
}

#[tokio::test]
async fn prices_are_exact_and_a_cached_rate_follows_the_input_until_it_is_set() {
    let (_app, team, tab) = admin().await;
    team.put(
        "/prices/scripted",
        json!({"input": 1.125, "output": 15, "cache_write": 2}),
    )
    .await
    .ok();
    tab.open("settings").await.says("$1.125 in");
    tab.submit("settings", "price", &[("input", "0.0000025")])
        .await
        .blames("input", "six decimal places");
    tab.submit("settings", "price", &[("input", "3.0625")])
        .await
        .says("$3.0625 in · $15.00 out · $3.0625 cache read · $2.00 cache write");
}

#[tokio::test]
async fn a_model_with_no_price_does_not_look_free() {
    let (_app, team, tab) = admin().await;
    let run = team.run("lead", "Hello").await;
    assert_eq!(run["usage"]["unpriced"], true);
    for page in ["usage", "runs", &Team::run_path(&run, "")[1..], "/t/team-1"] {
        tab.open(page).await.says("No price").lacks("$0.00");
    }
    team.put("/prices/scripted", json!({"input": 0, "output": 0}))
        .await
        .ok();
    let free = team.run("lead", "Hello").await;
    tab.open(&Team::run_path(&free, "")[1..])
        .await
        .says("$0.00")
        .lacks("No price");
}

#[tokio::test]
async fn a_question_is_answered_no_if_the_call_would_be_refused_anyway() {
    let (_app, team, _) = admin().await;
    team.agent("scout", json!({"profile": "explore"})).await;
    team.put("/agents/scout/links/dba", json!({"capability": "Data"}))
        .await
        .ok();
    team.agent("stranger", json!({})).await;
    team.agent("resting", json!({})).await;
    team.patch("/agents/resting", json!({"state": "paused"}))
        .await
        .ok();
    let auditor = team.member("auditor").await.email;
    let cases = [
        (
            json!({"agent": "dba", "tool": "MemorySave", "parent": "lead"}),
            "",
        ),
        (
            json!({"agent": "dba", "tool": "MemorySave", "parent": "scout"}),
            "in a read-only run",
        ),
        (
            json!({"agent": "dba", "tool": "MemorySave", "parent": "stranger"}),
            "not on the roster",
        ),
        (
            json!({"agent": "dba", "tool": "MemorySave", "person": auditor}),
            "is an auditor",
        ),
        (
            json!({"agent": "dba", "tool": "WorkspaceWrite", "unattended": true}),
            "nobody watches",
        ),
        (json!({"agent": "dba", "tool": "Shell"}), "no sandbox"),
        (
            json!({"agent": "dba", "tool": "Report"}),
            "does not have Report",
        ),
        (
            json!({"agent": "resting", "tool": "MemorySave"}),
            "is paused",
        ),
        (
            json!({"agent": "stranger", "tool": "Task", "arguments": {"subagent_type": "dba"}}),
            "not on the roster",
        ),
    ];
    for (question, why) in cases {
        let answer = team.post("/policy-questions", question).await.ok();
        assert_eq!(answer["allowed"], why.is_empty(), "{answer}");
        assert!(
            answer["reason"].as_str().unwrap_or_default().contains(why),
            "{answer}"
        );
    }
}

#[tokio::test]
async fn the_example_against_force_pushes_catches_their_usual_spellings() {
    let (_app, team, tab) = admin().await;
    tab.submit("policies?example=no-force-push", "add", &[])
        .await
        .says("no-force-push is in force");
    let commands = [
        ("git push -f", true),
        ("git push origin main -f", true),
        ("git push --force-with-lease", true),
        ("git push origin +main", true),
        ("git push origin hot-fix", false),
    ];
    for (command, is_forbidden) in commands {
        let answer = team
            .post(
                "/policy-questions",
                json!({"agent": "dba", "tool": "Shell", "arguments": {"command": command}}),
            )
            .await
            .ok();
        assert_eq!(answer["policy"].is_string(), is_forbidden, "{command}");
    }
}

#[tokio::test]
async fn the_settings_lead_with_what_an_agent_can_really_do() {
    let (_app, team, tab) = admin().await;
    team.put(
        "/connections/shop",
        json!({"kind": "http", "address": "https://shop.invalid", "methods": ["GET", "POST"]}),
    )
    .await
    .ok();
    grant(&team, "dba", json!({"shop": ["get", "post"]})).await;
    tab.open("agents/dba/settings")
        .await
        .says("It can reach2 tools of shop")
        .says("Whatever shop__post can")
        .lacks("Given, but blocked");
    team.patch(
        "/agents/dba",
        json!({"profile": "explore", "limits": {"max_cost_usd": 0.5}}),
    )
    .await
    .ok();
    let page = tab.open("agents/dba/settings").await;
    page.says("It can reach1 tool of shop")
        .says("It can changeNothing")
        .says("$0.50");
    page.says("Given, but blocked shop__post")
        .says("post Its profile blocks this.");
    tab.open("agents/lead/settings")
        .await
        .says("1 subagent; through its subagents, shop");
}

#[tokio::test]
async fn a_blank_subagent_begins_its_bootstrap_and_a_refused_one_changes_nothing() {
    let (_app, team, tab) = admin().await;
    let form = tab.open("new-agent").await;
    let first_button = form
        .form("create")
        .1
        .into_iter()
        .find(|tag| tag.name == "button")
        .unwrap();
    assert!(first_button.is("name", "bootstrap"));
    tab.fill(
        &form,
        "create",
        &[("name", "triage"), ("parent", ""), ("bootstrap", "on")],
    )
    .await
    .says("has begun its bootstrap");
    assert_eq!(
        each(&team.items("/runs?agent=triage").await, "request"),
        ["Bootstrap"]
    );

    team.delete("/providers/main").await.ok();
    tab.submit("agents/dba", "bootstrap-again", &[])
        .await
        .with_status(409)
        .says("no model provider");
    assert_eq!(team.get("/agents/dba").await.ok()["state"], "active");
}

#[tokio::test]
async fn a_duplicate_has_the_originals_budget() {
    let (_app, team, tab) = admin().await;
    team.put("/agents/dba/budget", json!({"daily_usd": 2}))
        .await
        .ok();
    tab.submit("agents/dba", "duplicate", &[]).await;
    assert_eq!(
        team.get("/agents/dba-copy/budget").await.ok()["daily_usd"],
        2.0
    );
}

#[tokio::test]
async fn what_a_demoted_admin_set_going_loses_an_admins_powers_and_says_so() {
    let (_app, team, tab) = admin().await;
    let other = team.member("admin").await;
    let schedule = |when: &str| json!({"name": when, "when": when, "instruction": "Look.", "may_delegate": true});
    for when in ["every 2 hours", "every 59 seconds"] {
        other
            .post("/agents/lead/schedules", schedule(when))
            .await
            .ok();
    }
    other
        .put("/agents/lead/webhook", json!({"instruction": "Look."}))
        .await
        .ok();
    team.put(
        &format!("/members/{}", other.email),
        json!({"role": "member"}),
    )
    .await
    .ok();

    let schedules = team.items("/schedules").await;
    assert_eq!(each(&schedules, "state"), ["active", "paused"]);
    assert!(
        schedules
            .iter()
            .all(|schedule| schedule["may_delegate"] == false)
    );
    let frantic = json!({"name": "Frantic", "when": "every 1 second", "instruction": "Look."});
    other
        .post("/agents/lead/schedules", frantic)
        .await
        .refused(422, "once a minute");
    other
        .patch(
            &format!("/agents/lead/schedules/{}", text(&schedules[1]["id"])),
            json!({"state": "active"}),
        )
        .await
        .refused(422, "once a minute");

    assert_eq!(team.audit("lead", "inbound_webhook.paused").await.len(), 1);
    tab.open("/t/team-1").await.says("Alerts do not reach lead");
    let page = tab.open("agents/lead/schedules").await;
    tab.fill(page.says("Alerts start no runs."), "webhook", &[])
        .await
        .lacks("Alerts start no runs.");
}

#[tokio::test]
async fn marking_all_as_read_leaves_members_notices_and_those_that_came_later() {
    let (app, team, tab) = admin().await;
    let member = team.member("member").await;
    let notify = async |owner: &Team, name: &str| {
        let new = json!({"name": name, "when": "in 3 days", "instruction": app.model.script([say("News.")]).to_string()});
        let made = owner.post("/agents/lead/schedules", new).await.ok();
        let run: Value = owner
            .post(
                &format!("/agents/lead/schedules/{}/run", text(&made["id"])),
                json!({}),
            )
            .await
            .ok();
        owner.finished(&run).await;
    };
    for (owner, name) in [(&team, "First"), (&member, "Private"), (&team, "Second")] {
        notify(owner, name).await;
    }
    let page = tab.open("inbox").await;
    notify(&team, "Later").await;
    tab.fill(page.lacks("Private"), "read-all", &[]).await;
    assert_eq!(
        each(&team.items("/inbox?read=false").await, "title"),
        ["Private", "Later"]
    );
    tab.open("inbox?show=others")
        .await
        .says("Private")
        .lacks("Mark as read");
}

#[tokio::test]
async fn the_inbox_pages_through_what_waits() {
    let (app, team, tab) = admin().await;
    crate::runs::set_limits(&team, "dba", json!({"ask_before": ["MemorySave"]})).await;
    team.start(
        "dba",
        crate::runs::delegating(
            &app,
            (1..=21).map(|number| crate::runs::save(&format!("Fact {number}."))),
        ),
    )
    .await;
    until("the requests", async || {
        (team.items("/approvals").await.len() == 21).then_some(())
    })
    .await;
    let first = tab.open("inbox").await;
    tab.open(&first.lacks("Fact 21.").link("Next page"))
        .await
        .says("Fact 21.")
        .lacks("Fact 20.");
}

#[tokio::test]
async fn making_an_example_says_first_who_will_read_it() {
    let app = TestApp::start().await;
    let busy = Busy::in_app(&app, "").await;
    let page = Tab::of(&app, &busy.team)
        .open(&Team::run_path(&busy.children[0], "")[1..])
        .await;
    page.says("Show this prompt to the whole team?")
        .says("Every member can read");
}

#[tokio::test]
async fn an_authenticator_is_added_only_with_the_password() {
    let (app, team, tab) = admin().await;
    let page = tab.submit("/account", "begin-codes", &[]).await;
    let url = team.outside().get("/me/totp").await.ok()["url"].clone();
    let now = app.clock.now().utc().timestamp().unsigned_abs();
    let code = totp_rs::Totp::from_url(text(&url))
        .unwrap()
        .generate(now)
        .to_string();
    tab.fill(
        &page,
        "codes-on",
        &[("code", &code), ("current_password", "a guess")],
    )
    .await
    .blames("current_password", "not your");
    tab.fill(
        &page,
        "codes-on",
        &[("code", &code), ("current_password", PASSWORD)],
    )
    .await
    .says("Signing in now takes a code.");
}

#[tokio::test]
async fn a_second_invitation_replaces_the_first_and_a_login_of_any_kind_accepts_it() {
    let (app, team, tab) = admin().await;
    let invite = async |role| {
        team.post(
            "/invitations",
            json!({"email": "new@example.com", "role": role}),
        )
        .await
        .ok()
    };
    let tokens = [invite("admin").await, invite("auditor").await]
        .map(|made| format!("/join/{}", text(&made["token"])));
    assert_eq!(each(&team.items("/invitations").await, "role"), ["auditor"]);
    let invited = Tab::holding(&app, &app.operator.new_user("new@example.com").await);
    invited.open(&tokens[0]).await.with_status(404);
    assert!(tab.open(&tokens[1]).await.forms()[0].ends_with("do=join"));
    assert_eq!(
        invited.submit(&tokens[1], "accept", &[]).await.path,
        "/t/team-1"
    );
    assert_eq!(
        team.get("/members/new@example.com").await.ok()["role"],
        "auditor"
    );
}
