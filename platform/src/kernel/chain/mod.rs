//! Extending chains. Each commit checks the seal on a chain's head and seals the new one, with a key that the database
//! does not hold, so the server never builds on a head that it did not write.

pub(crate) mod blocks;
pub(crate) mod hashing;
mod rows;
pub(crate) mod texts;

use std::collections::{BTreeMap, BTreeSet};

use sea_orm::{ColumnTrait, DatabaseTransaction, EntityTrait, QueryFilter};
use uuid::Uuid;

use self::texts::Beside;
use crate::kernel::keys::{self, Keys};
use crate::kernel::store::{self, SameKey};
use crate::model::audit::{Cut, Draft, Entry, NO_HASH, VERSION};
use crate::model::columns::AsJson;
use crate::model::ids::TeamId;
use crate::model::tables::audit_chains;
use crate::model::time::Time;
use crate::{Error, Result};

pub(crate) type Head = audit_chains::Model;

impl Head {
    fn seal_with(&self, keys: &Keys) -> String {
        let mut sealed = format!("{} {} {} {}", self.team_id, self.id, self.seq, self.hash);
        if let Some(Cut { seq, hash, before }) = self.cut() {
            sealed += &format!(" {seq} {hash} {before}");
        }
        keys.seal_head(&sealed)
    }

    fn sealed(self, keys: &Keys) -> Self {
        Self {
            seal: self.seal_with(keys),
            ..self
        }
    }

    pub(crate) fn cut(&self) -> Option<&Cut> {
        self.cut.as_ref().map(|cut| &cut.0)
    }

    pub(crate) fn cut_at(self, cut: Cut, keys: &Keys) -> Self {
        Self {
            cut: Some(AsJson(cut)),
            ..self
        }
        .sealed(keys)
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
        cut: None,
    };
    head.sealed(keys)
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
    drafts: Vec<(i64, Draft, Beside)>,
) -> Result<()> {
    if drafts.is_empty() {
        return Ok(());
    }
    let chains: BTreeSet<Uuid> = drafts.iter().map(|(_, draft, _)| draft.chain()).collect();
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
    for (position, draft, beside) in drafts {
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
        entry.hash = hashing::hash_of(&entry)?;
        (head.seq, head.hash) = (entry.seq, entry.hash.clone());
        rows.push(rows::of(position, entry, beside)?);
    }
    let filled = blocks::filled_by(&rows);
    store::insert(transaction, rows, SameKey::Fail).await?;
    for (series, last) in filled {
        blocks::index(transaction, series, last).await?;
    }
    let sealed = heads.into_values().map(|head| head.sealed(keys));
    store::insert(transaction, sealed, SameKey::Replace).await
}
