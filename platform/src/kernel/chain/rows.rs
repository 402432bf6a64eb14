//! How an entry is stored. Each part of it is in one column only, and the entry is put together again when it is read,
//! so a change to any column shows in its hash. Older rows have the whole line in `entry`, and no `hashes`.

use std::sync::Arc;

use serde_json::Value;

use super::hashing;
use super::texts::Beside;
use crate::model::audit::{Actor, ActorType, Entry, VERSION};
use crate::model::columns::AsJson;
use crate::model::ids::{AgentId, CredentialId};
use crate::model::tables::audit_entries::Model;
use crate::model::text::{self, Name};
use crate::{Error, Result};

/// The parts of an entry that have no column: its actor's type, name and API key, and its detail.
type Rest = (ActorType, Option<Name>, Option<CredentialId>, Arc<Value>);

/// `position` is the entry's place among all of its team's.
pub(crate) fn of(position: i64, entry: Entry, beside: Beside) -> Result<Model> {
    let hashes = hex::decode(entry.prev_hash + &entry.hash).map_err(Error::internal)?;
    let tool = entry.detail["tool"].as_str().map(text::storable);
    let actor = entry.actor;
    let rest: Rest = (actor.kind, actor.name, actor.api_key, entry.detail);
    Ok(Model {
        team_id: entry.team_id,
        position,
        chain_id: entry.agent_id.map_or(entry.team_id.0, |agent| agent.0),
        seq: entry.seq,
        time: entry.time,
        action: entry.action,
        outcome: entry.outcome,
        actor_id: actor.id,
        on_behalf_of: entry.on_behalf_of,
        tool,
        run_id: entry.run_id,
        parent_run_id: entry.parent_run_id,
        entry: serde_json::to_string(&rest)?,
        hashes: Some(hashes),
        target: beside.target,
        texts: Some(beside.texts)
            .filter(|texts| !texts.is_empty())
            .map(AsJson),
        texts_of: beside.texts_of,
    })
}

impl Model {
    /// `None` if the row was damaged. Nothing is checked against the hash.
    pub(crate) fn read(&self) -> Option<Entry> {
        let Some(hashes) = &self.hashes else {
            return serde_json::from_str(&self.entry).ok();
        };
        let (prev_hash, hash) = hashes.split_at(hashes.len() / 2);
        let (kind, name, api_key, detail): Rest = serde_json::from_str(&self.entry).ok()?;
        Some(Entry {
            v: VERSION,
            seq: self.seq,
            team_id: self.team_id,
            agent_id: (self.chain_id != self.team_id.0).then_some(AgentId(self.chain_id)),
            time: self.time,
            actor: Actor {
                api_key,
                id: self.actor_id,
                name,
                kind,
            },
            on_behalf_of: self.on_behalf_of,
            action: self.action.clone(),
            outcome: self.outcome,
            run_id: self.run_id,
            parent_run_id: self.parent_run_id,
            detail,
            prev_hash: hex::encode(prev_hash),
            hash: hex::encode(hash),
        })
    }

    /// The line that an export has for this row's entry.
    pub(crate) fn line(&self, entry: &Entry) -> Result<String> {
        match self.hashes {
            Some(_) => hashing::line_of(entry),
            None => Ok(self.entry.clone()),
        }
    }

    /// Whether every column is as it was written for this entry. One that was altered would hide the entry from
    /// filters without touching its hash.
    pub(crate) fn files(&self, entry: &Entry, beside: Beside) -> bool {
        of(self.position, entry.clone(), beside).is_ok_and(|mut written| {
            if self.hashes.is_none() {
                written.hashes = None;
                written.entry.clone_from(&self.entry);
            }
            written == *self
        })
    }
}
