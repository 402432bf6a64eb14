//! Listing, making and configuring agents.

use delegant_platform::agents::{
    self, AgentChange, AgentFilter, FirstLink, NewAgent, drafts, templates,
};
use delegant_platform::model::agents::{Agent, Kind, State};
use delegant_platform::model::page::Paging;
use delegant_platform::resources::providers::REHEARSAL;
use delegant_platform::work::runs::{self, RunFilter};
use delegant_platform::work::{budgets, version_outcomes};
use delegant_platform::{Result, lifecycle};
use delegant_templates::agents::{Identity, List, New, Overview, Welcome};

use crate::dispatch::{Answer, no_such_form};
use crate::visitors::{InTeam, all, person_in};
use crate::{chat, links, providers};

pub async fn list(visit: &InTeam) -> Answer {
    let filter = AgentFilter {
        kind: visit.query.choice("kind")?,
        state: visit.query.choice("state")?,
        q: visit.query.given("q"),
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
    // A bootstrap is a talk with a model, so the page offers one only where the team has a provider.
    let bootstraps = form.has("bootstrap") && form.get("provider") != REHEARSAL;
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
        bootstrap: Some(bootstraps),
        ..NewAgent::named(form.get("name"), kind(visit)?)
    };
    let created = agents::create(&visit.access, new).await?;
    if bootstraps {
        // The token must be shown whatever happens. Opening the chat tries again, and then names the cause.
        drop(
            visit
                .runtime
                .bootstrap(&visit.access, &created.agent.name)
                .await,
        );
    }
    visit.render(Welcome {
        frame: visit.frame().await?,
        created,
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
    let runs = runs::list(&visit.access, &own_runs, &Paging::newest(6))
        .await?
        .items;
    let access = &visit.access;
    let versions = visit
        .if_inspecting(version_outcomes::list(
            access,
            &agent.name,
            &Paging::newest(3),
        ))
        .await?;
    let versions = versions.map(|page| page.items).unwrap_or_default();
    let draft = visit
        .if_inspecting(drafts::get(access, &agent.name))
        .await?;
    let authors = versions.iter().filter_map(|line| person_in(&line.actor));
    let people = visit
        .people(
            runs.iter()
                .filter_map(|run| run.on_behalf_of)
                .chain(authors),
        )
        .await?;
    visit.render(Overview {
        people,
        versions,
        has_draft: draft.flatten().is_some(),
        other_parents: visit.agents().await?.into_iter().filter(is_free).collect(),
        frame: visit.frame().await?,
        runs,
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
        "link" => return links::create(visit, visit.form.get("parent"), name).await,
        "bootstrap" | "bootstrap-again" => {
            return chat::back_to(
                visit,
                visit.runtime.bootstrap(access, name).await?.conversation_id,
            );
        }
        "pause" => State::Paused,
        "resume" | "restore" | "skip-bootstrap" => State::Active,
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
