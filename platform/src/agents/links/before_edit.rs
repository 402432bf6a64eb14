//! What a parent's links said before their latest edit, so that the routing tests can show what that edit changed.

use sea_orm::{ColumnTrait, ConnectionTrait, EntityTrait, QueryFilter};

use self::links_before_edit::{Column, Entity, Model};
use crate::Result;
use crate::kernel::commit::Commit;
use crate::kernel::store;
use crate::model::agents::Agent;
use crate::model::columns::{AsJson, natural_key, table};
use crate::model::ids::{AgentId, TeamId};
use crate::model::tables::links;
use crate::model::text::Name;

table!(links_before_edit "links_before_edit" { parent_id: AgentId, subagent: Name } {
    pub team_id: TeamId,
    pub serial: i64,
    pub capability: Option<String>,
    pub examples: AsJson<Vec<String>>,
});
natural_key!(Name);

/// Notes a link that is about to change. All the changes of one commit are one edit.
pub(crate) async fn keep(
    commit: &mut Commit,
    parent: &Agent,
    subagent: &Agent,
    link: Option<&links::Model>,
) -> Result<()> {
    let serial = commit.serial(parent.team_id)?;
    let older = Entity::delete_many()
        .filter(Column::ParentId.eq(parent.id))
        .filter(Column::Serial.ne(serial));
    older.exec(commit).await?;
    let row = Model {
        parent_id: parent.id,
        subagent: subagent.name.clone(),
        team_id: parent.team_id,
        serial,
        capability: link.map(|link| link.capability.clone()),
        examples: link.map_or(AsJson(Vec::new()), |link| link.examples.clone()),
    };
    store::insert(commit, [row], store::SameKey::Keep).await
}

pub(crate) async fn of(database: &impl ConnectionTrait, parent: &Agent) -> Result<Vec<Model>> {
    Ok(Entity::find()
        .filter(Column::ParentId.eq(parent.id))
        .all(database)
        .await?)
}
