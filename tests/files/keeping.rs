//! Who can read a file, how much room there is, and when a file is erased.

use std::time::Duration;

use super::*;

#[tokio::test]
async fn a_file_is_as_private_as_its_uploaders_conversations() {
    let (app, team) = TestApp::with_team().await;
    let (owner, other) = (team.member("member").await, team.member("member").await);
    let file = owner.upload("plans.txt", "Private plans").await;
    let run = run_with(&owner, &app.model.script([]), &[&file]).await;

    other.get(&content_of(&file)).await.refused(404, "file");
    let borrowing = json!({"input": "Read it to me.", "files": [file["id"]]});
    other
        .post("/agents/lead/runs", borrowing)
        .await
        .refused(422, "There is no file");
    assert!(other.items("/files").await.is_empty());

    owner
        .patch(
            &format!("/conversations/{}", text(&run["conversation_id"])),
            json!({"shared": true}),
        )
        .await
        .ok();
    assert_eq!(other.download(&content_of(&file)).await, b"Private plans");
    assert_ne!(
        other
            .delete(&format!("/files/{}", text(&file["id"])))
            .await
            .status,
        204
    );
}

#[tokio::test]
async fn a_page_or_a_drawing_is_only_ever_served_as_an_attachment() {
    let (_app, team) = TestApp::with_team().await;

    for name in ["page.html", "drawing.svg", "a\";b=ü.html"] {
        let file = team
            .upload(name, "<svg><script>alert(1)</script>Hello</svg>")
            .await;
        let headers = team.get(&content_of(&file)).await.headers;

        let disposition = headers["content-disposition"].to_str().unwrap();
        assert!(
            disposition.starts_with("attachment;") && disposition.matches('"').count() == 2,
            "{disposition}"
        );
        assert_eq!(headers["x-content-type-options"], "nosniff");
        assert!(
            headers["content-security-policy"]
                .to_str()
                .unwrap()
                .contains("sandbox")
        );
    }
}

#[tokio::test]
async fn deleting_a_conversation_erases_its_files_but_for_one_that_another_has() {
    let (app, team) = TestApp::with_team().await;
    let (own, both) = (
        team.upload("merger.txt", "We buy them.").await,
        team.upload("both.txt", "Twice").await,
    );
    let first = run_with(&team, &app.model.script([]), &[&own, &both]).await;
    let second = run_with(&team, &app.model.script([]), &[&both]).await;
    let delete = async |run: &Value| {
        team.delete(&format!("/conversations/{}", text(&run["conversation_id"])))
            .await
            .ok()
    };

    delete(&first).await;

    team.get(&content_of(&own)).await.refused(404, "file");
    assert!(!app.database.holds("merger").await);
    assert_eq!(team.download(&content_of(&both)).await, b"Twice");
    delete(&second).await;
    assert_eq!(stored_bytes(&team).await, 0);
    assert_eq!(app.database.tables().await["content_pieces"], [""; 0]);
    assert_eq!(team.items("/audit?action=file.uploaded").await.len(), 2);
}

#[tokio::test]
async fn a_team_has_a_quota_in_which_equal_contents_count_once() {
    let app = TestApp::with(|settings| settings.platform.team_storage = Some(1000)).await;
    let (team, other) = (app.team().await, app.team().await);
    let first = team.upload("one.txt", "a".repeat(600)).await;
    let twin = team.upload("twin.txt", "a".repeat(600)).await;
    let more = async || {
        team.send(Method::POST, "/files?name=two.txt", "b".repeat(600))
            .await
    };

    more().await.refused(413, "are full");

    other.upload("two.txt", "b".repeat(600)).await;
    for (file, left) in [(first, 600), (twin, 0)] {
        team.delete(&format!("/files/{}", text(&file["id"])))
            .await
            .ok();
        assert_eq!(stored_bytes(&team).await, left);
    }
    more().await.ok();
}

#[tokio::test]
async fn a_file_of_the_largest_size_comes_back_whole_and_a_larger_one_is_refused() {
    let (_app, team) = TestApp::with_team().await;
    let mut bytes = Vec::from_iter((0..25u32 << 18).flat_map(u32::to_be_bytes));

    let file = team.upload("dump.bin", bytes.clone()).await;

    assert!(team.download(&content_of(&file)).await == bytes);
    bytes.push(0);
    team.send(Method::POST, "/files?name=dump.bin", bytes)
        .await
        .refused(413, "25 MiB");
    team.send(Method::POST, "/files", "Nameless")
        .await
        .refused(422, "name");
}

#[tokio::test]
async fn an_upload_that_no_run_was_given_goes_after_a_week() {
    let (app, team) = TestApp::with_team().await;
    let key = team.with_token(text(
        &team.post("/api-keys", json!({"name": "CI"})).await.ok()["token"],
    ));
    let used = key.upload("used.txt", "Used").await;
    key.upload("unused.txt", "Unused").await;
    run_with(&key, &app.model.script([]), &[&used]).await;

    app.clock.advance(Duration::from_secs(7 * 24 * 60 * 60));
    until("the unused one to go", async || {
        (each(&key.items("/files").await, "name") == ["used.txt"]).then_some(())
    })
    .await;
}

#[tokio::test]
async fn a_conversation_goes_on_after_its_file_was_deleted() {
    let (app, team) = TestApp::with_team().await;
    let file = team.upload("oops.txt", "A password").await;
    let first = run_with(&team, &app.model.script([]), &[&file]).await;
    team.delete(&format!("/files/{}", text(&file["id"])))
        .await
        .ok();
    let script = app.model.script([]);

    team.start_with(
        "lead",
        &script,
        json!({"wait": true, "conversation_id": first["conversation_id"]}),
    )
    .await;

    assert!(
        script.last_request().mentions("It was deleted")
            && !script.last_request().mentions("A password")
    );
}
