//! The pages that belong to no team: a person's account, and an operator's users and teams.

use askama::Template;
use delegant_platform::page::Page;
use delegant_platform::teams::Team;
use delegant_platform::users::User;

use crate::{Frame, choices, show};

#[derive(Template)]
#[template(path = "operator/account.html")]
pub struct Account {
    pub frame: Frame,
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
