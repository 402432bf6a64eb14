//! A team's entries in the order that they were committed, with signed checkpoints, for another system to keep.

use std::collections::BTreeSet;

use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder, QuerySelect};
use serde_json::{Value, json};

use super::verify::Checkpoint;
use crate::Result;
use crate::kernel::commit::Commit;
use crate::model::ids::{AgentId, TeamId};
use crate::model::tables::audit_chains;
use crate::model::tables::audit_entries::{self, Column};

const ENTRIES_PER_BATCH: u64 = 500;

/// The next entries after a position, with a checkpoint for each of their chains, and the position of the last.
pub(crate) async fn batch_after(
    commit: &Commit,
    team: TeamId,
    position: i64,
) -> Result<Option<(i64, Value)>> {
    let next = audit_entries::Entity::find()
        .filter(Column::TeamId.eq(team))
        .filter(Column::Position.gt(position));
    let rows = next
        .order_by_asc(Column::Position)
        .limit(ENTRIES_PER_BATCH)
        .all(commit)
        .await?;
    let Some(last) = rows.last() else {
        return Ok(None);
    };
    let chains: BTreeSet<_> = rows.iter().map(|row| row.chain_id).collect();
    let heads = audit_chains::Entity::find()
        .filter(audit_chains::Column::Id.is_in(chains))
        .all(commit)
        .await?;
    let keys = &commit.platform.keys;
    let mut checkpoints = Vec::new();
    // Only a sealed head is signed, and never what the entries' own rows say.
    for head in heads.into_iter().filter(|head| head.is_sealed(keys)) {
        let agent_id = (head.id != team.0).then_some(AgentId(head.id));
        let iat = commit.now.utc().timestamp();
        let signed = keys.checkpoint.sign(&Checkpoint {
            team_id: team,
            agent_id,
            seq: head.seq,
            hash: head.hash,
            iat,
        })?;
        checkpoints.push(json!({"agent_id": agent_id, "seq": head.seq, "checkpoint": signed}));
    }
    let read = |row: &audit_entries::Model| {
        row.read()
            .map_or_else(|| json!(row.entry), |entry| json!(entry))
    };
    let entries: Vec<Value> = rows.iter().map(read).collect();
    Ok(Some((
        last.position,
        json!({"team_id": team, "entries": entries, "checkpoints": checkpoints}),
    )))
}
