//! A coarse index over the audit trail. Each full block of entries gets one row that says which values occur in it, so
//! a filter reads only the blocks that can match. An index for each filter would cost every commit a page for each.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::ops::RangeInclusive;

use sea_orm::{
    ColumnTrait, DatabaseTransaction, EntityTrait, IdenStatic, QueryFilter, QuerySelect, Select,
};
use uuid::Uuid;

use crate::Result;
use crate::kernel::store::{self, SameKey};
use crate::model::audit::Outcome;
use crate::model::ids::TeamId;
use crate::model::tables::audit_blocks;
use crate::model::tables::audit_entries::{self, Column};
use crate::model::time::Time;

pub(crate) const BLOCK: i64 = 1024;

/// A numbered series of entries: one chain by `seq`, or all of a team's by `position`.
#[derive(Clone, Copy)]
pub(crate) struct Series {
    pub team: TeamId,
    pub chain: Option<Uuid>,
}

impl Series {
    pub fn number(self) -> Column {
        if self.chain.is_some() {
            Column::Seq
        } else {
            Column::Position
        }
    }

    pub fn number_of(self, row: &audit_entries::Model) -> i64 {
        if self.chain.is_some() {
            row.seq
        } else {
            row.position
        }
    }

    pub(crate) fn entries(self) -> Select<audit_entries::Entity> {
        let own = self.chain.map_or_else(
            || Column::TeamId.eq(self.team),
            |chain| Column::ChainId.eq(chain),
        );
        audit_entries::Entity::find().filter(own)
    }

    pub fn between(self, numbers: RangeInclusive<i64>) -> Select<audit_entries::Entity> {
        self.entries()
            .filter(self.number().between(*numbers.start(), *numbers.end()))
    }

    pub(crate) fn id(self) -> Uuid {
        self.chain.unwrap_or(Uuid::max())
    }
}

/// How a block's row says that a value occurs in it.
pub(crate) fn facet(column: Column, value: impl Display) -> String {
    format!("\n{}={value}", column.as_str())
}

/// The blocks that these new entries fill.
pub(crate) fn filled_by(rows: &[audit_entries::Model]) -> Vec<(Series, i64)> {
    let both = |row: &audit_entries::Model| {
        [None, Some(row.chain_id)]
            .map(|chain| Series {
                team: row.team_id,
                chain,
            })
            .map(|series| (series, series.number_of(row)))
    };
    rows.iter()
        .flat_map(both)
        .filter(|(_, number)| number % BLOCK == 0)
        .collect()
}

pub(crate) async fn index(
    transaction: &DatabaseTransaction,
    series: Series,
    last: i64,
) -> Result<()> {
    type Kind = (
        String,
        Outcome,
        Option<Uuid>,
        Option<Uuid>,
        Option<String>,
        Time,
        Time,
    );
    let columns = [
        Column::Action,
        Column::Outcome,
        Column::ActorId,
        Column::OnBehalfOf,
        Column::Tool,
    ];
    let block = series.between(last - BLOCK + 1..=last);
    let kinds = columns
        .into_iter()
        .fold(block, QuerySelect::group_by)
        .select_only()
        .columns(columns);
    let kinds: Vec<Kind> = kinds
        .expr(Column::Time.min())
        .expr(Column::Time.max())
        .into_tuple()
        .all(transaction)
        .await?;

    let mut facets = BTreeSet::new();
    for (action, outcome, actor, person, tool, ..) in &kinds {
        facets.extend([
            facet(Column::Action, action),
            facet(Column::Outcome, outcome),
        ]);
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
    store::insert(transaction, [row], SameKey::Fail).await
}
