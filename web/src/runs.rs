//! Lists of runs and one run's page, from which it can be steered and stopped.

use actix_web::HttpResponse;
use actix_web::http::header::{ContentDisposition, ContentType};
use delegant_platform::kernel::access::Action;
use delegant_platform::model::ids::RunId;
use delegant_platform::model::page::Paging;
use delegant_platform::model::report::ReportStatus;
use delegant_platform::work::audit::{self, Filter, Trail};
use delegant_platform::work::checks::{self, Check};
use delegant_platform::work::runs::branches::{self, Branch, BranchRequest};
use delegant_platform::work::runs::{self, RunFilter, control, patches};
use delegant_platform::work::{approvals, conversations};
use delegant_platform::{ErrorKind, Result, lifecycle};
use delegant_templates::runs::{Detail, List};

use crate::dispatch::{Answer, no_such_form};
use crate::visitors::InTeam;
use crate::{attachments, turns};

pub async fn list(visit: &InTeam) -> Answer {
    let agent = visit.agent_if_any().await?;
    let filter = RunFilter {
        agent: agent.as_ref().map(|agent| agent.name.to_string()),
        delegated: visit.query.parsed("delegated", "true or false")?,
        q: visit.query.given("q"),
        ..by_status(visit)?
    };
    let runs = runs::list(&visit.access, &filter, &visit.newest(50)).await?;
    visit.render(List {
        frame: visit.frame().await?,
        people: visit.people_of(&runs.items).await?,
        agent,
        runs,
    })
}

/// By the status that a run's badge shows, which for a task that has ended is its report's.
fn by_status(visit: &InTeam) -> Result<RunFilter> {
    let outcome = visit
        .query
        .get("status")
        .parse()
        .ok()
        .filter(|outcome| *outcome != ReportStatus::Running);
    let status = if outcome.is_some() {
        None
    } else {
        visit.query.choice("status")?
    };
    Ok(RunFilter {
        outcome,
        status,
        ..RunFilter::default()
    })
}

pub async fn show(visit: &InTeam) -> Answer {
    let access = &visit.access;
    let id = visit.part("run").parse()?;
    let run = turns::with_progress(access, id).await?;
    let conversation = match conversations::get(access, run.conversation_id).await {
        Err(deleted) if deleted.kind == ErrorKind::NotFound => None,
        found => Some(found?),
    };
    let children = RunFilter {
        parent_run_id: Some(run.id),
        trials: true,
        ..by_status(visit)?
    };
    let started = Filter {
        run_id: Some(run.id),
        action: Some("run.started".to_owned()),
        ..Filter::default()
    };
    let start = visit
        .if_inspecting(async {
            let trail = Trail::of(access, Some(&run.agent)).await?;
            audit::list(&trail, &started, &Paging::first(1)).await
        })
        .await?;
    let patch = match patches::read(access, run.id).await {
        Err(none) if none.kind == ErrorKind::NotFound => None,
        diff => Some(String::from_utf8_lossy(&diff?).into_owned()).filter(|diff| !diff.is_empty()),
    };
    let approvals = approvals::of_run_and_children(access, run.id).await?;
    let named: Vec<_> = approvals
        .iter()
        .filter_map(|approval| approval.decided_by)
        .chain(run.on_behalf_of)
        .collect();
    let transcript = runs::transcript(access, run.id).await?;
    let may_push = patch.is_some()
        && run.repository.is_some()
        && run.status.has_ended()
        && access.can(Action::ManageTeam);
    visit.render(Detail {
        pull_request_text: may_push
            .then(|| delegant_runtime::pull_request_text(&run, &transcript, None)),
        branches: branches::list(access, id).await?,
        previews: attachments::previews(access, &transcript, [&run]).await?,
        patch,
        approvals,
        steering: control::steering(access, id).await?,
        frame: visit.frame().await?,
        now: visit.platform().clock.now(),
        transcript,
        children: runs::list(access, &children, &visit.oldest(40)).await?,
        start: start
            .and_then(|mut page| page.items.pop())
            .map(|listed| listed.entry),
        people: visit.people(named).await?,
        may_control: conversation
            .as_ref()
            .is_some_and(|conversation| conversation.can_be_changed_by(access)),
        conversation,
        run,
    })
}

pub async fn act(visit: &InTeam) -> Answer {
    let access = &visit.access;
    let id = visit.part("run").parse()?;
    visit.done(match visit.action() {
        "check" => return make_check(visit, id).await,
        "push" => {
            let form = &visit.form;
            let request = BranchRequest {
                name: form.text("name"),
                title: form.given("title"),
                pull_request: form.has("pull_request"),
            };
            match visit.runtime.push_branch(access, id, request).await? {
                Branch {
                    pull_request_error: Some(_),
                    ..
                } => "The branch is pushed, but its pull request could not be opened.",
                _ => "The branch is pushed.",
            }
        }
        "steer" => control::steer(access, id, visit.form.text("message"))
            .await
            .map(|_| "It will read that before its next step.")?,
        "example" => lifecycle::links::learn_from(access, id)
            .await
            .map(|_| "Its prompt is now an example on its link.")?,
        "stop" => control::cancel(access, id)
            .await
            .map(|_| "The run takes no further step.")?,
        _ => return Err(no_such_form()),
    })
}

async fn make_check(visit: &InTeam, run: RunId) -> Answer {
    let Check { agent, name, .. } = checks::from_run(&visit.access, run).await?;
    let page = format!(
        "{}/agents/{agent}/changes/checks?open={name}#check-{name}",
        visit.team
    );
    visit.go(
        &page,
        &format!(
            "It is now the check {name}, with a copy of the message that outlives the conversation."
        ),
    )
}

pub async fn download_patch(visit: &InTeam) -> Answer {
    let id = visit.part("run").parse()?;
    let diff = patches::read(&visit.access, id).await?;
    Ok(HttpResponse::Ok()
        .content_type("text/x-diff")
        .insert_header(ContentDisposition::attachment(format!("{id}.patch")))
        .body(diff))
}

pub async fn instructions(visit: &InTeam) -> Answer {
    let stored = runs::instructions(&visit.access, visit.part("run").parse()?).await?;
    let tools = stored["tools"]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(|tool| tool["name"].as_str());
    let text = format!(
        "{}\n\nTools: {}\n",
        stored["system"].as_str().unwrap_or_default(),
        Vec::from_iter(tools).join(", ")
    );
    Ok(HttpResponse::Ok()
        .content_type(ContentType::plaintext())
        .body(text))
}
