//! Prices, budgets and usage.

use delegant_platform::money::budgets::{self, Budget, Caps};
use delegant_platform::money::prices::{self, Price, Rates};
use delegant_platform::money::spend::{self, UsageLine, UsageQuery};
use delegant_platform::page::Paging;

use crate::http::path::{AgentOrTeam, Model};
use crate::http::{Answer, Body, Done, InTeam, List, One, Query};

pub async fn prices(InTeam(access): InTeam, Query(paging): Query<Paging>) -> Answer<List<Price>> {
    Ok(List(prices::list(&access, &paging).await?))
}

pub async fn price(InTeam(access): InTeam, Model(model): Model) -> Answer<One<Price>> {
    Ok(One(prices::get(&access, &model).await?))
}

pub async fn set_price(InTeam(access): InTeam, Model(model): Model, Body(rates): Body<Rates>) -> Answer<One<Price>> {
    Ok(One(prices::put(&access, &model, rates).await?))
}

pub async fn delete_price(InTeam(access): InTeam, Model(model): Model) -> Answer<Done> {
    prices::delete(&access, &model).await?;
    Ok(Done)
}

pub async fn budget(InTeam(access): InTeam, of: AgentOrTeam) -> Answer<One<Budget>> {
    Ok(One(budgets::get(&access, of.agent()).await?))
}

pub async fn set_budget(InTeam(access): InTeam, of: AgentOrTeam, Body(caps): Body<Caps>) -> Answer<One<Budget>> {
    Ok(One(budgets::put(&access, of.agent(), caps).await?))
}

pub async fn usage(
    InTeam(access): InTeam,
    Query(query): Query<UsageQuery>,
    Query(paging): Query<Paging>,
) -> Answer<List<UsageLine>> {
    Ok(List(paging.slice(spend::usage(&access, &query).await?)?))
}
