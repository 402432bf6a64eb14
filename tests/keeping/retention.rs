//! What is past a team's periods goes, and what remains still verifies.

use delegant_platform::work::audit::verify_export;

use super::*;

async fn until_none(app: &TestApp, rows: &str) {
    until(rows, async || {
        (app.database.count(rows).await == 0).then_some(())
    })
    .await;
}

/// And half a minute more, after which the workers look again.
fn let_days_pass(app: &TestApp, days: u32) {
    app.clock
        .advance(DAY * days + std::time::Duration::from_secs(31));
}

async fn delegate(app: &TestApp, team: &Team, words: &str) -> Value {
    let file = team.upload("notes.txt", words).await;
    let input = format!("{words} {}", delegating(app, [task("dba", words)]));
    team.start_with("lead", input, json!({"wait": true, "files": [file["id"]]}))
        .await
}

async fn keys(app: &TestApp) -> String {
    app.nobody
        .under("")
        .get("/.well-known/jwks.json")
        .await
        .text
}

#[tokio::test]
async fn old_conversations_go_with_their_runs_and_files_and_the_totals_of_spend_stay() {
    let (app, team) = TestApp::with_team().await;
    let team = lasting(&team).await;
    let other = lasting(&app.staffed_team().await).await;
    delegate(&app, &other, "another team's").await;
    let old = delegate(&app, &team, "old-heron").await;
    let continued = delegate(&app, &team, "continued").await;
    crate::trying::replay(&team, "dba", json!({})).await;
    let_days_pass(&app, 8);
    team.start_with(
        "lead",
        "Again",
        json!({"wait": true, "conversation_id": continued["conversation_id"]}),
    )
    .await;
    let_days_pass(&app, 3);
    let spent = team.items("/usage?since=2020-01-01").await;

    let going = team.get("/expiring?retention_days=10").await.ok();
    assert_eq!(
        [&going["conversations"], &going["runs"], &going["files"]],
        [1, 4, 1]
    );
    team.patch("", json!({"retention_days": 10})).await.ok();
    let_days_pass(&app, 0);
    until_none(&app, "trials").await;

    team.get(&Team::run_path(&old, ""))
        .await
        .refused(404, "no run");
    assert_eq!(
        each(&team.items("/conversations").await, "id"),
        [&continued["conversation_id"]]
    );
    assert_eq!(
        (
            team.items("/runs?trials=true").await.len(),
            team.items("/files").await.len()
        ),
        (3, 1)
    );
    assert!(!app.database.holds("old-heron").await);
    assert_eq!(team.items("/usage?since=2020-01-01").await, spent);
    assert_eq!(other.items("/runs").await.len(), 2);
    assert!(!team.items("/audit?action=expiry.runs").await.is_empty());
    assert_whole(&team).await;
}

#[tokio::test]
async fn a_hold_suspends_both_periods_until_it_is_lifted() {
    let (app, team) = TestApp::with_team().await;
    let (held, free) = (
        lasting(&team).await,
        lasting(&app.staffed_team().await).await,
    );
    for (team, hold) in [(&held, true), (&free, false)] {
        delegate(&app, team, "words").await;
        team.patch(
            "",
            json!({"retention_days": 1, "audit_retention_days": 30, "hold": hold}),
        )
        .await
        .ok();
    }
    let is_swept = async |team: &Team| {
        (team.items("/runs").await.is_empty() && team.items("/audit?action=run").await.is_empty())
            .then_some(())
    };

    let_days_pass(&app, 32);
    until("the other team's sweep", async || is_swept(&free).await).await;
    assert_eq!(
        (
            held.items("/runs").await.len(),
            held.items("/audit?action=run").await.len()
        ),
        (2, 5)
    );

    held.patch("", json!({"hold": false})).await.ok();
    let_days_pass(&app, 0);
    until("the sweep", async || is_swept(&held).await).await;
    assert_whole(&held).await;
}

/// Gives exports of `dba`'s chain from before the entries that expire, from their end, and from after.
async fn cut_chain(app: &TestApp, team: &Team) -> [String; 3] {
    let export = async || team.get("/agents/dba/audit/export").await.text;
    let inside = export().await;
    delegate(app, team, "old").await;
    let at_the_cut = export().await;
    let_days_pass(app, 20);
    delegate(app, team, "new").await;
    let after = export().await;
    team.patch("", json!({"audit_retention_days": 30}))
        .await
        .ok();
    let_days_pass(app, 12);
    until_none(app, "audit_entries WHERE action = 'agent.created'").await;
    [inside, at_the_cut, after]
}

#[tokio::test]
async fn what_remains_of_a_chain_verifies_also_against_older_checkpoints() {
    let (app, team) = TestApp::with_team().await;
    let team = lasting(&team).await;
    let earlier = cut_chain(&app, &team).await;

    let export = team.get("/agents/dba/audit/export").await.text;
    let keys = keys(&app).await;
    let verified = earlier
        .each_ref()
        .map(|earlier| verify_export(export.as_bytes(), &keys, Some(earlier)).unwrap());
    assert_eq!(
        verified
            .each_ref()
            .map(|verified| verified.earlier_has_expired),
        [true, false, false]
    );
    let expired = earlier[1].lines().count() - 1;
    assert_eq!(
        team.get("/agents/dba/audit/verify").await.ok()["expired"],
        expired
    );
    assert_eq!(team.items("/agents/dba/audit").await[0]["seq"], expired + 1);

    let lines = Vec::from_iter(export.lines());
    let others = team.get("/agents/lead/audit/export").await.text;
    let spoilt = [
        (lines[1..].to_vec(), "is missing"),
        ([&lines[..1], &lines[2..]].concat(), "is missing"),
        (
            [&[others.lines().next().unwrap()], &lines[1..]].concat(),
            "is missing",
        ),
    ];
    for (lines, cause) in spoilt {
        let fault = verify_export(lines.join("\n").as_bytes(), &keys, None).unwrap_err();
        assert!(fault.detail.contains(cause), "{fault}");
    }
}

#[tokio::test]
async fn a_cut_that_goes_further_than_ours_shows() {
    let (app, team) = TestApp::with_team().await;
    let team = lasting(&team).await;
    cut_chain(&app, &team).await;

    let oldest = team.items("/agents/dba/audit").await[0]["seq"].clone();
    app.database.execute(&format!("DELETE FROM audit_entries WHERE seq = {oldest} AND chain_id = (SELECT id FROM agents WHERE name = 'dba')")).await;

    assert_eq!(
        team.get("/agents/dba/audit/verify").await.ok()["fault"]["seq"],
        oldest
    );
}

#[tokio::test]
async fn a_cut_does_not_hide_that_another_history_was_put_in_place_of_a_recent_one() {
    let (app, team) = TestApp::with_team().await;
    let team = lasting(&team).await;
    let chain = "(SELECT id FROM agents WHERE name = 'dba')";
    let save = async || {
        team.post("/agents/dba/memory", json!({"content": "A fact"}))
            .await
            .ok()
    };
    app.database
        .execute(&format!(
            "CREATE TABLE short AS SELECT * FROM audit_chains WHERE id = {chain}"
        ))
        .await;
    save().await;
    save().await;
    app.database.execute(&format!("CREATE TABLE long AS SELECT * FROM audit_chains WHERE id = {chain}; CREATE TABLE aside AS SELECT * FROM audit_entries WHERE action = 'memory.saved'")).await;
    let put_head = |table| {
        format!(
            "DELETE FROM audit_chains WHERE id = {chain}; INSERT INTO audit_chains SELECT * FROM {table}"
        )
    };
    app.database
        .execute(&format!(
            "DELETE FROM audit_entries WHERE action = 'memory.saved'; {}",
            put_head("short")
        ))
        .await;
    let_days_pass(&app, 40);
    let kept = team.get("/agents/dba/audit/export").await.text;
    app.database.execute(&format!("DELETE FROM audit_entries WHERE action = 'audit.exported'; INSERT INTO audit_entries SELECT * FROM aside; {}", put_head("long"))).await;

    team.patch("", json!({"audit_retention_days": 30}))
        .await
        .ok();
    let_days_pass(&app, 0);
    until_none(&app, "audit_entries WHERE action = 'memory.saved'").await;

    let export = team.get("/agents/dba/audit/export").await.text;
    let fault = verify_export(export.as_bytes(), &keys(&app).await, Some(&kept)).unwrap_err();
    assert!(
        fault
            .detail
            .contains("the earlier checkpoint that it was not"),
        "{fault}"
    );
}

#[tokio::test]
async fn entries_that_were_tampered_with_do_not_expire() {
    let (app, team) = TestApp::with_team().await;
    let (altered, sound) = (
        lasting(&team).await,
        lasting(&app.staffed_team().await).await,
    );
    app.database.execute("UPDATE audit_entries SET outcome = 'error' WHERE action = 'link.created' AND team_id = (SELECT id FROM teams WHERE name = 'team-1')").await;
    for team in [&altered, &sound] {
        team.patch("", json!({"audit_retention_days": 30}))
            .await
            .ok();
    }

    let_days_pass(&app, 32);
    until("the other team's sweep", async || {
        sound
            .items("/audit?action=link")
            .await
            .is_empty()
            .then_some(())
    })
    .await;

    assert_eq!(
        altered.get("/agents/dba/audit/verify").await.ok()["whole"],
        false
    );
}

#[tokio::test]
async fn a_period_that_was_written_into_the_database_removes_nothing() {
    let (app, team) = TestApp::with_team().await;
    let altered = lasting(&team).await;
    let sound = lasting(&app.staffed_team().await).await;
    altered
        .patch("", json!({"audit_retention_days": 30, "hold": true}))
        .await
        .ok();
    sound
        .patch("", json!({"audit_retention_days": 30}))
        .await
        .ok();
    app.database.execute("UPDATE teams SET hold = false").await;

    let_days_pass(&app, 32);
    until("the other team's sweep", async || {
        sound
            .items("/audit?action=link")
            .await
            .is_empty()
            .then_some(())
    })
    .await;

    assert_eq!(altered.items("/audit?action=link").await.len(), 2);
}

#[tokio::test]
async fn expiry_survives_a_crash_after_every_commit() {
    let (mut app, team) = TestApp::with_team().await;
    let team = lasting(&team).await;
    for _ in 0..20 {
        delegate(&app, &team, "old-heron").await;
    }
    team.patch(
        "",
        json!({"retention_days": 30, "audit_retention_days": 30}),
    )
    .await
    .ok();
    app.database.allow_commits(0).await;
    let_days_pass(&app, 32);

    let is_done = async |database: &Database| {
        database
            .count("audit_entries WHERE action = 'retention.updated'")
            .await
            == 0
    };
    let crashes = crashing_after_each_commit(&mut app, &team, is_done).await;

    assert!(crashes > 6, "{crashes}");
    for table in [
        "runs",
        "conversations",
        "transcript_items",
        "files",
        "content_pieces",
    ] {
        assert_eq!(app.database.count(table).await, 0, "{table}");
    }
    assert_eq!(team.get("/storage").await.ok()["bytes"], 0);
}

#[tokio::test]
async fn the_page_says_what_will_go_before_a_period_is_saved() {
    let (app, team) = TestApp::with_team().await;
    delegate(&app, &team, "words").await;
    let_days_pass(&app, 5);
    let tab = Tab::of(&app, &team);
    assert!(
        !tab.open("settings/retention")
            .await
            .forms()
            .iter()
            .any(|form| form.contains("periods"))
    );
    tab.open("settings/retention?preview=1&audit_retention_days=2")
        .await
        .says("from 30 to");
    team.patch("", json!({"retention_days": 0}))
        .await
        .refused(422, "from 1 to");

    let page = tab
        .open("settings/retention?preview=1&retention_days=3&audit_retention_days=")
        .await;
    page.says("1 conversation, 2 runs and 1 file")
        .says("Audit entries would be kept for good");
    tab.fill(&page, "periods", &[])
        .await
        .says("Conversations are kept for 3 days");
    tab.submit("settings/retention", "hold", &[])
        .await
        .says("The team is on hold");

    let saved = team.get("").await.ok();
    assert_eq!(
        (&saved["retention_days"], &saved["hold"]),
        (&json!(3), &json!(true))
    );
}
