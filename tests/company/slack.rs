//! Slack, both ways.

use aws_lc_rs::hmac;

use super::workspace::{APP_TOKEN, BOT_TOKEN, Workspace, click};
use super::*;
use crate::tools::shell::{sandboxed, shell};

/// By Socket Mode, with `lead` in the channel C1 and the admin as the user UADMIN.
pub async fn connect(team: &Team) -> Workspace {
    let slack = Workspace::start();
    slack.add_user("UADMIN", &team.email, "T1");
    team.put(
        "/slack",
        json!({"bot_token": BOT_TOKEN, "app_token": APP_TOKEN, "api_url": slack.api.url}),
    )
    .await
    .ok();
    team.put("/slack/channels/C1", json!({"agent": "lead"}))
        .await
        .ok();
    slack
}

async fn member(team: &Team, slack: &Workspace, id: &str) -> Team {
    let member = team.member("member").await;
    slack.add_user(id, &member.email, "T1");
    member
}

fn in_thread_of(first: &Value) -> Value {
    json!({"thread_ts": first["event"]["ts"]})
}

#[tokio::test]
async fn a_mention_runs_as_its_member_and_the_thread_shows_the_work_and_then_the_answer() {
    let (app, team) = TestApp::with_team().await;
    let (slack, hold) = (connect(&team).await, Hold::new());
    let asker = member(&team, &slack, "U1").await;
    let child = app.model.script([say("").always_failing(400).held(&hold)]);
    let parent = app.model.script([
        calls([task("dba", &child)]),
        say("All is well, <!channel> & <@UADMIN>."),
    ]);
    let mention = slack.message(
        "C1",
        "U1",
        format!("Is a &lt; b at <https://example.com|the site>? {parent}"),
        json!({}),
    );

    slack.deliver(&mention).await;
    slack.said("At work: dba (A small job)").await;
    hold.release();

    let answer = slack.said("All is well").await;
    let run = asker.items("/runs?delegated=false").await.pop().unwrap();
    assert!(
        parent.last_request().said_by("user")[0]
            .starts_with("Is a < b at the site (https://example.com)?")
    );
    assert_eq!(
        json!([answer["thread_ts"], answer["unfurl_links"]]),
        json!([mention["event"]["ts"], false])
    );
    assert_eq!(
        answer["blocks"][0]["text"],
        "All is well, &lt;!channel&gt; &amp; &lt;@UADMIN&gt;."
    );
    assert_says(
        &answer["blocks"][1]["text"]["text"],
        "dba (A small job) ended as failed",
    );
    assert_says(
        &answer["blocks"][1]["text"]["text"],
        &format!(
            "<{}|",
            app.url(&format!("/t/team-1/runs/{}", text(&run["id"])))
        ),
    );
    assert!(
        slack.with("<!").is_empty()
            && slack.with("At work").is_empty()
            && !app.database.holds("kept-by-the-server").await
    );
    assert_eq!(
        team.audit("lead", "slack.received").await[0]["run_id"],
        run["id"]
    );
}

#[tokio::test]
async fn a_thread_is_each_persons_conversation_and_who_joins_it_is_caught_up() {
    let (app, team) = TestApp::with_team().await;
    let slack = connect(&team).await;
    let (one, other) = (
        member(&team, &slack, "U1").await,
        member(&team, &slack, "U2").await,
    );
    let [first, second, third] = ["First answer", "Second answer", "Third answer"]
        .map(|answer| app.model.script([say(answer)]));
    let opening = slack.message("C1", "U1", &first, json!({}));

    slack.send(&opening);
    slack.send(&slack.message("C1", "U1", &second, in_thread_of(&opening)));
    slack.said("Second answer").await;
    slack.send(&slack.message("C1", "U2", &third, in_thread_of(&opening)));
    slack.said("Third answer").await;

    assert_eq!(second.last_request().said_by("assistant"), ["First answer"]);
    assert!(third.last_request().said_by("user")[0].contains("Answered: Second answer"));
    assert_eq!(
        [
            one.items("/conversations").await.len(),
            other.items("/conversations").await.len()
        ],
        [1, 1]
    );
}

#[tokio::test]
async fn anybody_else_is_told_why_not_and_nothing_runs() {
    let (_app, team) = TestApp::with_team().await;
    let slack = connect(&team).await;
    slack.add_user("UGUEST", "guest@example.com", "T1");
    slack.add_user("UFOREIGN", &team.email, "T2");
    slack.add_user("UAUDITOR", &team.member("auditor").await.email, "T1");
    let mention = |channel, user, more| slack.message(channel, user, "Hello", more);
    let elsewhere =
        json!({"files": [{"name": "plan", "url_private": "https://drive.invalid/plan"}]});
    let cases = [
        (
            mention("C1", "UGUEST", json!({})),
            "No member of this Delegant team",
        ),
        (
            mention("C1", "UFOREIGN", json!({})),
            "only people of this workspace",
        ),
        (mention("C1", "UAUDITOR", json!({})), "may not start a run"),
        (
            mention("C9", "UADMIN", json!({})),
            "choose one for the channel C9",
        ),
        (
            merged(
                mention("C1", "UADMIN", json!({})),
                json!({"is_ext_shared_channel": true}),
            ),
            "another organization",
        ),
        (mention("C1", "UADMIN", elsewhere), "not stored in Slack"),
    ];
    for ignored in [
        json!({"bot_id": "B2"}),
        json!({"edited": {}}),
        json!({"type": "message"}),
    ] {
        slack.deliver(&mention("C1", "UADMIN", ignored)).await;
    }

    for (event, why) in &cases {
        slack.send(event);
        assert_eq!(slack.said(why).await["thread_ts"], event["event"]["ts"]);
    }

    assert!(team.items("/runs").await.is_empty() && slack.with("").len() == cases.len());
}

#[tokio::test]
async fn a_click_is_authorized_as_in_the_console() {
    let (app, team) = TestApp::with_team().await;
    let slack = connect(&team).await;
    let [_, _, approver] = [
        member(&team, &slack, "U1").await,
        member(&team, &slack, "U2").await,
        member(&team, &slack, "U3").await,
    ];
    team.patch(
        "/agents/lead",
        json!({"approvers": [approver.email], "limits": {"ask_before": ["MemorySave"]}}),
    )
    .await
    .ok();
    slack.send(&slack.message(
        "C1",
        "U1",
        delegating(&app, [save("A private fact")]),
        json!({}),
    ));
    let request = slack.said("asks to use MemorySave").await;

    for (user, why) in [
        ("U1", "whom the run is not for"),
        ("U2", "Only an admin or an approver"),
        ("U9", "this workspace"),
    ] {
        slack.send(&click(&request, user, 0));
        assert_eq!(slack.said(why).await["user"], user);
    }
    slack.send(&click(&request, "U3", 0));

    slack.said("Done.").await;
    assert!(
        !slack
            .said("asked to use MemorySave: approved")
            .await
            .to_string()
            .contains("button")
    );
    assert!(
        request.to_string().contains(&approver.email)
            && !request.to_string().contains("private fact")
    );
    assert_eq!(team.items("/agents/lead/memory").await.len(), 1);
}

#[tokio::test]
async fn one_answer_comes_through_a_retry_a_dropped_socket_a_crash_a_429_and_an_outage() {
    let (mut app, team) = TestApp::with_team().await;
    let (slack, hold) = (connect(&team).await, Hold::new());
    let mention = slack.message(
        "D1",
        "UADMIN",
        app.model.script([say("The answer.").held(&hold)]),
        json!({}),
    );
    slack.deliver(&mention).await;
    slack.said("lead is at work").await;

    slack.drop_socket();
    slack.deliver(&mention).await;
    app.crash().await;
    slack.state().is_down = true;
    hold.release();
    app.boot().await;
    app.clock.advance(Duration::from_secs(16));
    team.finished(&team.items("/runs").await[0]).await;
    let tab = Tab::of(&app, &team);
    until("the console to say so", async || {
        tab.open("slack")
            .await
            .text()
            .contains("Slack can't be reached")
            .then_some(())
    })
    .await;
    slack.state().limited = 1;
    slack.state().is_down = false;

    until("the answer", async || {
        app.clock.advance(Duration::from_millis(100));
        slack.with("The answer.").pop()
    })
    .await;
    until("the console to say so no more", async || {
        team.get("/slack").await.ok()["error"]
            .is_null()
            .then_some(())
    })
    .await;
    assert_eq!(
        (
            team.items("/runs").await.len(),
            slack.with("").len(),
            slack.state().limited
        ),
        (1, 2, 0)
    );
}

async fn post_signed(
    app: &TestApp,
    site: &Client,
    path: &str,
    body: &str,
    secret: &str,
    age: i64,
) -> Response {
    let timestamp = app.clock.now().utc().timestamp() - age;
    let signature = hmac::sign(
        &hmac::Key::new(hmac::HMAC_SHA256, secret.as_bytes()),
        format!("v0:{timestamp}:{body}").as_bytes(),
    );
    let request = site
        .request(Method::POST, path)
        .header("x-slack-request-timestamp", timestamp);
    Response::to(
        request
            .header(
                "x-slack-signature",
                format!("v0={}", hex::encode(signature)),
            )
            .body(body.to_owned()),
    )
    .await
}

/// Gives the path of the events.
async fn by_signed_events(app: &TestApp, team: &Team, slack: &Workspace) -> String {
    let terms =
        json!({"bot_token": BOT_TOKEN, "signing_secret": "secret", "api_url": slack.api.url});
    team.put(
        "/slack",
        merged(terms.clone(), json!({"bot_token": "xoxb-wrong"})),
    )
    .await
    .refused(422, "invalid_auth");
    text(&team.put("/slack", terms).await.ok()["events_url"])
        .strip_prefix(&app.url(""))
        .unwrap()
        .to_owned()
}

#[tokio::test]
async fn an_event_that_is_posted_counts_only_if_it_is_signed_and_fresh() {
    let (app, team) = TestApp::with_team().await;
    let (slack, site) = (connect(&team).await, app.nobody.under(""));
    let path = by_signed_events(&app, &team, &slack).await;
    set_limits(&team, "lead", json!({"ask_before": ["MemorySave"]})).await;
    let post =
        async |body: &str, secret, age| post_signed(&app, &site, &path, body, secret, age).await;
    let mention = slack
        .message(
            "D1",
            "UADMIN",
            delegating(&app, [save("A fact")]),
            json!({}),
        )
        .to_string();

    post(&mention, "wrong", 0).await.refused(401, "signed");
    post(&mention, "secret", 301).await.refused(401, "signed");
    assert_eq!(
        post(
            r#"{"type": "url_verification", "challenge": "abc"}"#,
            "secret",
            0
        )
        .await
        .ok()["challenge"],
        "abc"
    );
    assert!(app.database.tables().await["slack_exchanges"].is_empty());
    post(&mention, "secret", 0).await.ok();

    let denial = click(&slack.said("A fact\\\"}```").await, "UADMIN", 1).to_string();
    post(
        &url::form_urlencoded::Serializer::new(String::new())
            .append_pair("payload", &denial)
            .finish(),
        "secret",
        0,
    )
    .await
    .ok();
    slack.said("MemorySave: denied").await;
    Tab::of(&app, &team)
        .open("slack")
        .await
        .says(&format!("\"request_url\": \"{}\"", app.url(&path)));
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn an_event_that_reaches_two_nodes_runs_once() {
    let (app, team) = TestApp::with_team().await;
    let (slack, node) = (connect(&team).await, app.another_node(|_| {}).await);
    let path = by_signed_events(&app, &team, &slack).await;
    let mention = slack
        .message(
            "C1",
            "UADMIN",
            app.model.script([say("The answer.")]),
            json!({}),
        )
        .to_string();
    let sites = [app.nobody.under(""), Client::at(&node.origin())];

    for answer in futures_util::future::join_all(
        sites
            .iter()
            .map(|site| post_signed(&app, site, &path, &mention, "secret", 0)),
    )
    .await
    {
        answer.ok();
    }

    slack.said("The answer.").await;
    let open = "SELECT channel FROM slack_exchanges WHERE due_at IS NOT NULL";
    until("all to be said", async || {
        app.database.texts(open).await.is_empty().then_some(())
    })
    .await;
    assert_eq!(
        (
            team.items("/runs").await.len(),
            slack.with("The answer.").len()
        ),
        (1, 1)
    );
}

#[tokio::test]
async fn an_agent_with_personal_memory_answers_in_a_direct_message_where_the_thread_goes_on() {
    let (app, team) = TestApp::with_team().await;
    let slack = connect(&team).await;
    team.patch("/agents/dba", json!({"memory_scope": "personal"}))
        .await
        .ok();

    slack.send(&slack.message(
        "C1",
        "UADMIN",
        app.model.script([say("Your own.")]),
        json!({}),
    ));

    let answer = slack.said("Your own.").await;
    assert_eq!(
        [
            &answer["channel"],
            &slack.said("in a direct message").await["channel"]
        ],
        ["DADMIN", "C1"]
    );
    let next = app.model.script([say("And more.")]);
    slack.send(&slack.message(
        "DADMIN",
        "UADMIN",
        &next,
        json!({"thread_ts": answer["thread_ts"]}),
    ));
    slack.said("And more.").await;
    assert_eq!(next.last_request().said_by("assistant"), ["Your own."]);
}

#[tokio::test]
async fn a_schedule_posts_its_long_result_in_parts_and_an_alerts_story_keeps_to_one_thread() {
    let (app, team) = TestApp::with_team().await;
    let slack = connect(&team).await;
    let long = app.model.script([say("a < b\n".repeat(2000) + "The end.")]);
    let terms = json!({"name": "Disks", "when": "in 5 minutes", "instruction": long.to_string(), "slack_channel": "C1"});
    team.member("member")
        .await
        .post("/agents/lead/schedules", terms.clone())
        .await
        .refused(403, "Only an admin");
    team.post(
        "/agents/lead/schedules",
        merged(terms.clone(), json!({"slack_channel": "C9"})),
    )
    .await
    .refused(422, "channels");
    team.post("/agents/lead/schedules", terms).await.ok();
    let hook = alerts::hook(&team, "prometheus", json!({"slack_channel": "C1"})).await;

    app.clock.advance(Duration::from_secs(301));
    slack.said("The end.").await;
    let posted = String::from_iter(
        slack
            .with("a &lt; b")
            .iter()
            .map(|part| text(&part["blocks"][0]["text"])),
    );
    assert_eq!(
        posted,
        format!("**Disks**\n\n{}The end.", "a &lt; b\n".repeat(2000))
    );

    alerts::alert(&team, &hook, alerts::from_alertmanager("disk", "firing")).await;
    let firing = slack.said("db-7").await;
    let has_thread = "SELECT thread FROM slack_exchanges WHERE due_at IS NULL";
    until("its thread to be noted", async || {
        (app.database.texts(has_thread).await.len() == 2).then_some(())
    })
    .await;
    alerts::alert(&team, &hook, alerts::from_alertmanager("disk", "resolved")).await;
    let resolved = until("the next post", async || {
        slack.with("db-7").into_iter().nth(1)
    })
    .await;
    assert_eq!(
        [&firing["thread_ts"], &resolved["thread_ts"]],
        [&Value::Null, &firing["ts"]]
    );
}

#[tokio::test]
#[ignore = "needs bubblewrap"]
async fn files_go_both_ways() {
    let (app, team) = sandboxed().await;
    let slack = connect(&team).await;
    let steps = [
        shell("tr a-z A-Z <files/costs.csv >loud.csv"),
        call("FileShare", json!({"path": "loud.csv"})),
    ];
    let file =
        json!({"name": "costs.csv", "url_private": format!("{}/files/costs.csv", slack.api.url)});
    let message = slack.message(
        "D1",
        "UADMIN",
        app.model.script(steps.map(|step| calls([step]))),
        json!({"subtype": "file_share", "files": [file]}),
    );

    slack.send(&message);

    assert_eq!(
        slack.said("loud.csv").await["thread_ts"],
        message["event"]["ts"]
    );
    assert_eq!(slack.state().files, [b"STORAGE,12"]);
}

#[tokio::test]
async fn a_member_who_rewrites_a_schedule_loses_the_channel_that_an_admin_gave_it() {
    let (_app, team) = TestApp::with_team().await;
    let (_slack, member) = (connect(&team).await, team.member("member").await);
    let terms = json!({"name": "Disks", "when": "hourly", "instruction": "Look."});
    let schedule = member.post("/agents/lead/schedules", terms).await.ok();
    let path = format!("/agents/lead/schedules/{}", text(&schedule["id"]));
    let allowed = team.patch(&path, json!({"slack_channel": "C1"})).await.ok();

    let rewritten = member
        .patch(&path, json!({"instruction": "Shout."}))
        .await
        .ok();

    assert_eq!(allowed["slack_channel"], "C1");
    assert!(rewritten["slack_channel"].is_null());
}

#[tokio::test]
async fn an_answer_with_more_headings_than_slack_takes_blocks_arrives_as_plain_text() {
    let (app, team) = TestApp::with_team().await;
    let slack = connect(&team).await;
    let script = app
        .model
        .script([say("## A heading\n".repeat(60) + "The end.")]);
    let terms = json!({"name": "Disks", "when": "in 5 minutes", "instruction": script.to_string(), "slack_channel": "C1"});
    team.post("/agents/lead/schedules", terms).await.ok();

    app.clock.advance(Duration::from_secs(301));

    let message = slack.said("The end.").await;
    assert!(
        message["blocks"].is_null() && text(&message["text"]).contains("|The run>"),
        "{message}"
    );
}
