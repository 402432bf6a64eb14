//! Taking from every agent what is being deleted, so that a later thing of the same name starts with no grant.

use serde_json::Value;

use crate::kernel::access::Grant;
use crate::kernel::commit::Commit;
use crate::model::audit::Event;
use crate::model::audit::details::SettingValues;
use crate::model::tables;
use crate::{Result, agents};

/// `take` gives what is left of the setting, if it took or changed anything.
pub(super) async fn change(
    commit: &mut Commit,
    grant: &Grant,
    setting: &str,
    take: impl Fn(&mut tables::agents::Model) -> Option<Value>,
) -> Result<()> {
    for mut agent in agents::of_team(grant.team()).all(commit).await? {
        if let Some(left) = take(&mut agent) {
            let changed = SettingValues::from_iter([(setting.to_owned(), left)]);
            commit.record(&grant.about(agent.id), Event::AgentUpdated(changed));
            agents::versioning::note_change(commit, grant, agent.id);
            commit.save(agent).await?;
        }
    }
    commit.revise(grant.team()).map(drop)
}

/// For a setting that is a list of names.
pub(super) fn without(names: &mut Vec<crate::model::text::Name>, gone: &str) -> Option<Value> {
    names.remove(names.iter().position(|name| **name == *gone)?);
    Some(serde_json::json!(names))
}
