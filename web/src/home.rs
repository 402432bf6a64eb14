//! Where a person lands, and a team's home.

use delegant_platform::agents::links;
use delegant_platform::automation::webhooks::inbound;
use delegant_platform::kernel::access::Action;
use delegant_platform::model::page::Paging;
use delegant_platform::model::time::DAY;
use delegant_platform::work::link_outcomes::{self, OutcomeQuery};
use delegant_platform::work::runs::{self, RunFilter};
use delegant_platform::work::{approvals, budgets};
use delegant_templates::home::Home;

use crate::dispatch::Answer;
use crate::providers;
use crate::visit::redirect;
use crate::visitors::{InTeam, Person, all};

/// How many runs the map and the list of concerns are drawn from.
const LATEST_RUNS: u64 = 100;

pub async fn choose_team(visit: &Person) -> Answer {
    Ok(match visit.own_teams().await?.first() {
        Some(team) => redirect(&format!("/t/{}", team.name)),
        None if visit.caller.can(Action::ManageInstallation) => redirect("/operator/teams"),
        None => redirect("/account"),
    })
}

pub async fn show(visit: &InTeam) -> Answer {
    let access = &visit.access;
    let now = visit.platform().clock.now();
    let this_week = OutcomeQuery {
        since: Some(now.before(DAY * 7)),
        ..OutcomeQuery::default()
    };
    let lacks_provider = visit
        .if_inspecting(providers::of_team(visit))
        .await?
        .is_some_and(|found| found.is_empty());
    let runs = runs::list(access, &RunFilter::default(), &Paging::newest(LATEST_RUNS))
        .await?
        .items;
    visit.render(Home {
        people: visit.people_of(&runs).await?,
        paused_webhooks: visit
            .if_inspecting(inbound::paused(access))
            .await?
            .unwrap_or_default(),
        frame: visit.frame().await?,
        agents: visit.agents().await?,
        links: links::list_all(access, None, &all()).await?.items,
        runs,
        approvals: approvals::list(access, &Default::default(), &Paging::first(4))
            .await?
            .items,
        outcomes: visit
            .if_inspecting(link_outcomes::outcomes(access, &this_week))
            .await?
            .unwrap_or_default(),
        budget: visit.if_inspecting(budgets::get(access, None)).await?,
        offers: if lacks_provider {
            providers::offers(visit, &[])
        } else {
            Vec::new()
        },
        lacks_provider,
        now,
    })
}
