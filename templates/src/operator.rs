//! The pages that belong to no team: a person's account, and an operator's users and teams.

use askama::Template;
use delegant_platform::model::page::Page;
use delegant_platform::model::people::User;
use delegant_platform::people::second_factor::SecondFactor;
use delegant_platform::people::teams::Team;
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
}

#[derive(Template)]
#[template(path = "operator/teams.html")]
pub struct Teams {
    pub frame: Frame,
    pub teams: Page<Team>,
    pub own_email: String,
}
