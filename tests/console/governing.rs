//! Connections, policies, approvals, schedules and webhooks, through their forms.

use serde_json::json;

use super::{Busy, Tab};
use crate::harness::{Service, TestApp, task, text, until};
use crate::runs::{delegating, save, set_limits};

#[tokio::test]
async fn a_connection_is_added_granted_and_then_shown_on_the_link() {
    let (app, team) = TestApp::with_team().await;
    let tab = Tab::of(&app, &team);
    let typed = |address| {
        [
            ("name", "metrics"),
            ("address", address),
            ("secret", "Bearer kept-inside"),
        ]
    };

    tab.submit(
        "new-connection?kind=http",
        "save",
        &typed("http://127.0.0.2"),
    )
    .await
    .blames("address", "private");
    let page = tab
        .submit(
            "new-connection?kind=http",
            "save",
            &typed("https://metrics.invalid"),
        )
        .await;
    assert!(!page.says("Read-only").html.contains("kept-inside"));
    crate::tools::grant(&team, "dba", json!({"metrics": ["get"]})).await;

    tab.open("agents/lead/links").await.says("metrics");
}

#[tokio::test]
async fn a_policy_is_made_from_an_example_and_asked_about() {
    let (app, team) = TestApp::with_team().await;
    let tab = Tab::of(&app, &team);
    let page = tab.open("policies").await;
    let examples: Vec<_> = page
        .links()
        .into_iter()
        .filter(|link| link.contains("example="))
        .collect();

    for example in &examples {
        tab.submit(example.trim_end_matches("#add"), "add", &[])
            .await
            .with_status(200);
    }
    tab.fill(
        &page,
        "add",
        &[
            ("name", "open"),
            ("source", "permit (principal, action, resource);"),
        ],
    )
    .await
    .blames("source", "forbid");

    assert_eq!(
        (examples.len(), team.items("/policies").await.len()),
        (4, 4)
    );
    let question = [
        ("agent", "dba"),
        ("tool", "Shell"),
        ("arguments", r#"{"command": "git push --force"}"#),
    ];
    tab.fill(&page, "ask", &question)
        .await
        .says("No. Denied by the team policy")
        .says("History is never rewritten.");
}

#[tokio::test]
async fn a_childs_request_shows_in_its_parents_chat_and_is_approved_in_the_inbox() {
    let (app, team) = TestApp::with_team().await;
    set_limits(&team, "dba", json!({"ask_before": ["MemorySave"]})).await;
    let run = team
        .start(
            "lead",
            delegating(
                &app,
                [task("dba", delegating(&app, [save("Exactly this")]))],
            ),
        )
        .await;
    let (tab, request) = (
        Tab::of(&app, &team),
        until("the request", async || team.items("/approvals").await.pop()).await,
    );

    tab.open(&format!("chat/{}", text(&run["conversation_id"])))
        .await
        .says("dba asks to use MemorySave")
        .says("Exactly this");
    tab.open("").await.says("dba waits for approval");
    tab.submit("inbox", "decide", &[("approve", text(&request["id"]))])
        .await
        .lacks("asks to use");

    team.finished(&run).await;
    assert_eq!(team.items("/agents/dba/memory").await.len(), 1);
    tab.open("agents/dba/audit?action=approval.approved")
        .await
        .says(&format!("{} approved", team.email));
    let page = tab.open(&format!("runs/{}", text(&run["id"]))).await;
    page.says(&format!("approved by {}", team.email))
        .says("Exactly this");
    assert!(
        tab.open(&page.link("Its whole system prompt"))
            .await
            .html
            .contains("- dba:")
    );
}

#[tokio::test]
async fn schedules_a_heartbeat_and_webhooks_are_set_up() {
    let (app, team) = TestApp::with_team().await;
    let (tab, receiver, page) = (
        Tab::of(&app, &team),
        Service::agreeable(),
        "agents/lead/schedules",
    );
    let schedule = |when| {
        [
            ("name", "Backups"),
            ("when", when),
            ("timezone", "Asia/Kolkata"),
            ("instruction", "Look."),
        ]
    };

    tab.submit(page, "create", &schedule("now and then"))
        .await
        .blames("when", "every day at");
    tab.submit(page, "create", &schedule("every day at 6:25am"))
        .await
        .says("(Asia/Kolkata)");
    tab.submit(page, "heartbeat", &[("every_seconds", "30")])
        .await
        .says("Next beat");
    let inbound = tab
        .submit(page, "add-webhook", &[("instruction", "Look.")])
        .await
        .secret()
        .unwrap();
    let outbound = tab
        .submit(
            "webhooks",
            "create",
            &[("name", "chat"), ("url", &receiver.url)],
        )
        .await
        .secret()
        .unwrap();
    tab.submit("webhooks", "test", &[]).await;

    assert_eq!(
        team.get("/agents/lead/heartbeat").await.ok()["every_seconds"],
        1800
    );
    assert_eq!(receiver.nth(0).await.body["type"], "webhook.test");
    assert!(
        !tab.open(page).await.html.contains(&inbound)
            && !tab.open("webhooks").await.html.contains(&outbound)
    );
}

#[tokio::test]
async fn a_result_is_read_in_the_inbox() {
    let app = TestApp::start().await;
    let tab = Tab::of(&app, &Busy::in_app(&app, "").await.team);

    tab.open("inbox")
        .await
        .says("Two volumes are over 80% full.");
    tab.submit("inbox", "read", &[])
        .await
        .says("Nothing to read");
}
