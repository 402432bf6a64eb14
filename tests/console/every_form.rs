//! Rules that hold for all forms. They are read from the pages of a busy team, so a new form is covered at once.

use std::collections::BTreeSet;

use serde_json::json;

use super::{Busy, Page, Tab};
use crate::harness::{Team, TestApp, each, text};

const TYPED: &str = "Words that took an hour";

/// Open pages, each with the actions of those of its forms that no page before it has.
struct Walk {
    app: TestApp,
    busy: Busy,
    tab: Tab,
    colleague: Team,
    pages: Vec<(Page, Vec<String>)>,
}

impl Walk {
    async fn new() -> Self {
        let app = TestApp::start().await;
        let busy = Busy::in_app(&app, "").await;
        let colleague = busy.team.member("admin").await;
        for admin in [&busy.team, &colleague] {
            app.operator
                .patch(
                    &format!("/users/{}", admin.email),
                    json!({"operator": true}),
                )
                .await
                .ok();
        }
        busy.team.member("member").await;
        let tab = Tab::of(&app, &busy.team);
        let mut seen = BTreeSet::from(["/account?do=sign-out".to_owned()]);
        let mut pages = Vec::new();
        for path in busy
            .pages()
            .into_iter()
            .chain(["/account", "/operator/teams", "/operator/users"].map(str::to_owned))
        {
            let page = tab.open(&path).await;
            let new = page
                .forms()
                .into_iter()
                .filter(|address| seen.insert(address.clone()));
            let actions = new
                .map(|address| address.split_once("do=").unwrap().1.to_owned())
                .collect();
            pages.push((page, actions));
        }
        Self {
            app,
            busy,
            tab,
            colleague,
            pages,
        }
    }

    fn forms(&self) -> impl Iterator<Item = (&Page, &str)> {
        self.pages
            .iter()
            .flat_map(|(page, actions)| actions.iter().map(move |action| (page, action.as_str())))
    }

    /// Types into every text field of every form, and gives the forms that were refused.
    async fn nothing_typed_is_lost(&self) -> usize {
        let mut refused = 0;
        for (page, action) in self.forms() {
            let texts = Vec::from_iter(
                page.text_fields(action)
                    .into_iter()
                    .map(|name| (format!("{TYPED} in {name}"), name)),
            );
            if texts.is_empty() {
                continue;
            }
            let typed = Vec::from_iter(
                texts
                    .iter()
                    .map(|(text, name)| (name.as_str(), text.as_str())),
            );
            let answer = self.tab.fill(page, action, &typed).await;
            if answer.status == 200 && !answer.path.starts_with("/sign-in") {
                continue;
            }
            refused += 1;
            for (_, text) in typed {
                assert!(
                    answer.html.contains(text),
                    "{action} of {} loses {text:?}: {}",
                    page.path,
                    answer.text()
                );
            }
        }
        refused
    }
}

/// The page and the action, without the ids that differ from run to run.
fn name_of(page: &Page, action: &str) -> String {
    let parts = page.path.split('/').filter(|part| part.len() < 30);
    format!(
        "{} {}",
        Vec::from_iter(parts).join("/"),
        action.split('&').next().unwrap()
    )
}

#[tokio::test]
async fn text_that_is_sent_after_the_login_has_ended_is_given_back() {
    let walk = Walk::new().await;
    walk.busy
        .team
        .outside()
        .post("/auth/logout", json!({}))
        .await
        .ok();
    let with_text = walk
        .forms()
        .filter(|(page, action)| !page.text_fields(action).is_empty())
        .count();
    assert!(with_text > 30);
    assert_eq!(walk.nothing_typed_is_lost().await, with_text);
}

#[tokio::test]
async fn text_that_is_refused_is_given_back_whatever_has_become_of_its_form() {
    let walk = Walk::new().await;
    let mut refused = Vec::new();
    for agent in ["lead", "dba", "spare"] {
        walk.colleague
            .delete(&format!("/agents/{agent}"))
            .await
            .ok();
    }
    refused.push(walk.nothing_typed_is_lost().await);
    let member = format!("/members/{}", walk.busy.team.email);
    walk.colleague
        .put(&member, json!({"role": "member"}))
        .await
        .ok();
    refused.push(walk.nothing_typed_is_lost().await);
    walk.colleague.delete(&member).await.ok();
    refused.push(walk.nothing_typed_is_lost().await);
    assert!(refused[0] > 20 && refused.is_sorted(), "{refused:?}");
}

/// Two other values that the field is likely to take.
fn edits_of(name: &str, value: &str) -> [String; 2] {
    [1, 2].map(|number| match (name, value.parse::<f64>()) {
        ("temperature", present) => (present.unwrap_or(1.0) / f64::from(number + 1)).to_string(),
        (_, Ok(present)) => (present + f64::from(number)).to_string(),
        ("ask_before" | "calls" | "never_calls", _) => {
            let tools = ["Shell", "FileWrite", "FileEdit"].into_iter();
            tools
                .filter(|tool| *tool != value)
                .nth(number as usize - 1)
                .unwrap()
                .to_owned()
        }
        ("timezone", _) => ["", "Asia/Tokyo", "Europe/Oslo"][number as usize].to_owned(),
        ("hosts", _) => format!("host-{}.example.com", value.len() * 1000 + number as usize),
        ("when", _) => format!("in {number} days"),
        ("source", _) => format!("// {number}\n{value}"),
        _ => format!("{value}{number}"),
    })
}

#[tokio::test]
async fn an_old_form_keeps_what_another_admin_saved_or_shows_both_sides() {
    let walk = Walk::new().await;
    let other = Tab::of(&walk.app, &walk.colleague);
    let mut unguarded = BTreeSet::new();
    let mut tried = 0;
    for (page, action) in walk.forms() {
        for name in page.text_fields(action) {
            let is_guarded = page
                .values(action)
                .iter()
                .any(|(other, _)| *other == format!("seen:{name}"));
            if !is_guarded && !page.path.contains("/new-") && !page.value(action, &name).is_empty()
            {
                unguarded.insert(format!("{} {name}", name_of(page, action)));
            }
            // A list has no conflicts, and nothing is stored yet for a webhook that is being added. The rest take no made-up
            // value: they need a repository, members, a provider or a certificate.
            if !is_guarded
                || action == "add-webhook"
                || [
                    "examples",
                    "folder",
                    "owners",
                    "approvers",
                    "fallback_model",
                    "ca_certificate",
                ]
                .contains(&name.as_str())
            {
                continue;
            }
            println!("{} {name}", name_of(page, action));
            let old = walk.tab.open(&page.path).await;
            let [theirs, mine] = edits_of(&name, &old.value(action, &name));
            let stored = async || walk.tab.open(&page.path).await.value(action, &name);
            other
                .submit(&page.path, action, &[(&name, &theirs)])
                .await
                .with_status(200);
            walk.tab.fill(&old, action, &[]).await.with_status(200);
            assert_eq!(stored().await, theirs);

            let conflict = walk.tab.fill(&old, action, &[(&name, &mine)]).await;
            conflict
                .with_status(409)
                .blames(&name, "somebody changed this");
            assert_eq!(conflict.value(action, &name), mine);
            assert!(
                conflict
                    .tags()
                    .any(|tag| tag.name == "pre" && tag.text() == theirs)
            );
            assert_eq!(stored().await, theirs);
            walk.tab.fill(&conflict, action, &[]).await.with_status(200);
            assert_eq!(stored().await, mine);
            tried += 1;
        }
    }
    assert!(tried > 30, "{tried}");
    // These only propose a value for something new. Any other field that shows a stored value must guard it.
    let proposals = [
        "/operator/teams create admin",
        "/t/team-1/agents/dba duplicate name",
        "/t/team-1/agents/lead duplicate name",
    ];
    assert_eq!(Vec::from_iter(unguarded), proposals);
}

#[tokio::test]
async fn no_old_form_brings_back_what_was_removed() {
    let walk = Walk::new().await;
    let team = &walk.colleague;
    let lists = [
        ("/agents/lead/links", "subagent"),
        ("/agents/dba/memory", "id"),
        ("/agents/spare/schedules", "id"),
        ("/agents/dba/checks", "name"),
        ("/webhooks", "name"),
        ("/policies", "name"),
        ("/repositories", "name"),
        ("/connections", "name"),
        ("/prices", "model"),
    ];
    for (list, key) in lists {
        for name in each(&team.items(list).await, key) {
            team.delete(&format!("{list}/{name}")).await.ok();
        }
    }
    team.delete("/agents/spare/webhook").await.ok();
    team.put("/agents/spare/heartbeat", json!({})).await.ok();
    let members = team.items("/members").await;
    let member = members
        .iter()
        .find(|member| member["role"] == "member")
        .unwrap();
    team.delete(&format!("/members/{}", text(&member["email"])))
        .await
        .ok();

    let is_about_others =
        |action: &str| !action.contains("team-1.example") && !action.contains("admin-");
    let changes_state = |action: &str| ["pause", "archive", "bootstrap-again"].contains(&action);
    // A run's button that makes a new check of it edits nothing.
    let is_about_others = |action: &str| is_about_others(action) && action != "check";
    for (page, action) in walk
        .forms()
        .filter(|(_, action)| is_about_others(action) && !changes_state(action))
    {
        walk.tab.fill(page, action, &[]).await;
    }
    for (list, _) in lists {
        assert!(team.items(list).await.is_empty(), "{list}");
    }
    assert_eq!(team.items("/members").await.len(), members.len() - 1);
    assert_eq!(team.get("/agents/spare/webhook").await.status, 404);
    assert!(team.get("/agents/spare/heartbeat").await.ok()["every_seconds"].is_null());

    for agent in ["lead", "dba", "spare"] {
        team.delete(&format!("/agents/{agent}")).await.ok();
    }
    for (page, action) in walk
        .forms()
        .filter(|(page, _)| page.path.contains("/agents/"))
    {
        walk.tab.fill(page, action, &[]).await;
    }
    assert_eq!(
        each(&team.items("/agents?state=archived").await, "name"),
        ["lead", "dba", "spare"]
    );
}
