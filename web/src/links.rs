//! A parent's links, the roster that they make, and the bench on which they are tried.

use delegant_platform::agents::links::{self, Link, LinkTerms};
use delegant_platform::agents::routing::{self, MatchRequest};
use delegant_platform::model::agents::{Agent, Kind};
use delegant_platform::work::link_outcomes::{self, LinkOutcomes, OutcomeQuery};
use delegant_platform::{Result, lifecycle};
use delegant_runtime::routing::TrialRequest;
use delegant_templates::agents::{Links, Trial};

use crate::routing::{Answer, no_such_form};
use crate::visit::redirect;
use crate::visitors::{InTeam, all};

/// A parent's links to its subagents or a subagent's from its parents, with their outcomes for those who may see them.
pub async fn of(visit: &InTeam, agent: &Agent) -> Result<(Vec<Link>, Vec<LinkOutcomes>)> {
    let access = &visit.access;
    let name = agent.name.as_str();
    let mut query = OutcomeQuery::default();
    let found = if agent.kind == Kind::Agent {
        query.parent = Some(name.to_owned());
        links::list(access, name, &all()).await?
    } else {
        query.subagent = Some(name.to_owned());
        links::list_all(access, Some(name), &all()).await?
    };
    Ok((
        found.items,
        visit
            .if_inspecting(link_outcomes::outcomes(access, &query))
            .await?
            .unwrap_or_default(),
    ))
}

pub async fn show(visit: &InTeam) -> Answer {
    show_with(visit, None).await
}

async fn show_with(visit: &InTeam, trial: Option<Trial>) -> Answer {
    let agent = visit.agent().await?;
    if agent.kind == Kind::Subagent {
        return Ok(redirect(&format!("{}/agents/{}", visit.team, agent.name)));
    }
    let (links, outcomes) = of(visit, &agent).await?;
    let is_free = |other: &Agent| {
        other.kind == Kind::Subagent && links.iter().all(|link| link.subagent != other.name)
    };
    let unlinked = visit.agents().await?.into_iter().filter(is_free).collect();
    let roster = delegant_runtime::roster(&visit.access, &agent.name).await?;
    let checkup = routing::check(&visit.access, &agent.name).await?;
    let ranking = match visit.query.given("task") {
        Some(task) => Some(
            routing::match_task(
                &visit.access,
                &agent.name,
                &MatchRequest {
                    task,
                    limit: Some(5),
                },
            )
            .await?,
        ),
        None => None,
    };
    let frame = visit.frame().await?;
    let whole_roster = delegant_runtime::WHOLE_ROSTER;
    visit.render(Links {
        frame,
        agent,
        links,
        outcomes,
        unlinked,
        roster,
        whole_roster,
        checkup,
        ranking,
        trial,
    })
}

pub async fn act(visit: &InTeam) -> Answer {
    let parent = visit.part("agent");
    let form = &visit.form;
    let subagent = visit
        .query
        .given("of")
        .unwrap_or_else(|| form.text("subagent"));
    match visit.action() {
        "link" => save(visit, parent, &subagent).await,
        "example" => {
            links::add_example(&visit.access, parent, &subagent, visit.query.get("task")).await?;
            visit.done(&format!("That task is now an example for {subagent}."))
        }
        "ask" => {
            let tried = visit
                .runtime
                .try_routing(
                    &visit.access,
                    parent,
                    TrialRequest {
                        task: visit.query.text("task"),
                    },
                )
                .await?;
            let chosen = tried
                .choices
                .into_iter()
                .map(|choice| choice.subagent)
                .collect();
            show_with(
                visit,
                Some(Trial {
                    run_id: tried.run_id,
                    chosen,
                    text: tried.text,
                    error: tried.error,
                }),
            )
            .await
        }
        "unlink" => {
            lifecycle::links::remove(&visit.access, parent, &subagent).await?;
            visit.done(&format!("Unlinked {subagent}."))
        }
        _ => Err(no_such_form()),
    }
}

pub async fn save(visit: &InTeam, parent: &str, subagent: &str) -> Answer {
    let form = &visit.form;
    // An example that came through the API may span lines, and must survive a save that did not touch it.
    let stored = links::get(&visit.access, parent, subagent)
        .await
        .map(|link| link.examples.join("\n"));
    let examples = (!stored.is_ok_and(|stored| stored == form.get("examples")))
        .then(|| form.lines("examples"));
    let mut terms = LinkTerms {
        capability: form.text("capability"),
        examples,
        grant_connections: form.has("grant_connections"),
        ..LinkTerms::default()
    };
    if form.all("node_label").next().is_some() {
        (terms.shares_directory, terms.node_label) = (
            Some(form.has("shares_directory")),
            form.given("node_label").into(),
        );
    }
    links::put(&visit.access, parent, subagent, terms).await?;
    visit.done(&format!("The link from {parent} to {subagent} is saved."))
}
