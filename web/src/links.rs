//! A parent's links, the roster that they make, and the bench on which they are tried.

use delegant_platform::agents::links::{self, Link, LinkTerms};
use delegant_platform::agents::routing::{self, MatchRequest};
use delegant_platform::model::agents::{Agent, Kind};
use delegant_platform::work::link_outcomes::{self, LinkOutcomes, OutcomeQuery};
use delegant_platform::{Error, Result, lifecycle};
use delegant_runtime::routing::{LinkDraft, TrialRequest, read_link_draft};
use delegant_templates::agents::{Draft, Links, Trial};

use crate::dispatch::{Answer, no_such_form};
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
    let draft = match visit.query.parsed("draft", "a run's id")? {
        Some(run) => Some(draft_of(read_link_draft(&visit.access, run).await?)),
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
        draft,
    })
}

fn draft_of(
    LinkDraft {
        run_id,
        subagent,
        capability,
        examples,
        error,
        ..
    }: LinkDraft,
) -> Draft {
    Draft {
        run_id,
        subagent,
        capability,
        examples,
        error,
    }
}

pub async fn act(visit: &InTeam) -> Answer {
    let parent = visit.part("agent");
    let form = &visit.form;
    let subagent = visit
        .query
        .given("of")
        .unwrap_or_else(|| form.text("subagent"));
    match visit.action() {
        "link" => create(visit, parent, &subagent).await,
        "edit" => {
            let terms = LinkTerms {
                capability: form.text("capability"),
                examples: Some(form.list("examples")),
                shares_directory: Some(form.has("shares_directory")),
                node_label: form.given("node_label").into(),
                grant_connections: false,
            };
            save(visit, parent, &subagent, terms).await
        }
        "draft" => {
            let draft = visit
                .runtime
                .draft_link(&visit.access, parent, &subagent)
                .await?;
            Ok(redirect(&format!(
                "{}/agents/{parent}/links?draft={}#draft",
                visit.team, draft.run_id
            )))
        }
        "accept-draft" => {
            let capability = Some(form.text("capability"));
            links::extend(
                &visit.access,
                parent,
                &subagent,
                capability,
                form.list("examples"),
            )
            .await?;
            visit.go(
                &format!("{}/agents/{parent}/links", visit.team),
                &format!("The link from {parent} to {subagent} is saved."),
            )
        }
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

pub async fn create(visit: &InTeam, parent: &str, subagent: &str) -> Answer {
    let form = &visit.form;
    if links::get(&visit.access, parent, subagent).await.is_ok() {
        return Err(Error::conflict(
            "name_taken",
            format!("Somebody has linked {subagent} to {parent} meanwhile. Edit that link."),
        ));
    }
    let terms = LinkTerms {
        capability: form.text("capability"),
        examples: Some(form.list("examples")).filter(|examples| !examples.is_empty()),
        grant_connections: form.has("grant_connections"),
        ..LinkTerms::default()
    };
    save(visit, parent, subagent, terms).await
}

async fn save(visit: &InTeam, parent: &str, subagent: &str, terms: LinkTerms) -> Answer {
    links::put(&visit.access, parent, subagent, terms).await?;
    visit.done(&format!("The link from {parent} to {subagent} is saved."))
}
