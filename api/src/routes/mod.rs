//! Every route, under the audience that may reach it.

mod agents;
mod automation;
mod knowledge;
mod team;
mod tools;
mod trying;
mod work;

use crate::http::admission::Audience;
use crate::http::table::Table;
use crate::{accounts, audit, budgets, personal_data, providers, server, slack, teams, webhooks};

pub const API: &str = "/api/v1";
pub const TEAM: &str = "/teams/{team}";

pub fn at_root() -> Table {
    Table::new(Audience::Anybody)
        .section("Server")
        .get("/healthz", server::health, "Whether the process is up")
        .get(
            "/readyz",
            server::readiness,
            "Whether the database can be written to",
        )
        .get(
            "/metrics",
            server::metrics,
            "Figures for Prometheus, with the metrics token",
        )
        .get(
            "/.well-known/jwks.json",
            server::keys,
            "The keys that verify agents' tokens and audit checkpoints",
        )
}

/// Under [`API`].
pub fn open() -> Table {
    Table::new(Audience::Anybody)
        .section("Server")
        .get("/openapi.json", server::openapi, "This description")
        .section("Accounts")
        .post("/auth/login", accounts::sign_in, "Sign in")
        .post(
            "/setup",
            accounts::set_up,
            "Make the first operator with the set-up link's token",
        )
        .get(
            "/invitations/{token}",
            accounts::offer,
            "What an invitation offers",
        )
        .post(
            "/invitations/{token}",
            accounts::accept,
            "Accept an invitation and sign in",
        )
        .section("Webhooks")
        .post(
            "/hooks/{hook}",
            webhooks::receive,
            "Start a run from an alert, with an inbound webhook's secret",
        )
        .section("Slack")
        .post(
            "/slack/{app}/events",
            slack::receive,
            "Take an event or a click that Slack has signed",
        )
}

/// Under [`API`].
pub fn signed_in() -> Table {
    Table::new(Audience::SignedIn)
        .section("Accounts")
        .get("/me", accounts::me, "Whom the token belongs to")
        .put(
            "/me/password",
            accounts::change_password,
            "Change your password",
        )
        .get(
            "/me/totp",
            accounts::second_factor,
            "Whether your sign-ins take a one-time code",
        )
        .post(
            "/me/totp",
            accounts::begin_second_factor,
            "Make a secret for an authenticator",
        )
        .put(
            "/me/totp",
            accounts::switch_second_factor,
            "Turn one-time codes on or off",
        )
        .post(
            "/me/invitations/{token}",
            accounts::accept_signed_in,
            "Accept an invitation with the login that you have",
        )
        .get(
            "/me/data",
            personal_data::own,
            "Download your own data as a zip file",
        )
        .post("/auth/logout", accounts::sign_out, "End this login")
        .get("/users", accounts::list, "List users")
        .post("/users", accounts::create, "Add a user")
        .get("/users/{email}", accounts::get, "Read a user")
        .patch(
            "/users/{email}",
            accounts::update,
            "Reset a password, disable or enable a user, or appoint or dismiss an operator",
        )
        .post(
            "/users/{email}/erase",
            personal_data::erase,
            "Erase a person",
        )
        .get(
            "/erasures",
            personal_data::erasures,
            "List erasures, with their signed statements",
        )
        .section("Money")
        .get(
            "/budget",
            budgets::of_installation,
            "Read the budget of all teams together",
        )
        .put(
            "/budget",
            budgets::put_of_installation,
            "Set the budget of all teams together",
        )
        .get(
            "/budgets/{team}",
            budgets::operators,
            "Read an operator's budget for a team",
        )
        .put(
            "/budgets/{team}",
            budgets::put_operators,
            "Set a budget for a team, which its admins can't lift",
        )
        .section("Teams")
        .get(
            "/teams",
            teams::list,
            "List your teams, or all for an operator",
        )
        .post("/teams", teams::create, "Add a team")
        .section("Agents")
        .get(
            "/templates",
            crate::agents::templates,
            "List the agents to start from",
        )
        .section("Providers")
        .get(
            "/provider-presets",
            providers::presets,
            "List the well-known providers",
        )
        .section("Audit")
        .get(
            "/audit",
            audit::list,
            "List the entries that concern no team",
        )
        .get(
            "/audit/summary",
            audit::summary,
            "Sum up the entries that concern no team",
        )
        .get(
            "/audit/extract",
            audit::extract,
            "Export those of them that match a filter",
        )
        .get(
            "/audit/verify",
            audit::verify,
            "Check the installation's chain",
        )
        .get(
            "/audit/export",
            audit::export,
            "Export the installation's chain",
        )
}

/// Under [`API`] and [`TEAM`]. Paths are tried in order, so the busiest come first.
pub fn in_team() -> Table {
    // Paths are tried in this order.
    let parts = [
        work::add,
        knowledge::add,
        self::agents::add,
        automation::add,
        tools::add,
        trying::add,
        team::add,
    ];
    parts
        .into_iter()
        .fold(Table::new(Audience::Team), |table, add| add(table))
}
