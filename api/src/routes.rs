//! Every route, under the audience that may reach it.

use crate::http::admission::Audience;
use crate::http::table::{Intake, Table};
use crate::{
    accounts, agents, audit, budgets, connections, conversations, files, inbox, libraries, links,
    mcp, memory, money, openai, personal_data, policies, portable, providers, repositories,
    routing, runs, schedules, server, skills, slack, teams, transcripts, trials, versions,
    webhooks, workspace,
};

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
            agents::templates,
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
    Table::new(Audience::Team)
        .section("Runs")
        .post("/agents/{agent}/runs", runs::start, "Start a run")
        .post(
            "/agents/{agent}/delegations",
            runs::delegate,
            "Delegate a task for a parent that runs elsewhere",
        )
        .get("/runs", runs::list, "List runs")
        .get("/runs/{run}", runs::get, "Read a run")
        .get(
            "/runs/{run}/events",
            transcripts::events,
            "Follow a run as server-sent events",
        )
        .get(
            "/runs/{run}/transcript",
            transcripts::list,
            "List a run's messages",
        )
        .get(
            "/runs/{run}/report",
            runs::report,
            "Read a delegated run's report, or its progress",
        )
        .get(
            "/runs/{run}/instructions",
            runs::instructions,
            "Read the system prompt and tools that a run started with",
        )
        .get(
            "/runs/{run}/patch",
            runs::patch,
            "Read what a run changed in its directory",
        )
        .post(
            "/runs/{run}/branch",
            runs::push_branch,
            "Push a run's patch as a new branch, with a pull request",
        )
        .get(
            "/runs/{run}/branches",
            runs::branches,
            "List the branches that a run's patch was pushed to",
        )
        .get(
            "/runs/{run}/messages",
            runs::steering,
            "List a run's steering messages, read or not",
        )
        .post("/runs/{run}/messages", runs::steer, "Steer a run")
        .post(
            "/runs/{run}/cancel",
            runs::cancel,
            "Stop a run and its children",
        )
        .section("Conversations")
        .get("/conversations", conversations::list, "List conversations")
        .get(
            "/conversations/{conversation}",
            conversations::get,
            "Read a conversation",
        )
        .patch(
            "/conversations/{conversation}",
            conversations::update,
            "Rename or share a conversation",
        )
        .delete(
            "/conversations/{conversation}",
            conversations::delete,
            "Erase a conversation",
        )
        .section("Protocols")
        .post(
            "/agents/{agent}/mcp",
            mcp::serve,
            "Be this parent, over MCP",
        )
        .open_to(Audience::Clients)
        .get(
            "/openai/v1/models",
            openai::models,
            "List agents as OpenAI's models",
        )
        .get(
            "/openai/v1/models/{agent}",
            openai::model,
            "Read an agent as one of OpenAI's models",
        )
        .post(
            "/openai/v1/chat/completions",
            openai::complete,
            "Talk to an agent in OpenAI's protocol",
        )
        .taking(Intake::InMemory(
            delegant_platform::kernel::body::MAX_BYTES_WITH_FILES,
        ))
        .section("Routing")
        .post(
            "/agents/{agent}/match",
            routing::rank,
            "Rank a parent's subagents for a task",
        )
        .get(
            "/agents/{agent}/routing-tests",
            routing::check,
            "Run a parent's examples as tests, and review its lines",
        )
        .post(
            "/agents/{agent}/routing-trials",
            routing::ask_model,
            "Ask a parent's model whom it would choose",
        )
        .post(
            "/agents/{agent}/links/{subagent}/examples",
            routing::add_example,
            "Add an example to a link",
        )
        .post(
            "/agents/{agent}/links/{subagent}/drafts",
            routing::draft,
            "Have a model draft a link's capability and examples",
        )
        .post(
            "/runs/{run}/example",
            routing::learn_from,
            "Make a past delegation an example on its link",
        )
        .get(
            "/embedding-model",
            routing::model,
            "Whether this node has the embedding model",
        )
        .get(
            "/embeddings",
            libraries::embeddings,
            "Read which model embeds the team's texts",
        )
        .put(
            "/embeddings",
            libraries::choose_embeddings,
            "Choose a provider's embedding model, or the built-in one",
        )
        .section("Files")
        .post(
            "/files",
            files::upload,
            "Upload a file, to give it to a run",
        )
        .taking(Intake::File)
        .get("/files", files::list, "List your files")
        .get("/files/{file_id}", files::get, "Read what a file is")
        .delete("/files/{file_id}", files::delete, "Erase a file")
        .get(
            "/files/{file_id}/content",
            files::content,
            "Download a file",
        )
        .get(
            "/storage",
            files::storage,
            "How much of its room for files the team uses",
        )
        .section("Libraries")
        .get("/libraries", libraries::list, "List libraries")
        .get("/libraries/{library}", libraries::get, "Read a library")
        .put(
            "/libraries/{library}",
            libraries::put,
            "Add or change a library",
        )
        .delete(
            "/libraries/{library}",
            libraries::delete,
            "Delete a library and its documents",
        )
        .get(
            "/libraries/{library}/search",
            libraries::search,
            "Search a library",
        )
        .post(
            "/libraries/{library}/sync",
            libraries::sync,
            "Bring a library into step with its repository now",
        )
        .get(
            "/libraries/{library}/documents",
            libraries::documents,
            "List a library's documents",
        )
        .get(
            "/libraries/{library}/documents/{document}",
            libraries::document,
            "Read what a document is",
        )
        .put(
            "/libraries/{library}/documents/{document}",
            libraries::put_document,
            "Add or replace a document",
        )
        .taking(Intake::File)
        .delete(
            "/libraries/{library}/documents/{document}",
            libraries::delete_document,
            "Delete a document",
        )
        .get(
            "/libraries/{library}/documents/{document}/content",
            libraries::document_content,
            "Download a document",
        )
        .section("Skills")
        .get("/skills", skills::list, "List skills")
        .get("/skills/{skill}", skills::get, "Read a skill")
        .put(
            "/skills/{skill}",
            skills::put,
            "Add or change a skill, from its SKILL.md or a zip of its folder",
        )
        .taking(Intake::File)
        .delete("/skills/{skill}", skills::delete, "Delete a skill")
        .get(
            "/skills/{skill}/files/{path:.+}",
            skills::file,
            "Download one of a skill's files",
        )
        .section("Import and export")
        .post(
            "/agents/import",
            portable::import,
            "Make a subagent from an agent file",
        )
        .get("/export", portable::export, "Read the team as files")
        .post("/apply", portable::apply, "Make the team match some files")
        .section("Agents")
        .get("/agents", agents::list, "List agents and subagents")
        .post("/agents", agents::create, "Make an agent or subagent")
        .get("/agents/{agent}", agents::get, "Read an agent")
        .patch(
            "/agents/{agent}",
            agents::update,
            "Change, pause, resume or restore an agent",
        )
        .delete("/agents/{agent}", agents::archive, "Archive an agent")
        .post(
            "/agents/{agent}/bootstrap",
            runs::bootstrap,
            "Begin or resume an agent's bootstrap conversation",
        )
        .post(
            "/agents/{agent}/duplicate",
            agents::duplicate,
            "Copy an agent's settings and files",
        )
        .post(
            "/agents/{agent}/token",
            agents::rotate_token,
            "Replace an agent's token",
        )
        .delete(
            "/agents/{agent}/token",
            agents::revoke_token,
            "Revoke an agent's token",
        )
        .section("Workspace")
        .get(
            "/agents/{agent}/workspace",
            workspace::list,
            "List an agent's files",
        )
        .get(
            "/agents/{agent}/workspace/{file}",
            workspace::read,
            "Read a file",
        )
        .put(
            "/agents/{agent}/workspace/{file}",
            workspace::write,
            "Write a file",
        )
        .get(
            "/agents/{agent}/workspace/{file}/revisions",
            workspace::revisions,
            "List a file's revisions",
        )
        .get(
            "/agents/{agent}/workspace/{file}/revisions/{version}",
            workspace::revision,
            "Read a revision",
        )
        .get(
            "/proposals",
            workspace::proposals,
            "List the changes that agents proposed to their own files",
        )
        .get(
            "/proposals/{proposal}",
            workspace::proposal,
            "Read a proposal",
        )
        .post(
            "/proposals/{proposal}",
            workspace::review,
            "Accept or reject a proposal",
        )
        .section("Memory")
        .get(
            "/agents/{agent}/memory",
            memory::list,
            "List or search an agent's memories",
        )
        .post("/agents/{agent}/memory", memory::save, "Save a memory")
        .get(
            "/agents/{agent}/memory/{memory}",
            memory::get,
            "Read a memory",
        )
        .put(
            "/agents/{agent}/memory/{memory}",
            memory::correct,
            "Correct a memory",
        )
        .delete(
            "/agents/{agent}/memory/{memory}",
            memory::forget,
            "Forget a memory",
        )
        .section("Schedules")
        .get(
            "/schedules",
            schedules::list,
            "List the schedules of all agents",
        )
        .get(
            "/agents/{agent}/schedules",
            schedules::list,
            "List an agent's schedules",
        )
        .post(
            "/agents/{agent}/schedules",
            schedules::create,
            "Make a schedule",
        )
        .get(
            "/agents/{agent}/schedules/{schedule}",
            schedules::get,
            "Read a schedule",
        )
        .patch(
            "/agents/{agent}/schedules/{schedule}",
            schedules::update,
            "Change, pause or resume a schedule",
        )
        .delete(
            "/agents/{agent}/schedules/{schedule}",
            schedules::delete,
            "Delete a schedule",
        )
        .post(
            "/agents/{agent}/schedules/{schedule}/run",
            schedules::run_now,
            "Start a schedule's run now",
        )
        .get(
            "/agents/{agent}/heartbeat",
            schedules::heartbeat,
            "Read an agent's heartbeat",
        )
        .put(
            "/agents/{agent}/heartbeat",
            schedules::set_heartbeat,
            "Set an agent's heartbeat, or turn it off",
        )
        .post(
            "/agents/{agent}/heartbeat/run",
            schedules::beat_now,
            "Beat once now",
        )
        .section("Inbox")
        .get(
            "/inbox",
            inbox::notices,
            "List the results of runs that nobody watched",
        )
        .get("/inbox/{notice}", inbox::notice, "Read a notice")
        .patch(
            "/inbox/{notice}",
            inbox::mark,
            "Mark a notice as read or unread",
        )
        .get(
            "/approvals",
            inbox::approvals,
            "List the calls that wait for an admin",
        )
        .get(
            "/approvals/{approval}",
            inbox::approval,
            "Read a request for approval",
        )
        .post(
            "/approvals/{approval}",
            inbox::decide,
            "Approve or deny a call",
        )
        .section("Webhooks")
        .get("/webhooks", webhooks::list, "List webhooks")
        .get("/webhooks/{webhook}", webhooks::get, "Read a webhook")
        .put(
            "/webhooks/{webhook}",
            webhooks::put,
            "Add or change a webhook",
        )
        .delete("/webhooks/{webhook}", webhooks::delete, "Delete a webhook")
        .get(
            "/webhooks/{webhook}/deliveries",
            webhooks::deliveries,
            "List a webhook's messages",
        )
        .post(
            "/webhooks/{webhook}/deliveries/{delivery}/resend",
            webhooks::resend,
            "Send a message that has not arrived again",
        )
        .post(
            "/webhooks/{webhook}/test",
            webhooks::test,
            "Send a webhook a test message",
        )
        .get(
            "/agents/{agent}/webhook",
            webhooks::inbound,
            "Read an agent's inbound webhook",
        )
        .put(
            "/agents/{agent}/webhook",
            webhooks::set_inbound,
            "Make or change an agent's inbound webhook",
        )
        .delete(
            "/agents/{agent}/webhook",
            webhooks::delete_inbound,
            "Delete an agent's inbound webhook",
        )
        .get(
            "/agents/{agent}/webhooks",
            webhooks::all_inbound,
            "List an agent's inbound webhooks",
        )
        .get(
            "/agents/{agent}/webhooks/{webhook}",
            webhooks::inbound,
            "Read an inbound webhook by its name",
        )
        .put(
            "/agents/{agent}/webhooks/{webhook}",
            webhooks::set_inbound,
            "Make or change an inbound webhook by its name",
        )
        .delete(
            "/agents/{agent}/webhooks/{webhook}",
            webhooks::delete_inbound,
            "Delete an inbound webhook by its name",
        )
        .section("Slack")
        .get("/slack", slack::get, "Read the team's Slack app")
        .put("/slack", slack::put, "Set up the team's Slack app")
        .delete("/slack", slack::delete, "Remove the team's Slack app")
        .get(
            "/slack/channels",
            slack::channels,
            "List the channels in which agents answer",
        )
        .get(
            "/slack/channels/{channel}",
            slack::channel,
            "Read which agent answers in a channel",
        )
        .put(
            "/slack/channels/{channel}",
            slack::put_channel,
            "Choose the agent that answers in a channel",
        )
        .delete(
            "/slack/channels/{channel}",
            slack::delete_channel,
            "Stop answering in a channel",
        )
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
        .section("Versions")
        .get(
            "/agents/{agent}/versions",
            versions::list,
            "List an agent's versions",
        )
        .get(
            "/agents/{agent}/versions/{version}",
            versions::get,
            "Read a version",
        )
        .get(
            "/agents/{agent}/versions/{version}/changes",
            versions::compare,
            "Compare a version with another",
        )
        .post(
            "/agents/{agent}/versions/{version}/restore",
            versions::restore,
            "Make a new version equal to this one",
        )
        .get(
            "/agents/{agent}/version-outcomes",
            versions::outcomes,
            "How its runs ended under each version, and their cost",
        )
        .get(
            "/agents/{agent}/draft",
            versions::draft,
            "Read an agent's draft",
        )
        .put(
            "/agents/{agent}/draft",
            versions::put_draft,
            "Replace the draft",
        )
        .delete(
            "/agents/{agent}/draft",
            versions::discard_draft,
            "Discard the draft",
        )
        .post(
            "/agents/{agent}/draft/publish",
            versions::publish,
            "Make the draft one new version",
        )
        .section("Trials")
        .get(
            "/agents/{agent}/replays",
            trials::replays,
            "List an agent's replays",
        )
        .post(
            "/agents/{agent}/replays",
            trials::start_replay,
            "Play past runs again under the draft",
        )
        .get(
            "/agents/{agent}/replay-estimate",
            trials::estimate,
            "What a replay would probably cost",
        )
        .get(
            "/replays/{replay}",
            trials::replay,
            "Read a replay, with its verdict",
        )
        .post(
            "/replays/{replay}/cancel",
            trials::cancel_replay,
            "Stop a replay",
        )
        .get(
            "/agents/{agent}/checks",
            trials::checks,
            "List an agent's checks",
        )
        .get(
            "/agents/{agent}/checks/{check}",
            trials::check,
            "Read a check",
        )
        .put(
            "/agents/{agent}/checks/{check}",
            trials::put_check,
            "Make or change a check",
        )
        .delete(
            "/agents/{agent}/checks/{check}",
            trials::delete_check,
            "Delete a check",
        )
        .post(
            "/runs/{run}/check",
            trials::check_from_run,
            "Make a check of a past run",
        )
        .get(
            "/agents/{agent}/check-runs",
            trials::check_runs,
            "List the runs of an agent's checks",
        )
        .post(
            "/agents/{agent}/check-runs",
            trials::start_check_run,
            "Run an agent's checks",
        )
        .get(
            "/check-runs/{check_run}",
            trials::check_run,
            "Read a run of checks",
        )
        .post(
            "/check-runs/{check_run}/cancel",
            trials::cancel_check_run,
            "Stop a run of checks",
        )
        .get("/judge", trials::judge, "Read which model judges rubrics")
        .put(
            "/judge",
            trials::put_judge,
            "Choose the model that judges rubrics",
        )
        .section("Links")
        .get(
            "/agents/{agent}/links",
            links::list,
            "List a parent's links",
        )
        .get(
            "/agents/{agent}/links/{subagent}",
            links::get,
            "Read a link",
        )
        .put(
            "/agents/{agent}/links/{subagent}",
            links::put,
            "Link a subagent, or change its capability",
        )
        .delete(
            "/agents/{agent}/links/{subagent}",
            links::remove,
            "Unlink a subagent",
        )
        .get(
            "/agents/{agent}/roster",
            links::roster,
            "Read the roster that a parent's model gets",
        )
        .get(
            "/agents/{agent}/parents",
            links::list_all,
            "List the links that lead to a subagent",
        )
        .get("/links", links::list_all, "List the team's links")
        .get(
            "/link-outcomes",
            links::outcomes,
            "Whether delegating over each link pays",
        )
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
