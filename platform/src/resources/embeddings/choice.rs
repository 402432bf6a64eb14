//! A team's choice of a provider's embedding model, in place of the built-in one.

use std::sync::Arc;

use sea_orm::{ConnectionTrait, EntityTrait};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::embedder::BATCH_PATIENCE;
use super::{Hosted, HostedModel};
use crate::kernel::access::{Action, Grant};
use crate::kernel::commit::Commit;
use crate::model::audit::Event;
use crate::model::columns::table;
use crate::model::endpoint::Api;
use crate::model::ids::TeamId;
use crate::model::text::{self, Name};
use crate::resources::providers::{self, MAX_MODEL_CHARS};
use crate::{Access, Error, ErrorKind, Platform, Result};

const MAX_DIMENSIONS: usize = 4096;

table!(embedding_choices "embedding_choices" { team_id: TeamId } {
    pub provider: Name,
    pub model: String,
    pub dimensions: Option<i64>,
});

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct EmbeddingChoice {
    /// `null` means the built-in model.
    pub provider: Option<String>,
    pub model: Option<String>,
    /// For a model that can give shorter vectors, which take less memory.
    pub dimensions: Option<i64>,
}

pub async fn get(access: &Access) -> Result<EmbeddingChoice> {
    let grant = access.on_team(Action::InspectTeam)?;
    of(grant.db(), grant.team()).await
}

pub(crate) async fn of(database: &impl ConnectionTrait, team: TeamId) -> Result<EmbeddingChoice> {
    let row = embedding_choices::Entity::find_by_id(team)
        .one(database)
        .await?;
    let choice = row.map(|row| EmbeddingChoice {
        provider: Some(row.provider.to_string()),
        model: Some(row.model),
        dimensions: row.dimensions,
    });
    Ok(choice.unwrap_or_default())
}

/// A provider's model is tried first, so that one which gives no embeddings is never chosen.
pub(crate) async fn set(grant: &Grant, choice: EmbeddingChoice) -> Result<EmbeddingChoice> {
    let team = grant.team();
    let row = match &choice.provider {
        Some(provider) => Some(tried(grant, provider, &choice).await?),
        None if choice == EmbeddingChoice::default() => None,
        None => {
            return Err(Error::invalid(
                "provider",
                "Choose the provider that has this model.",
            ));
        }
    };
    let mut commit = Commit::begin(grant).await?;
    embedding_choices::Entity::delete_by_id(team)
        .exec(&commit)
        .await?;
    if let Some(row) = row {
        providers::find(&commit, team, &row.provider).await?;
        commit.insert(row).await?;
    }
    let chosen = of(&commit, team).await?;
    commit.revise(team)?;
    let event = Event::EmbeddingsUpdated {
        provider: chosen.provider.as_deref(),
        model: chosen.model.as_deref(),
        dimensions: chosen.dimensions,
    };
    commit.finish(grant, event).await?;
    Ok(chosen)
}

async fn tried(
    grant: &Grant,
    provider: &str,
    choice: &EmbeddingChoice,
) -> Result<embedding_choices::Model> {
    let provider = match providers::find(grant.db(), grant.team(), provider).await {
        Err(absent) if absent.kind == ErrorKind::NotFound => {
            return Err(Error::invalid("provider", absent));
        }
        found => found?,
    };
    if provider.api == Api::Anthropic {
        return Err(Error::invalid(
            "provider",
            "Anthropic's format has no embeddings. Choose a provider with one of OpenAI's.",
        ));
    }
    if choice
        .dimensions
        .is_some_and(|dimensions| !(1..=MAX_DIMENSIONS as i64).contains(&dimensions))
    {
        return Err(Error::invalid(
            "dimensions",
            format!("A vector has 1 to {MAX_DIMENSIONS} dimensions."),
        ));
    }
    let row = embedding_choices::Model {
        team_id: grant.team(),
        provider: provider.name,
        model: text::phrase(
            "model",
            choice.model.as_deref().unwrap_or_default(),
            MAX_MODEL_CHARS,
        )?,
        dimensions: choice.dimensions,
    };
    let hosted = row.hosted(grant.platform()).await?;
    let vectors = hosted
        .embed(
            grant.platform(),
            grant.team(),
            &["A first text."],
            BATCH_PATIENCE,
        )
        .await?;
    if vectors
        .iter()
        .any(|vector| vector.coordinates().len() > MAX_DIMENSIONS)
    {
        return Err(Error::invalid(
            "dimensions",
            format!("Its vectors have over {MAX_DIMENSIONS} dimensions. Ask for fewer."),
        ));
    }
    Ok(row)
}

impl embedding_choices::Model {
    async fn hosted(&self, platform: &Platform) -> Result<Hosted> {
        let endpoint = providers::find(platform.db(), self.team_id, &self.provider)
            .await?
            .endpoint(platform)?;
        Ok(Hosted::new(HostedModel {
            endpoint,
            model: self.model.clone(),
            dimensions: self.dimensions,
        }))
    }
}

pub(crate) async fn hosted(platform: &Platform, team: TeamId) -> Result<Option<Arc<Hosted>>> {
    match embedding_choices::Entity::find_by_id(team)
        .one(platform.db())
        .await?
    {
        Some(row) => Ok(Some(Arc::new(row.hosted(platform).await?))),
        None => Ok(None),
    }
}
