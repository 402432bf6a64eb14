//! What a model is shown of the files that it is given.

use base64::prelude::{BASE64_STANDARD as BASE64, Engine};

use super::*;
use crate::harness::binary::{delegant, outcome};

#[tokio::test]
async fn the_text_of_each_kind_of_document_is_in_the_message() {
    let (app, team) = TestApp::with_team().await;
    let utf16 = Vec::from_iter(
        "\u{feff}Größe\t12"
            .encode_utf16()
            .flat_map(u16::to_le_bytes),
    );
    let cases = [
        (
            "runbook.pdf",
            sample("runbook.pdf"),
            "[Page 2]\n# Rotating certificates",
        ),
        (
            "runbook.docx",
            sample("runbook.docx"),
            "last night’s snapshot from the vault in Zürich",
        ),
        (
            "costs.xlsx",
            sample("costs.xlsx"),
            "| Object storage | November | 1234.5 |",
        ),
        (
            "review.pptx",
            sample("review.pptx"),
            "Three outages in the quarter",
        ),
        ("no ending", sample("runbook.docx"), "Rotating certificates"),
        (
            "page.html",
            b"<h1>Status</h1><script>track()</script><p>R&amp;D: max_size in C:\\x\\*".into(),
            "# Status\n\nR&D: max_size in C:\\x\\*\n",
        ),
        (
            "costs.csv",
            b"\xef\xbb\xbfa;b\n007;1,50".into(),
            "\na;b\n007;1,50\n",
        ),
        ("excel.txt", utf16, "\nGröße\t12\n"),
    ];

    for (name, bytes, expected) in cases {
        let (file, script) = (
            team.upload(name, bytes).await,
            app.model.script([say("Read.")]),
        );
        run_with(&team, &script, &[&file]).await;

        let message = script.last_request().sent_as("user").concat();
        assert!(message.contains(expected), "{name}: {message}");
        assert_eq!(file["problem"], Value::Null);
    }
}

#[tokio::test]
async fn a_file_that_cannot_be_read_is_kept_and_both_the_person_and_the_model_are_told_why() {
    let (app, team) = TestApp::with_team().await;
    let (docx, png) = (sample("runbook.docx"), sample("screen.png"));
    let swelling = zipped([
        ("[Content_Types].xml", vec![b' '; 1]),
        ("word/document.xml", vec![b' '; 150 << 20]),
    ]);
    let cases = [
        ("scan.pdf", sample("scan.pdf"), "OCR"),
        ("locked.pdf", sample("locked.pdf"), "password"),
        ("locked.docx", sample("locked.docx"), "password"),
        ("half.docx", docx[..docx.len() / 2].into(), "broken"),
        ("half.png", png[..png.len() - 60].into(), "broken"),
        ("swelling.docx", swelling, "unpacks to more"),
        ("empty.txt", Vec::new(), "empty"),
        ("old.csv", b"caf\xe9".into(), "UTF-8"),
        ("core", vec![0x7f, 0xff, 0, 0, 0], "kind that is not read"),
    ];

    for (name, bytes, cause) in cases {
        let (file, script) = (
            team.upload(name, bytes.clone()).await,
            app.model.script([say("Sorry.")]),
        );
        let run = run_with(&team, &script, &[&file]).await;

        assert_says(&file["problem"], cause);
        assert!(
            script.last_request().mentions(cause) && run["status"] == "completed",
            "{name}"
        );
        assert_eq!(team.download(&content_of(&file)).await, bytes);
    }
}

#[tokio::test]
async fn a_long_file_is_cut_and_read_on_by_its_name() {
    let (app, team) = TestApp::with_team().await;
    let log = String::from_iter((0..30_000).map(|line| format!("line {line} is fine\n")))
        + "The disk is full.";
    let file = team.upload("server.log", log.clone()).await;
    let script = delegating(
        &app,
        [call(
            "ResultRead",
            json!({"evidence": "server.log", "offset": log.len() - 17}),
        )],
    );

    run_with(&team, &script, &[&file]).await;

    let request = script.last_request();
    let message = request.sent_as("user").concat();
    assert!(
        message.contains("line 0 is")
            && message.contains("ResultRead")
            && !message.contains("disk is full")
    );
    assert_told(&request.results(), &["The disk is full."]);
}

#[tokio::test]
async fn a_child_gets_only_the_files_that_are_named_also_from_an_earlier_turn() {
    let (app, team) = TestApp::with_team().await;
    let (costs, salaries) = (
        team.upload("costs.csv", "storage,12").await,
        team.upload("salaries.csv", "boss,99").await,
    );
    let first = run_with(
        &team,
        &app.model.script([say("Got them.")]),
        &[&costs, &salaries],
    )
    .await;
    let child = delegating(
        &app,
        [call("ResultRead", json!({"evidence": "salaries.csv"}))],
    );
    let naming = |name: &str| calls([task("dba", &child).with(json!({"files": [name]}))]);
    let parent = app
        .model
        .script([naming("absent.csv"), naming("costs.csv")]);

    let again = json!({"wait": true, "conversation_id": first["conversation_id"]});
    let run = team.start_with("lead", &parent, again).await;

    assert!(parent.last_request().results()[0].contains("costs.csv"));
    assert_eq!(team.children(&run).await.len(), 1);
    assert!(
        child.last_request().mentions("storage,12") && !child.last_request().mentions("boss,99")
    );
}

#[tokio::test]
async fn two_files_of_one_name_are_told_apart_and_a_message_has_at_most_twenty() {
    let (app, team) = TestApp::with_team().await;
    let (one, two) = (
        team.upload("a/notes.txt", "one").await,
        team.upload("b\\notes.txt", "two").await,
    );
    let script = app.model.script([say("Read.")]);

    run_with(&team, &script, &[&one, &two, &one]).await;

    let message = script.last_request().sent_as("user").concat();
    assert!(
        message.contains("\"notes.txt\">\none") && message.contains("\"notes (2).txt\">\ntwo"),
        "{message}"
    );
    let many = json!({"input": "Look.", "files": vec![&one["id"]; 21]});
    team.post("/agents/lead/runs", many)
        .await
        .refused(422, "at most 20");
}

#[tokio::test]
async fn the_openai_endpoint_takes_images_and_files_and_fetches_no_address() {
    let (app, team) = TestApp::with_team().await;
    let script = app.model.script([say("Seen.")]);
    let picture = format!(
        "data:image/png;base64,{}",
        BASE64.encode(sample("screen.png"))
    );
    let document = format!(
        "data:application/pdf;base64,{}",
        BASE64.encode(sample("runbook.pdf"))
    );
    let ask = async |picture: &str| {
        let content = json!([
            {"type": "text", "text": script.to_string()},
            {"type": "image_url", "image_url": {"url": picture}},
            {"type": "file", "file": {"filename": "large.log", "file_data": BASE64.encode("a line\n".repeat(1 << 20))}},
            {"type": "file", "file": {"filename": "runbook.pdf", "file_data": document}},
        ]);
        let body = json!({"model": "lead", "messages": [{"role": "user", "content": content}]});
        team.post("/openai/v1/chat/completions", body).await
    };

    ask(&picture).await.ok();

    assert!(
        script.last_request().mentions(&picture)
            && script.last_request().mentions("Rotating certificates")
    );
    ask(&app.model.url)
        .await
        .refused(400, "No address is fetched");
}

#[tokio::test]
async fn the_command_line_gives_files_and_names_one_that_is_missing() {
    let (app, team) = TestApp::with_team().await;
    let script = app.model.script([say("Read.")]);
    std::fs::write(
        app.database.folder().join("costs.xlsx"),
        sample("costs.xlsx"),
    )
    .unwrap();
    let run = |file: &str| {
        let words = format!(
            "run lead {script} --file {file} --server {} --team team-1",
            app.url("")
        );
        outcome(
            delegant(&app.database, &words).env("DELEGANT_TOKEN", team.token.as_ref().unwrap()),
            "",
        )
    };

    assert_eq!(run("costs.xlsx").unwrap(), "Read.\n");

    assert!(script.last_request().mentions("Object storage"));
    assert!(run("absent.csv").unwrap_err().contains("absent.csv"));
}
