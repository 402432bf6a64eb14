//! Alerts that make one story.

use super::*;

pub async fn hook(team: &Team, name: &str, more: Value) -> Value {
    team.put(
        &format!("/agents/lead/webhooks/{name}"),
        merged(json!({"instruction": "Find the cause."}), more),
    )
    .await
    .ok()
}

/// Its run, once that has ended.
pub async fn alert(team: &Team, hook: &Value, body: Value) -> Value {
    let received = team
        .with_token(text(&hook["secret"]))
        .under("")
        .post(text(&hook["path"]), body)
        .await
        .ok();
    team.finished(&received["run_id"]).await
}

pub fn from_alertmanager(group: &str, status: &str) -> Value {
    json!({
        "version": "4", "groupKey": group, "status": status, "alerts": [{"status": status}],
        "commonLabels": {"alertname": "DiskFull", "host": "db-7"},
        "commonAnnotations": {"summary": "The disk of db-7 is full"},
    })
}

#[tokio::test]
async fn alerts_with_one_key_continue_one_conversation_until_it_is_deleted_or_goes_quiet() {
    let (app, team) = TestApp::with_team().await;
    let (prometheus, other) = (
        hook(&team, "prometheus", json!({})).await,
        hook(&team, "other", json!({})).await,
    );
    let story = async |hook, group, status| {
        alert(&team, hook, from_alertmanager(group, status)).await["conversation_id"].clone()
    };

    let first = story(&prometheus, "disk", "firing").await;

    assert_eq!(story(&prometheus, "disk", "resolved").await, first);
    assert!(app.model.requests().pop().unwrap().mentions("firing"));
    assert_ne!(story(&prometheus, "load", "firing").await, first);
    assert_ne!(story(&other, "disk", "firing").await, first);
    team.delete(&format!("/conversations/{}", text(&first)))
        .await
        .ok();
    let second = story(&prometheus, "disk", "again").await;
    app.clock.advance(Duration::from_secs(7 * 24 * 60 * 60));
    assert!(second != first && story(&prometheus, "disk", "later").await != second);
    assert_eq!(
        each(&team.items("/agents/lead/webhooks").await, "name"),
        ["prometheus", "other"]
    );
}

#[tokio::test]
async fn another_field_can_be_the_key_and_alerts_without_it_stay_apart() {
    let (_app, team) = TestApp::with_team().await;
    let pager = hook(&team, "pager", json!({"key_field": "incident.id"})).await;
    let mut runs = Vec::new();

    for body in [
        json!({"incident": {"id": 7}}),
        json!({"incident": {"id": 7}, "title": "Worse"}),
        json!("one"),
        json!("two"),
    ] {
        runs.push(alert(&team, &pager, body).await);
    }

    assert_eq!(each(&runs, "request"), ["Alert", "Worse", "Alert", "Alert"]);
    assert_eq!(runs[0]["conversation_id"], runs[1]["conversation_id"]);
    assert_eq!(team.items("/conversations").await.len(), 3);
}

#[tokio::test]
async fn a_shared_alert_reads_as_a_title_and_labels_and_none_of_it_is_in_the_audit_trail() {
    let (app, team) = TestApp::with_team().await;
    let member = team.member("member").await;
    let shared = alert(
        &team,
        &hook(&team, "shared", json!({"shared": true})).await,
        from_alertmanager("disk", "firing"),
    )
    .await;
    alert(
        &team,
        &hook(&team, "private", json!({})).await,
        from_alertmanager("disk", "firing"),
    )
    .await;

    assert_eq!(
        each(&member.items("/conversations").await, "title"),
        ["The disk of db-7 is full"]
    );
    let chat = Tab::of(&app, &member)
        .open(&format!("chat/{}", text(&shared["conversation_id"])))
        .await;
    chat.says("The disk of db-7 is fullfiring")
        .says("host db-7");
    assert_eq!(
        team.items("/inbox").await[0]["title"],
        "The disk of db-7 is full"
    );
    assert!(
        !json!(team.items("/audit").await)
            .to_string()
            .contains("The disk of")
    );
}
