//! Matching tasks to subagents, importing them, and a team as files.

mod bench;

use crate::http::table::Table;

pub fn routes(table: Table) -> Table {
    table
        .section("Routing")
        .post("/agents/{agent}/match", bench::rank, "Rank a parent's subagents for a task")
        .get("/agents/{agent}/routing-tests", bench::check, "Run a parent's examples as tests, and review its lines")
        .post("/agents/{agent}/routing-trials", bench::ask_model, "Ask a parent's model whom it would choose")
        .post("/agents/{agent}/links/{subagent}/examples", bench::add_example, "Add an example to a link")
        .post("/runs/{run}/example", bench::learn_from, "Make a past delegation an example on its link")
        .get("/embedding-model", bench::model, "Whether this node has the embedding model")
}
