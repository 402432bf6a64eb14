//! The model that a team has chosen to judge its checks' rubrics.

use sea_orm::{ConnectionTrait, EntityTrait};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::kernel::access::Action;
use crate::kernel::commit::Commit;
use crate::model::audit::Event;
use crate::model::columns::table;
use crate::model::ids::TeamId;
use crate::model::text;
use crate::resources::providers::{self, MAX_MODEL_CHARS};
use crate::{Access, Error, ErrorKind, Result};

table!(judges "judges" { team_id: TeamId } {
    pub provider: Option<String>,
    pub model: Option<String>,
});

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Judge {
    /// `null` means the team's default.
    pub provider: Option<String>,
    /// `null` means the provider's default.
    pub model: Option<String>,
}

pub async fn get(access: &Access) -> Result<Judge> {
    let grant = access.on_team(Action::InspectTeam)?;
    of(grant.db(), grant.team()).await
}

pub async fn put(access: &Access, judge: Judge) -> Result<Judge> {
    let grant = access.on_team(Action::ManageTeam)?;
    let model = judge
        .model
        .map(|model| text::phrase("model", &model, MAX_MODEL_CHARS))
        .transpose()?;
    let mut commit = Commit::begin(&grant).await?;
    let provider = match judge.provider {
        None => None,
        Some(name) => match providers::find(&commit, grant.team(), &name).await {
            Err(absent) if absent.kind == ErrorKind::NotFound => {
                return Err(Error::invalid("provider", absent));
            }
            found => Some(found?.name.to_string()),
        },
    };
    commit
        .save(judges::Model {
            team_id: grant.team(),
            provider: provider.clone(),
            model: model.clone(),
        })
        .await?;
    commit.revise(grant.team())?;
    commit
        .finish(
            &grant,
            Event::JudgeUpdated {
                provider: provider.as_deref(),
                model: model.as_deref(),
            },
        )
        .await?;
    Ok(Judge { provider, model })
}

pub(crate) async fn of(database: &impl ConnectionTrait, team: TeamId) -> Result<Judge> {
    let row = judges::Entity::find_by_id(team).one(database).await?;
    Ok(row
        .map(|row| Judge {
            provider: row.provider,
            model: row.model,
        })
        .unwrap_or_default())
}
