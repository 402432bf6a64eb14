//! Signing in to a connection that uses OAuth: the way to its issuer, and the way back.

use delegant_platform::kernel::access::Action;
use delegant_runtime::Returned;

use crate::dispatch::Answer;
use crate::visit::redirect;
use crate::visitors::{InTeam, Person};

pub async fn begin(visit: &InTeam) -> Answer {
    let link = visit
        .runtime
        .begin_sign_in(&visit.access, visit.part("connection"), &visit.origin())
        .await?;
    Ok(redirect(link.as_str()))
}

pub async fn end(visit: &Person) -> Answer {
    let query = &visit.query;
    let [issuer, error] = ["iss", "error"].map(|name| query.all(name).next());
    let returned = Returned {
        state: query.get("state"),
        code: query.get("code"),
        issuer,
        error,
    };
    let (access, connection) = visit.runtime.end_sign_in(&visit.caller, returned).await?;
    let page = if access.can(Action::ManageTeam) {
        format!("connections/{connection}")
    } else {
        "keys".to_owned()
    };
    visit.go(
        &format!("/t/{}/{page}", access.team_name),
        &format!("Signed in to {connection}. Any call that waited for it goes on."),
    )
}
