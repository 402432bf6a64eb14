//! An operator's pages: the installation's teams with their budgets, its users, and the people who were erased.

use delegant_platform::Error;
use delegant_platform::kernel::access::Action;
use delegant_platform::lifecycle::personal_data::{self, Handover};
use delegant_platform::lifecycle::{self, users::UserChange};
use delegant_platform::people::accounts::NewUser;
use delegant_platform::people::directory::{Directory, Search};
use delegant_platform::people::teams::{self, NewTeam};
use delegant_platform::people::users;
use delegant_platform::work::budgets;
use delegant_templates::operator::{Erasures, Teams, Users};

use crate::dispatch::{Answer, no_such_form};
use crate::money;
use crate::visitors::Person;

const GROUPS_SHOWN: u64 = 100;

pub async fn teams(visit: &Person) -> Answer {
    let operator = visit
        .caller
        .user()
        .filter(|_| visit.caller.can(Action::ManageInstallation));
    let own_email = operator
        .ok_or_else(|| Error::forbidden("Only an operator may see this."))?
        .email
        .clone();
    let teams = teams::list(&visit.caller, &visit.oldest(50)).await?;
    let mut of_teams = Vec::new();
    for team in &teams.items {
        of_teams.push(budgets::operator::get(&visit.caller, Some(&team.name)).await?);
    }
    visit.render(Teams {
        frame: visit.frame().await?,
        teams,
        budgets: of_teams,
        budget: budgets::operator::get(&visit.caller, None).await?,
        own_email,
    })
}

pub async fn change_teams(visit: &Person) -> Answer {
    let team = match visit.action() {
        "create" => return create_team(visit).await,
        "team-budget" => Some(visit.subject()),
        "budget" => None,
        _ => return Err(no_such_form()),
    };
    budgets::operator::put(&visit.caller, team, money::caps(&visit.form)?).await?;
    visit.done(money::BUDGET_SAVED)
}

async fn create_team(visit: &Person) -> Answer {
    let new = NewTeam {
        name: visit.form.text("name"),
        title: visit.form.given("title"),
        admin: visit.form.text("admin"),
        audit_text: Some(false),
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
    let first = Search {
        most: GROUPS_SHOWN,
        with_members: true,
        ..Search::default()
    };
    let groups = match Directory::of(&visit.caller)? {
        Some(directory) => Some(directory.groups(&first).await?),
        None => None,
    };
    visit.render(Users {
        users: users::list(&visit.caller, &visit.oldest(50)).await?,
        groups,
        group_roles: visit.platform().group_roles().to_vec(),
        frame: visit.frame().await?,
    })
}

pub async fn change_users(visit: &Person) -> Answer {
    let password = visit.form.get("password").into();
    let mut change = UserChange::default();
    let notice = match visit.action() {
        "add" => {
            let new = NewUser {
                email: visit.form.text("email"),
                password,
                operator: visit.form.has("operator"),
            };
            let user = users::create(&visit.caller, new).await?;
            return visit.done(&format!("Added {}.", user.email));
        }
        "erase" => return erase(visit).await,
        "reset" => {
            change.password = Some(password);
            "has a new password"
        }
        "promote" => {
            change.operator = Some(true);
            "is an operator"
        }
        "demote" => {
            change.operator = Some(false);
            "is no longer an operator"
        }
        "disable" => {
            change.disabled = Some(true);
            "is disabled"
        }
        "enable" => {
            change.disabled = Some(false);
            "can sign in again"
        }
        _ => return Err(no_such_form()),
    };
    let user = lifecycle::users::update(&visit.caller, visit.subject(), change).await?;
    let notice = format!("{} {notice}.", user.email);
    if user.id.0 == visit.caller.id() && !user.operator {
        visit.go("/account", &notice)
    } else {
        visit.done(&notice)
    }
}

async fn erase(visit: &Person) -> Answer {
    if !visit
        .form
        .get("confirmation")
        .trim()
        .eq_ignore_ascii_case(visit.subject())
    {
        return Err(Error::invalid("confirmation", "That is not their email."));
    }
    let handover = Handover {
        successor: visit.form.given("successor"),
    };
    let erasure = personal_data::erase(&visit.caller, visit.subject(), handover).await?;
    let notice = match erasure.finished_at {
        Some(_) => "The person is erased.",
        None => "The erasure goes on once their runs have stopped.",
    };
    visit.go(&format!("/operator/erasures#{}", erasure.user_id), notice)
}

pub async fn erasures(visit: &Person) -> Answer {
    visit.render(Erasures {
        erasures: personal_data::list(&visit.caller, &visit.newest(1000)).await?,
        frame: visit.frame().await?,
    })
}
