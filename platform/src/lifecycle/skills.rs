//! Deleting a skill, and its grants.

use super::grants;
use crate::kernel::access::{Action, Grant};
use crate::kernel::commit::Commit;
use crate::resources::skills;
use crate::{Access, Result};

pub async fn delete(access: &Access, name: &str) -> Result<()> {
    let grant = access.on_team(Action::ManageTeam)?;
    let mut commit = Commit::begin(&grant).await?;
    remove(&mut commit, &grant, name).await?;
    commit.finish_if_recorded().await
}

pub(crate) async fn remove(commit: &mut Commit, grant: &Grant, name: &str) -> Result<()> {
    skills::remove(commit, grant, name).await?;
    grants::change(commit, grant, "skills", |agent| {
        grants::without(&mut agent.skills.0, name.trim())
    })
    .await
}
