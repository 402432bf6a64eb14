//! Libraries: filling them, searching them, and quoting from them.

use std::time::Duration;

use super::*;
use crate::tools::repositories::{bash, commit, with_repository};

#[tokio::test]
async fn a_search_names_the_document_and_the_page_and_follows_each_change() {
    let (_app, team) = TestApp::with_team().await;
    equip(&team, "dba").await;
    let best = async |query: &str| search(&team, query).await["items"][0].clone();

    let document = put_document(&team, "runbook.pdf", sample("runbook.pdf"))
        .await
        .ok();

    let found = best("certificate").await;
    assert_eq!(
        json!([found["document"], found["page"], document["pages"]]),
        json!(["runbook.pdf", 2, 2])
    );
    assert_says(&found["text"], "thirty days");
    put_document(&team, "runbook.pdf", "Now it is about pagers.".as_bytes())
        .await
        .refused(422, "broken");
    assert_eq!(best("certificate").await, found);
    put_document(&team, "restore.md", "Now it is about pagers.")
        .await
        .ok();
    assert_eq!(best("pagers").await["document"], "restore.md");
    team.delete("/libraries/runbooks/documents/restore.md")
        .await
        .ok();
    assert_eq!(best("pagers").await, Value::Null);
    assert_eq!(team.get("/libraries/runbooks").await.ok()["documents"], 1);
}

#[tokio::test]
async fn a_document_with_no_text_is_refused_with_the_cause() {
    let (_app, team) = TestApp::with_team().await;
    equip(&team, "dba").await;

    for (name, cause) in [
        ("scan.pdf", "OCR"),
        ("locked.docx", "password"),
        ("screen.png", "image"),
    ] {
        put_document(&team, name, sample(name))
            .await
            .refused(422, cause);
    }

    assert_eq!(
        each(&team.items("/libraries/runbooks/documents").await, "name"),
        ["restore.md"]
    );
}

#[tokio::test]
async fn a_quote_is_checked_and_links_to_its_page() {
    let (app, team) = TestApp::with_team().await;
    equip(&team, "dba").await;
    put_document(&team, "runbook.pdf", sample("runbook.pdf"))
        .await
        .ok();
    let finding = |quote: &str| json!({"claim": "Renew early.", "evidence": "e1", "quote": quote});
    let found = json!({"found": [finding("thirty days before it lapses"), finding("ninety days before it lapses")]});
    let child = app.model.script([
        calls([call("LibrarySearch", json!({"query": "certificate"}))]),
        calls([claim("Early.", found)]).repeated(),
    ]);

    let report = delegate(&app, &team, &child, json!({})).await;

    let [real, invented] = [0, 1].map(|index| &report["found"][index]);
    assert_eq!(
        json!([real["verified"], invented["verified"], invented["source"]]),
        json!([true, false, null])
    );
    assert_eq!(
        json!([real["source"]["document"], real["source"]["page"]]),
        json!(["runbook.pdf", 2])
    );
}

#[tokio::test]
async fn a_long_document_is_read_in_order_and_whole() {
    let (app, team) = TestApp::with_team().await;
    equip(&team, "dba").await;
    put_document(
        &team,
        "long.md",
        String::from_iter((0..3000).map(|step| format!("Step {step} of é.\n"))),
    )
    .await
    .ok();
    let reading_on = computed(|request| {
        let last = request.results().pop().unwrap_or("offset 0.]".to_owned());
        match last
            .strip_suffix(".]")
            .and_then(|rest| rest.rsplit(' ').next()?.parse::<u32>().ok())
        {
            Some(offset) => calls([call(
                "LibraryRead",
                json!({"document": "long.md", "offset": offset}),
            )]),
            None => say("Read."),
        }
    });
    let script = app.model.script([reading_on.repeated()]);

    team.run("dba", &script).await;

    let results = script.last_request().results();
    let steps = results
        .iter()
        .flat_map(|result| result.split("Step ").skip(1));
    assert!(
        steps
            .map(|step| step.split(' ').next().unwrap().parse::<u32>().unwrap())
            .eq(0..3000)
    );
    assert!(results.len() > 1);
}

#[tokio::test]
async fn an_agent_reads_only_the_libraries_that_it_is_granted() {
    let (app, team) = TestApp::with_team().await;
    equip(&team, "dba").await;
    team.put("/libraries/people", json!({})).await.ok();
    team.send(
        Method::PUT,
        "/libraries/people/documents/pay.md",
        "The snapshot of salaries",
    )
    .await
    .ok();
    let looking = [
        call("LibrarySearch", json!({"query": "snapshot salaries"})),
        call("LibraryRead", json!({"document": "people/pay.md"})),
    ];
    let (granted, other) = (delegating(&app, looking.clone()), delegating(&app, looking));

    team.run("dba", &granted).await;
    team.run("lead", &other).await;

    assert!(
        granted.last_request().mentions("last night")
            && !granted.last_request().mentions("of salaries")
    );
    assert!(
        granted
            .last_request()
            .system()
            .contains("How we run things")
    );
    assert!(
        !other.last_request().mentions("last night")
            && !other.last_request().tools().contains(&"LibraryRead")
    );
    team.patch("/agents/lead", json!({"libraries": ["absent"]}))
        .await
        .refused(422, "absent");
}

#[tokio::test]
async fn deleting_a_library_erases_its_documents_and_takes_it_from_its_agents() {
    let (app, team) = TestApp::with_team().await;
    equip(&team, "dba").await;

    team.delete("/libraries/runbooks").await.ok();
    team.delete("/skills/restoring").await.ok();

    let dba = team.get("/agents/dba").await.ok();
    assert_eq!(json!([dba["libraries"], dba["skills"]]), json!([[], []]));
    assert!(!app.database.holds("last night").await && !app.database.holds("restore.md").await);
    assert_eq!(stored_bytes(&team).await, 0);
}

#[tokio::test]
#[ignore = "needs bubblewrap"]
async fn a_library_follows_a_folder_of_a_repository() {
    let (app, team, origin) = with_repository().await;
    bash(
        &origin,
        "mkdir -p docs/db; echo Restoring >docs/db/restore.md; echo Paging >docs/pager.md; touch docs/empty.md",
    );
    commit(&origin);
    team.put(
        "/libraries/runbooks",
        json!({"repository": "shop", "folder": "/docs/"}),
    )
    .await
    .ok();
    put_document(&team, "by-hand.md", "Uploaded").await.ok();
    let names = async || {
        json!(each(
            &team.items("/libraries/runbooks/documents").await,
            "name"
        ))
    };

    let library = team.post("/libraries/runbooks/sync", json!({})).await.ok();

    assert_eq!(
        names().await,
        json!(["by-hand.md", "db/restore.md", "pager.md"])
    );
    assert_eq!(
        library["sync"]["problems"],
        json!(["empty.md: It is empty."])
    );
    bash(
        &origin,
        "rm docs/pager.md; echo Snapshots >docs/db/restore.md",
    );
    commit(&origin);
    app.clock.advance(Duration::from_secs(16 * 60));
    until("the next look", async || {
        (names().await == json!(["by-hand.md", "db/restore.md"])).then_some(())
    })
    .await;
    assert_eq!(
        search(&team, "snapshots").await["items"][0]["document"],
        "db/restore.md"
    );
    assert_eq!(
        team.download("/libraries/runbooks/documents/db%2Frestore.md/content")
            .await,
        b"Snapshots\n"
    );
}
