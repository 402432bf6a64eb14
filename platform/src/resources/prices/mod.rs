//! What a team pays for each model: its own rates, or those of the public catalogue.

pub(crate) mod catalog;

use std::collections::BTreeMap;

use sea_orm::{ColumnTrait, ConnectionTrait, EntityTrait, QueryFilter, Select};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

use crate::kernel::access::{Action, Grant};
use crate::kernel::commit::Commit;
use crate::model::audit::Event;
use crate::model::audit::details::VariantDetail;
use crate::model::columns::AsJson;
use crate::model::ids::TeamId;
use crate::model::money::Money;
use crate::model::money::tariff::{Tariff, Variant};
use crate::model::page::{Page, Paging};
use crate::model::tables::prices::{self, Column};
use crate::model::text;
use crate::model::time::Time;
use crate::resources::providers::MAX_MODEL_CHARS;
use crate::{Access, Error, Result};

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
        let prices::Model {
            model,
            input,
            output,
            cache_read,
            cache_write,
            variants,
            catalog,
            ..
        } = row;
        let listed = catalog
            .as_ref()
            .and_then(|provider| catalog::tariff(provider, &model, 0, now));
        let usual = listed.unwrap_or(Tariff {
            input,
            output,
            cache_read,
            cache_write,
        });
        Self {
            model,
            usual,
            variants: variants.0,
            catalog,
        }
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

pub async fn put(access: &Access, model: &str, rates: Rates) -> Result<Price> {
    let grant = access.on_team(Action::ManageTeam)?;
    let model = text::phrase("model", model, MAX_MODEL_CHARS)?;
    let commit = Commit::begin(&grant).await?;
    let kept = find(&commit, grant.team(), &model)
        .await?
        .map(|row| row.variants.0);
    let usual = Tariff::new(
        rates.input,
        rates.output,
        rates.cache_read,
        rates.cache_write,
    );
    save(
        commit,
        &grant,
        Price {
            model,
            usual,
            variants: rates.variants.or(kept).unwrap_or_default(),
            catalog: None,
        },
    )
    .await
}

/// Changes the variants of a price that is the team's own.
pub async fn vary(
    access: &Access,
    model: &str,
    change: impl FnOnce(&mut Vec<Variant>),
) -> Result<Price> {
    let grant = access.on_team(Action::ManageTeam)?;
    let commit = Commit::begin(&grant).await?;
    let mut price = Price::of(existing(&commit, grant.team(), model).await?, commit.now);
    if price.catalog.is_some() {
        return Err(Error::conflict(
            "follows_catalog",
            "That price follows the catalogue. Set your own rates first.",
        ));
    }
    change(&mut price.variants);
    save(commit, &grant, price).await
}

pub(crate) async fn save(mut commit: Commit, grant: &Grant, price: Price) -> Result<Price> {
    check(&price)?;
    let Price {
        model,
        usual,
        variants,
        catalog,
    } = price.clone();
    let recorded = |variant: &Variant| VariantDetail {
        above_tokens: variant.above_tokens,
        from: variant.from,
        micros_per_million: in_micros(&variant.tariff()),
    };
    let event = Event::PriceUpdated {
        model: &price.model,
        micros_per_million: in_micros(&usual),
        variants: variants.iter().map(recorded).collect(),
        catalog: price.catalog.as_deref(),
    };
    let id = find(&commit, grant.team(), &model)
        .await?
        .map_or_else(Uuid::now_v7, |row| row.id);
    let Tariff {
        input,
        output,
        cache_read,
        cache_write,
    } = usual;
    let variants = AsJson(variants);
    let row = prices::Model {
        id,
        team_id: grant.team(),
        model,
        input,
        output,
        cache_read,
        cache_write,
        variants,
        catalog,
    };
    commit.save(row).await?;
    commit.revise(grant.team())?;
    commit.finish(grant, event).await?;
    Ok(price)
}

fn check(price: &Price) -> Result<()> {
    if price.variants.len() > MAX_VARIANTS {
        return Err(Error::invalid(
            "variants",
            format!("A price has at most {MAX_VARIANTS} variants."),
        ));
    }
    if price
        .variants
        .iter()
        .any(|variant| variant.above_tokens.is_none() && variant.from.is_none())
    {
        return Err(Error::invalid(
            "above_tokens",
            "Say above how many tokens, or from which date, the other rates hold.",
        ));
    }
    if price
        .variants
        .iter()
        .any(|variant| variant.above_tokens > Some(MAX_THRESHOLD))
    {
        return Err(Error::invalid(
            "above_tokens",
            format!("above_tokens is at most {MAX_THRESHOLD}."),
        ));
    }
    let tariffs = price
        .variants
        .iter()
        .map(Variant::tariff)
        .chain([price.usual]);
    match tariffs
        .flat_map(|tariff| tariff.by_name())
        .find(|(_, rate)| *rate > MAX_RATE)
    {
        Some((field, _)) => Err(Error::invalid(
            field,
            "A price is at most 1,000,000 dollars per million tokens.",
        )),
        None => Ok(()),
    }
}

fn in_micros(tariff: &Tariff) -> BTreeMap<&'static str, i64> {
    tariff
        .by_name()
        .into_iter()
        .map(|(name, rate)| (name, rate.0))
        .collect()
}

pub async fn delete(access: &Access, model: &str) -> Result<()> {
    let grant = access.on_team(Action::ManageTeam)?;
    let mut commit = Commit::begin(&grant).await?;
    let row = existing(&commit, grant.team(), model).await?;
    prices::Entity::delete_by_id(row.id).exec(&commit).await?;
    commit.revise(grant.team())?;
    commit
        .finish(&grant, Event::PriceDeleted { model: &row.model })
        .await
}

pub async fn get(access: &Access, model: &str) -> Result<Price> {
    let grant = access.on_team(Action::InspectTeam)?;
    Ok(Price::of(
        existing(grant.db(), grant.team(), model).await?,
        grant.platform().clock.now(),
    ))
}

pub async fn list(access: &Access, paging: &Paging) -> Result<Page<Price>> {
    let grant = access.on_team(Action::InspectTeam)?;
    let rows = paging
        .fetch(grant.db(), of_team(grant.team()), Column::Id, |row| row.id)
        .await?;
    Ok(rows.map(|row| Price::of(row, grant.platform().clock.now())))
}

pub(crate) fn of_team(team: TeamId) -> Select<prices::Entity> {
    prices::Entity::find().filter(Column::TeamId.eq(team))
}

async fn find(
    database: &impl ConnectionTrait,
    team: TeamId,
    model: &str,
) -> Result<Option<prices::Model>> {
    Ok(of_team(team)
        .filter(Column::Model.eq(text::storable(model)))
        .one(database)
        .await?)
}

async fn existing(
    database: &impl ConnectionTrait,
    team: TeamId,
    model: &str,
) -> Result<prices::Model> {
    find(database, team, model)
        .await?
        .ok_or_else(|| Error::not_found("price for the model", model))
}
