//! The pages that stand outside the console's shell: set-up, sign-in, joining a team, and errors.

use askama::Template;
use delegant_platform::people::invitations::Offer;

use crate::Frame;
use crate::forms::Unsent;

#[derive(Template)]
#[template(path = "entrance/setup.html")]
pub struct Setup {
    pub frame: Frame,
}

#[derive(Template)]
#[template(path = "entrance/sign_in.html")]
pub struct SignIn {
    pub frame: Frame,
    pub needs_setup: bool,
    pub has_sign_on: bool,
    pub has_passwords: bool,
}

/// Only somebody whose password was right is asked for a code.
fn wants_code(frame: &Frame) -> bool {
    frame
        .error()
        .is_some_and(|error| error.field == Some("code"))
        || frame
            .posted
            .as_ref()
            .is_some_and(|posted| posted.fields.has("code"))
}

#[derive(Template)]
#[template(path = "entrance/join.html")]
pub struct Join {
    pub frame: Frame,
    pub offer: Offer,
    /// The visitor is signed in with the address that was invited.
    pub is_signed_in: bool,
    pub has_sign_on: bool,
    pub has_passwords: bool,
}

#[derive(Template)]
#[template(path = "entrance/problem.html")]
pub struct Problem<'a> {
    pub status: u16,
    pub detail: &'a str,
    /// For our own faults, which the log has under the same id.
    pub request_id: Option<String>,
    pub unsent: Unsent,
    /// Where to sign in, for somebody whose login has ended.
    pub sign_in: Option<String>,
}

impl Problem<'_> {
    fn title(&self) -> &'static str {
        match self.status {
            401 => "Your login has ended",
            403 => "Not allowed",
            404 => "Not found",
            413 => "Too large",
            429 => "Too many attempts",
            500.. => "The server failed",
            _ => "That can't be done",
        }
    }
}

/// An MCP client asks to work as a parent.
#[derive(Template)]
#[template(path = "entrance/consent.html")]
pub struct ConsentPage {
    pub frame: Frame,
    pub client_name: String,
    /// Where the person's answer goes.
    pub place: String,
    pub parent: delegant_platform::model::agents::Agent,
    pub team_title: String,
}
