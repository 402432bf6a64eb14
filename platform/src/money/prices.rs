//! What a team pays for each model: its own rates, or those of the public catalogue.

use std::collections::BTreeMap;

use sea_orm::{ColumnTrait, ConnectionTrait, EntityTrait, QueryFilter, Select};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use utoipa::ToSchema;
use uuid::Uuid;

use super::tariff::{Tariff, Variant};
use super::{Money, catalog};
use crate::access::{Action, Grant};
use crate::agents::{self, State};
use crate::ids::TeamId;
use crate::page::{Page, Paging};
use crate::providers::{self, MAX_MODEL_CHARS};
use crate::store::tables::prices::{self, Column};
use crate::store::{AsJson, Commit};
use crate::time::Time;
use crate::{Access, Error, Result, text};

const MAX_RATE: Money = Money(1_000_000_000_000);
const MAX_VARIANTS: usize = 20;
const MAX_THRESHOLD: u64 = 1_000_000_000;

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Price {
    pub model: String,
    /// For a price from the catalogue, today's rates for a short prompt.
    #[serde(flatten)]
    pub usual: Tariff,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub variants: Vec<Variant>,
    /// The provider in the public catalogue whose rates it follows, with their tiers and start dates.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub catalog: Option<String>,
}

impl Price {
    pub(crate) fn of(row: prices::Model, now: Time) -> Self {
        let prices::Model { model, input, output, cache_read, cache_write, variants, catalog, .. } = row;
        let listed = catalog.as_ref().and_then(|provider| catalog::tariff(provider, &model, 0, now));
        let usual = listed.unwrap_or(Tariff { input, output, cache_read, cache_write });
        Self { model, usual, variants: variants.0, catalog }
    }

    /// A model that has left the catalogue keeps the rates that it had when its price was taken.
    pub fn tariff(&self, input_tokens: u64, now: Time) -> Tariff {
        let particular = match &self.catalog {
            Some(provider) => catalog::tariff(provider, &self.model, input_tokens, now),
            None => Variant::choose(&self.variants, input_tokens, now).map(Variant::tariff),
        };
        particular.unwrap_or(self.usual)
    }
}

/// Dollars per million tokens. Cached tokens cost the same as other input unless they are priced.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Rates {
    pub input: Money,
    pub output: Money,
    pub cache_read: Option<Money>,
    pub cache_write: Option<Money>,
    /// Left out, they stay as they are.
    pub variants: Option<Vec<Variant>>,
}

/// A model that the team's agents may use, and that has no price.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct PriceOffer {
    pub model: String,
    /// `null` if the catalogue does not list the model.
    pub price: Option<Price>,
    /// The catalogue knows the provider's address, and not only the model's name.
    pub by_address: bool,
}

pub async fn put(access: &Access, model: &str, rates: Rates) -> Result<Price> {
    let grant = access.on_team(Action::ManageTeam)?;
    let model = text::phrase("model", model, MAX_MODEL_CHARS)?;
    let commit = Commit::begin(&grant).await?;
    let kept = find(&*commit, grant.team(), &model).await?.map(|row| row.variants.0);
    let usual = Tariff::new(rates.input, rates.output, rates.cache_read, rates.cache_write);
    save(commit, &grant, Price { model, usual, variants: rates.variants.or(kept).unwrap_or_default(), catalog: None })
        .await
}

/// Changes the variants of a price that is the team's own.
pub async fn vary(access: &Access, model: &str, change: impl FnOnce(&mut Vec<Variant>)) -> Result<Price> {
    let grant = access.on_team(Action::ManageTeam)?;
    let commit = Commit::begin(&grant).await?;
    let mut price = Price::of(existing(&*commit, grant.team(), model).await?, commit.now);
    if price.catalog.is_some() {
        return Err(Error::conflict("follows_catalog", "That price follows the catalogue. Set your own rates first."));
    }
    change(&mut price.variants);
    save(commit, &grant, price).await
}

pub async fn offers(access: &Access) -> Result<Vec<PriceOffer>> {
    let grant = access.on_team(Action::InspectTeam)?;
    let mut in_use = models_in_use(grant.db(), grant.team()).await?;
    for priced in of_team(grant.team()).all(grant.db()).await? {
        in_use.remove(&priced.model);
    }
    let now = grant.platform().clock.now();
    Ok(in_use.into_iter().map(|(model, base_url)| offer(model, &base_url, now)).collect())
}

/// Makes a model's price follow the catalogue.
pub async fn take_offer(access: &Access, model: &str) -> Result<Price> {
    let grant = access.on_team(Action::ManageTeam)?;
    let model = text::phrase("model", model, MAX_MODEL_CHARS)?;
    let base_url = models_in_use(grant.db(), grant.team()).await?.remove(&model).unwrap_or_default();
    let offered = offer(model.clone(), &base_url, grant.platform().clock.now()).price;
    let price = offered.ok_or_else(|| Error::not_found("model in the catalogue named", model))?;
    save(Commit::begin(&grant).await?, &grant, price).await
}

fn offer(model: String, base_url: &str, now: Time) -> PriceOffer {
    let at_address = catalog::provider_at(base_url, &model);
    let by_address = at_address.is_some();
    let price = at_address.or_else(|| catalog::maker_of(&model)).and_then(|provider| {
        let usual = catalog::tariff(&provider, &model, 0, now)?;
        Some(Price { model: model.clone(), usual, variants: Vec::new(), catalog: Some(provider) })
    });
    PriceOffer { model, price, by_address }
}

/// The base URL of a provider that serves each.
async fn models_in_use(database: &impl ConnectionTrait, team: TeamId) -> Result<BTreeMap<String, String>> {
    let providers = providers::of_team(team).all(database).await?;
    let mut in_use: BTreeMap<_, _> =
        providers.iter().map(|row| (row.default_model.clone(), row.base_url.clone())).collect();
    for agent in agents::of_team(team).all(database).await?.into_iter().filter(|agent| agent.state != State::Archived) {
        let own = providers.iter().find(|row| agent.provider.as_ref().map_or(row.is_default, |name| *name == row.name));
        let Some(provider) = own else { continue };
        in_use
            .extend(agent.model.into_iter().chain(agent.task_models.0).map(|model| (model, provider.base_url.clone())));
    }
    Ok(in_use)
}

async fn save(mut commit: Commit, grant: &Grant, price: Price) -> Result<Price> {
    check(&price)?;
    let Price { model, usual, variants, catalog } = price.clone();
    let mut detail = json!({"model": model, "micros_per_million": in_micros(&usual)});
    if !variants.is_empty() {
        let recorded = |variant: &Variant| json!({"above_tokens": variant.above_tokens, "from": variant.from, "micros_per_million": in_micros(&variant.tariff())});
        detail["variants"] = variants.iter().map(recorded).collect();
    }
    if let Some(provider) = &catalog {
        detail["catalog"] = json!(provider);
    }
    let id = find(&*commit, grant.team(), &model).await?.map_or_else(Uuid::now_v7, |row| row.id);
    let Tariff { input, output, cache_read, cache_write } = usual;
    let variants = AsJson(variants);
    let row =
        prices::Model { id, team_id: grant.team(), model, input, output, cache_read, cache_write, variants, catalog };
    commit.save(row).await?;
    commit.revise(grant.team())?;
    commit.record(grant, "price.updated", detail);
    commit.finish().await?;
    Ok(price)
}

fn check(price: &Price) -> Result<()> {
    if price.variants.len() > MAX_VARIANTS {
        return Err(Error::invalid("variants", format!("A price has at most {MAX_VARIANTS} variants.")));
    }
    if price.variants.iter().any(|variant| variant.above_tokens.is_none() && variant.from.is_none()) {
        return Err(Error::invalid(
            "above_tokens",
            "Say above how many tokens, or from which date, the other rates hold.",
        ));
    }
    if price.variants.iter().any(|variant| variant.above_tokens > Some(MAX_THRESHOLD)) {
        return Err(Error::invalid("above_tokens", format!("above_tokens is at most {MAX_THRESHOLD}.")));
    }
    let tariffs = price.variants.iter().map(Variant::tariff).chain([price.usual]);
    match tariffs.flat_map(|tariff| tariff.by_name()).find(|(_, rate)| *rate > MAX_RATE) {
        Some((field, _)) => Err(Error::invalid(field, "A price is at most 1,000,000 dollars per million tokens.")),
        None => Ok(()),
    }
}

fn in_micros(tariff: &Tariff) -> Map<String, Value> {
    tariff.by_name().into_iter().map(|(name, rate)| (name.to_owned(), rate.0.into())).collect()
}

pub async fn delete(access: &Access, model: &str) -> Result<()> {
    let grant = access.on_team(Action::ManageTeam)?;
    let mut commit = Commit::begin(&grant).await?;
    let row = existing(&*commit, grant.team(), model).await?;
    prices::Entity::delete_by_id(row.id).exec(&*commit).await?;
    commit.revise(grant.team())?;
    commit.record(&grant, "price.deleted", json!({"model": row.model}));
    commit.finish().await
}

pub async fn get(access: &Access, model: &str) -> Result<Price> {
    let grant = access.on_team(Action::InspectTeam)?;
    Ok(Price::of(existing(grant.db(), grant.team(), model).await?, grant.platform().clock.now()))
}

pub async fn list(access: &Access, paging: &Paging) -> Result<Page<Price>> {
    let grant = access.on_team(Action::InspectTeam)?;
    let rows = paging.fetch(grant.db(), of_team(grant.team()), Column::Id, |row| row.id).await?;
    Ok(rows.map(|row| Price::of(row, grant.platform().clock.now())))
}

pub(crate) fn of_team(team: TeamId) -> Select<prices::Entity> {
    prices::Entity::find().filter(Column::TeamId.eq(team))
}

async fn find(database: &impl ConnectionTrait, team: TeamId, model: &str) -> Result<Option<prices::Model>> {
    Ok(of_team(team).filter(Column::Model.eq(text::storable(model))).one(database).await?)
}

async fn existing(database: &impl ConnectionTrait, team: TeamId, model: &str) -> Result<prices::Model> {
    find(database, team, model).await?.ok_or_else(|| Error::not_found("price for the model", model))
}
