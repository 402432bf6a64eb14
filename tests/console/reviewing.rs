//! Reading, filtering, verifying and exporting audit logs.

use serde_json::json;

use super::{Busy, Page, Tab};
use crate::harness::{TestApp, text};

const OF_DBA: &str = "chain_id = (SELECT id FROM agents WHERE name = 'dba')";

fn sentences(page: &Page) -> usize {
    page.tags()
        .filter(|tag| tag.is("class", "sentence"))
        .count()
}

#[tokio::test]
async fn every_entry_reads_as_a_sentence() {
    let app = TestApp::start().await;
    let busy = Busy::in_app(&app, "").await;
    let tab = Tab::of(&app, &busy.team);

    let mut page = tab.open("audit").await;
    let mut log = page.text();
    while page.text().contains("Next page") {
        page = tab.open(&page.link("Next page")).await;
        log += &page.text();
    }

    for sentence in [
        "admin@team-1.example.com linked dba to lead",
        "admin@team-1.example.com saved version 2 of the Soul of dba",
        "admin@team-1.example.com set the budget of the team to $5.00 a day and $100.00 a month",
        "lead delegated “Check the backups” to dba",
        "lead received the report of auditor: partial",
        "dba called MemorySearch",
    ] {
        assert!(log.contains(sentence), "{sentence}: {log}");
    }
    for entry in busy.team.items("/audit").await {
        assert!(
            !log.contains(&format!("did {}", text(&entry["action"]))),
            "{entry} has no wording"
        );
    }
}

#[tokio::test]
async fn an_entry_leads_to_the_other_side_and_back_and_to_its_revisions() {
    let app = TestApp::start().await;
    let busy = Busy::in_app(&app, "").await;
    let tab = Tab::of(&app, &busy.team);

    let theirs = tab
        .open(
            &tab.open("agents/lead/audit?action=delegation")
                .await
                .link("dba's side"),
        )
        .await;
    theirs
        .says("dba started a delegated task")
        .lacks("saved a memory");

    let back = tab.open(&theirs.link("The parent's side")).await;
    assert_eq!(
        sentences(back.says("lead delegated “Check the backups” to dba")),
        2
    );
    tab.open(&theirs.link("soul v2"))
        .await
        .says("What version 2 changed");
}

#[tokio::test]
async fn filters_in_the_address_agree_with_the_api_and_last_over_pages() {
    let app = TestApp::start().await;
    let busy = Busy::in_app(&app, "").await;
    let tab = Tab::of(&app, &busy.team);
    let by_admin = format!("on_behalf_of={}", busy.team.email);

    for filter in [
        "",
        "action=tool",
        "outcome=error",
        "actor=dba&action=model",
        "q=memorysearch",
        &by_admin,
    ] {
        let mut page = tab.open(&format!("audit?{filter}")).await;
        let mut shown = sentences(&page);
        while page.html.contains("Next page") {
            page = tab.open(&page.link("Next page")).await;
            shown += sentences(&page);
        }
        assert!(shown > 0, "{filter}");
        assert_eq!(
            shown,
            busy.team.items(&format!("/audit?{filter}")).await.len(),
            "{filter}"
        );
    }
    tab.open("audit?q=nothing-like-this")
        .await
        .says("No entry matches");
}

#[tokio::test]
async fn the_tail_gives_each_new_matching_entry_once() {
    let (app, team) = TestApp::with_team().await;
    let tab = Tab::of(&app, &team);
    let after = |page: &Page| {
        format!(
            "audit?action=memory&after={}",
            page.tags().find_map(|tag| tag.get("data-cursor")).unwrap()
        )
    };
    let before = tab.open("audit?action=memory&live=1").await;
    team.post("/agents/dba/memory", json!({"content": "New"}))
        .await
        .ok();
    team.patch("/agents/dba", json!({"title": "Other news"}))
        .await
        .ok();

    let news = tab.open(&after(&before)).await;

    assert_eq!(sentences(news.says("saved a memory for dba")), 1);
    assert_eq!(sentences(&tab.open(&after(&news)).await), 0);
}

#[tokio::test]
async fn verify_names_the_first_broken_entry_even_if_it_cannot_be_read() {
    for damage in ["replace(entry, 'digest', 'digesu')", "'gone'"] {
        let (app, team) = TestApp::with_team().await;
        let tab = Tab::of(&app, &team);
        for content in ["First", "Second"] {
            team.post("/agents/dba/memory", json!({"content": content}))
                .await
                .ok();
        }
        tab.submit("audit", "verify", &[])
            .await
            .says("All 3 chains are whole.");

        app.database
            .execute(&format!(
                "UPDATE audit_entries SET entry = {damage} WHERE {OF_DBA} AND seq > 2"
            ))
            .await;

        for log in ["audit", "agents/dba/audit"] {
            tab.submit(log, "verify", &[])
                .await
                .says("The chain of dba is broken at entry 3.")
                .lacks("whole.");
        }
        tab.submit("agents/lead/audit", "verify", &[])
            .await
            .says("The chain is whole.");
        tab.submit("agents/dba/audit", "export&of=ndjson", &[])
            .await
            .with_status(409);
    }
}
