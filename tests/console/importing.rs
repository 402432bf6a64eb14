//! A preview, the import that follows it, and importing a changed file again.

use serde_json::json;

use super::{Page, Tab, admin};

const FIRST: &str = "---\nname: keeper # of bees\ndescription: Hives in C:\\new\\n\\n<example>user: \"Count \\\\server\\bees\"</example>\ntools: Read\n---\nKeep bees.\n";

async fn preview(tab: &Tab, content: &str, parent: &str) -> Page {
    let csrf = tab.open("import").await.value("import", "csrf");
    let fields = [
        ("csrf", &*csrf),
        ("parent", parent),
        ("filename", "keeper.md"),
        ("content", content),
    ];
    tab.send(tab.post("import?do=import", &fields)).await
}

#[tokio::test]
async fn backslashes_stay_a_comment_goes_and_examples_wait_for_the_first_link() {
    let (_app, team, tab) = admin().await;
    let page = preview(&tab, FIRST, "").await;
    tab.fill(
        page.says("They are kept for its first link."),
        "import",
        &[],
    )
    .await
    .says("Imported 1 subagent");
    tab.submit("agents/keeper", "link", &[]).await;
    let link = team.get("/agents/lead/links/keeper").await.ok();
    assert_eq!(
        json!([link["capability"], link["examples"]]),
        json!([r"Hives in C:\new", [r"Count \\server\bees"]])
    );
}

#[tokio::test]
async fn a_changed_file_is_an_update_that_is_what_its_preview_showed() {
    let (_app, team, tab) = admin().await;
    tab.fill(&preview(&tab, FIRST, "lead").await, "import", &[])
        .await;
    preview(&tab, FIRST, "lead").await.says("Unchanged");
    team.patch(
        "/agents/keeper",
        json!({"limits": {"ask_before": ["Shell"], "max_steps": 9}}),
    )
    .await
    .ok();

    let changed = FIRST
        .replace("Keep bees.", "Keep wasps.")
        .replace("Read", "Read, Bash");
    let page = preview(&tab, &changed, "lead").await;
    page.says("Updates the one that exists")
        .says("−Keep bees.")
        .says("+Keep wasps.")
        .says("+Shell");
    team.put(
        "/agents/keeper/workspace/soul",
        json!({"content": "Keep ants."}),
    )
    .await
    .ok();
    let again = tab.fill(&page, "import", &[]).await;
    again
        .says("the team has changed since the preview")
        .says("−Keep ants.");
    assert_eq!(
        team.get("/agents/keeper").await.ok()["tools"],
        json!(["FileRead"])
    );

    tab.fill(&again, "import", &[])
        .await
        .says("Imported 1 update");
    let agent = team.get("/agents/keeper").await.ok();
    assert_eq!(
        json!([
            agent["tools"],
            agent["limits"]["ask_before"],
            agent["limits"]["max_steps"]
        ]),
        json!([["Shell", "FileRead"], ["Shell"], 9])
    );
    assert_eq!(
        team.get("/agents/keeper/workspace/soul").await.ok()["content"],
        "Keep wasps.\n"
    );
}
