//! A swarm's board: items that its workers claim, each once, and may add to.
//!
//! Claiming and adding note the call that did them, so a call that is run again after a crash gets its first answer.

use sea_orm::{ColumnTrait, EntityTrait, PaginatorTrait, QueryFilter, QueryOrder, Select};

use crate::kernel::commit::Commit;
use crate::kernel::permit::ToolPermit;
use crate::kernel::store::{self, SameKey};
use crate::model::audit::Event;
use crate::model::ids::RunId;
use crate::model::tables::board_items::{self, Column};
use crate::model::text;
use crate::{Error, Result};

pub const MAX_ITEMS: usize = 500;
const MAX_ITEM_BYTES: usize = 16 * 1024;

pub struct BoardItem {
    pub number: i64,
    pub text: String,
    pub claimed_by: Option<RunId>,
}

impl From<board_items::Model> for BoardItem {
    fn from(row: board_items::Model) -> Self {
        Self {
            number: row.number,
            text: row.text,
            claimed_by: row.claimed_by,
        }
    }
}

pub fn check(texts: &[String]) -> Result<()> {
    texts
        .iter()
        .try_for_each(|item| text::message("item", item, MAX_ITEM_BYTES))
}

/// Adds items to the board of the parent's call `board`, and gives how many it then holds.
pub async fn add(permit: &ToolPermit, board: u32, texts: Vec<String>) -> Result<u64> {
    check(&texts)?;
    let mut commit = permit.begin().await?;
    let run = permit.lease.run;
    let call = i64::from(permit.call);
    let held = items(permit, board).count(&commit).await?;
    let by_this_call = items(permit, board)
        .filter(Column::AddedBy.eq(run))
        .filter(Column::AddedInCall.eq(call));
    if by_this_call.count(&commit).await? > 0 {
        return Ok(held);
    }
    let total = held + texts.len() as u64;
    if total > MAX_ITEMS as u64 {
        return Err(Error::invalid(
            "items",
            format!("A board holds at most {MAX_ITEMS} items, and this one has {held}."),
        ));
    }
    commit.record(&permit.grant, Event::BoardAdded { items: texts.len() });
    let rows = (held.cast_signed() + 1..)
        .zip(texts)
        .map(|(number, text)| board_items::Model {
            team_id: permit.lease.team,
            run_id: permit.lease.root,
            call: board.into(),
            number,
            text,
            added_by: Some(run),
            added_in_call: Some(call),
            claimed_by: None,
            claimed_in_call: None,
        });
    store::insert(&commit, rows.collect::<Vec<_>>(), SameKey::Fail).await?;
    commit.finish_if_recorded().await?;
    Ok(total)
}

/// Takes the oldest item that nobody has taken.
pub async fn claim(permit: &ToolPermit, board: u32) -> Result<Option<BoardItem>> {
    let (mut commit, run, call): (Commit, _, _) = (
        permit.begin().await?,
        permit.lease.run,
        i64::from(permit.call),
    );
    let by_this_call = items(permit, board)
        .filter(Column::ClaimedBy.eq(run))
        .filter(Column::ClaimedInCall.eq(call));
    if let Some(claimed) = by_this_call.one(&commit).await? {
        return Ok(Some(claimed.into()));
    }
    let open = items(permit, board)
        .filter(Column::ClaimedBy.is_null())
        .order_by_asc(Column::Number);
    let Some(item) = open.one(&commit).await? else {
        return Ok(None);
    };
    let item = board_items::Model {
        claimed_by: Some(run),
        claimed_in_call: Some(call),
        ..item
    };
    commit.save(item.clone()).await?;
    commit.record(&permit.grant, Event::BoardClaimed { item: item.number });
    commit.finish_if_recorded().await?;
    Ok(Some(item.into()))
}

pub async fn read(permit: &ToolPermit, board: u32) -> Result<Vec<BoardItem>> {
    let rows = items(permit, board)
        .order_by_asc(Column::Number)
        .all(permit.grant.db())
        .await?;
    Ok(rows.into_iter().map(BoardItem::from).collect())
}

fn items(permit: &ToolPermit, board: u32) -> Select<board_items::Entity> {
    board_items::Entity::find()
        .filter(Column::RunId.eq(permit.lease.root))
        .filter(Column::Call.eq(i64::from(board)))
}
