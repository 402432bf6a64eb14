//! The catalogue's prices for the models that a team's agents use.

use std::collections::BTreeMap;

use sea_orm::ConnectionTrait;
use serde::Serialize;
use utoipa::ToSchema;

use crate::kernel::access::Action;
use crate::kernel::commit::Commit;
use crate::model::agents::State;
use crate::model::ids::TeamId;
use crate::model::text;
use crate::model::time::Time;
use crate::resources::prices::{Price, catalog, of_team, save};
use crate::resources::providers::{self, MAX_MODEL_CHARS};
use crate::{Access, Error, Result, agents};

/// A model that the team's agents may use, and that has no price.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct PriceOffer {
    pub model: String,
    /// `null` if the catalogue does not list the model.
    pub price: Option<Price>,
    /// The catalogue knows the provider's address, and not only the model's name.
    pub by_address: bool,
}

pub async fn offers(access: &Access) -> Result<Vec<PriceOffer>> {
    let grant = access.on_team(Action::InspectTeam)?;
    let mut in_use = models_in_use(grant.db(), grant.team()).await?;
    for priced in of_team(grant.team()).all(grant.db()).await? {
        in_use.remove(&priced.model);
    }
    let now = grant.platform().clock.now();
    Ok(in_use
        .into_iter()
        .map(|(model, base_url)| offer(model, &base_url, now))
        .collect())
}

/// Makes a model's price follow the catalogue.
pub async fn take_offer(access: &Access, model: &str) -> Result<Price> {
    let grant = access.on_team(Action::ManageTeam)?;
    let model = text::phrase("model", model, MAX_MODEL_CHARS)?;
    let base_url = models_in_use(grant.db(), grant.team())
        .await?
        .remove(&model)
        .unwrap_or_default();
    let offered = offer(model.clone(), &base_url, grant.platform().clock.now()).price;
    let price = offered.ok_or_else(|| Error::not_found("model in the catalogue named", model))?;
    save(Commit::begin(&grant).await?, &grant, price).await
}

/// Adds a provider, and says whether its model got the list price. It does if it has none and the catalogue knows the address.
pub async fn add_provider(
    access: &Access,
    new: providers::NewProvider,
) -> Result<(providers::Provider, bool)> {
    let provider = providers::create(access, new).await?;
    let is_listed = offers(access)
        .await?
        .iter()
        .any(|offer| offer.model == provider.default_model && offer.by_address);
    if is_listed {
        take_offer(access, &provider.default_model).await?;
    }
    Ok((provider, is_listed))
}

fn offer(model: String, base_url: &str, now: Time) -> PriceOffer {
    let at_address = catalog::provider_at(base_url, &model);
    let by_address = at_address.is_some();
    let price = at_address
        .or_else(|| catalog::maker_of(&model))
        .and_then(|provider| {
            let usual = catalog::tariff(&provider, &model, 0, now)?;
            Some(Price {
                model: model.clone(),
                usual,
                variants: Vec::new(),
                catalog: Some(provider),
            })
        });
    PriceOffer {
        model,
        price,
        by_address,
    }
}

/// The base URL of a provider that serves each.
async fn models_in_use(
    database: &impl ConnectionTrait,
    team: TeamId,
) -> Result<BTreeMap<String, String>> {
    let providers = providers::of_team(team).all(database).await?;
    let mut in_use: BTreeMap<_, _> = providers
        .iter()
        .map(|row| (row.default_model.clone(), row.base_url.clone()))
        .collect();
    for agent in agents::of_team(team)
        .all(database)
        .await?
        .into_iter()
        .filter(|agent| agent.state != State::Archived)
    {
        let own = providers.iter().find(|row| {
            agent
                .provider
                .as_ref()
                .map_or(row.is_default, |name| *name == row.name)
        });
        let Some(provider) = own else { continue };
        in_use.extend(
            agent
                .model
                .into_iter()
                .chain(agent.task_models.0)
                .map(|model| (model, provider.base_url.clone())),
        );
    }
    Ok(in_use)
}
