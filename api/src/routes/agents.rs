//! A team's routes for agents, their files and their memory.

use crate::http::table::Table;
use crate::{agents, memory, portable, runs, workspace};

pub fn add(table: Table) -> Table {
    table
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
}
