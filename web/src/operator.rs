//! An operator's pages: the installation's teams and users.

use delegant_platform::Error;
use delegant_platform::kernel::access::Action;
use delegant_platform::people::accounts::NewUser;
use delegant_platform::people::teams::{self, NewTeam};
use delegant_platform::people::users::{self, UserChange};
use delegant_templates::operator::{Teams, Users};

use crate::routing::{Answer, no_such_form};
use crate::visitors::Person;

pub async fn teams(visit: &Person) -> Answer {
    let operator = visit
        .caller
        .user()
        .filter(|_| visit.caller.can(Action::ManageInstallation));
    let own_email = operator
        .ok_or_else(|| Error::forbidden("Only an operator may see this."))?
        .email
        .clone();
    visit.render(Teams {
        frame: visit.frame().await?,
        teams: teams::list(&visit.caller, &visit.oldest(50)).await?,
        own_email,
    })
}

pub async fn create_team(visit: &Person) -> Answer {
    let new = NewTeam {
        name: visit.form.text("name"),
        title: visit.form.given("title"),
        admin: visit.form.text("admin"),
    };
    let team = teams::create(&visit.caller, new).await?;
    let notice = format!("Created the team {}.", team.name);
    if team.role.is_some() {
        visit.go(&format!("/t/{}", team.name), &notice)
    } else {
        visit.done(&notice)
    }
}

pub async fn users(visit: &Person) -> Answer {
    visit.render(Users {
        users: users::list(&visit.caller, &visit.oldest(50)).await?,
        frame: visit.frame().await?,
    })
}

pub async fn change_users(visit: &Person) -> Answer {
    let password = visit.form.get("password").into();
    let (change, notice) = match visit.action() {
        "add" => {
            let new = NewUser {
                email: visit.form.text("email"),
                password,
                operator: visit.form.has("operator"),
            };
            return visit.done(&format!(
                "Added {}.",
                users::create(&visit.caller, new).await?.email
            ));
        }
        "reset" => (
            UserChange {
                password: Some(password),
                operator: None,
            },
            "has a new password",
        ),
        "promote" => (
            UserChange {
                password: None,
                operator: Some(true),
            },
            "is an operator",
        ),
        "demote" => (
            UserChange {
                password: None,
                operator: Some(false),
            },
            "is no longer an operator",
        ),
        _ => return Err(no_such_form()),
    };
    let user = users::update(&visit.caller, visit.subject(), change).await?;
    let stepped_down = user.id.0 == visit.caller.id() && !user.operator;
    visit.go(
        if stepped_down {
            "/account"
        } else {
            "/operator/users"
        },
        &format!("{} {notice}.", user.email),
    )
}
