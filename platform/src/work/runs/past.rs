//! The past run that a replay plays again, with its recorded results.

use sea_orm::{ColumnTrait, EntityTrait, QueryFilter};

use super::{Journal, Run, items};
use crate::model::ids::TeamId;
use crate::model::run_state::State;
use crate::model::tables::long_results;
use crate::model::transcript::Recorded;
use crate::{Platform, Result};

pub struct Past {
    pub run: Run,
    pub items: Vec<Recorded>,
    pub state: State,
    platform: Platform,
    team: TeamId,
}

impl Past {
    /// A task that a replay really delegates has no past of its own.
    pub(super) async fn of(journal: &Journal) -> Result<Option<Self>> {
        let Some(past) = journal
            .assignment()
            .past()
            .filter(|_| journal.parent().is_none())
        else {
            return Ok(None);
        };
        let platform = journal.platform.clone();
        let team = journal.team();
        let items = items::after(platform.db(), team, past.id, 0).await?;
        Ok(Some(Self {
            run: super::find(platform.db(), team, past.id).await?.into(),
            state: State::of(&items),
            items,
            platform,
            team,
        }))
    }

    /// The whole output of a call whose result was cut.
    pub async fn whole_result(&self, call: u32) -> Result<Option<String>> {
        let row = long_results::Entity::find_by_id((self.run.id, i64::from(call)))
            .filter(long_results::Column::TeamId.eq(self.team));
        Ok(row.one(self.platform.db()).await?.map(|row| row.content))
    }
}
