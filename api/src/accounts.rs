//! People's accounts, and the ways to get a login.

use actix_web::HttpRequest;
use actix_web::http::header::{HeaderValue, X_FORWARDED_FOR};
use actix_web::web::Data;
use delegant_platform::kernel::access::Identity;
use delegant_platform::lifecycle::{self, users::UserChange};
use delegant_platform::model::audit::ActorType;
use delegant_platform::model::page::Paging;
use delegant_platform::model::people::User;
use delegant_platform::people::accounts::NewUser;
use delegant_platform::people::invitations::{self, Offer};
use delegant_platform::people::logins::{self, Credentials, Login};
use delegant_platform::people::second_factor::{self, FactorSwitch, SecondFactor};
use delegant_platform::people::senders::Sender;
use delegant_platform::people::setup;
use delegant_platform::people::users::{self, PasswordChange};
use delegant_runtime::Runtime;
use secrecy::SecretString;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

use crate::http::path::{Email, Token};
use crate::http::{Answer, Body, Done, List, Made, One, Query, SignedIn};

fn sender(runtime: &Runtime, request: &HttpRequest) -> Sender {
    let forwarded = request
        .headers()
        .get_all(X_FORWARDED_FOR)
        .map(HeaderValue::as_bytes);
    Sender::of(runtime.platform(), request.peer_addr(), forwarded)
}

pub async fn sign_in(
    runtime: Data<Runtime>,
    request: HttpRequest,
    Body(credentials): Body<Credentials>,
) -> Answer<One<Login>> {
    Ok(One(logins::sign_in(
        runtime.platform(),
        &sender(&runtime, &request),
        credentials,
    )
    .await?))
}

pub async fn sign_out(SignedIn(caller): SignedIn) -> Answer<Done> {
    logins::sign_out(&caller).await?;
    Ok(Done)
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Setup {
    /// From the link that the server printed.
    token: String,
    email: String,
    #[schema(value_type = String)]
    password: SecretString,
}

pub async fn set_up(runtime: Data<Runtime>, Body(first): Body<Setup>) -> Answer<Made<Login>> {
    let account = Credentials {
        email: first.email,
        password: first.password,
        code: None,
    };
    Ok(Made(
        setup::complete(runtime.platform(), &first.token, account).await?,
    ))
}

pub async fn offer(runtime: Data<Runtime>, Token(token): Token) -> Answer<One<Offer>> {
    Ok(One(invitations::offer(runtime.platform(), &token).await?))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Acceptance {
    /// The account's password, or a new one if there is no account yet.
    #[schema(value_type = String)]
    password: SecretString,
    /// From an authenticator, for an account that has one.
    code: Option<String>,
}

pub async fn accept(
    runtime: Data<Runtime>,
    Token(token): Token,
    request: HttpRequest,
    Body(body): Body<Acceptance>,
) -> Answer<One<Login>> {
    Ok(One(invitations::accept(
        runtime.platform(),
        &sender(&runtime, &request),
        &token,
        body.password,
        body.code.as_deref(),
    )
    .await?))
}

pub async fn accept_signed_in(
    SignedIn(caller): SignedIn,
    Token(token): Token,
) -> Answer<One<Offer>> {
    Ok(One(invitations::accept_as(&caller, &token).await?))
}

#[derive(Serialize, ToSchema)]
pub struct Me {
    #[serde(rename = "type")]
    kind: ActorType,
    id: Uuid,
    /// A person's email or an agent's name.
    name: String,
    operator: bool,
}

pub async fn me(SignedIn(caller): SignedIn) -> Answer<One<Me>> {
    let id = caller.id();
    let (kind, name, operator) = match caller.identity() {
        Identity::User(user) => (ActorType::User, user.email.clone(), user.operator),
        Identity::Agent(agent) => (ActorType::Agent, agent.name.to_string(), false),
        Identity::System => (ActorType::System, String::new(), false),
    };
    Ok(One(Me {
        kind,
        id,
        name,
        operator,
    }))
}

pub async fn change_password(
    SignedIn(caller): SignedIn,
    Body(change): Body<PasswordChange>,
) -> Answer<Done> {
    users::change_password(&caller, change).await?;
    Ok(Done)
}

pub async fn second_factor(SignedIn(caller): SignedIn) -> Answer<One<SecondFactor>> {
    Ok(One(second_factor::get(&caller).await?))
}

pub async fn begin_second_factor(SignedIn(caller): SignedIn) -> Answer<Made<SecondFactor>> {
    Ok(Made(second_factor::begin(&caller).await?))
}

pub async fn switch_second_factor(
    SignedIn(caller): SignedIn,
    Body(switch): Body<FactorSwitch>,
) -> Answer<One<SecondFactor>> {
    Ok(One(second_factor::switch(&caller, switch).await?))
}

pub async fn list(SignedIn(caller): SignedIn, Query(paging): Query<Paging>) -> Answer<List<User>> {
    Ok(List(users::list(&caller, &paging).await?))
}

pub async fn create(SignedIn(caller): SignedIn, Body(new): Body<NewUser>) -> Answer<Made<User>> {
    Ok(Made(users::create(&caller, new).await?))
}

pub async fn get(SignedIn(caller): SignedIn, Email(email): Email) -> Answer<One<User>> {
    Ok(One(users::get(&caller, &email).await?))
}

pub async fn update(
    SignedIn(caller): SignedIn,
    Email(email): Email,
    Body(change): Body<UserChange>,
) -> Answer<One<User>> {
    Ok(One(lifecycle::users::update(&caller, &email, change).await?))
}
