//! The three ways in: the set-up link, signing in, and an invitation.

use delegant_platform::logins::{self, Credentials};
use delegant_platform::{invitations, setup};
use delegant_templates::entrance::{Join, Setup, SignIn};

use crate::routing::Answer;
use crate::visit::Visit;

fn credentials(visit: &Visit) -> Credentials {
    Credentials { email: visit.form.text("email"), password: visit.form.get("password").into() }
}

pub async fn setup(visit: &Visit) -> Answer {
    setup::check_token(visit.platform(), visit.query.get("token")).await?;
    visit.render(Setup { frame: visit.guest_frame() })
}

pub async fn complete_setup(visit: &Visit) -> Answer {
    visit.signed_in(&setup::complete(visit.platform(), visit.query.get("token"), credentials(visit)).await?, "/")
}

pub async fn sign_in(visit: &Visit) -> Answer {
    visit.render(SignIn { frame: visit.guest_frame(), needs_setup: setup::is_needed(visit.platform()).await? })
}

pub async fn check_password(visit: &Visit) -> Answer {
    let next = Some(visit.query.get("next")).filter(|next| is_on_this_site(next));
    visit.signed_in(&logins::sign_in(visit.platform(), credentials(visit)).await?, next.unwrap_or("/"))
}

/// Browsers read a backslash as a slash and skip tabs, so either could make a path name another host.
fn is_on_this_site(address: &str) -> bool {
    address.starts_with('/')
        && !address.starts_with("//")
        && address.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\')
}

pub async fn invitation(visit: &Visit) -> Answer {
    visit.render(Join {
        frame: visit.guest_frame(),
        offer: invitations::offer(visit.platform(), visit.part("token")).await?,
    })
}

pub async fn join(visit: &Visit) -> Answer {
    let team = invitations::offer(visit.platform(), visit.part("token")).await?.team;
    let login = invitations::accept(visit.platform(), visit.part("token"), visit.form.get("password").into()).await?;
    visit.signed_in(&login, &format!("/t/{team}"))
}
