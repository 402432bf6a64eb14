//! What a team pays for each model. None is built in, because prices change and differ by contract.

use sea_orm::{ColumnTrait, ConnectionTrait, EntityTrait, QueryFilter, Select};
use serde::{Deserialize, Serialize};
use serde_json::json;
use utoipa::ToSchema;
use uuid::Uuid;

use super::Money;
use crate::access::Action;
use crate::ids::TeamId;
use crate::page::{Page, Paging};
use crate::providers::MAX_MODEL_CHARS;
use crate::reply::Tokens;
use crate::store::Commit;
use crate::store::tables::prices::{self, Column};
use crate::{Access, Error, Result, text};

const MILLION: u128 = 1_000_000;
const MAX_RATE: Money = Money(1_000_000_000_000);

/// Dollars per million tokens.
#[derive(Clone, Debug, Default, Serialize, ToSchema)]
pub struct Price {
    pub model: String,
    pub input: Money,
    pub output: Money,
    pub cache_read: Money,
    pub cache_write: Money,
}

impl From<prices::Model> for Price {
    fn from(row: prices::Model) -> Self {
        let prices::Model { model, input, output, cache_read, cache_write, .. } = row;
        Self { model, input, output, cache_read, cache_write }
    }
}

impl Price {
    /// Rounded up, so that many small calls are never free.
    pub fn of(&self, tokens: Tokens) -> Money {
        let fresh = tokens.input.saturating_sub(tokens.cache_read).saturating_sub(tokens.cache_write);
        let parts = [
            (fresh, self.input),
            (tokens.output, self.output),
            (tokens.cache_read, self.cache_read),
            (tokens.cache_write, self.cache_write),
        ];
        let sum: u128 = parts.iter().map(|(count, rate)| u128::from(*count) * u128::from(rate.0.unsigned_abs())).sum();
        Money(i64::try_from(sum.div_ceil(MILLION)).unwrap_or(i64::MAX))
    }

    /// The most that a call can cost, since nobody knows beforehand what the cache will do.
    pub(crate) fn at_most(&self, input: u64, output: u64) -> Money {
        let dearest = Self { input: self.input.max(self.cache_read).max(self.cache_write), ..self.clone() };
        dearest.of(Tokens { input, output, ..Tokens::default() })
    }

    /// How many output tokens an amount pays for.
    pub(crate) fn output_for(&self, amount: Money) -> u64 {
        let tokens =
            (u128::from(amount.0.max(0).unsigned_abs()) * MILLION).checked_div(self.output.0.unsigned_abs().into());
        tokens.and_then(|tokens| u64::try_from(tokens).ok()).unwrap_or(u64::MAX)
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
}

pub async fn put(access: &Access, model: &str, rates: Rates) -> Result<Price> {
    let grant = access.on_team(Action::ManageTeam)?;
    let model = text::phrase("model", model, MAX_MODEL_CHARS)?;
    let (input, output) = (rates.input, rates.output);
    let (cache_read, cache_write) = (rates.cache_read.unwrap_or(input), rates.cache_write.unwrap_or(input));
    let named = [("input", input), ("output", output), ("cache_read", cache_read), ("cache_write", cache_write)];
    if let Some((field, _)) = named.iter().find(|(_, rate)| *rate > MAX_RATE) {
        return Err(Error::invalid(field, "A price is at most 1,000,000 dollars per million tokens."));
    }
    let mut commit = Commit::begin(&grant).await?;
    let id = find(&*commit, grant.team(), &model).await?.map_or_else(Uuid::now_v7, |row| row.id);
    let row = prices::Model { id, team_id: grant.team(), model, input, output, cache_read, cache_write };
    commit.save(row.clone()).await?;
    commit.revise(grant.team())?;
    let micros: serde_json::Map<_, _> = named.iter().map(|(name, rate)| ((*name).to_owned(), rate.0.into())).collect();
    commit.record(&grant, "price.updated", json!({"model": row.model, "micros_per_million": micros}));
    commit.finish().await?;
    Ok(row.into())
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
    Ok(existing(grant.db(), grant.team(), model).await?.into())
}

pub async fn list(access: &Access, paging: &Paging) -> Result<Page<Price>> {
    let grant = access.on_team(Action::InspectTeam)?;
    Ok(paging.fetch(grant.db(), of_team(grant.team()), Column::Id, |row| row.id).await?.map(Price::from))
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
