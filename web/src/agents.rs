//! Listing, making and configuring agents.

use std::collections::BTreeMap;

use delegant_platform::agents::{
    self, AgentChange, AgentFilter, FirstLink, NewAgent, guards, templates,
};
use delegant_platform::kernel::access::Action;
use delegant_platform::model::agents::{Agent, Kind, LimitsChange, State};
use delegant_platform::model::page::Paging;
use delegant_platform::model::tools::{SEPARATOR, Tool};
use delegant_platform::resources::{connections, repositories};
use delegant_platform::work::budgets;
use delegant_platform::work::runs::{self, RunFilter};
use delegant_platform::{Result, lifecycle};
use delegant_templates::agents::{Identity, List, New, Overview, Settings, Welcome};

use crate::routing::{Answer, no_such_form};
use crate::visitors::{InTeam, all};
use crate::{chat, links, money, providers};

pub async fn list(visit: &InTeam) -> Answer {
    let filter = AgentFilter {
        kind: visit.query.choice("kind")?,
        state: visit.query.choice("state")?,
    };
    let mut agents = agents::list(&visit.access, &filter, &visit.oldest(200)).await?;
    agents.items.sort_by_key(|agent| {
        (
            agent.state == State::Archived,
            agent.kind,
            agent.name.clone(),
        )
    });
    let links = agents::links::list_all(&visit.access, None, &all())
        .await?
        .items;
    visit.render(List {
        frame: visit.frame().await?,
        agents,
        links,
    })
}

fn kind(visit: &InTeam) -> Result<Kind> {
    Ok(visit.query.choice("kind")?.unwrap_or(Kind::Subagent))
}

pub async fn new(visit: &InTeam) -> Answer {
    visit.must_manage()?;
    visit.render(New {
        frame: visit.frame().await?,
        kind: kind(visit)?,
        template: visit
            .query
            .given("template")
            .as_deref()
            .map(templates::find)
            .transpose()?,
        parents: visit
            .agents()
            .await?
            .into_iter()
            .filter(|agent| agent.kind == Kind::Agent)
            .collect(),
        providers: providers::of_team(visit).await?,
    })
}

pub async fn create(visit: &InTeam) -> Answer {
    let form = &visit.form;
    let parent = visit.form.given("parent");
    let new = NewAgent {
        title: form.given("title"),
        template: visit.query.given("template"),
        provider: form.given("provider"),
        model: form.given("model"),
        profile: form.choice("profile")?,
        link: parent.clone().map(|parent| FirstLink {
            parent,
            capability: form.text("capability"),
            grant_connections: form.has("grant_connections"),
        }),
        bootstrap: Some(form.has("bootstrap")),
        ..NewAgent::named(form.get("name"), kind(visit)?)
    };
    visit.render(Welcome {
        frame: visit.frame().await?,
        created: agents::create(&visit.access, new).await?,
        parent,
    })
}

pub async fn overview(visit: &InTeam) -> Answer {
    let agent = visit.agent().await?;
    let own_runs = RunFilter {
        agent: Some(agent.name.to_string()),
        ..RunFilter::default()
    };
    let (links, outcomes) = links::of(visit, &agent).await?;
    let is_free = |other: &Agent| {
        other.kind == Kind::Agent && links.iter().all(|link| link.parent != other.name)
    };
    visit.render(Overview {
        other_parents: visit.agents().await?.into_iter().filter(is_free).collect(),
        frame: visit.frame().await?,
        runs: runs::list(&visit.access, &own_runs, &Paging::newest(6))
            .await?
            .items,
        budget: visit
            .if_inspecting(budgets::get(&visit.access, Some(&agent.name)))
            .await?,
        links,
        outcomes,
        agent,
    })
}

pub async fn change_state(visit: &InTeam) -> Answer {
    let access = &visit.access;
    let name = visit.part("agent");
    let state = match visit.action() {
        "duplicate" => {
            let created = agents::duplicate(access, name, visit.form.get("name")).await?;
            return visit.render(Welcome {
                frame: visit.frame().await?,
                created,
                parent: None,
            });
        }
        "link" => return links::save(visit, visit.form.get("parent"), name).await,
        "bootstrap" => {
            return chat::back_to(
                visit,
                visit.runtime.bootstrap(access, name).await?.conversation_id,
            );
        }
        "pause" => State::Paused,
        "resume" => State::Active,
        "archive" => State::Archived,
        _ => return Err(no_such_form()),
    };
    let agent = lifecycle::agents::update(
        access,
        name,
        AgentChange {
            state: Some(state),
            ..AgentChange::default()
        },
    )
    .await?;
    visit.done(&format!("{} is {state}.", agent.name))
}

pub async fn settings(visit: &InTeam) -> Answer {
    let agent = visit.agent().await?;
    visit.render(Settings {
        frame: visit.frame().await?,
        providers: visit
            .if_inspecting(providers::of_team(visit))
            .await?
            .unwrap_or_default(),
        budget: visit
            .if_inspecting(budgets::get(&visit.access, Some(&agent.name)))
            .await?,
        connections: visit
            .if_inspecting(connections::list(&visit.access, &all()))
            .await?
            .map(|page| page.items)
            .unwrap_or_default(),
        repositories: repositories::list(&visit.access, &all()).await?.items,
        warnings: guards::check_agent(&visit.access, agent.clone())
            .await?
            .warnings,
        has_sandbox: visit.runtime.sandbox_problem().is_none(),
        agent,
    })
}

pub async fn configure(visit: &InTeam) -> Answer {
    let name = visit.part("agent");
    let form = &visit.form;
    match visit.action() {
        "save" => {
            let tools: Vec<_> = form.all("tools").map(str::to_owned).collect();
            // With every box ticked the agent follows its profile, also into tools that come later.
            let is_narrowed = Tool::CHOOSABLE
                .iter()
                .any(|tool| !tools.contains(&tool.to_string()));
            let is_parent = visit.agent().await?.kind == Kind::Agent;
            let mut grants = BTreeMap::<String, Vec<String>>::new();
            for (connection, tool) in form
                .all("connections")
                .filter_map(|name| name.split_once(SEPARATOR))
            {
                grants
                    .entry(connection.to_owned())
                    .or_default()
                    .push(tool.to_owned());
            }
            let change = AgentChange {
                connections: Some(grants),
                repository: form.given("repository").into(),
                network: visit
                    .caller
                    .can(Action::EnterPrivateAddress)
                    .then(|| form.has("network")),
                memory_scope: form.choice("memory_scope")?,
                provider: form.given("provider").into(),
                model: form.given("model").into(),
                task_models: Some(form.lines("task_models")),
                temperature: form.parsed("temperature", "a number, such as 0.7")?.into(),
                effort: form.choice("effort")?.into(),
                max_output_tokens: form.number("max_output_tokens")?.into(),
                delegation: form.choice("delegation")?,
                profile: form.choice("profile")?,
                tools: is_narrowed.then_some(tools).into(),
                limits: Some(LimitsChange {
                    max_steps: form.number("max_steps")?.into(),
                    timeout_seconds: form.number("timeout_seconds")?.into(),
                    max_parallel: if is_parent {
                        form.number("max_parallel")?.into()
                    } else {
                        Default::default()
                    },
                    context_tokens: form.number("context_tokens")?.into(),
                    max_tokens: form.number("max_tokens")?.into(),
                    max_cost_usd: form.money("max_cost_usd")?.into(),
                    ask_before: Some(
                        form.get("ask_before")
                            .split([',', ' ', '\n'])
                            .filter(|name| !name.is_empty())
                            .map(str::to_owned)
                            .collect(),
                    )
                    .into(),
                }),
                ..AgentChange::default()
            };
            lifecycle::agents::update(&visit.access, name, change).await?;
            visit.done("The settings are saved.")
        }
        "budget" => money::set_budget(visit, Some(name)).await,
        _ => Err(no_such_form()),
    }
}

pub async fn identity(visit: &InTeam) -> Answer {
    identity_with(visit, None).await
}

async fn identity_with(visit: &InTeam, token: Option<String>) -> Answer {
    visit.render(Identity {
        frame: visit.frame().await?,
        agent: visit.agent().await?,
        token,
        origin: visit.origin(),
    })
}

pub async fn change_identity(visit: &InTeam) -> Answer {
    let access = &visit.access;
    let name = visit.part("agent");
    match visit.action() {
        "rename" => {
            lifecycle::agents::update(
                access,
                name,
                AgentChange {
                    title: Some(visit.form.text("title")),
                    ..AgentChange::default()
                },
            )
            .await?;
            visit.done("The title is saved.")
        }
        "rotate" => {
            identity_with(visit, Some(lifecycle::tokens::rotate(access, name).await?)).await
        }
        "revoke" => {
            lifecycle::tokens::revoke(access, name).await?;
            visit.done("The token is revoked.")
        }
        _ => Err(no_such_form()),
    }
}
