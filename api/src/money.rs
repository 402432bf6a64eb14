//! Prices and usage.

use delegant_platform::lifecycle;
use delegant_platform::lifecycle::price_offers::PriceOffer;
use delegant_platform::model::page::Paging;
use delegant_platform::resources::prices::{self, Price, Rates};
use delegant_platform::work::spend::{self, UsageLine, UsageQuery};

use crate::http::path::Model;
use crate::http::{Answer, Body, Done, InTeam, List, One, Query};

pub async fn prices(InTeam(access): InTeam, Query(paging): Query<Paging>) -> Answer<List<Price>> {
    Ok(List(prices::list(&access, &paging).await?))
}

pub async fn price(InTeam(access): InTeam, Model(model): Model) -> Answer<One<Price>> {
    Ok(One(prices::get(&access, &model).await?))
}

pub async fn set_price(
    InTeam(access): InTeam,
    Model(model): Model,
    Body(rates): Body<Rates>,
) -> Answer<One<Price>> {
    Ok(One(prices::put(&access, &model, rates).await?))
}

pub async fn delete_price(InTeam(access): InTeam, Model(model): Model) -> Answer<Done> {
    prices::delete(&access, &model).await?;
    Ok(Done)
}

pub async fn offers(
    InTeam(access): InTeam,
    Query(paging): Query<Paging>,
) -> Answer<List<PriceOffer>> {
    Ok(List(
        paging.slice(lifecycle::price_offers::offers(&access).await?)?,
    ))
}

pub async fn take_offer(InTeam(access): InTeam, Model(model): Model) -> Answer<One<Price>> {
    Ok(One(
        lifecycle::price_offers::take_offer(&access, &model).await?
    ))
}

pub async fn usage(
    InTeam(access): InTeam,
    Query(query): Query<UsageQuery>,
    Query(paging): Query<Paging>,
) -> Answer<List<UsageLine>> {
    Ok(List(paging.slice(spend::usage(&access, &query).await?)?))
}
