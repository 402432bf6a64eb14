//! The console, over HTTP and without scripts.

mod auditing;
mod busy;
mod chat;
mod configuring;
mod entrance;
mod every_form;
mod finding;
mod governing;
mod importing;
mod old_pages;
mod page;
mod people;
mod reviewing;
mod roles;
mod spending;
mod tab;
mod text;
mod truth;
mod undelivered;

pub use busy::{Busy, HOSTILE};
pub use page::Page;
pub use tab::Tab;

use crate::harness::{Team, TestApp};

/// A team as in [`TestApp::with_team`], and its admin's browser.
async fn admin() -> (TestApp, Team, Tab) {
    let (app, team) = TestApp::with_team().await;
    let tab = Tab::of(&app, &team);
    (app, team, tab)
}
