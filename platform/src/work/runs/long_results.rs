//! The whole of each tool result that was cut. It is kept beside the transcript, which is held in memory while a run
//! goes on.

use sea_orm::EntityTrait;

use crate::Result;
use crate::kernel::commit::Commit;
use crate::kernel::effect::PendingWrite;
use crate::kernel::permit::ToolPermit;
use crate::model::tables::long_results::{Entity, Model};

impl ToolPermit {
    /// The whole result of one of this run's own calls, if it was cut.
    pub async fn long_result(&self, call: u32) -> Result<Option<String>> {
        let found = Entity::find_by_id((self.lease.run, i64::from(call)))
            .one(self.grant.db())
            .await?;
        Ok(found.map(|row| row.content))
    }
}

impl PendingWrite for Model {
    async fn write(self, commit: &mut Commit) -> Result<()> {
        commit.insert(self).await
    }
}
