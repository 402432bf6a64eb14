//! Teams, their members, invitations and API keys.

use delegant_platform::lifecycle;
use delegant_platform::lifecycle::retention::{self, Expiring, Periods};
use delegant_platform::model::page::Paging;
use delegant_platform::model::people::{Member, Role};
use delegant_platform::people::api_keys::{self, ApiKey, NewApiKey};
use delegant_platform::people::invitations::{self, Invitation, NewInvitation};
use delegant_platform::people::members;
use delegant_platform::people::teams::{self, NewTeam, Team, TeamChange};
use serde::Deserialize;
use utoipa::ToSchema;

use crate::http::path::{self, Email};
use crate::http::{Answer, Body, Done, InTeam, List, Made, One, Query, SignedIn};

pub async fn list(SignedIn(caller): SignedIn, Query(paging): Query<Paging>) -> Answer<List<Team>> {
    Ok(List(teams::list(&caller, &paging).await?))
}

pub async fn create(SignedIn(caller): SignedIn, Body(new): Body<NewTeam>) -> Answer<Made<Team>> {
    Ok(Made(teams::create(&caller, new).await?))
}

pub async fn get(InTeam(access): InTeam) -> Answer<One<Team>> {
    Ok(One(teams::get(&access).await?))
}

pub async fn update(InTeam(access): InTeam, Body(change): Body<TeamChange>) -> Answer<One<Team>> {
    Ok(One(teams::update(&access, change).await?))
}

pub async fn expiring(
    InTeam(access): InTeam,
    Query(periods): Query<Periods>,
) -> Answer<One<Expiring>> {
    Ok(One(retention::preview(&access, periods).await?))
}

pub async fn members(InTeam(access): InTeam, Query(paging): Query<Paging>) -> Answer<List<Member>> {
    Ok(List(members::list(&access, &paging).await?))
}

pub async fn member(InTeam(access): InTeam, Email(email): Email) -> Answer<One<Member>> {
    Ok(One(members::get(&access, &email).await?))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Membership {
    role: Role,
}

pub async fn put_member(
    InTeam(access): InTeam,
    Email(email): Email,
    Body(body): Body<Membership>,
) -> Answer<One<Member>> {
    Ok(One(
        lifecycle::members::put(&access, &email, body.role).await?
    ))
}

pub async fn remove_member(InTeam(access): InTeam, Email(email): Email) -> Answer<Done> {
    lifecycle::members::remove(&access, &email).await?;
    Ok(Done)
}

pub async fn invitations(
    InTeam(access): InTeam,
    Query(paging): Query<Paging>,
) -> Answer<List<Invitation>> {
    Ok(List(invitations::list(&access, &paging).await?))
}

pub async fn invite(
    InTeam(access): InTeam,
    Body(new): Body<NewInvitation>,
) -> Answer<Made<Invitation>> {
    Ok(Made(invitations::create(&access, new).await?))
}

pub async fn revoke_invitation(
    InTeam(access): InTeam,
    path::Invitation(id): path::Invitation,
) -> Answer<Done> {
    invitations::revoke(&access, id).await?;
    Ok(Done)
}

pub async fn api_keys(
    InTeam(access): InTeam,
    Query(paging): Query<Paging>,
) -> Answer<List<ApiKey>> {
    Ok(List(api_keys::list(&access, &paging).await?))
}

pub async fn create_api_key(
    InTeam(access): InTeam,
    Body(new): Body<NewApiKey>,
) -> Answer<Made<ApiKey>> {
    Ok(Made(api_keys::create(&access, new).await?))
}

pub async fn revoke_api_key(
    InTeam(access): InTeam,
    path::ApiKey(id): path::ApiKey,
) -> Answer<Done> {
    api_keys::revoke(&access, id).await?;
    Ok(Done)
}
