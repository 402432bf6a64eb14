//! A data folder and an export as format 1 wrote them. They are never rewritten: a new format adds a folder beside them.
//!
//! The sample team in it has one finished run, and one whose subagent waits for an approval. Its keys guard nothing.

use delegant_platform::kernel::clock::Clock;
use delegant_platform::work::audit::verify_export;
use serde_json::{Value, json};

use crate::harness::{Database, OPERATOR, PASSWORD, Team, TestApp, each, text, until};

const FROZEN: &str = "tests/release/format-1";
/// Just after the folder was written. A day later its approval has expired and its run is out of time.
const WRITTEN: &str = "2026-12-26T07:50:00Z";

fn read(name: &str) -> String {
    std::fs::read_to_string(format!("{FROZEN}/{name}")).unwrap()
}

#[test]
fn the_export_verifies() {
    verify_export(read("export.jsonl").as_bytes(), &read("jwks.json"), None).unwrap();
}

#[tokio::test]
async fn the_data_folder_opens_whole_and_its_run_resumes() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["delegant.db", "secret.key"] {
        std::fs::copy(format!("{FROZEN}/{name}"), folder.path().join(name)).unwrap();
    }
    let data_dir = folder.path().to_owned();
    let app = TestApp::before_setup(move |settings| {
        (settings.platform.data_dir, settings.platform.database_url) = (data_dir.clone(), None);
        settings.platform.clock = Clock::set_back_to(WRITTEN.parse().unwrap());
    })
    .await;
    is_whole_and_resumes(&app).await;
}

/// That release copied the folder to PostgreSQL, and this is what `pg_dump --inserts` made of it.
#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn its_postgresql_dump_opens_whole_and_its_run_resumes() {
    let restored = Database::empty().await;
    let url = restored
        .postgres_url()
        .expect("this test needs DELEGANT_TEST_DATABASE_URL")
        .to_owned();
    restored.execute(&read("postgres.sql")).await;
    let app = TestApp::before_setup(move |settings| {
        settings.platform.database_url = Some(url.clone().into());
        settings.platform.secret_key = Some(read("secret.key").trim().into());
        settings.platform.clock = Clock::set_back_to(WRITTEN.parse().unwrap());
    })
    .await;
    is_whole_and_resumes(&app).await;
}

async fn is_whole_and_resumes(app: &TestApp) {
    let operator = app.nobody.sign_in(OPERATOR, PASSWORD).await;
    assert_eq!(operator.get("/audit/verify").await.ok()["whole"], true);
    let team = operator.under("/api/v1/teams/sample");
    let [finished, unfinished] = team
        .items("/runs?agent=platform-lead")
        .await
        .try_into()
        .unwrap();

    let [request] = team.items("/approvals").await.try_into().unwrap();
    let decided = team
        .post(
            &format!("/approvals/{}", text(&request["id"])),
            json!({"decision": "deny"}),
        )
        .await;
    assert_eq!(decided.ok()["status"], "denied");
    let has_ended = |run: &Value| !run["finished_at"].is_null();
    let resumed = until("the run", async || {
        Some(team.get(&Team::run_path(&unfinished, "")).await.ok()).filter(has_ended)
    })
    .await;

    assert_eq!(text(&resumed["finished_at"])[..15], WRITTEN[..15]);
    assert_eq!(each(&[finished, resumed], "status"), ["completed"; 2]);
    assert_eq!(
        team.items("/agents/platform-lead/audit?action=delegation.finished")
            .await
            .len(),
        2
    );
    for agent in team.items("/agents").await {
        let export = team
            .get(&format!("/agents/{}/audit/export", text(&agent["name"])))
            .await
            .text;
        let versions = team
            .items(&format!("/agents/{}/versions", text(&agent["name"])))
            .await;
        let [version] = versions.try_into().unwrap();
        assert_eq!(
            (&version["version"], &version["settings"]["title"]),
            (&json!(1), &agent["title"])
        );
        let earlier = (agent["name"] == "platform-lead").then(|| read("export.jsonl"));
        verify_export(export.as_bytes(), &read("jwks.json"), earlier.as_deref()).unwrap();
    }
    let agent = team.holding(read("agent-token").trim());
    assert!(
        !agent
            .items("/agents/platform-lead/workspace")
            .await
            .is_empty()
    );
    let listed = [
        "/schedules",
        "/policies",
        "/connections",
        "/repositories",
        "/webhooks",
    ];
    for list in listed {
        assert_eq!(team.items(list).await.len(), 1, "{list}");
    }
}
