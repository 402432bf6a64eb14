//! Audit entries as CSV in which every cell stays text.

use std::collections::HashMap;

use crate::model::audit::Entry;
use crate::model::ids::UserId;
use crate::model::people::Member;
use crate::{Error, Result};

const COLUMNS: &str = "seq time action outcome actor_type actor_id actor_name on_behalf_of on_behalf_of_email tool run_id parent_run_id detail prev_hash hash";

pub fn is_header(line: &str) -> bool {
    line.split(|c: char| !c.is_ascii_lowercase() && c != '_')
        .filter(|word| !word.is_empty())
        .eq(COLUMNS.split(' '))
}

pub fn header() -> Result<Vec<u8>> {
    write([COLUMNS.split(' ').map(str::to_owned)])
}

/// Those who are still members get their emails beside their ids.
pub fn rows<'a>(
    entries: impl Iterator<Item = &'a Entry>,
    members: &HashMap<UserId, Member>,
) -> Result<Vec<u8>> {
    let email = |id: Option<UserId>| Some(members.get(&id?)?.email.as_str());
    write(entries.map(|entry| {
        [
            entry.seq.to_string(),
            entry.time.to_string(),
            entry.action.clone(),
            entry.outcome.to_string(),
            entry.actor.kind.to_string(),
            or_blank(entry.actor.id),
            or_blank(
                entry
                    .actor
                    .name
                    .as_deref()
                    .or(email(entry.actor.id.map(UserId))),
            ),
            or_blank(entry.on_behalf_of),
            or_blank(email(entry.on_behalf_of)),
            or_blank(entry.detail["tool"].as_str()),
            or_blank(entry.run_id),
            or_blank(entry.parent_run_id),
            entry.detail.to_string(),
            entry.prev_hash.clone(),
            entry.hash.clone(),
        ]
    }))
}

fn or_blank(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

fn write(rows: impl IntoIterator<Item = impl IntoIterator<Item = String>>) -> Result<Vec<u8>> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    for row in rows {
        writer
            .write_record(row.into_iter().map(inert))
            .map_err(Error::internal)?;
    }
    writer.into_inner().map_err(Error::internal)
}

/// A spreadsheet runs a cell that begins like a formula, and a model chooses the names of the tools that it calls.
fn inert(cell: String) -> String {
    let formula =
        cell.starts_with(['\t', '\r']) || cell.trim_start().starts_with(['=', '+', '-', '@']);
    if formula { format!("'{cell}") } else { cell }
}
