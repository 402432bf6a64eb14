//! A parent's links, and the roster that they make.

use delegant_platform::Result;
use delegant_platform::agents::{Agent, Kind};
use delegant_platform::links::{self, Link, LinkOutcomes, LinkTerms, OutcomeQuery};
use delegant_templates::agents::Links;

use crate::routing::{Answer, no_such_form};
use crate::visit::redirect;
use crate::visitors::{InTeam, all};

/// A parent's links to its subagents or a subagent's from its parents, with their outcomes for those who may see them.
pub async fn of(visit: &InTeam, agent: &Agent) -> Result<(Vec<Link>, Vec<LinkOutcomes>)> {
    let (access, name, mut query) = (&visit.access, agent.name.as_str(), OutcomeQuery::default());
    let found = if agent.kind == Kind::Agent {
        query.parent = Some(name.to_owned());
        links::list(access, name, &all()).await?
    } else {
        query.subagent = Some(name.to_owned());
        links::list_all(access, Some(name), &all()).await?
    };
    Ok((found.items, visit.if_inspecting(links::outcomes(access, &query)).await?.unwrap_or_default()))
}

pub async fn show(visit: &InTeam) -> Answer {
    let agent = visit.agent().await?;
    if agent.kind == Kind::Subagent {
        return Ok(redirect(&format!("{}/agents/{}", visit.team, agent.name)));
    }
    let (links, outcomes) = of(visit, &agent).await?;
    let is_free = |other: &Agent| other.kind == Kind::Subagent && links.iter().all(|link| link.subagent != other.name);
    let unlinked = visit.agents().await?.into_iter().filter(is_free).collect();
    let roster = delegant_runtime::roster(&visit.access, &agent.name).await?;
    visit.render(Links { frame: visit.frame().await?, agent, links, outcomes, unlinked, roster })
}

pub async fn act(visit: &InTeam) -> Answer {
    let (parent, form) = (visit.part("agent"), &visit.form);
    let subagent = visit.query.given("of").unwrap_or_else(|| form.text("subagent"));
    match visit.action() {
        "link" => save(visit, parent, &subagent).await,
        "unlink" => {
            links::remove(&visit.access, parent, &subagent).await?;
            visit.done(&format!("Unlinked {subagent}."))
        }
        _ => Err(no_such_form()),
    }
}

pub async fn save(visit: &InTeam, parent: &str, subagent: &str) -> Answer {
    let form = &visit.form;
    // An example that came through the API may span lines, and must survive a save that did not touch it.
    let stored = links::get(&visit.access, parent, subagent).await.map(|link| link.examples.join("\n"));
    let examples = (!stored.is_ok_and(|stored| stored == form.get("examples"))).then(|| form.lines("examples"));
    links::put(&visit.access, parent, subagent, LinkTerms { capability: form.text("capability"), examples }).await?;
    visit.done(&format!("The link from {parent} to {subagent} is saved."))
}
