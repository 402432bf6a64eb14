//! Matching tasks to subagents, importing them, and a team as files.

use crate::http::table::Table;

pub fn routes(table: Table) -> Table {
    table
}
