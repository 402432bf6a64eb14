//! A coarse index over the audit trail. Each full block of entries gets one row that says which values occur in it, so
//! a filter reads only the blocks that can match. An index for each filter would cost every commit a page for each.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::ops::RangeInclusive;

use sea_orm::{
    ColumnTrait, Condition, ConnectionTrait, EntityTrait, IdenStatic, QueryFilter, QueryOrder, QuerySelect, Select,
};
use uuid::Uuid;

use super::Outcome;
use crate::Result;
use crate::access::Grant;
use crate::ids::TeamId;
use crate::store::Commit;
use crate::store::tables::audit_blocks;
use crate::store::tables::audit_entries::{self, Column};
use crate::time::Time;

const BLOCK: i64 = 1024;

/// A numbered series of entries: one chain by `seq`, or all of a team's by `position`.
#[derive(Clone, Copy)]
pub(super) struct Series {
    pub team: TeamId,
    pub chain: Option<Uuid>,
}

impl Series {
    pub fn of(grant: &Grant) -> Self {
        Self { team: grant.team(), chain: grant.agent().ok().map(|agent| agent.0) }
    }

    pub fn number(self) -> Column {
        if self.chain.is_some() { Column::Seq } else { Column::Position }
    }

    pub fn number_of(self, row: &audit_entries::Model) -> i64 {
        if self.chain.is_some() { row.seq } else { row.position }
    }

    fn entries(self) -> Select<audit_entries::Entity> {
        let own = self.chain.map_or_else(|| Column::TeamId.eq(self.team), |chain| Column::ChainId.eq(chain));
        audit_entries::Entity::find().filter(own)
    }

    pub fn between(self, numbers: RangeInclusive<i64>) -> Select<audit_entries::Entity> {
        self.entries().filter(self.number().between(*numbers.start(), *numbers.end()))
    }

    fn id(self) -> Uuid {
        self.chain.unwrap_or(Uuid::max())
    }

    /// The stretches that may hold a match, in rising order. `wanted` is a condition on blocks.
    pub async fn stretches(
        self,
        database: &impl ConnectionTrait,
        wanted: Option<Condition>,
    ) -> Result<Vec<RangeInclusive<i64>>> {
        let newest = self.entries().select_only().column(self.number()).order_by_desc(self.number());
        let Some(newest) = newest.into_tuple::<i64>().one(database).await? else { return Ok(Vec::new()) };
        let Some(wanted) = wanted else { return Ok(vec![1..=newest]) };

        use audit_blocks::Column::{LastNumber, SeriesId, TeamId};
        let indexed = newest - newest % BLOCK;
        let own = audit_blocks::Entity::find().filter(TeamId.eq(self.team)).filter(SeriesId.eq(self.id()));
        let fitting = own.filter(LastNumber.lte(indexed)).filter(wanted).order_by_asc(LastNumber);
        let ends: Vec<i64> = fitting.select_only().column(LastNumber).into_tuple().all(database).await?;
        let mut stretches = Vec::<RangeInclusive<i64>>::new();
        for next in ends.into_iter().map(|end| end - BLOCK + 1..=end).chain([indexed + 1..=newest]) {
            match stretches.last_mut() {
                Some(before) if before.end() + 1 == *next.start() => *before = *before.start()..=*next.end(),
                _ => stretches.push(next),
            }
        }
        Ok(stretches)
    }
}

/// How a block's row says that a value occurs in it.
pub(super) fn facet(column: Column, value: impl Display) -> String {
    format!("\n{}={value}", column.as_str())
}

/// The blocks that these new entries fill.
pub(super) fn filled_by(rows: &[audit_entries::Model]) -> Vec<(Series, i64)> {
    let both = |row: &audit_entries::Model| {
        [None, Some(row.chain_id)]
            .map(|chain| Series { team: row.team_id, chain })
            .map(|series| (series, series.number_of(row)))
    };
    rows.iter().flat_map(both).filter(|(_, number)| number % BLOCK == 0).collect()
}

pub(super) async fn index(commit: &Commit, series: Series, last: i64) -> Result<()> {
    type Kind = (String, Outcome, Option<Uuid>, Option<Uuid>, Option<String>, Time, Time);
    let columns = [Column::Action, Column::Outcome, Column::ActorId, Column::OnBehalfOf, Column::Tool];
    let block = series.between(last - BLOCK + 1..=last);
    let kinds = columns.into_iter().fold(block, QuerySelect::group_by).select_only().columns(columns);
    let kinds: Vec<Kind> = kinds.expr(Column::Time.min()).expr(Column::Time.max()).into_tuple().all(&**commit).await?;

    let mut facets = BTreeSet::new();
    for (action, outcome, actor, person, tool, ..) in &kinds {
        facets.extend([facet(Column::Action, action), facet(Column::Outcome, outcome)]);
        facets.extend(actor.map(|id| facet(Column::ActorId, id)));
        facets.extend(person.map(|id| facet(Column::OnBehalfOf, id)));
        facets.extend(tool.as_ref().map(|name| facet(Column::Tool, name)));
    }
    let row = audit_blocks::Model {
        team_id: series.team,
        series_id: series.id(),
        last_number: last,
        earliest: kinds.iter().map(|kind| kind.5).min().unwrap_or_default(),
        latest: kinds.iter().map(|kind| kind.6).max().unwrap_or_default(),
        facets: facets.into_iter().collect(),
    };
    commit.insert(row).await
}
