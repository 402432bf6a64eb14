//! A team's routes for connections, repositories and policies.

use crate::http::table::Table;
use crate::{connections, policies, repositories};

pub fn add(table: Table) -> Table {
    table
        .section("Connections")
        .get("/connections", connections::list, "List connections")
        .get(
            "/connections/{connection}",
            connections::get,
            "Read a connection",
        )
        .put(
            "/connections/{connection}",
            connections::put,
            "Add or change an MCP server or an HTTP API",
        )
        .delete(
            "/connections/{connection}",
            connections::delete,
            "Delete a connection",
        )
        .post(
            "/connections/{connection}/refresh",
            connections::refresh,
            "Ask an MCP server for its tools again",
        )
        .patch(
            "/connections/{connection}/tools/{tool}",
            connections::review,
            "Mark a tool read-only, or accept its change",
        )
        .post(
            "/connections/{connection}/authorization",
            connections::sign_in,
            "Begin to sign in to a connection that uses OAuth",
        )
        .delete(
            "/connections/{connection}/authorization",
            connections::sign_out,
            "Erase your tokens for a connection, or the team's",
        )
        .get(
            "/authorizations",
            connections::sign_ins,
            "List the connections that use OAuth, and whether you are signed in",
        )
        .section("Repositories")
        .get("/repositories", repositories::list, "List repositories")
        .get(
            "/repositories/{repository}",
            repositories::get,
            "Read a repository",
        )
        .put(
            "/repositories/{repository}",
            repositories::put,
            "Register or change a git repository",
        )
        .delete(
            "/repositories/{repository}",
            repositories::delete,
            "Delete a repository",
        )
        .get(
            "/sandbox",
            repositories::sandbox,
            "Whether this node has the shell and file tools",
        )
        .section("Policies")
        .get("/policies", policies::list, "List policies")
        .get("/policies/{policy}", policies::get, "Read a policy")
        .put(
            "/policies/{policy}",
            policies::put,
            "Add or change a policy",
        )
        .delete("/policies/{policy}", policies::delete, "Delete a policy")
        .get(
            "/policies/{policy}/revisions",
            policies::revisions,
            "List a policy's revisions",
        )
        .post(
            "/policy-questions",
            policies::ask,
            "Ask whether a call would be allowed",
        )
        .post(
            "/policy-trials",
            policies::try_on_past_calls,
            "List the past calls that a policy would have denied",
        )
}
