//! A team's policies, their revisions, and the form that asks what they would say.

use delegant_platform::agents::guards::{self, CheckedPolicy};
use delegant_platform::agents::policy_questions::{PolicyAnswer, PolicyQuestion};
use delegant_platform::model::json;
use delegant_platform::resources::policies;
use delegant_platform::work::policy_trials::{PolicyTrial, PolicyTrialRequest};
use delegant_platform::{Error, Result};
use delegant_templates::policies::{Detail, List};

use crate::dispatch::{Answer, no_such_form};
use crate::visitors::{InTeam, all, must_be_new, person_in};

pub async fn list(visit: &InTeam) -> Answer {
    list_with(visit, None, None).await
}

async fn list_with(
    visit: &InTeam,
    answer: Option<PolicyAnswer>,
    trial: Option<PolicyTrial>,
) -> Answer {
    let policies =
        guards::check_policies(&visit.access, policies::list(&visit.access, &all()).await?)
            .await?
            .items;
    visit.render(List {
        frame: visit.frame().await?,
        policies,
        agents: visit.agents().await?,
        answer,
        trial,
    })
}

async fn try_typed(visit: &InTeam) -> Result<PolicyTrial> {
    let request = PolicyTrialRequest {
        source: visit.form.text("source"),
        since: None,
    };
    visit.runtime.try_policy(&visit.access, request).await
}

fn question(visit: &InTeam) -> Result<PolicyQuestion> {
    let form = &visit.form;
    json::must_be_modest(form.get("arguments").as_bytes())
        .map_err(|error| error.on("arguments"))?;
    let arguments = serde_json::from_str(form.given("arguments").as_deref().unwrap_or("{}"));
    Ok(PolicyQuestion {
        agent: form.text("agent"),
        tool: form.text("tool"),
        arguments: arguments.map_err(|error| {
            Error::invalid("arguments", format!("That is not a JSON object: {error}."))
        })?,
        person: form.given("person"),
        parent: form.given("parent"),
        unattended: form.has("unattended"),
    })
}

pub async fn act(visit: &InTeam) -> Answer {
    let access = &visit.access;
    let form = &visit.form;
    match visit.action() {
        "add" if form.has("try") => list_with(visit, None, Some(try_typed(visit).await?)).await,
        "add" => {
            must_be_new(policies::get(access, form.get("name")).await)?;
            let policy = policies::put(access, form.get("name"), form.text("source")).await?;
            visit.go(
                &format!("{}/policies", visit.team),
                &format!("{} is in force.", policy.name),
            )
        }
        "ask" => {
            list_with(
                visit,
                Some(visit.runtime.ask_policies(access, question(visit)?).await?),
                None,
            )
            .await
        }
        _ => Err(no_such_form()),
    }
}

pub async fn show(visit: &InTeam) -> Answer {
    show_with(visit, None).await
}

async fn show_with(visit: &InTeam, trial: Option<PolicyTrial>) -> Answer {
    let name = visit.part("policy");
    let revisions = policies::revisions(&visit.access, name, &visit.newest(20)).await?;
    let newest = revisions
        .items
        .first()
        .cloned()
        .ok_or_else(|| Error::not_found("policy", name))?;
    let people = visit
        .people(
            revisions
                .items
                .iter()
                .filter_map(|revision| person_in(&revision.author)),
        )
        .await?;
    let CheckedPolicy {
        policy: newest,
        warnings,
    } = guards::check_policy(&visit.access, newest).await?;
    visit.render(Detail {
        frame: visit.frame().await?,
        newest,
        warnings,
        revisions,
        trial,
        people,
    })
}

pub async fn edit(visit: &InTeam) -> Answer {
    let access = &visit.access;
    let name = visit.part("policy");
    match visit.action() {
        "save" | "restore" if visit.form.has("try") => {
            show_with(visit, Some(try_typed(visit).await?)).await
        }
        "save" | "restore" => visit.done(&format!(
            "Revision {} is in force.",
            policies::put(access, name, visit.form.text("source"))
                .await?
                .revision
        )),
        "delete" => {
            policies::delete(access, name).await?;
            visit.go(
                &format!("{}/policies", visit.team),
                "The policy is deleted.",
            )
        }
        _ => Err(no_such_form()),
    }
}
