//! A team's model providers.

use actix_web::web::Data;
use delegant_platform::lifecycle;
use delegant_platform::model::page::Paging;
use delegant_platform::resources::providers::{self, NewProvider, Provider, ProviderChange};
use delegant_runtime::Runtime;
use delegant_runtime::model::{PRESETS, Preset, Probe};

use crate::http::path::ProviderName;
use crate::http::{Answer, Body, Done, InTeam, List, Made, One, Query};

pub async fn presets(Query(paging): Query<Paging>) -> Answer<List<Preset>> {
    Ok(List(paging.slice(PRESETS.to_vec())?))
}

pub async fn list(InTeam(access): InTeam, Query(paging): Query<Paging>) -> Answer<List<Provider>> {
    Ok(List(providers::list(&access, &paging).await?))
}

pub async fn create(
    InTeam(access): InTeam,
    Body(new): Body<NewProvider>,
) -> Answer<Made<Provider>> {
    Ok(Made(providers::create(&access, new).await?))
}

pub async fn get(
    InTeam(access): InTeam,
    ProviderName(name): ProviderName,
) -> Answer<One<Provider>> {
    Ok(One(providers::get(&access, &name).await?))
}

pub async fn update(
    InTeam(access): InTeam,
    ProviderName(name): ProviderName,
    Body(change): Body<ProviderChange>,
) -> Answer<One<Provider>> {
    Ok(One(providers::update(&access, &name, change).await?))
}

pub async fn delete(InTeam(access): InTeam, ProviderName(name): ProviderName) -> Answer<Done> {
    lifecycle::providers::delete(&access, &name).await?;
    Ok(Done)
}

pub async fn test(
    InTeam(access): InTeam,
    runtime: Data<Runtime>,
    ProviderName(name): ProviderName,
) -> Answer<One<Probe>> {
    Ok(One(runtime.test_provider(&access, &name).await?))
}
