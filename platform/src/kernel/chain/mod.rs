//! Extending chains. Each commit checks the seal on a chain's head and seals the new one, with a key that the database
//! does not hold, so the server never builds on a head that it did not write.

pub(crate) mod blocks;
pub(crate) mod hashing;

use std::collections::{BTreeMap, BTreeSet};

use sea_orm::{ColumnTrait, DatabaseTransaction, EntityTrait, QueryFilter};
use uuid::Uuid;

use crate::kernel::chain;
use crate::kernel::keys::{self, Keys};
use crate::kernel::store::{self, SameKey};
use crate::model::audit::{Draft, Entry, NO_HASH, VERSION};
use crate::model::ids::TeamId;
use crate::model::tables::{audit_chains, audit_entries};
use crate::model::text;
use crate::model::time::Time;
use crate::{Error, Result};

pub(crate) type Head = audit_chains::Model;

impl Head {
    fn seal_with(&self, keys: &Keys) -> String {
        keys.seal_head(&format!(
            "{} {} {} {}",
            self.team_id, self.id, self.seq, self.hash
        ))
    }

    pub(crate) fn is_sealed(&self, keys: &Keys) -> bool {
        keys::same(&self.seal, &self.seal_with(keys))
    }
}

pub(crate) fn empty_head(keys: &Keys, team: TeamId, chain: Uuid) -> Head {
    let head = Head {
        id: chain,
        team_id: team,
        seq: 0,
        hash: NO_HASH.to_owned(),
        seal: String::new(),
    };
    Head {
        seal: head.seal_with(keys),
        ..head
    }
}

/// The code of the error for a chain that was tampered with.
pub const CHAIN_BROKEN: &str = "audit_chain_broken";

pub(crate) fn broken(detail: String) -> Error {
    Error::conflict(CHAIN_BROKEN, detail)
}

/// Appends each draft to its chain. The number beside it is its position among all of its team's entries.
pub(crate) async fn append(
    transaction: &DatabaseTransaction,
    keys: &Keys,
    now: Time,
    drafts: Vec<(i64, Draft)>,
) -> Result<()> {
    if drafts.is_empty() {
        return Ok(());
    }
    let chains: BTreeSet<Uuid> = drafts.iter().map(|(_, draft)| draft.chain()).collect();
    let found = audit_chains::Entity::find()
        .filter(audit_chains::Column::Id.is_in(chains))
        .all(transaction)
        .await?;
    let mut heads: BTreeMap<Uuid, Head> = found
        .into_iter()
        .filter(|head| head.is_sealed(keys))
        .map(|head| (head.id, head))
        .collect();

    let mut rows = Vec::with_capacity(drafts.len());
    for (position, draft) in drafts {
        let head = heads.get_mut(&draft.chain()).ok_or_else(|| {
            let chain = draft.chain();
            broken(format!("The head of audit chain {chain} was altered, so nothing can be recorded or done there."))
        })?;
        let mut entry = Entry {
            v: VERSION,
            seq: head.seq + 1,
            team_id: draft.team,
            agent_id: draft.agent,
            time: now,
            actor: draft.author.actor,
            on_behalf_of: draft.author.on_behalf_of,
            action: draft.kind.to_string(),
            outcome: draft.outcome,
            run_id: draft.author.run,
            parent_run_id: draft.author.parent_run,
            detail: draft.detail,
            prev_hash: std::mem::take(&mut head.hash),
            hash: String::new(),
        };
        let line = hashing::seal(&mut entry)?;
        (head.seq, head.hash) = (entry.seq, entry.hash.clone());
        rows.push(row(position, line, entry, draft.target));
    }
    let filled = chain::blocks::filled_by(&rows);
    store::insert(transaction, rows, SameKey::Fail).await?;
    for (series, last) in filled {
        chain::blocks::index(transaction, series, last).await?;
    }
    let sealed = heads.into_values().map(|head| Head {
        seal: head.seal_with(keys),
        ..head
    });
    store::insert(transaction, sealed, SameKey::Replace).await
}

pub(crate) fn row(
    position: i64,
    line: String,
    entry: Entry,
    target: Option<String>,
) -> audit_entries::Model {
    audit_entries::Model {
        team_id: entry.team_id,
        position,
        chain_id: entry.agent_id.map_or(entry.team_id.0, |agent| agent.0),
        seq: entry.seq,
        time: entry.time,
        tool: entry.detail["tool"].as_str().map(text::storable),
        target,
        action: entry.action,
        outcome: entry.outcome,
        actor_id: entry.actor.id,
        on_behalf_of: entry.on_behalf_of,
        run_id: entry.run_id,
        parent_run_id: entry.parent_run_id,
        entry: line,
    }
}
