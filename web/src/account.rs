//! A person's own credentials: their password, their login and their API keys.

use actix_web::HttpResponse;
use delegant_platform::lifecycle::personal_data;
use delegant_platform::people::api_keys::{self, NewApiKey};
use delegant_platform::people::logins;
use delegant_platform::people::second_factor::{self, FactorSwitch};
use delegant_platform::people::users::{self, PasswordChange};
use delegant_platform::resources::connections::tokens;
use delegant_templates::operator::Account;
use delegant_templates::team::Keys;
use serde_json::json;

use crate::dispatch::{Answer, download, no_such_form};
use crate::visitors::{InTeam, Person};

pub async fn show(visit: &Person) -> Answer {
    visit.render(Account {
        frame: visit.frame().await?,
        factor: second_factor::get(&visit.caller).await?,
        has_password: users::has_password(&visit.caller).await?,
    })
}

/// Tells a page's script who is signed in now, and the token that their forms need.
pub async fn form_token(visit: &Person) -> Answer {
    Ok(HttpResponse::Ok().json(json!({"user": visit.caller.id(), "token": visit.form_token()})))
}

pub async fn act(visit: &Person) -> Answer {
    match visit.action() {
        "password" => {
            let typed = |name| visit.form.get(name).into();
            let change = PasswordChange {
                current_password: typed("current_password"),
                new_password: typed("new_password"),
            };
            let pass = users::change_password(&visit.caller, change).await?;
            visit.giving_pass(pass, visit.done("Your password is changed.")?)
        }
        "begin-codes" => second_factor::begin(&visit.caller)
            .await
            .and_then(|_| visit.done("Add the secret to your authenticator.")),
        action @ ("codes-on" | "codes-off") => {
            let enabled = action == "codes-on";
            if enabled {
                users::confirm_password(&visit.caller, visit.form.get("current_password").into())
                    .await?;
            }
            second_factor::switch(
                &visit.caller,
                FactorSwitch {
                    enabled,
                    code: visit.form.text("code"),
                },
            )
            .await?;
            visit.done(if enabled {
                "Signing in now takes a code."
            } else {
                "Codes are off."
            })
        }
        "download" => {
            let pieces = personal_data::download(&visit.caller).await?;
            Ok(download(
                personal_data::FILE_NAME.to_owned(),
                "application/zip",
                pieces,
            ))
        }
        "sign-out" => {
            logins::sign_out(&visit.caller).await?;
            visit.signed_out()
        }
        _ => Err(no_such_form()),
    }
}

pub async fn keys(visit: &InTeam) -> Answer {
    keys_with(visit, None).await
}

async fn keys_with(visit: &InTeam, token: Option<String>) -> Answer {
    let keys = api_keys::list(&visit.access, &visit.newest(50)).await?;
    let people = visit
        .people(keys.items.iter().map(|key| key.user_id))
        .await?;
    visit.render(Keys {
        frame: visit.frame().await?,
        sign_ins: tokens::list(&visit.access).await?,
        keys,
        people,
        token,
    })
}

pub async fn change_keys(visit: &InTeam) -> Answer {
    match visit.action() {
        "create" => {
            let new = NewApiKey {
                name: visit.form.text("name"),
                expires_in_days: visit.form.number("expires_in_days")?,
            };
            keys_with(visit, api_keys::create(&visit.access, new).await?.token).await
        }
        "sign-out" => {
            tokens::open(&visit.access, visit.subject())
                .await?
                .1
                .forget(None)
                .await?;
            visit.done("Your tokens for it are erased.")
        }
        "revoke" => {
            api_keys::revoke(&visit.access, visit.subject().parse()?).await?;
            visit.done("The key is revoked.")
        }
        _ => Err(no_such_form()),
    }
}
