//! Webhooks, outbound and inbound.

use actix_web::HttpRequest;
use actix_web::web::Data;
use delegant_platform::automation::webhooks::alerts::{self, Alert, Received};
use delegant_platform::automation::webhooks::deliveries::{self, Delivery, DeliveryFilter};
use delegant_platform::automation::webhooks::inbound::{self, InboundTerms, InboundWebhook};
use delegant_platform::automation::webhooks::{self, Webhook, WebhookTerms};
use delegant_platform::model::page::Paging;
use delegant_runtime::Runtime;

use crate::http::admission::Bearer;
use crate::http::path::{self, AgentName};
use crate::http::request::{optional_header, raw_body};
use crate::http::{Answer, Body, Done, InTeam, List, Made, One, Query};

pub async fn list(InTeam(access): InTeam, Query(paging): Query<Paging>) -> Answer<List<Webhook>> {
    Ok(List(webhooks::list(&access, &paging).await?))
}

pub async fn get(
    InTeam(access): InTeam,
    path::Webhook(name): path::Webhook,
) -> Answer<One<Webhook>> {
    Ok(One(webhooks::get(&access, &name).await?))
}

pub async fn put(
    InTeam(access): InTeam,
    path::Webhook(name): path::Webhook,
    Body(terms): Body<WebhookTerms>,
) -> Answer<One<Webhook>> {
    Ok(One(webhooks::put(&access, &name, terms).await?))
}

pub async fn delete(InTeam(access): InTeam, path::Webhook(name): path::Webhook) -> Answer<Done> {
    webhooks::delete(&access, &name).await?;
    Ok(Done)
}

pub async fn deliveries(
    InTeam(access): InTeam,
    path::Webhook(name): path::Webhook,
    Query(filter): Query<DeliveryFilter>,
    Query(paging): Query<Paging>,
) -> Answer<List<Delivery>> {
    Ok(List(
        deliveries::list(&access, &name, &filter, &paging).await?,
    ))
}

pub async fn resend(
    InTeam(access): InTeam,
    path::Webhook(name): path::Webhook,
    path::Delivery(id): path::Delivery,
) -> Answer<One<Delivery>> {
    Ok(One(deliveries::resend(&access, &name, id).await?))
}

pub async fn test(
    InTeam(access): InTeam,
    path::Webhook(name): path::Webhook,
) -> Answer<Made<Delivery>> {
    Ok(Made(deliveries::test(&access, &name).await?))
}

/// On the path without `{webhook}`, the agent's default one is meant.
fn hook_in(request: &HttpRequest) -> &str {
    request
        .match_info()
        .get("webhook")
        .unwrap_or(inbound::DEFAULT)
}

pub async fn all_inbound(
    InTeam(access): InTeam,
    AgentName(agent): AgentName,
    Query(paging): Query<Paging>,
) -> Answer<List<InboundWebhook>> {
    Ok(List(inbound::list(&access, &agent, &paging).await?))
}

pub async fn inbound(
    InTeam(access): InTeam,
    AgentName(agent): AgentName,
    request: HttpRequest,
) -> Answer<One<InboundWebhook>> {
    Ok(One(inbound::get(&access, &agent, hook_in(&request)).await?))
}

pub async fn set_inbound(
    InTeam(access): InTeam,
    AgentName(agent): AgentName,
    request: HttpRequest,
    Body(terms): Body<InboundTerms>,
) -> Answer<One<InboundWebhook>> {
    Ok(One(
        inbound::put(&access, &agent, hook_in(&request), terms).await?
    ))
}

pub async fn delete_inbound(
    InTeam(access): InTeam,
    AgentName(agent): AgentName,
    request: HttpRequest,
) -> Answer<Done> {
    inbound::delete(&access, &agent, hook_in(&request)).await?;
    Ok(Done)
}

optional_header!(
    AlertId(String) = "webhook-id",
    "The same id within a day is the same alert."
);
optional_header!(
    Timestamp(i64) = "webhook-timestamp",
    "Of a signed request, in seconds since 1970."
);
optional_header!(
    Signatures(String) = "webhook-signature",
    "A Standard Webhooks signature, in place of the secret."
);
raw_body!(AlertBody as "application/json");

pub async fn receive(
    runtime: Data<Runtime>,
    path::Hook(hook): path::Hook,
    Bearer(bearer): Bearer,
    AlertId(id): AlertId,
    Timestamp(timestamp): Timestamp,
    Signatures(signatures): Signatures,
    AlertBody(body): AlertBody,
) -> Answer<One<Received>> {
    Ok(One(alerts::receive(
        runtime.platform(),
        &hook,
        Alert {
            bearer,
            id,
            timestamp,
            signatures,
            body: &body,
        },
    )
    .await?))
}
