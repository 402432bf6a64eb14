//! An auditor's questions: who, when, through which connection, about what, and what changed.

use serde_json::{Value, json};

use super::{Page, Tab, admin};
use crate::harness::{Service, Team, TestApp, call, each, task, text, until};
use crate::runs::{delegating, save};
use crate::tools::grant;

/// A member has `dba` read orders, refund one and try what a policy forbids. Gives the member and the run.
async fn a_days_work(app: &TestApp, team: &Team, shop: &Service) -> (Team, Value) {
    team.put(
        "/connections/shop",
        json!({"kind": "http", "address": shop.url, "methods": ["GET", "POST"]}),
    )
    .await
    .ok();
    grant(team, "dba", json!({"shop": ["get", "post"]})).await;
    team.put(
        "/policies/forgetful",
        json!({"source": "forbid (principal, action, resource == Tool::\"MemorySave\");"}),
    )
    .await
    .ok();
    let calls = [
        call("shop__get", json!({"path": "/orders"})),
        call("shop__post", json!({"path": "/refunds/77"})),
        save("A private fact"),
    ];
    let member = team.member("member").await;
    let run = member
        .run(
            "lead",
            delegating(app, [task("dba", delegating(app, calls))]),
        )
        .await;
    (member, run)
}

fn column(csv: &Page, name: &str) -> Vec<String> {
    let mut reader = csv::Reader::from_reader(csv.html.as_bytes());
    let index = reader
        .headers()
        .unwrap()
        .iter()
        .position(|header| header == name)
        .unwrap();
    reader
        .records()
        .map(|row| row.unwrap()[index].to_owned())
        .collect()
}

#[tokio::test]
async fn a_persons_work_is_summed_up_grouped_by_task_and_exported_as_it_is_filtered() {
    let (app, team, tab) = admin().await;
    let shop = Service::agreeable();
    let (member, _) = a_days_work(&app, &team, &shop).await;
    let theirs = format!("on_behalf_of={}", member.email);
    let page = tab.open(&format!("audit?{theirs}")).await;
    page.says("Tasks1 People1 Denials1 Changes1")
        .says("policy forgetful r1");
    page.says(&format!(
        "dba called shop__post POST /refunds/77 {}",
        member.email
    ))
    .lacks("A private fact");
    assert_eq!(page.text().matches("Task of dba A small job").count(), 1);

    let export = async |query: &str| {
        tab.submit(&format!("audit?{query}"), "export&of=view", &[])
            .await
    };
    assert_eq!(
        column(&export(&format!("{theirs}&changes=1")).await, "target"),
        ["POST /refunds/77"]
    );
    assert_eq!(column(&export("target=/ORDERS").await, "agent"), ["dba"]);
    let mut through_shop = column(&export("connection=shop").await, "action");
    through_shop.sort();
    assert_eq!(
        through_shop,
        [
            "connection.created",
            "tool.called",
            "tool.called",
            "tool.finished",
            "tool.finished"
        ]
    );
    assert_eq!(team.items("/audit?action=audit.exported").await.len(), 3);
}

#[tokio::test]
async fn entries_are_found_by_the_words_that_the_page_shows() {
    let (app, team, tab) = admin().await;
    let shop = Service::agreeable();
    let (member, _) = a_days_work(&app, &team, &shop).await;
    let found = async |words: &str| {
        let csv = tab
            .submit(&format!("audit?q={words}"), "export&of=view", &[])
            .await;
        column(&csv, "action")
    };
    let (name, _) = member.email.split_once('@').unwrap();

    assert_eq!(found("DBA+was+refused+MemorySave").await, ["tool.called"]);
    assert_eq!(
        found(&format!("{name}+POST+/refunds")).await,
        ["tool.called"]
    );
    assert_eq!(found("saved+policy").await, ["policy.updated"]);
    assert_eq!(found("refused+refunds").await, [""; 0]);
}

#[tokio::test]
async fn an_approvers_decisions_are_theirs_by_name_and_stay_in_the_conversation() {
    let (app, team, tab) = admin().await;
    let (asker, approver) = (team.member("member").await, team.member("member").await);
    let settings = json!({"approvers": [approver.email], "limits": {"ask_before": ["MemorySave"]}});
    team.patch("/agents/dba", settings).await.ok();
    let run = asker.start("dba", delegating(&app, [save("A fact")])).await;
    let request = until("the request", async || {
        approver.items("/approvals").await.pop()
    })
    .await;
    let path = format!("/approvals/{}", text(&request["id"]));
    approver
        .post(&path, json!({"decision": "approve"}))
        .await
        .ok();
    asker.finished(&run).await;

    let theirs = format!("audit?person={}", approver.email);
    tab.open(&theirs)
        .await
        .says("approved a call")
        .lacks("called MemorySave");
    tab.open("audit?action=agent.updated")
        .await
        .says(&format!("Approvers{}", approver.email));
    let chat = format!("chat/{}", text(&run["conversation_id"]));
    Tab::of(&app, &asker)
        .open(&chat)
        .await
        .says("Rename")
        .lacks("Delete");
}

#[tokio::test]
async fn a_target_is_vouched_for_by_its_entry_and_goes_with_its_conversation() {
    let (app, team, _) = admin().await;
    let shop = Service::agreeable();
    let (_, run) = a_days_work(&app, &team, &shop).await;
    let is_whole = async || team.get("/agents/dba/audit/verify").await.ok()["whole"] == true;
    assert!(is_whole().await);
    app.database
        .execute("UPDATE audit_entries SET target = 'GET /harmless' WHERE target = 'GET /orders'")
        .await;
    assert!(!is_whole().await);
    team.delete(&format!("/conversations/{}", text(&run["conversation_id"])))
        .await
        .ok();
    assert!(is_whole().await && !app.database.holds("refunds").await);
}

#[tokio::test]
async fn from_and_to_are_days_in_the_readers_zone() {
    let (app, team, tab) = admin().await;
    let lasting = team
        .post("/api-keys", json!({"name": "Lasting"}))
        .await
        .ok();
    let lasting = team.with_token(text(&lasting["token"]));
    let midnight = app.clock.now().start_of_day() + std::time::Duration::from_secs(2 * 86_400);
    // In Tokyo these are 23:00 on one day, and 01:00 and 23:00 on the next.
    for hours in [14, 16, 38] {
        app.clock.advance(
            (midnight + std::time::Duration::from_secs(hours * 3600)).since(app.clock.now()),
        );
        lasting
            .patch("", json!({"title": format!("At {hours}")}))
            .await
            .ok();
    }
    let day = app.clock.now().to_string()[..10].to_owned();
    let page = tab
        .open(&format!("audit?from={day}&to={day}&zone=Asia/Tokyo"))
        .await;
    page.says("to At 16").says("to At 38").lacks("to At 14");
    tab.open(&format!("audit?from={day}&from_time=02:00&zone=Asia/Tokyo"))
        .await
        .says("to At 38")
        .lacks("to At 16");
    tab.open(&format!("audit?from={day}&to={day}"))
        .await
        .says("to At 38")
        .lacks("to At 16");
}

#[tokio::test]
async fn verify_names_an_entry_whose_columns_hold_what_they_never_could() {
    let alterations = [
        "outcome = 'fine'",
        "time = 9223372036854775807",
        "entry = replace(entry, '[\"', '[\"x')",
        "texts = 'none'",
    ];
    for alteration in alterations {
        let (app, team, tab) = admin().await;
        team.run("dba", "Hello").await;
        let third = "chain_id = (SELECT id FROM agents WHERE name = 'dba') AND seq = 3";
        app.database
            .execute(&format!(
                "UPDATE audit_entries SET {alteration} WHERE {third}"
            ))
            .await;
        assert_eq!(
            team.get("/agents/dba/audit/verify").await.ok()["fault"]["seq"],
            3,
            "{alteration}"
        );
        tab.submit("audit", "verify", &[])
            .await
            .says("The chain of dba is broken at entry 3.");
    }
}

#[tokio::test]
async fn an_operator_verifies_and_exports_the_installations_chain() {
    let (app, team, _) = admin().await;
    let tab = Tab::holding(&app, &app.operator);
    tab.submit("/operator/audit", "verify", &[])
        .await
        .says("The chain is whole.");
    let export = tab.submit("/operator/audit", "export&of=ndjson", &[]).await;
    let keys = app
        .nobody
        .under("")
        .get("/.well-known/jwks.json")
        .await
        .text;
    let checkpoint =
        delegant_platform::work::audit::verify_export(export.html.as_bytes(), &keys, None)
            .unwrap()
            .checkpoint;
    let entries = app.operator.items("/audit").await;
    assert_eq!(checkpoint.seq as usize, entries.len());
    assert_eq!(each(&entries, "action").pop(), Some("audit.exported"));
    team.outside()
        .get("/audit/export")
        .await
        .refused(403, "operator");
}

#[tokio::test]
async fn somebody_who_has_left_can_still_be_chosen_and_is_named_in_an_extract() {
    let (_app, team, tab) = admin().await;
    let former = team.member("admin").await;
    former
        .patch("/agents/dba", json!({"title": "Renamed"}))
        .await
        .ok();
    team.delete(&format!("/members/{}", former.email))
        .await
        .ok();
    assert!(
        tab.open("audit")
            .await
            .html
            .contains(&format!("<option>{}</option>", former.email))
    );
    let extract = team.get("/audit/extract?action=agent.updated").await;
    assert!(extract.text.contains(&former.email));
}
