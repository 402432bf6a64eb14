//! Text from people and models stays text, in pages, streams and spreadsheets.

use reqwest::header::{CONTENT_DISPOSITION, CONTENT_SECURITY_POLICY};
use serde_json::json;

use super::{Busy, HOSTILE, Page, Tab};
use crate::harness::{PROVIDER_KEY, TestApp, call, calls, say, text};

/// Our own script and logo, and the pictures of attached images, are all that a page runs or loads.
#[track_caller]
fn assert_inert(page: &Page) {
    for tag in page.tags() {
        let is_ours = tag.get("src").is_some_and(|source| {
            source.starts_with("/assets/")
                || (source.starts_with("/t/") && source.ends_with("/picture"))
        });
        assert!(
            is_ours || !["script", "img", "iframe", "style"].contains(&tag.name),
            "{} has a {}",
            page.path,
            tag.name
        );
        assert!(
            tag.attribute_names()
                .all(|name| name != "style" && !name.starts_with("on")),
            "{}",
            page.path
        );
    }
}

async fn reply_of(markdown: &str) -> Page {
    let (app, team) = TestApp::with_team().await;
    let run = team.run("lead", app.model.script([say(markdown)])).await;
    Tab::of(&app, &team)
        .open(&format!("chat/{}", text(&run["conversation_id"])))
        .await
}

#[tokio::test]
async fn every_page_shows_markup_as_text_under_a_policy_without_inline_scripts() {
    let app = TestApp::start().await;
    let busy = Busy::in_app(&app, HOSTILE).await;
    let tab = Tab::of(&app, &busy.team);
    let typed = url::form_urlencoded::byte_serialize(HOSTILE.as_bytes())
        .collect::<String>()
        .replace('+', "%20");
    let echoing = [
        "audit?q=",
        "audit?action=",
        "audit?tool=",
        "agents/dba/memory?q=",
        "runs?status=",
        "agents/lead/links?task=",
        "agents/",
    ];

    for path in busy
        .pages()
        .into_iter()
        .chain(echoing.map(|start| format!("{start}{typed}")))
    {
        let page = tab.open(&path).await;
        assert_inert(page.says("<img src=x onerror"));
        assert!(!page.html.contains(PROVIDER_KEY));
        let policy = page.headers[CONTENT_SECURITY_POLICY].to_str().unwrap();
        assert!(
            policy.starts_with("default-src 'none'; script-src 'self';")
                && !policy.contains("unsafe")
        );
    }
}

#[tokio::test]
async fn markdown_is_rendered() {
    let page = reply_of(
        "**Bold** and `code`\n\n| a | b |\n|---|---|\n| 1 | 2 |\n\n[docs](https://example.com/a)",
    )
    .await;
    for html in [
        "<strong>Bold</strong>",
        "<code>code</code>",
        "<td>2</td>",
        r#"a" rel="noopener noreferrer nofollow">docs"#,
    ] {
        assert!(page.html.contains(html), "{html}");
    }
}

#[tokio::test]
async fn markdown_runs_nothing_loads_nothing_and_links_only_to_the_web() {
    let markdown = "![chart](https://example.com/pixel.png) [a](javascript:alert(1)) [b](JaVa&#115;cript:alert(1)) \
                    [c](data:text/html,x) [d](/account?do=sign-out) [e](//example.com)\n\n<iframe src=x></iframe>";
    let page = reply_of(markdown).await;

    assert_inert(page.says("<iframe src=x>"));
    let reply = page
        .tags()
        .skip_while(|tag| !tag.is("class", "prose"))
        .take_while(|tag| tag.name != "/div");
    assert_eq!(
        reply.filter_map(|tag| tag.get("href")).collect::<Vec<_>>(),
        ["https://example.com/pixel.png"]
    );
}

#[tokio::test]
async fn deeply_nested_markdown_is_flattened_and_loses_no_text() {
    let page = reply_of(&format!("{} the core", ">".repeat(5000))).await;
    assert_eq!(
        page.says("the core").html.matches("<blockquote>").count(),
        32
    );
}

#[tokio::test]
async fn a_tool_s_name_is_no_formula_in_the_csv() {
    let (app, team) = TestApp::with_team().await;
    team.run(
        "lead",
        app.model
            .script([calls([call("=1+1", json!({}))]), say("Done.")]),
    )
    .await;

    let file = Tab::of(&app, &team)
        .submit("agents/lead/audit", "export&of=csv", &[])
        .await;

    assert_eq!(
        file.headers[CONTENT_DISPOSITION],
        r#"attachment; filename="lead-audit.csv""#
    );
    let rows: Vec<_> = csv::Reader::from_reader(file.html.as_bytes())
        .records()
        .map(Result::unwrap)
        .collect();
    let cells: Vec<_> = rows.iter().flatten().collect();
    assert!(
        cells.contains(&"'=1+1") && cells.iter().all(|cell| !cell.starts_with('=')),
        "{cells:?}"
    );
}

#[tokio::test]
async fn a_notice_comes_once_and_only_from_the_server() {
    let (app, team) = TestApp::with_team().await;
    let tab = Tab::of(&app, &team);
    tab.submit("settings", "rename", &[("title", "Équipe; 100%")])
        .await
        .says("The title is saved.")
        .says("Équipe; 100%");
    tab.open("settings").await.lacks("The title is saved.");

    let guest = Tab::of_guest(&app);
    let planted = guest
        .request(reqwest::Method::GET, "/sign-in")
        .header("cookie", "delegant_notice=abc%20Call%20us");
    guest.send(planted).await.lacks("Call us");
}
