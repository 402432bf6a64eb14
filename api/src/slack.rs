//! A team's Slack app, and the route to which Slack posts its events.

use actix_web::HttpRequest;
use actix_web::web::Data;
use delegant_platform::Error;
use delegant_platform::automation::slack::channels::{self, ChannelTerms, SlackChannel};
use delegant_platform::automation::slack::{self, SlackApp, SlackTerms};
use delegant_platform::model::json;
use delegant_platform::model::page::Paging;
use delegant_runtime::Runtime;
use serde::Serialize;
use utoipa::ToSchema;

use crate::http::request::{optional_header, origin, raw_body};
use crate::http::{Answer, Body, Done, InTeam, List, One, Query, path};

pub async fn get(InTeam(access): InTeam, request: HttpRequest) -> Answer<One<SlackApp>> {
    Ok(One(slack::get(
        &access,
        &origin(access.platform(), &request),
    )
    .await?))
}

pub async fn put(
    InTeam(access): InTeam,
    runtime: Data<Runtime>,
    request: HttpRequest,
    Body(terms): Body<SlackTerms>,
) -> Answer<One<SlackApp>> {
    Ok(One(runtime
        .put_slack(&access, &origin(access.platform(), &request), terms)
        .await?))
}

pub async fn delete(InTeam(access): InTeam) -> Answer<Done> {
    slack::delete(&access).await?;
    Ok(Done)
}

pub async fn channels(
    InTeam(access): InTeam,
    Query(paging): Query<Paging>,
) -> Answer<List<SlackChannel>> {
    Ok(List(channels::list(&access, &paging).await?))
}

pub async fn channel(
    InTeam(access): InTeam,
    path::Channel(id): path::Channel,
) -> Answer<One<SlackChannel>> {
    Ok(One(channels::get(&access, &id).await?))
}

pub async fn put_channel(
    InTeam(access): InTeam,
    path::Channel(id): path::Channel,
    Body(terms): Body<ChannelTerms>,
) -> Answer<One<SlackChannel>> {
    Ok(One(channels::put(&access, &id, terms).await?))
}

pub async fn delete_channel(
    InTeam(access): InTeam,
    path::Channel(id): path::Channel,
) -> Answer<Done> {
    channels::delete(&access, &id).await?;
    Ok(Done)
}

optional_header!(
    Timestamp(String) = "x-slack-request-timestamp",
    "In seconds since 1970."
);
optional_header!(
    Signature(String) = "x-slack-signature",
    "Made with the app's signing secret."
);
raw_body!(SlackEvent as "application/json");

#[derive(Serialize, ToSchema)]
pub struct Acknowledgement {
    /// Sent back when Slack verifies the address.
    #[serde(skip_serializing_if = "Option::is_none")]
    challenge: Option<String>,
}

pub async fn receive(
    runtime: Data<Runtime>,
    path::SlackApp(id): path::SlackApp,
    Timestamp(timestamp): Timestamp,
    Signature(signature): Signature,
    SlackEvent(body): SlackEvent,
) -> Answer<One<Acknowledgement>> {
    let app = slack::signed(
        runtime.platform(),
        &id,
        &timestamp.unwrap_or_default(),
        &signature.unwrap_or_default(),
        &body,
    )
    .await?;
    // A click comes as a form with one field.
    let click = body
        .starts_with(b"payload=")
        .then(|| url::form_urlencoded::parse(&body).next())
        .flatten();
    let payload = json::parse_if_modest(
        click
            .as_ref()
            .map_or(&body[..], |(_, payload)| payload.as_bytes()),
    );
    let payload = payload.ok_or_else(|| Error::malformed("The event is not JSON."))?;
    runtime.take_from_slack(&app, &payload).await?;
    Ok(One(Acknowledgement {
        challenge: payload["challenge"].as_str().map(str::to_owned),
    }))
}
