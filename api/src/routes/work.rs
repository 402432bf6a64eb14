//! A team's routes for runs, conversations and the protocols that start them.

use crate::http::admission::Audience;
use crate::http::table::{Intake, Table};
use crate::{conversations, mcp, openai, runs, transcripts};

pub fn add(table: Table) -> Table {
    table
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
}
