//! The ways in: the set-up link, a password, single sign-on and an invitation.

use delegant_platform::model::text;
use delegant_platform::people::logins::{self, Credentials};
use delegant_platform::people::{invitations, setup};
use delegant_platform::{Error, Result};
use delegant_runtime::single_sign_on::{Flow, OpenIdSettings};
use delegant_templates::entrance::{Join, Setup, SignIn};

use crate::dispatch::Answer;
use crate::visit::{Visit, redirect};
use crate::visitors::{Person, Visitor};

fn credentials(visit: &Visit) -> Credentials {
    Credentials {
        email: visit.form.text("email"),
        password: visit.form.get("password").into(),
        code: visit.form.given("code"),
    }
}

pub async fn setup(visit: &Visit) -> Answer {
    setup::check_token(visit.platform(), visit.query.get("token")).await?;
    visit.render(Setup {
        frame: visit.guest_frame(),
    })
}

pub async fn complete_setup(visit: &Visit) -> Answer {
    visit.signed_in(
        &setup::complete(
            visit.platform(),
            visit.query.get("token"),
            credentials(visit),
        )
        .await?,
        "/",
    )
}

pub async fn sign_in(visit: &Visit) -> Answer {
    visit.render(SignIn {
        frame: visit.guest_frame(),
        needs_setup: setup::is_needed(visit.platform()).await?,
        has_sign_on: visit.settings.openid.is_some(),
        has_passwords: !visit.platform().no_passwords,
    })
}

pub async fn check_password(visit: &Visit) -> Answer {
    let next = Some(visit.query.get("next")).filter(|next| is_on_this_site(next));
    visit.signed_in(
        &logins::sign_in(visit.platform(), &visit.sender(), credentials(visit)).await?,
        next.unwrap_or("/"),
    )
}

fn provider(visit: &Visit) -> Result<(&OpenIdSettings, String)> {
    let settings = visit
        .settings
        .openid
        .as_ref()
        .ok_or_else(|| Error::not_found("single sign-on at", visit.origin()))?;
    Ok((
        settings,
        format!("{}/sign-in/oidc/callback", visit.origin()),
    ))
}

pub async fn begin_sign_on(visit: &Visit) -> Answer {
    let (settings, callback) = provider(visit)?;
    let (address, flow) = visit.runtime.begin_sign_on(settings, callback).await?;
    visit.leave_for(
        address.as_str(),
        &serde_json::to_string(&(flow, text::clip(visit.query.get("next"), 1500)))?,
    )
}

pub async fn finish_sign_on(visit: &Visit) -> Answer {
    let ((settings, callback), query) = (provider(visit)?, &visit.query);
    let kept = visit
        .kept_while_away()
        .and_then(|kept| serde_json::from_str::<(Flow, String)>(&kept).ok());
    let (flow, next) = kept.ok_or_else(|| {
        Error::forbidden(
            "This sign-in took too long, or was begun in another browser. Begin it again.",
        )
    })?;
    if query.has("error") {
        return Err(Error::forbidden(format!(
            "The provider refused the sign-in: {}.",
            text::headline(query.get("error"), 60)
        )));
    }
    let login = visit
        .runtime
        .finish_sign_on(
            settings,
            callback,
            flow,
            query.get("state"),
            query.text("code"),
        )
        .await?;
    visit.signed_in(&login, if is_on_this_site(&next) { &next } else { "/" })
}

/// Browsers read a backslash as a slash and skip tabs, so either could make a path name another host.
fn is_on_this_site(address: &str) -> bool {
    address.starts_with('/')
        && !address.starts_with("//")
        && address
            .bytes()
            .all(|byte| byte.is_ascii_graphic() && byte != b'\\')
}

pub async fn invitation(visit: &Visit) -> Answer {
    let offer = invitations::offer(visit.platform(), visit.part("token")).await?;
    let person = Person::admit(visit.clone()).await.ok();
    let user = person.as_ref().and_then(|person| person.caller.user());
    visit.render(Join {
        frame: visit.guest_frame(),
        is_signed_in: user.is_some_and(|user| user.email == offer.email),
        has_sign_on: visit.settings.openid.is_some(),
        has_passwords: !visit.platform().no_passwords,
        offer,
    })
}

pub async fn join(visit: &Visit) -> Answer {
    if visit.action() == "accept" {
        let person = Person::admit(visit.clone()).await?;
        let offer = invitations::accept_as(&person.caller, visit.part("token")).await?;
        return Ok(redirect(&format!("/t/{}", offer.team)));
    }
    let team = invitations::offer(visit.platform(), visit.part("token"))
        .await?
        .team;
    let login = invitations::accept(
        visit.platform(),
        &visit.sender(),
        visit.part("token"),
        visit.form.get("password").into(),
        Some(visit.form.get("code")),
    )
    .await?;
    visit.signed_in(&login, &format!("/t/{team}"))
}
