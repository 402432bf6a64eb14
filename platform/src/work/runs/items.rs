//! Storing and reading the items of a transcript.

use sea_orm::{ColumnTrait, ConnectionTrait, EntityTrait, QueryFilter, QueryOrder, Select};

use crate::model::ids::{RunId, TeamId};
use crate::model::tables::transcript_items::{self, Column};
use crate::model::transcript::{Content, Item, Recorded, Source};
use crate::{Error, Result};

/// The version of an item's JSON. A change that an older node could not read needs a new one.
const FORMAT: i64 = 2;

impl Recorded {
    pub(super) fn row(&self, team: TeamId, run: RunId) -> Result<transcript_items::Model> {
        let item = serde_json::to_string(&self.item)?;
        Ok(transcript_items::Model {
            team_id: team,
            run_id: run,
            seq: self.seq,
            time: self.time,
            format: FORMAT,
            item,
        })
    }

    pub(super) fn from_row(row: transcript_items::Model) -> Result<Self> {
        must_know(row.format)?;
        Ok(Self {
            seq: row.seq,
            time: row.time,
            item: serde_json::from_str(&row.item)?,
        })
    }
}

pub(super) fn must_know(format: i64) -> Result<()> {
    let newer = || {
        Error::internal(format!(
            "a transcript was written in format {format} by a newer version"
        ))
    };
    if format <= FORMAT {
        Ok(())
    } else {
        Err(newer())
    }
}

pub(super) fn of_run(team: TeamId, run: RunId) -> Select<transcript_items::Entity> {
    transcript_items::Entity::find()
        .filter(Column::TeamId.eq(team))
        .filter(Column::RunId.eq(run))
}

/// What a person or a parent asked of a run, unless that was erased or the run began otherwise.
pub(crate) async fn input(
    database: &impl ConnectionTrait,
    team: TeamId,
    run: RunId,
) -> Result<Option<Content>> {
    let first = of_run(team, run)
        .filter(Column::Seq.eq(1))
        .one(database)
        .await?;
    Ok(match first.map(Recorded::from_row).transpose()? {
        Some(Recorded {
            item:
                Item::Message {
                    source: Source::Input,
                    content,
                },
            ..
        }) => Some(content),
        _ => None,
    })
}

pub(crate) async fn after(
    database: &impl ConnectionTrait,
    team: TeamId,
    run: RunId,
    seq: i64,
) -> Result<Vec<Recorded>> {
    let rows = of_run(team, run)
        .filter(Column::Seq.gt(seq))
        .order_by_asc(Column::Seq)
        .all(database)
        .await?;
    rows.into_iter().map(Recorded::from_row).collect()
}
