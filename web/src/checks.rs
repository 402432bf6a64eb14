//! An agent's saved checks, and the team's judge.

use delegant_platform::agents::{AgentChange, drafts};
use delegant_platform::model::ids::UserId;
use delegant_platform::resources::judge::{self, Judge};
use delegant_platform::work::checks::{self, CheckTerms, Expectation};
use delegant_platform::work::trials::check_runs::{self, CheckRunRequest};
use delegant_platform::work::trials::{self, TrialKind};
use delegant_platform::{Result, lifecycle};
use delegant_templates::Fields;
use delegant_templates::changes::Checks;

use crate::dispatch::{Answer, no_such_form};
use crate::providers;
use crate::visitors::{InTeam, all, must_be_new};

pub async fn show(visit: &InTeam) -> Answer {
    let access = &visit.access;
    let agent = visit.agent().await?;
    let runs = trials::list(access, &agent.name, TrialKind::Checks, &visit.newest(5)).await?;
    visit.render(Checks {
        frame: visit.frame().await?,
        checks: checks::list(access, &agent.name, &all()).await?.items,
        has_draft: drafts::get(access, &agent.name).await?.is_some(),
        judge: visit.if_inspecting(judge::get(access)).await?,
        providers: visit
            .if_inspecting(providers::of_team(visit))
            .await?
            .unwrap_or_default(),
        people: visit
            .people(runs.items.iter().map(|trial| UserId(trial.owner_id)))
            .await?,
        runs,
        agent,
    })
}

fn terms(form: &Fields) -> Result<CheckTerms> {
    Ok(CheckTerms {
        input: form.text("input"),
        expect: Expectation {
            status: form.choice("status")?,
            contains: form.lines("contains"),
            calls: form.words("calls"),
            never_calls: form.words("never_calls"),
            rubric: form.given("rubric"),
        },
    })
}

pub async fn act(visit: &InTeam) -> Answer {
    let access = &visit.access;
    let agent = visit.part("agent");
    let form = &visit.form;
    let notice = match visit.action() {
        action @ ("run" | "run-draft") => {
            let request = CheckRunRequest {
                draft: action == "run-draft",
                wait: false,
            };
            return crate::trials::open(
                visit,
                check_runs::start(access, agent, request).await?.trial.id,
            );
        }
        "add" => {
            must_be_new(checks::get(access, agent, form.get("name")).await)?;
            checks::put(access, agent, form.get("name"), terms(form)?).await?;
            "The check is added."
        }
        "save" => {
            checks::put(access, agent, visit.subject(), terms(form)?).await?;
            "The check is saved."
        }
        "delete" => {
            checks::delete(access, agent, visit.subject()).await?;
            "The check is deleted."
        }
        "require" => {
            let change = AgentChange {
                requires_checks: Some(form.has("requires_checks")),
                ..AgentChange::default()
            };
            lifecycle::agents::update(access, agent, change).await?;
            "The requirement is saved."
        }
        "judge" => {
            judge::put(
                access,
                Judge {
                    provider: form.given("provider"),
                    model: form.given("model"),
                },
            )
            .await?;
            "The judge is saved."
        }
        _ => return Err(no_such_form()),
    };
    visit.done(notice)
}
