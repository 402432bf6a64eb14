//! A team's members and invitations.

use delegant_platform::lifecycle;
use delegant_platform::model::people::Member;
use delegant_platform::people::invitations::{self, NewInvitation};
use delegant_platform::people::members;
use delegant_platform::work::budgets;
use delegant_templates::team::Members;

use crate::dispatch::{Answer, no_such_form};
use crate::money;
use crate::visitors::{InTeam, all};

pub async fn show(visit: &InTeam) -> Answer {
    show_with(visit, None).await
}

async fn show_with(visit: &InTeam, link: Option<String>) -> Answer {
    let members = members::list(&visit.access, &visit.oldest(100)).await?;
    let invitations = invitations::list(&visit.access, &all()).await?.items;
    visit.render(Members {
        frame: visit.frame().await?,
        budgets: budgets::people::of_all(&visit.access, &members.items).await?,
        caps_for_each: budgets::people::for_each(&visit.access).await?,
        members,
        invitations,
        link,
    })
}

pub async fn act(visit: &InTeam) -> Answer {
    let access = &visit.access;
    let email = visit.subject();
    // An admin who has just stepped down or left may not be let back onto this page.
    let is_oneself = visit.caller.user().is_some_and(|user| user.email == email);
    match visit.action() {
        "invite" => {
            let new = NewInvitation {
                email: visit.form.text("email"),
                role: visit.form.chosen("role")?,
            };
            let token = invitations::create(access, new).await?.token;
            show_with(
                visit,
                token.map(|token| format!("{}/join/{token}", visit.origin())),
            )
            .await
        }
        "revoke" => {
            invitations::revoke(access, visit.subject().parse()?).await?;
            visit.done("The invitation is revoked.")
        }
        "role" => {
            let Member { email, role, .. } =
                lifecycle::members::put(access, email, visit.form.chosen("role")?).await?;
            let notice = format!("The role of {email} is now {role}.");
            if is_oneself {
                visit.go(&visit.team, &notice)
            } else {
                visit.done(&notice)
            }
        }
        action @ ("budget" | "each-budget") => {
            let whose = (action == "budget").then_some(email);
            budgets::people::put(access, whose, money::caps(&visit.form)?).await?;
            visit.done(money::BUDGET_SAVED)
        }
        "remove" => {
            lifecycle::members::remove(access, email).await?;
            if is_oneself {
                visit.go("/account", "You have left the team.")
            } else {
                visit.done(&format!("Removed {email}."))
            }
        }
        _ => Err(no_such_form()),
    }
}
