//! The pages that belong to no team: a person's account, and an operator's users and teams.

use askama::Template;
use delegant_platform::lifecycle::personal_data::Erasure;
use delegant_platform::model::page::Page;
use delegant_platform::model::people::{GroupRole, User};
use delegant_platform::people::directory::StoredGroup;
use delegant_platform::people::second_factor::SecondFactor;
use delegant_platform::people::teams::Team;
use delegant_platform::work::budgets::Budget;
use qrcode::QrCode;
use qrcode::render::svg;

use crate::{Frame, Html, choices, show};

#[derive(Template)]
#[template(path = "operator/account.html")]
pub struct Account {
    pub frame: Frame,
    pub factor: SecondFactor,
    pub has_password: bool,
}

fn qr_code(url: &str) -> Html {
    let drawn = QrCode::new(url)
        .map(|code| {
            code.render::<svg::Color<'_>>()
                .min_dimensions(180, 180)
                .build()
        })
        .unwrap_or_default();
    Html(
        drawn
            .find("<svg")
            .map_or("", |start| &drawn[start..])
            .to_owned(),
    )
}

fn key_in(url: &str) -> &str {
    url.split(['?', '&'])
        .find_map(|pair| pair.strip_prefix("secret="))
        .unwrap_or_default()
}

#[derive(Template)]
#[template(path = "operator/users.html")]
pub struct Users {
    pub frame: Frame,
    pub users: Page<User>,
    /// The directory's first groups, and how many it has. `None` if SCIM is off.
    pub groups: Option<(Vec<StoredGroup>, u64)>,
    pub group_roles: Vec<GroupRole>,
}

impl Users {
    fn roles_of(&self, group: &StoredGroup) -> Vec<&GroupRole> {
        let names = group.content.names();
        self.group_roles
            .iter()
            .filter(|rule| names.contains(&rule.group))
            .collect()
    }

    fn is_oneself(&self, user: &User) -> bool {
        self.frame
            .user
            .as_ref()
            .is_some_and(|own| own.id == user.id)
    }
}

#[derive(Template)]
#[template(path = "operator/erasures.html")]
pub struct Erasures {
    pub frame: Frame,
    pub erasures: Page<Erasure>,
}

#[derive(Template)]
#[template(path = "operator/teams.html")]
pub struct Teams {
    pub frame: Frame,
    pub teams: Page<Team>,
    /// One for each team.
    pub budgets: Vec<Budget>,
    /// That of all teams together.
    pub budget: Budget,
    pub own_email: String,
}
