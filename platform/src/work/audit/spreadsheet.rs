//! Audit entries as CSV in which every cell stays text.

use async_stream::try_stream;
use futures_util::Stream;

use crate::kernel::commit::Commit;
use crate::model::audit::{Entry, Event};
use crate::model::ids::UserId;
use crate::model::page::Paging;
use crate::work::audit::people::{Emails, emails};
use crate::work::audit::{Filter, Listed, Trail};
use crate::{Error, Result, agents};

const COLUMNS: &str = "seq time action outcome actor_type actor_id actor_name on_behalf_of on_behalf_of_email tool run_id parent_run_id detail prev_hash hash";

/// An extract mixes chains, and says more of each entry.
const MORE_COLUMNS: [&str; 2] = ["agent", "target"];
const ENTRIES_PER_PIECE: u64 = 500;

/// The entries that match a filter, oldest first and in pieces. It is no chain, so it can't be verified.
pub async fn extract(
    trail: &Trail,
    filter: Filter,
) -> Result<impl Stream<Item = Result<Vec<u8>>> + Send + use<>> {
    let trail = trail.clone();
    let grant = trail.grant.clone();
    let event = Event::AuditExported {
        format: "csv",
        filtered: true,
    };
    Commit::begin(&grant).await?.finish(&grant, event).await?;
    let emails = emails(&grant).await?;
    let agents = agents::names_in(&grant).await?;
    let mut paging = Paging::first(ENTRIES_PER_PIECE);
    Ok(try_stream! {
        yield write([COLUMNS.split(' ').chain(MORE_COLUMNS).map(str::to_owned)])?;
        loop {
            let page = super::list(&trail, &filter, &paging).await?.map(Listed::readable);
            yield write(page.items.iter().map(|Listed { entry, target, .. }| {
                let agent = entry.agent_id.and_then(|id| agents.get(&id));
                cells(entry, &emails).into_iter().chain([or_blank(agent), or_blank(target.as_ref())])
            }))?;
            paging.cursor = page.next_cursor;
            if paging.cursor.is_none() {
                break;
            }
        }
    })
}

pub(super) fn is_header(line: &str) -> bool {
    let words = line.split(|c: char| !c.is_ascii_lowercase() && c != '_');
    words
        .filter(|word| !word.is_empty() && !MORE_COLUMNS.contains(word))
        .eq(COLUMNS.split(' '))
}

pub(super) fn chain_header() -> Result<Vec<u8>> {
    write([COLUMNS.split(' ').map(str::to_owned)])
}

pub(super) fn chain_rows<'a>(
    entries: impl Iterator<Item = &'a Entry>,
    emails: &Emails,
) -> Result<Vec<u8>> {
    write(entries.map(|entry| cells(entry, emails)))
}

fn cells(entry: &Entry, emails: &Emails) -> [String; 15] {
    let email = |id: Option<UserId>| emails.get(&id?).map(String::as_str);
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
