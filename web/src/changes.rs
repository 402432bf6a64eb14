//! An agent's draft, from which it is replayed and published, and its versions.

use delegant_platform::agents::{drafts, versions};
use delegant_platform::model::ids::UserId;
use delegant_platform::work::trials::replays::{self, EstimateQuery, ReplayRequest, USUAL_RUNS};
use delegant_platform::work::trials::{self, TrialKind, check_runs};
use delegant_platform::work::version_outcomes;
use delegant_platform::{Error, Result, lifecycle};
use delegant_templates::changes::{DraftPage, Version, Versions};

use crate::dispatch::{Answer, no_such_form};
use crate::visitors::{InTeam, person_in};

pub const SAVED_TO_DRAFT: &str = "Saved to the draft. The live agent has not changed.";

/// Whether an editor was opened at its address for the draft.
pub fn in_draft(visit: &InTeam) -> bool {
    !visit.part("draft").is_empty()
}

fn how_many(visit: &InTeam) -> Result<usize> {
    Ok(visit.query.number("last")?.unwrap_or(USUAL_RUNS))
}

pub async fn draft(visit: &InTeam) -> Answer {
    let access = &visit.access;
    let agent = visit.agent().await?;
    let draft = drafts::get(access, &agent.name).await?;
    let replays = visit
        .if_inspecting(trials::list(
            access,
            &agent.name,
            TrialKind::Replay,
            &visit.newest(10),
        ))
        .await?
        .unwrap_or_default();
    let starters = replays.items.iter().map(|trial| UserId(trial.owner_id));
    let author = draft.as_ref().and_then(|draft| person_in(&draft.author));
    let last = how_many(visit)?;
    visit.render(DraftPage {
        frame: visit.frame().await?,
        people: visit.people(starters.chain(author)).await?,
        standing: check_runs::standing(access, &agent.name).await?,
        estimate: replays::estimate(access, &agent.name, &EstimateQuery { last: Some(last) })
            .await?,
        last,
        draft,
        replays,
        agent,
    })
}

pub async fn act_on_draft(visit: &InTeam) -> Answer {
    let access = &visit.access;
    let agent = visit.part("agent");
    match visit.action() {
        "replay" => {
            let request = ReplayRequest {
                last: Some(how_many(visit)?),
                max_cost_usd: visit.form.money("max_cost_usd")?,
                ..ReplayRequest::default()
            };
            crate::trials::open(
                visit,
                replays::start(access, agent, request).await?.trial.id,
            )
        }
        "publish" => {
            let version = lifecycle::versions::publish(access, agent).await?.version;
            to_version(visit, version, &format!("Published as version {version}."))
        }
        "discard" => {
            drafts::discard(access, agent).await?;
            visit.done("The draft is discarded.")
        }
        "keep-drafted" => {
            drafts::settle(access, agent, visit.subject(), true).await?;
            visit.done("Publishing will replace the live one.")
        }
        "keep-live" => {
            drafts::settle(access, agent, visit.subject(), false).await?;
            visit.done("That part has left the draft.")
        }
        _ => Err(no_such_form()),
    }
}

fn to_version(visit: &InTeam, version: i64, notice: &str) -> Answer {
    let page = format!(
        "{}/agents/{}/changes/versions/{version}",
        visit.team,
        visit.part("agent")
    );
    visit.go(&page, notice)
}

pub async fn versions(visit: &InTeam) -> Answer {
    let agent = visit.agent().await?;
    let versions = version_outcomes::list(&visit.access, &agent.name, &visit.newest(30)).await?;
    let authors = versions
        .items
        .iter()
        .filter_map(|line| person_in(&line.actor));
    visit.render(Versions {
        frame: visit.frame().await?,
        people: visit.people(authors).await?,
        versions,
        agent,
    })
}

fn number(visit: &InTeam) -> Result<i64> {
    let named = visit.part("version");
    named
        .parse()
        .map_err(|_| Error::not_found("version", named))
}

pub async fn version(visit: &InTeam) -> Answer {
    let access = &visit.access;
    let agent = visit.agent().await?;
    let against = visit.query.number("against")?;
    let (version, changes) =
        versions::compare(access, &agent.name, number(visit)?, against).await?;
    visit.render(Version {
        frame: visit.frame().await?,
        people: visit.people(person_in(&version.actor)).await?,
        newest: versions::get(access, &agent.name, None).await?.version,
        against: against.or((version.version > 1).then(|| version.version - 1)),
        version,
        changes,
        agent,
    })
}

pub async fn restore(visit: &InTeam) -> Answer {
    let old = number(visit)?;
    let new = lifecycle::versions::restore(&visit.access, visit.part("agent"), old)
        .await?
        .version;
    to_version(
        visit,
        new,
        &format!("Version {old} is restored, as version {new}."),
    )
}
