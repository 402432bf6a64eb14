//! Finding the stretches of a trail that may hold a match, from the index of its blocks.

use std::ops::RangeInclusive;

use sea_orm::{
    ColumnTrait, Condition, ConnectionTrait, EntityTrait, Order, QueryFilter, QueryOrder,
    QuerySelect, Select,
};

use super::filter::Conditions;
use crate::Result;
use crate::kernel::access::Grant;
use crate::kernel::chain::blocks::{BLOCK, Series};
use crate::model::tables::audit_blocks;
use crate::model::tables::audit_blocks::Column::LastNumber;

impl Series {
    pub fn of(grant: &Grant) -> Self {
        Self {
            team: grant.team(),
            chain: grant.agent().ok().map(|agent| agent.0),
        }
    }

    fn blocks(self, wanted: Condition) -> Select<audit_blocks::Entity> {
        use audit_blocks::Column::{SeriesId, TeamId};
        audit_blocks::Entity::find()
            .filter(TeamId.eq(self.team))
            .filter(SeriesId.eq(self.id()))
            .filter(wanted)
    }

    pub async fn numbers(self, database: &impl ConnectionTrait) -> Result<RangeInclusive<i64>> {
        let end = |order| {
            let numbers = self.entries().select_only().column(self.number());
            numbers
                .order_by(self.number(), order)
                .into_tuple()
                .one(database)
        };
        Ok(end(Order::Asc).await?.unwrap_or(1)..=end(Order::Desc).await?.unwrap_or(0))
    }

    /// The first part of `unread`, from its start or from its end, that may hold a match. It is empty if none may.
    pub async fn next_stretch(
        self,
        database: &impl ConnectionTrait,
        wanted: &Conditions,
        unread: &RangeInclusive<i64>,
        descending: bool,
    ) -> Result<RangeInclusive<i64>> {
        let Some(on_blocks) = wanted.on_blocks() else {
            return Ok(unread.clone());
        };
        let first = *unread.start();
        let rest = after_full_blocks(*unread.end());
        if descending && !rest.is_empty() {
            return Ok(overlap(&rest, unread));
        }
        let fitting = self
            .blocks(on_blocks)
            .filter(LastNumber.between(first, rest.start() - 1));
        let fitting = fitting.order_by(
            LastNumber,
            if descending { Order::Desc } else { Order::Asc },
        );
        let end = fitting
            .select_only()
            .column(LastNumber)
            .into_tuple::<i64>()
            .one(database)
            .await?;
        Ok(overlap(
            &end.map_or(rest, |end| end - BLOCK + 1..=end),
            unread,
        ))
    }

    /// The numbers outside which nothing matches.
    pub async fn bounds(
        self,
        database: &impl ConnectionTrait,
        wanted: &Conditions,
    ) -> Result<RangeInclusive<i64>> {
        let all = self.numbers(database).await?;
        let Some(on_blocks) = wanted.on_blocks() else {
            return Ok(all);
        };
        let rest = after_full_blocks(*all.end());
        let ends = self
            .blocks(on_blocks)
            .select_only()
            .expr(LastNumber.min())
            .expr(LastNumber.max());
        let (first, last): (Option<i64>, Option<i64>) =
            ends.into_tuple().one(database).await?.unwrap_or_default();
        let in_rest = self
            .between(rest.clone())
            .filter(wanted.on_entries())
            .one(database)
            .await?
            .is_some();
        let last = if in_rest {
            *rest.end()
        } else {
            last.unwrap_or(0)
        };
        let first = first.map_or(*rest.start(), |end| end - BLOCK + 1);
        Ok(overlap(&all, &(first..=last)))
    }
}

fn after_full_blocks(last: i64) -> RangeInclusive<i64> {
    last - last % BLOCK + 1..=last
}

pub(super) fn overlap(
    one: &RangeInclusive<i64>,
    other: &RangeInclusive<i64>,
) -> RangeInclusive<i64> {
    Ord::max(*one.start(), *other.start())..=Ord::min(*one.end(), *other.end())
}
