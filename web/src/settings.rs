//! An agent's tools and limits, one part at a time.

use std::collections::BTreeMap;

use delegant_platform::agents::{AgentChange, drafts, guards, links};
use delegant_platform::kernel::access::Action;
use delegant_platform::model::agents::{Fallback, Kind, LimitsChange};
use delegant_platform::model::patch::Patch;
use delegant_platform::model::tools::{SEPARATOR, Tool};
use delegant_platform::resources::{connections, libraries, repositories, skills};
use delegant_platform::work::budgets;
use delegant_platform::{Error, Result, lifecycle};
use delegant_templates::Fields;
use delegant_templates::settings::Settings;

use crate::changes::{SAVED_TO_DRAFT, in_draft};
use crate::dispatch::{Answer, no_such_form};
use crate::visitors::{InTeam, all};
use crate::{money, providers};

pub async fn show(visit: &InTeam) -> Answer {
    let access = &visit.access;
    let agent = match in_draft(visit) {
        true => drafts::drafted(access, visit.part("agent")).await?.agent,
        false => visit.agent().await?,
    };
    let budget = visit
        .if_inspecting(budgets::get(access, Some(&agent.name)))
        .await?;
    let connections = visit
        .if_inspecting(connections::list(access, &all()))
        .await?;
    visit.render(Settings {
        frame: visit.frame().await?,
        providers: visit
            .if_inspecting(providers::of_team(visit))
            .await?
            .unwrap_or_default(),
        // A budget is no part of a version.
        budget: budget.filter(|_| !in_draft(visit)),
        in_draft: in_draft(visit),
        connections: connections.map(|page| page.items).unwrap_or_default(),
        libraries: libraries::list(access, &all()).await?.items,
        skills: skills::list(access, &all()).await?.items,
        repositories: repositories::list(access, &all()).await?.items,
        links: links::list(access, &agent.name, &all()).await?.items,
        warnings: guards::check_agent(access, agent.clone()).await?.warnings,
        has_sandbox: visit.runtime.sandbox_problem().is_none(),
        agent,
    })
}

pub async fn act(visit: &InTeam) -> Answer {
    let agent = visit.agent().await?;
    let form = &visit.form;
    let change = match visit.action() {
        "model" => model(form, agent.kind)?,
        "tools" => tools(form)?,
        "connections" => connections(form),
        "knowledge" => AgentChange {
            libraries: Some(form.list("libraries")),
            skills: Some(form.list("skills")),
            ..AgentChange::default()
        },
        "approvals" => approvals(form),
        "people" => AgentChange {
            owners: Some(form.words("owners")),
            approvers: Some(form.words("approvers")),
            ..AgentChange::default()
        },
        "directory" => AgentChange {
            repository: form.given("repository").into(),
            hosts: Some(form.words("hosts")),
            network: visit
                .caller
                .can(Action::EnterPrivateAddress)
                .then(|| form.has("network")),
            memory_scope: form.choice("memory_scope")?,
            ..AgentChange::default()
        },
        "limits" => limits(form, agent.kind)?,
        "budget" => return money::set_budget(visit, Some(&agent.name)).await,
        _ => return Err(no_such_form()),
    };
    if in_draft(visit) {
        drafts::amend(&visit.access, &agent.name, change, BTreeMap::new()).await?;
        return visit.done(SAVED_TO_DRAFT);
    }
    lifecycle::agents::update(&visit.access, &agent.name, change).await?;
    visit.done("The settings are saved.")
}

fn model(form: &Fields, kind: Kind) -> Result<AgentChange> {
    Ok(AgentChange {
        provider: form.given("provider").into(),
        model: form.given("model").into(),
        fallback: match (form.given("fallback"), form.given("fallback_model")) {
            (None, Some(_)) => {
                return Err(Error::invalid(
                    "fallback",
                    "Choose the provider of the fallback model, or clear the model.",
                ));
            }
            (provider, model) => provider.map(|provider| Fallback { provider, model }).into(),
        },
        task_models: (kind == Kind::Subagent).then(|| form.lines("task_models")),
        temperature: form.parsed("temperature", "a number, such as 0.7")?.into(),
        effort: form.choice("effort")?.into(),
        max_output_tokens: form.number("max_output_tokens")?.into(),
        delegation: form.choice("delegation")?,
        ..AgentChange::default()
    })
}

fn tools(form: &Fields) -> Result<AgentChange> {
    let tools = form.list("tools");
    // With every box ticked the agent follows its profile, also into tools that come later.
    let is_narrowed = Tool::CHOOSABLE
        .iter()
        .any(|tool| !tools.contains(&tool.to_string()));
    Ok(AgentChange {
        profile: form.choice("profile")?,
        tools: is_narrowed.then_some(tools).into(),
        ..AgentChange::default()
    })
}

fn connections(form: &Fields) -> AgentChange {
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
    AgentChange {
        connections: Some(grants),
        ..AgentChange::default()
    }
}

fn approvals(form: &Fields) -> AgentChange {
    let limits = LimitsChange {
        ask_before: Patch::Set(form.words("ask_before")),
        ..LimitsChange::default()
    };
    AgentChange {
        limits: Some(limits),
        ..AgentChange::default()
    }
}

fn limits(form: &Fields, kind: Kind) -> Result<AgentChange> {
    let limits = LimitsChange {
        max_steps: form.number("max_steps")?.into(),
        timeout_seconds: form.number("timeout_seconds")?.into(),
        max_parallel: match kind {
            Kind::Agent => form.number("max_parallel")?.into(),
            Kind::Subagent => Patch::Keep,
        },
        context_tokens: form.number("context_tokens")?.into(),
        max_tokens: form.number("max_tokens")?.into(),
        max_cost_usd: form.money("max_cost_usd")?.into(),
        ask_before: Patch::Keep,
    };
    Ok(AgentChange {
        limits: Some(limits),
        ..AgentChange::default()
    })
}
