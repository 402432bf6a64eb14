//! Removing a team's oldest entries. Each chain's sealed head then says where the chain begins, so what remains still
//! verifies, and entries that anybody else removes are still missed.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use sea_orm::sea_query::ExprTrait;
use sea_orm::{ColumnTrait, ConnectionTrait, EntityTrait, QueryFilter, QueryOrder, QuerySelect};
use uuid::Uuid;

use super::verify::Walk;
use crate::Result;
use crate::kernel::access::Grant;
use crate::kernel::chain::blocks::{BLOCK, Series};
use crate::kernel::chain::{self, Head};
use crate::kernel::commit::Commit;
use crate::kernel::keys::Keys;
use crate::model::audit::Cut;
use crate::model::tables::audit_entries::Column;
use crate::model::tables::{audit_blocks, audit_chains, audit_entries};
use crate::model::time::Time;

const ENTRIES_PER_PIECE: u64 = 128;

/// Entries that have been checked, and can go in one commit.
pub(crate) struct Piece {
    all: Series,
    last_position: i64,
    /// For each of their chains, the entry after which it began and the one after which it will.
    chains: BTreeMap<Uuid, (i64, Cut)>,
}

impl Piece {
    /// The team's oldest entries, as far as they are from before that time and at no later position than that. They are
    /// checked first, because a cut that passed over a fault would vouch for it.
    pub async fn next(grant: &Grant, before: Time, last_position: i64) -> Result<Option<Self>> {
        let all = Series {
            team: grant.team(),
            chain: None,
        };
        let oldest = all
            .between(0..=last_position)
            .order_by_asc(Column::Position);
        let rows = oldest.limit(ENTRIES_PER_PIECE).all(grant.db()).await?;
        let keys = &grant.platform().keys;
        let mut walks = BTreeMap::new();
        let mut piece = None;
        for row in rows.iter().take_while(|row| row.time < before) {
            let (began_after, walk) = match walks.entry(row.chain_id) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => {
                    let walk = Walk::after(head(grant.db(), keys, row.chain_id).await?.cut());
                    new.insert((walk.seq(), walk))
                }
            };
            if row.seq <= *began_after {
                // Another node has cut the chain since the rows were read, and goes on by itself.
                return Ok(None);
            }
            let (_, entry) = walk.follow(row, keys).map_err(|fault| {
                chain::broken(format!("The chain {} is not whole. {fault}", row.chain_id))
            })?;
            let piece = piece.get_or_insert_with(|| Self {
                all,
                last_position: 0,
                chains: BTreeMap::new(),
            });
            piece.last_position = row.position;
            let cut = Cut {
                seq: entry.seq,
                hash: entry.hash,
                before,
            };
            piece.chains.insert(row.chain_id, (*began_after, cut));
        }
        Ok(piece)
    }

    /// Says whether the commit may be stored. It may not if another node has cut one of the chains meanwhile.
    pub async fn remove(self, commit: &Commit) -> Result<bool> {
        let keys = &commit.platform.keys;
        for (chain, (began_after, cut)) in self.chains {
            let head = head(commit, keys, chain).await?;
            if head.cut().map_or(0, |cut| cut.seq) != began_after {
                return Ok(false);
            }
            let gone = Column::ChainId
                .eq(chain)
                .and(Column::Seq.between(began_after + 1, cut.seq));
            audit_entries::Entity::delete_many()
                .filter(gone)
                .exec(commit)
                .await?;
            if cut.seq / BLOCK > began_after / BLOCK {
                drop_blocks(
                    commit,
                    Series {
                        chain: Some(chain),
                        ..self.all
                    },
                    cut.seq,
                )
                .await?;
            }
            commit.save(head.cut_at(cut, keys)).await?;
        }
        drop_blocks(commit, self.all, self.last_position).await?;
        Ok(true)
    }
}

async fn head(database: &impl ConnectionTrait, keys: &Keys, chain: Uuid) -> Result<Head> {
    let head = audit_chains::Entity::find_by_id(chain)
        .one(database)
        .await?;
    head.filter(|head| head.is_sealed(keys))
        .ok_or_else(|| chain::broken(format!("The head of audit chain {chain} was altered.")))
}

async fn drop_blocks(commit: &Commit, series: Series, last_gone: i64) -> Result<()> {
    use audit_blocks::Column::{LastNumber, SeriesId, TeamId};
    audit_blocks::Entity::delete_many()
        .filter(TeamId.eq(series.team))
        .filter(SeriesId.eq(series.id()))
        .filter(LastNumber.lte(last_gone))
        .exec(commit)
        .await?;
    Ok(())
}
