//! Files, libraries and skills in the console, without scripts.

use reqwest::header::CONTENT_TYPE;

use super::*;
use crate::console::{Page, Tab};

/// Sends a form of the page with files in it.
async fn attach(
    tab: &Tab,
    page: &Page,
    action: &str,
    typed: &[(&str, &str)],
    files: &[(&str, Vec<u8>)],
) -> Page {
    let mut body = Vec::new();
    let mut add = |about: String, bytes: &[u8]| {
        body.extend(
            [
                format!("--cut\r\nContent-Disposition: form-data; {about}\r\n\r\n").as_bytes(),
                bytes,
                b"\r\n",
            ]
            .concat(),
        );
    };
    for (name, value) in page.values(action) {
        let value = typed
            .iter()
            .find(|(field, _)| *field == name)
            .map_or(value.as_str(), |(_, typed)| typed);
        add(format!("name=\"{name}\""), value.as_bytes());
    }
    for (name, bytes) in files {
        add(format!("name=\"files\"; filename=\"{name}\""), bytes);
    }
    body.extend(b"--cut--\r\n");
    let request = tab.request(Method::POST, &page.form(action).0);
    tab.follow(
        tab.send(
            request
                .header(CONTENT_TYPE, "multipart/form-data; boundary=cut")
                .body(body),
        )
        .await,
    )
    .await
}

#[tokio::test]
async fn of_many_documents_the_good_ones_are_kept_and_each_bad_one_is_named() {
    let (app, team) = TestApp::with_team().await;
    let tab = Tab::of(&app, &team);
    let library = tab
        .submit("libraries", "add", &[("name", "runbooks")])
        .await;
    let mut files = Vec::from(
        ["scan.pdf", "runbook.pdf", "locked.docx", "costs.xlsx"].map(|name| (name, sample(name))),
    );
    files.insert(0, ("huge.txt", vec![b'a'; 26 << 20]));

    let page = attach(&tab, &library, "upload", &[], &files).await;

    page.says("2 documents")
        .says("scan.pdf")
        .says("OCR")
        .says("password")
        .says("over the limit of 25 MiB");
    let found = tab.open("libraries/runbooks?q=certificate").await;
    let passage = found
        .links()
        .into_iter()
        .find(|link| link.contains("/read?"))
        .unwrap();
    found.says("runbook.pdf, page 2");
    tab.open(&passage).await.says("Page 2").says("thirty days");
}

#[tokio::test]
async fn a_skill_is_uploaded_edited_and_granted() {
    let (app, team) = TestApp::with_team().await;
    let tab = Tab::of(&app, &team);

    attach(
        &tab,
        &tab.open("skills").await,
        "upload",
        &[],
        &[("SKILL.md", SKILL.into())],
    )
    .await
    .says("How to restore");
    let old = tab.open("skills/restoring").await;
    tab.fill(
        &old,
        "save",
        &[("file", &SKILL.replace("a database", "anything"))],
    )
    .await
    .says("saved");
    tab.fill(
        &old,
        "save",
        &[("file", &SKILL.replace("a database", "nothing"))],
    )
    .await
    .with_status(409);

    assert_eq!(
        team.get("/skills/restoring").await.ok()["description"],
        "How to restore anything"
    );
}

#[tokio::test]
async fn a_message_has_its_files_and_is_not_sent_without_one_that_was_refused() {
    let (app, team) = TestApp::with_team().await;
    let (tab, script) = (Tab::of(&app, &team), app.model.script([say("Read.")]));
    let (chat, input) = (tab.open("chat?agent=lead").await, script.to_string());
    let send = async |files: &[(&str, Vec<u8>)]| {
        attach(&tab, &chat, "send", &[("input", &input)], files).await
    };

    let refused = send(&[
        ("small.txt", "a".into()),
        ("huge.txt", vec![b'a'; 26 << 20]),
    ])
    .await;
    refused.says("huge.txt").says("25 MiB");
    assert!(refused.value("send", "input") == input && team.items("/runs").await.is_empty());
    let files = ["costs.xlsx", "screen.png"].map(|name| (name, sample(name)));
    let sent = send(&files).await;

    send(&files).await;

    assert_eq!(
        each(&team.items("/files").await, "name"),
        ["costs.xlsx", "screen.png"]
    );
    team.finished(&team.items("/runs").await[0]).await;
    assert!(script.last_request().mentions("Object storage"));
    let page = tab.open(&sent.path).await;
    page.says("Object storage");
    let download = tab.open(&page.link("costs.xlsx")).await;
    assert!(
        download.headers["content-disposition"]
            .to_str()
            .unwrap()
            .starts_with("attachment")
    );
    assert_eq!(
        tab.open(&format!("{}/picture", page.link("screen.png")))
            .await
            .headers[CONTENT_TYPE],
        "image/png"
    );
    tab.open(&format!("{}/picture", page.link("costs.xlsx")))
        .await
        .with_status(404);
}
