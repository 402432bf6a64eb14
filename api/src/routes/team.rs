//! A team's routes for its audit trail, providers, money and people.

use crate::http::table::Table;
use crate::{audit, budgets, money, providers, teams};

pub fn add(table: Table) -> Table {
    table
        .section("Audit")
        .get(
            "/agents/{agent}/audit",
            audit::list,
            "List an agent's entries",
        )
        .get(
            "/agents/{agent}/audit/activity",
            audit::activity,
            "Count an agent's entries over time",
        )
        .get(
            "/agents/{agent}/audit/summary",
            audit::summary,
            "Sum up an agent's entries",
        )
        .get(
            "/agents/{agent}/audit/extract",
            audit::extract,
            "Export an agent's entries that match a filter",
        )
        .get(
            "/agents/{agent}/audit/verify",
            audit::verify,
            "Check an agent's chain",
        )
        .get(
            "/agents/{agent}/audit/export",
            audit::export,
            "Export an agent's chain",
        )
        .get(
            "/agents/{agent}/audit/{seq}",
            audit::get,
            "Read an entry of an agent's chain",
        )
        .get(
            "/audit",
            audit::list,
            "List the entries of the team and all its agents",
        )
        .get(
            "/audit/activity",
            audit::activity,
            "Count the entries of the team and all its agents over time",
        )
        .get(
            "/audit/summary",
            audit::summary,
            "Sum up the entries of the team and all its agents",
        )
        .get(
            "/audit/extract",
            audit::extract,
            "Export those of them that match a filter",
        )
        .get("/audit/verify", audit::verify, "Check the team's own chain")
        .get(
            "/audit/export",
            audit::export,
            "Export the team's own chain",
        )
        .get(
            "/audit/{seq}",
            audit::get,
            "Read an entry of the team's own chain",
        )
        .section("Providers")
        .get("/providers", providers::list, "List providers")
        .post("/providers", providers::create, "Add a provider")
        .get("/providers/{provider}", providers::get, "Read a provider")
        .patch(
            "/providers/{provider}",
            providers::update,
            "Change a provider, or make it the default",
        )
        .delete(
            "/providers/{provider}",
            providers::delete,
            "Delete a provider",
        )
        .post(
            "/providers/{provider}/test",
            providers::test,
            "Make one real call to a provider",
        )
        .section("Money")
        .get(
            "/price-offers",
            money::offers,
            "List the unpriced models in use, with the public catalogue's prices",
        )
        .post(
            "/price-offers/{model:.+}",
            money::take_offer,
            "Make a model's price follow the public catalogue",
        )
        .get("/prices", money::prices, "List prices")
        .get("/prices/{model:.+}", money::price, "Read a model's price")
        .put(
            "/prices/{model:.+}",
            money::set_price,
            "Set a model's price",
        )
        .delete(
            "/prices/{model:.+}",
            money::delete_price,
            "Delete a model's price",
        )
        .get("/budget", budgets::get, "Read the team's budget")
        .put("/budget", budgets::put, "Set the team's budget")
        .get(
            "/operator-budget",
            budgets::operators_on_own_team,
            "Read the budget that an operator has set for the team",
        )
        .get(
            "/member-budget",
            budgets::of_each_member,
            "Read the budget of each member who has none of their own",
        )
        .put(
            "/member-budget",
            budgets::put_of_each_member,
            "Set the budget of each member who has none of their own",
        )
        .get(
            "/members/{email}/budget",
            budgets::of_member,
            "Read a member's own budget, and what was spent for them",
        )
        .put(
            "/members/{email}/budget",
            budgets::put_of_member,
            "Set a member's own budget",
        )
        .get(
            "/budget-warnings",
            budgets::warnings,
            "List the budgets that are nearly spent",
        )
        .delete(
            "/budget-warnings/{warning}",
            budgets::dismiss_warning,
            "Dismiss a warning",
        )
        .get(
            "/agents/{agent}/budget",
            budgets::get,
            "Read an agent's budget",
        )
        .put(
            "/agents/{agent}/budget",
            budgets::put,
            "Set an agent's budget",
        )
        .get(
            "/usage",
            money::usage,
            "Tokens and cost by team, agent, link, model or day",
        )
        .section("Teams")
        .get("", teams::get, "Read the team")
        .patch("", teams::update, "Change the team's title")
        .get(
            "/expiring",
            teams::expiring,
            "Count what a retention period would remove",
        )
        .get("/members", teams::members, "List members")
        .get("/members/{email}", teams::member, "Read a member")
        .put(
            "/members/{email}",
            teams::put_member,
            "Add a user to the team, or change their role",
        )
        .delete("/members/{email}", teams::remove_member, "Remove a member")
        .get("/invitations", teams::invitations, "List open invitations")
        .post("/invitations", teams::invite, "Invite a person")
        .delete(
            "/invitations/{invitation}",
            teams::revoke_invitation,
            "Revoke an invitation",
        )
        .get("/api-keys", teams::api_keys, "List API keys")
        .post("/api-keys", teams::create_api_key, "Make an API key")
        .delete(
            "/api-keys/{key}",
            teams::revoke_api_key,
            "Revoke an API key",
        )
}
