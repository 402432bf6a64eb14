//! Each role is shown what it can use, and nothing that it can't.

use std::collections::BTreeSet;

use super::{Busy, Tab};
use crate::harness::{Team, TestApp, text};

/// Follows every link of the pages, which must all open, and gives the actions of the forms that they offer.
async fn offered(tab: &Tab, pages: Vec<String>) -> Vec<String> {
    let (mut links, mut actions) = (BTreeSet::new(), BTreeSet::new());
    for path in pages {
        let page = tab.open(&path).await;
        links.extend(page.with_status(200).links());
        let action = |form: &String| {
            form.split(['?', '&'])
                .find_map(|pair| pair.strip_prefix("do="))
                .map(str::to_owned)
        };
        actions.extend(page.forms().iter().filter_map(action));
    }
    for link in links {
        tab.open(&link).await.with_status(200);
    }
    actions.into_iter().collect()
}

#[tokio::test]
async fn an_admin_meets_no_dead_link() {
    let app = TestApp::start().await;
    let busy = Busy::in_app(&app, "").await;
    assert!(
        offered(&Tab::of(&app, &busy.team), busy.pages())
            .await
            .contains(&"archive".to_owned())
    );
}

#[tokio::test]
async fn a_member_is_offered_only_chat_and_their_own_keys() {
    let app = TestApp::start().await;
    let busy = Busy::in_app(&app, "").await;
    let tab = Tab::of(&app, &busy.team.member("member").await);

    // The chat's form for deciding is hidden, and has buttons only beside what the reader may answer.
    assert_eq!(
        offered(&tab, busy.open_pages()).await,
        ["create", "decide", "send", "sign-out"]
    );

    for path in [
        busy.inspecting_pages(),
        busy.managing_pages(),
        vec!["/operator/users".to_owned()],
    ]
    .concat()
    {
        tab.open(&path).await.with_status(403);
    }
}

#[tokio::test]
async fn an_auditor_is_offered_only_verifying_exporting_and_their_own_keys() {
    let app = TestApp::start().await;
    let busy = Busy::in_app(&app, "").await;
    let tab = Tab::of(&app, &busy.team.member("auditor").await);

    let actions = offered(&tab, [busy.open_pages(), busy.inspecting_pages()].concat()).await;

    assert_eq!(actions, ["ask", "create", "export", "sign-out", "verify"]);
    for path in busy.managing_pages() {
        tab.open(&path).await.with_status(403);
    }
}

#[tokio::test]
async fn an_admin_s_forms_change_nothing_when_others_send_them() {
    let app = TestApp::start().await;
    let busy = Busy::in_app(&app, "").await;
    let (admin, auditor) = (
        Tab::of(&app, &busy.team),
        Tab::of(&app, &busy.team.member("auditor").await),
    );
    let csrf = auditor.open("agents").await.value("sign-out", "csrf");
    let (before, mut sent) = (busy.team.items("/audit").await, BTreeSet::new());

    for path in busy.pages() {
        let page = admin.open(&path).await;
        let is_for_all = |form: &String| {
            ["=sign-out", "=verify", "=export", "keys?do=create"]
                .iter()
                .any(|own| form.contains(own))
        };
        for form in page
            .forms()
            .into_iter()
            .filter(|form| !is_for_all(form) && sent.insert(form.clone()))
        {
            let values = page.values(form.split_once("do=").unwrap().1);
            let filled = values.iter().map(|(name, value)| {
                (
                    name.as_str(),
                    if name == "csrf" {
                        &csrf
                    } else {
                        value.as_str()
                    },
                )
            });
            auditor
                .send(auditor.post(&form, &filled.collect::<Vec<_>>()))
                .await;
        }
    }

    assert!(sent.len() > 30, "{sent:?}");
    assert_eq!(busy.team.items("/audit").await, before);
}

#[tokio::test]
async fn another_team_s_pages_do_not_exist() {
    let app = TestApp::start().await;
    let busy = Busy::in_app(&app, "").await;
    let stranger = Tab::of(&app, &app.team().await);
    for path in busy.pages() {
        stranger.open(&path).await.with_status(404);
    }
    let run = Team::run_path(&busy.run, "");
    for path in [
        &run[1..],
        &format!("{}/events", &run[1..]),
        &format!("chat/{}", text(&busy.run["conversation_id"])),
    ] {
        stranger.open(path).await.with_status(404);
    }
}
