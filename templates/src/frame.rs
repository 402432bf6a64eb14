//! What every page knows: who is looking, at which address, and what they have just posted.

use std::cell::Cell;
use std::fmt::Display;
use std::rc::Rc;

use askama::Template;
use askama::filters::HtmlSafe;
use delegant_platform::kernel::access::Action;
use delegant_platform::model::agents::Agent;
use delegant_platform::model::people::User;
use delegant_platform::people::teams::Team;
use delegant_platform::{Access, Error};

use crate::forms::{Form, Inquiry, Posted, Unsent};
use crate::{Fields, Html};

#[derive(Default)]
pub struct Frame {
    pub path: String,
    /// Without `do` and `of`, which name a form.
    pub query: Fields,
    pub form_token: String,
    pub posted: Option<Posted>,
    /// Present while the page is rendered only to learn of a form that was posted.
    pub inquiry: Option<Rc<Inquiry>>,
    /// What the last form did.
    pub notice: Option<String>,
    pub user: Option<User>,
    /// The teams that the user belongs to.
    pub teams: Vec<Team>,
    pub access: Option<Access>,
    /// The path under which the present team's pages are.
    pub team: String,
    /// How many things in the inbox are new, up to a hundred.
    pub waiting: usize,
    pub ids_given: Cell<u32>,
}

impl Frame {
    /// The form that posts to this page with `?do=action`.
    pub(crate) fn form(&self, action: &'static str) -> Form<'_> {
        Form::new(self, action)
    }

    pub(crate) fn fresh_id(&self) -> String {
        format!("c{}", self.ids_given.replace(self.ids_given.get() + 1))
    }

    pub(crate) fn error(&self) -> Option<&Error> {
        self.posted.as_ref()?.error.as_ref()
    }

    /// Asked after the page's content is rendered, so that no refusal goes unshown.
    pub(crate) fn error_without_a_field(&self) -> Option<&str> {
        self.posted
            .as_ref()
            .filter(|posted| !posted.error_shown.replace(true))?
            .error
            .as_ref()
            .map(|error| error.detail.as_str())
    }

    /// Asked after the page's content is rendered, too.
    pub(crate) fn unsent(&self) -> Unsent {
        let refused = self.posted.as_ref().filter(|posted| posted.error.is_some());
        refused.map(Posted::unsent).unwrap_or_default()
    }

    /// Says why the page lacks forms that it may have had, for somebody who sends one of them. It renders as nothing.
    pub(crate) fn explain(&self, reason: impl Display) -> &'static str {
        self.inquiry
            .as_ref()
            .inspect(|inquiry| inquiry.explain(reason.to_string()));
        ""
    }

    pub(crate) fn seal(&self, secret: &str) -> Option<String> {
        self.access
            .as_ref()?
            .platform()
            .seal_for_form(secret, &self.form_token)
            .ok()
    }

    /// This page's first screen, with one parameter changed.
    pub(crate) fn with(&self, name: &str, value: impl Display) -> String {
        address(
            &self.path,
            &self
                .query
                .clone()
                .with("cursor", "")
                .with(name, &value.to_string()),
        )
    }

    pub(crate) fn pager<'a>(&'a self, next: &'a Option<String>) -> Pager<'a> {
        self.pager_by("cursor", next)
    }

    /// For one of several lists on a page, whose cursor is in a parameter of its own.
    pub(crate) fn pager_by<'a>(
        &'a self,
        parameter: &'static str,
        next: &'a Option<String>,
    ) -> Pager<'a> {
        Pager {
            frame: self,
            parameter,
            next,
        }
    }

    /// Marks a link to the section that this page is in.
    pub(crate) fn within(&self, section: impl Display) -> Html {
        // The page that adds a thing stands beside its list, so that it can't collide with a thing's name.
        let adds = self
            .path
            .strip_prefix(&format!("{}/new-", self.team))
            .map(|thing| format!("{}/{thing}s", self.team));
        // These are tabs of another section's page.
        let tabs = [
            ("libraries", "connections"),
            ("skills", "connections"),
            ("slack", "webhooks"),
        ];
        let tab = tabs
            .iter()
            .find(|(page, _)| self.path.starts_with(&format!("{}/{page}", self.team)));
        let stands_in = adds.or_else(|| tab.map(|(_, section)| format!("{}/{section}", self.team)));
        let rest = stands_in
            .as_ref()
            .unwrap_or(&self.path)
            .strip_prefix(&section.to_string());
        current(rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/')))
    }

    /// Marks a link to this very page.
    pub(crate) fn at(&self, path: impl Display) -> Html {
        current(self.path == path.to_string())
    }

    /// Marks a link that sets a parameter to what it is.
    pub(crate) fn showing(&self, name: &str, value: impl Display) -> Html {
        current(self.query.get(name) == value.to_string())
    }

    pub(crate) fn manages(&self) -> bool {
        self.access
            .as_ref()
            .is_some_and(|access| access.can(Action::ManageTeam))
    }

    pub(crate) fn inspects(&self) -> bool {
        self.access
            .as_ref()
            .is_some_and(|access| access.can(Action::InspectTeam))
    }

    pub(crate) fn can(&self, action: Action, agent: &Agent) -> bool {
        self.access
            .as_ref()
            .is_some_and(|access| access.can_on(action, agent))
    }

    pub(crate) fn team_title(&self) -> &str {
        self.access
            .as_ref()
            .map_or("Delegant", |access| &access.team_title)
    }

    pub(crate) fn rehearses(&self) -> bool {
        let name = self.access.as_ref().map(|access| &access.team_name);
        self.teams
            .iter()
            .any(|team| Some(&team.name) == name && team.rehearses)
    }

    /// A field that narrows the page's list, and keeps its other filters.
    pub(crate) fn search(&self, parameter: &'static str, label: &'static str) -> Search<'_> {
        Search {
            frame: self,
            parameter,
            label,
        }
    }

    pub(crate) fn sidebar(&self) -> Sidebar<'_> {
        Sidebar { frame: self }
    }
}

pub(crate) fn address(path: &str, query: &Fields) -> String {
    let query = query.encode();
    if query.is_empty() {
        path.to_owned()
    } else {
        format!("{path}?{query}")
    }
}

fn current(is_current: bool) -> Html {
    Html(
        if is_current {
            r#" aria-current="page""#
        } else {
            ""
        }
        .to_owned(),
    )
}

#[derive(Template)]
#[template(path = "parts/sidebar.html")]
pub(crate) struct Sidebar<'a> {
    frame: &'a Frame,
}

impl HtmlSafe for Sidebar<'_> {}

#[derive(Template)]
#[template(path = "parts/search.html")]
pub(crate) struct Search<'a> {
    frame: &'a Frame,
    parameter: &'static str,
    label: &'static str,
}

impl HtmlSafe for Search<'_> {}

#[derive(Template)]
#[template(path = "parts/pager.html")]
pub(crate) struct Pager<'a> {
    frame: &'a Frame,
    parameter: &'static str,
    next: &'a Option<String>,
}

impl HtmlSafe for Pager<'_> {}
