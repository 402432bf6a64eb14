//! A team's model providers: adding one from a preset or from a key in the environment, testing and changing it.

use delegant_platform::kernel::access::Action;
use delegant_platform::model::endpoint::Api;
use delegant_platform::resources::embeddings::choice::{self, EmbeddingChoice};
use delegant_platform::resources::providers::{
    self, Headers, NewProvider, Provider, ProviderChange,
};
use delegant_platform::{Error, Result, lifecycle};
use delegant_runtime::model::{ModelLimits, PRESETS, Preset, Probe};
use delegant_templates::Fields;
use delegant_templates::providers::{KeyOffer, ProviderForm, Providers, Start, Test};
use secrecy::SecretString;

use crate::dispatch::{Answer, no_such_form};
use crate::visitors::{InTeam, all};

pub async fn of_team(visit: &InTeam) -> Result<Vec<Provider>> {
    Ok(providers::list(&visit.access, &all()).await?.items)
}

/// The environment's keys belong to the installation, so only an operator may give one to a team.
fn offered_keys(
    visit: &InTeam,
) -> impl Iterator<Item = (&'static str, &'static Preset, &SecretString)> {
    let may_use =
        visit.caller.can(Action::ManageInstallation) && visit.access.can(Action::ManageTeam);
    visit
        .settings
        .offered_keys
        .iter()
        .filter(move |_| may_use)
        .filter_map(|(variable, key)| {
            Some((
                *variable,
                PRESETS
                    .iter()
                    .find(|preset| preset.key_variable == Some(variable))?,
                key,
            ))
        })
}

pub fn offers(visit: &InTeam, existing: &[Provider]) -> Vec<KeyOffer> {
    let unused = offered_keys(visit).filter(|(_, preset, _)| {
        existing
            .iter()
            .all(|provider| &*provider.name != preset.name)
    });
    unused
        .map(|(variable, preset, _)| KeyOffer {
            variable,
            title: preset.title,
        })
        .collect()
}

pub async fn list(visit: &InTeam) -> Answer {
    list_with(visit, None).await
}

async fn list_with(visit: &InTeam, test: Option<Test>) -> Answer {
    let providers = of_team(visit).await?;
    visit.render(Providers {
        frame: visit.frame().await?,
        offers: offers(visit, &providers),
        embeddings: choice::get(&visit.access).await?,
        providers,
        test,
    })
}

pub async fn act(visit: &InTeam) -> Answer {
    let access = &visit.access;
    let name = visit.subject();
    match visit.action() {
        "embeddings" => {
            let form = &visit.form;
            let wanted = match form.given("provider") {
                None => EmbeddingChoice::default(),
                provider => EmbeddingChoice {
                    provider,
                    model: form.given("model"),
                    dimensions: form.number("dimensions")?,
                },
            };
            lifecycle::embeddings::choose(access, wanted).await?;
            visit.done("The model is chosen. Searches go by keywords until their texts are embedded again.")
        }
        "offer" => {
            let offered = offered_keys(visit).find(|(variable, ..)| *variable == name);
            let (_, preset, key) =
                offered.ok_or_else(|| Error::forbidden("No such key is offered to you."))?;
            let Start {
                name,
                api,
                base_url,
                default_model,
                ..
            } = start(preset);
            add(
                visit,
                NewProvider {
                    name,
                    api,
                    base_url,
                    api_key: Some(key.clone()),
                    headers: None,
                    default_model,
                },
            )
            .await
        }
        "test" => {
            let Probe {
                ok,
                calls_tools,
                model,
                detail,
                milliseconds,
                limits,
            } = visit.runtime.test_provider(access, name).await?;
            let provider = name.to_owned();
            let milliseconds = milliseconds.cast_signed();
            let ModelLimits {
                context_tokens,
                max_output_tokens,
                ..
            } = limits;
            let test = Test {
                provider,
                answered: ok,
                calls_tools,
                model,
                detail,
                milliseconds,
                context_tokens,
                max_output_tokens,
            };
            list_with(visit, Some(test)).await
        }
        "default" => {
            providers::update(
                access,
                name,
                ProviderChange {
                    default: Some(true),
                    ..ProviderChange::default()
                },
            )
            .await?;
            visit.done(&format!("{name} is the default."))
        }
        "delete" => {
            lifecycle::providers::delete(access, name).await?;
            visit.done(&format!("Deleted {name}."))
        }
        _ => Err(no_such_form()),
    }
}

fn start(preset: &Preset) -> Start {
    let Preset {
        name,
        api,
        base_url,
        default_model,
        needs_key,
        ..
    } = *preset;
    Start {
        name: name.into(),
        api,
        base_url: base_url.into(),
        default_model: default_model.into(),
        keyed: needs_key,
        header_names: Vec::new(),
    }
}

async fn form(visit: &InTeam, start: Start, is_new: bool) -> Answer {
    visit.must_manage()?;
    let presets = PRESETS
        .iter()
        .map(|preset| (preset.name, preset.title))
        .collect();
    visit.render(ProviderForm {
        frame: visit.frame().await?,
        presets,
        start,
        is_new,
    })
}

pub async fn new(visit: &InTeam) -> Answer {
    let preset = PRESETS.iter().find(|preset| {
        visit
            .query
            .given("preset")
            .is_none_or(|chosen| chosen == preset.name)
    });
    let blank = || Start {
        name: "".into(),
        api: Api::OpenaiChat,
        base_url: "".into(),
        default_model: "".into(),
        keyed: false,
        header_names: Vec::new(),
    };
    form(visit, preset.map_or_else(blank, start), true).await
}

pub async fn create(visit: &InTeam) -> Answer {
    let form = &visit.form;
    let name = form.text("name");
    let base_url = form.text("base_url");
    let default_model = form.text("default_model");
    let api_key = form.given("api_key").map(Into::into);
    add(
        visit,
        NewProvider {
            name,
            api: form.chosen("api")?,
            base_url,
            api_key,
            headers: named_values(form, "headers")?,
            default_model,
        },
    )
    .await
}

/// Headers or variables, one to a line. `None` if the stored ones are to stay.
pub fn named_values(form: &Fields, field: &'static str) -> Result<Option<Headers>> {
    let mut values = Headers::new();
    for (line, number) in form.lines(field).iter().zip(1..) {
        let unreadable = || {
            Error::invalid(
                field,
                format!("Write each as Name: value. Number {number} has no colon."),
            )
        };
        let (name, value) = line.split_once([':', '=']).ok_or_else(unreadable)?;
        values.insert(name.to_owned(), value.into());
    }
    Ok((!values.is_empty() || form.has(&format!("no_{field}"))).then_some(values))
}

async fn add(visit: &InTeam, new: NewProvider) -> Answer {
    let (Provider { name, .. }, is_priced) =
        lifecycle::price_offers::add_provider(&visit.access, new).await?;
    let price = if is_priced { ", at its list price" } else { "" };
    visit.go(
        &format!("{}/providers", visit.team),
        &format!("Added {name}{price}. Test it to see that it answers."),
    )
}

pub async fn edit(visit: &InTeam) -> Answer {
    let Provider {
        name,
        api,
        base_url,
        default_model,
        has_key,
        header_names,
        ..
    } = providers::get(&visit.access, visit.part("provider")).await?;
    form(
        visit,
        Start {
            name: name.to_string(),
            api,
            base_url,
            default_model,
            keyed: has_key,
            header_names,
        },
        false,
    )
    .await
}

pub async fn save(visit: &InTeam) -> Answer {
    let form = &visit.form;
    let change = ProviderChange {
        api: form.choice("api")?,
        base_url: Some(form.text("base_url")),
        api_key: form
            .given("api_key")
            .or_else(|| form.has("no_key").then(String::new))
            .map(Into::into),
        default_model: Some(form.text("default_model")),
        headers: named_values(form, "headers")?,
        default: None,
    };
    let name = providers::update(&visit.access, visit.part("provider"), change)
        .await?
        .name;
    visit.go(
        &format!("{}/providers", visit.team),
        &format!("Saved {name}."),
    )
}
