//! Conversations: beginning one, reading it, and sending, steering and stopping in it.

use delegant_platform::agents::links::{self, LinkTerms};
use delegant_platform::agents::{self, workspace};
use delegant_platform::kernel::access::Action;
use delegant_platform::model::agents::{Agent, Kind, State};
use delegant_platform::model::ids::{ConversationId, UserId};
use delegant_platform::model::page::{Page, Paging};
use delegant_platform::model::transcript::{Item, Source};
use delegant_platform::model::zones;
use delegant_platform::resources::repositories;
use delegant_platform::work::conversations::{
    self, Conversation, ConversationChange, ConversationFilter,
};
use delegant_platform::work::runs::{self, RunFilter, control};
use delegant_platform::{Error, Result, lifecycle, random_text};
use delegant_runtime::RunRequest;
use delegant_templates::chat::{Bootstrap, Conversations, Start, Thread};

use crate::dispatch::{Answer, no_such_form};
use crate::visit::redirect;
use crate::visitors::{InTeam, all};
use crate::{attachments, turns};

const TURNS_PER_PAGE: u64 = 20;

async fn listed(visit: &InTeam) -> Result<Conversations> {
    let only = |whose| (visit.query.get("whose") == whose).then_some(true);
    let filter = ConversationFilter {
        agent: None,
        mine: only("mine"),
        shared: only("shared"),
        q: visit.query.given("q"),
        by_activity: true,
    };
    let paging = Paging {
        cursor: visit.query.given("older"),
        ..Paging::newest(30)
    };
    let page = conversations::list(&visit.access, &filter, &paging).await?;
    let others = page
        .items
        .iter()
        .map(|listed| listed.owner_id)
        .filter(|owner| *owner != visit.caller.id());
    Ok(Conversations {
        others: visit.people(others.map(UserId)).await?,
        page,
    })
}

pub async fn start(visit: &InTeam) -> Answer {
    let mut agents = visit.agents().await?;
    agents.retain(|agent| agent.can_run() && visit.access.can_on(Action::StartRun, agent));
    agents.sort_by_key(|agent| agent.kind);
    let links = links::list_all(&visit.access, None, &all()).await?.items;
    visit.render(Start {
        frame: visit.frame().await?,
        conversations: listed(visit).await?,
        agents,
        links,
        repositories: repositories::list(&visit.access, &all()).await?.items,
        message_key: random_text()?,
    })
}

pub async fn begin(visit: &InTeam) -> Answer {
    send(visit, visit.form.get("agent"), None).await
}

async fn send(visit: &InTeam, agent: &str, conversation_id: Option<ConversationId>) -> Answer {
    let form = &visit.form;

    let request = RunRequest {
        input: form.text("input"),
        conversation_id,
        wait: false,
        read_only: form.has("read_only"),
        draft: form.has("draft"),
        repository: form.given("repository"),
        git_ref: form.given("ref"),
        files: Vec::new(),
        // The browser fills it in, so the person could not mend one that we don't know.
        timezone: form
            .given("timezone")
            .filter(|zone| zones::named(zone).is_ok()),
    };
    let upload = async |ids: &mut _| attachments::upload_all(visit, ids).await;
    let run = visit
        .runtime
        .start_run_with_uploads(&visit.access, agent, request, form.given("key"), upload)
        .await?;
    back_to(visit, run.conversation_id)
}

pub fn back_to(visit: &InTeam, conversation: ConversationId) -> Answer {
    Ok(redirect(&format!("{}/chat/{conversation}", visit.team)))
}

fn turns_of(conversation: ConversationId) -> RunFilter {
    RunFilter {
        conversation_id: Some(conversation),
        delegated: Some(false),
        ..RunFilter::default()
    }
}

pub async fn show(visit: &InTeam) -> Answer {
    let access = &visit.access;
    let conversation = conversations::get(access, visit.part("conversation").parse()?).await?;
    let latest = runs::list(
        access,
        &turns_of(conversation.id),
        &visit.newest(TURNS_PER_PAGE),
    )
    .await?;
    let mut is_bootstrap = false;
    let mut turns = Page {
        items: Vec::new(),
        next_cursor: latest.next_cursor,
    };
    for run in latest.items.into_iter().rev() {
        let transcript = runs::transcript(access, run.id).await?;
        is_bootstrap |= transcript.iter().any(|recorded| {
            matches!(
                recorded.item,
                Item::Message {
                    source: Source::Bootstrap,
                    ..
                }
            )
        });
        turns.items.push(
            turns::load(
                access,
                &visit.team,
                conversation.owner_id,
                run,
                &transcript,
                "",
            )
            .await?,
        );
    }
    let may_change = conversation.can_be_changed_by(access);
    let other = Some(UserId(conversation.owner_id)).filter(|owner| owner.0 != visit.caller.id());
    let email = visit.people(other).await?.0.into_values().next();
    let agent = agents::get(access, &conversation.agent).await?;
    if let Some(latest) = turns
        .items
        .last_mut()
        .filter(|_| !visit.query.has("cursor"))
    {
        latest.may_resend = may_change && agent.can_run() && !is_bootstrap;
    }
    let shows_files = (is_bootstrap || agent.state == State::Bootstrapping)
        && access.can_on(Action::ConfigureAgent, &agent);
    visit.render(Thread {
        bootstrap: if shows_files {
            Some(bootstrap(visit, &agent).await?)
        } else {
            None
        },
        frame: visit.frame().await?,
        conversations: listed(visit).await?,
        agent,
        owner: other
            .map(|_| email.unwrap_or_else(|| "a program with the agent's token".to_owned())),
        may_change,
        may_delete: may_change
            && lifecycle::conversations::may_delete(access, conversation.id).await?,
        message_key: random_text()?,
        conversation,
        turns,
    })
}

async fn bootstrap(visit: &InTeam, agent: &Agent) -> Result<Bootstrap> {
    let linked = links::list_all(&visit.access, Some(&agent.name), &all())
        .await?
        .items;
    let has_line = |parent: &Agent| {
        linked.iter().any(|link| {
            link.parent == parent.name
                && Some(&link.capability) == agent.proposed_capability.as_ref()
        })
    };
    let parents = visit
        .agents()
        .await?
        .into_iter()
        .filter(|other| other.kind == Kind::Agent && agent.kind == Kind::Subagent);
    let parents = parents
        .map(|parent| (has_line(&parent), parent.name))
        .collect();
    Ok(Bootstrap {
        files: workspace::list(&visit.access, &agent.name).await?,
        parents,
    })
}

async fn steer(visit: &InTeam, conversation: ConversationId) -> Answer {
    let form = &visit.form;
    let run = runs::get(&visit.access, form.get("steer").parse()?).await?;
    if !visit.uploads.is_empty() {
        return Err(Error::invalid(
            "input",
            "A steering message takes no files. Attach them again, and use Send next.",
        ));
    }
    if form.has("read_only") && !run.read_only {
        let detail = "The run at work may change things, and steering can't take that away. Untick Read-only to steer it, or use Send next or Stop.";
        return Err(Error::invalid("input", detail));
    }
    let steered = control::steer(&visit.access, run.id, form.text("input")).await;
    steered.map_err(|error| error.on("input"))?;
    back_to(visit, conversation)
}

/// The button names a run, for its first message, or a run and one of its steering messages.
async fn resend(visit: &InTeam, conversation: ConversationId) -> Answer {
    let access = &visit.access;
    let named = visit.form.get("message");
    let (run, seq) = named.split_once(' ').unwrap_or((named, ""));
    let run = runs::get(access, run.parse()?).await?;
    let input = match seq.parse::<i64>() {
        Ok(seq) => control::steering(access, run.id)
            .await?
            .into_iter()
            .find(|sent| sent.seq == seq)
            .map(|sent| sent.message.into()),
        Err(_) => runs::first_message(access, run.id).await?,
    };
    let input = input.ok_or_else(|| Error::not_found("message", named))?;
    let request = RunRequest {
        input: input.to_string(),
        files: input.files().map(|file| file.id).collect(),
        conversation_id: Some(conversation),
        read_only: run.read_only,
        draft: run.draft,
        ..RunRequest::default()
    };
    visit
        .runtime
        .start_run(access, &run.agent, request, Some(format!("again {named}")))
        .await?;
    back_to(visit, conversation)
}

pub async fn act(visit: &InTeam) -> Answer {
    let access = &visit.access;
    let form = &visit.form;
    let Conversation { id, agent, .. } =
        conversations::get(access, visit.part("conversation").parse()?).await?;
    let (title, shared, notice) = match visit.action() {
        "send" if form.has("steer") => return steer(visit, id).await,
        "send" => return send(visit, &agent, Some(id)).await,
        "resend" => return resend(visit, id).await,
        "stop" => {
            // Newest first, so that a queued message does not start when the run before it stops.
            let latest = runs::list(access, &turns_of(id), &Paging::newest(TURNS_PER_PAGE))
                .await?
                .items;
            for run in latest.iter().filter(|run| !run.status.has_ended()) {
                control::cancel(access, run.id).await?;
            }
            return back_to(visit, id);
        }
        "decide" => return crate::inbox::decide(visit).await,
        "link" => {
            let capability = agents::get(access, &agent)
                .await?
                .proposed_capability
                .unwrap_or_default();
            links::put(
                access,
                visit.subject(),
                &agent,
                LinkTerms {
                    capability,
                    ..LinkTerms::default()
                },
            )
            .await?;
            return visit.done(&format!("{} can now delegate to {agent}.", visit.subject()));
        }
        "delete" => {
            lifecycle::conversations::delete(access, id).await?;
            return visit.go(
                &format!("{}/chat", visit.team),
                "The conversation is deleted.",
            );
        }
        "rename" => (Some(form.text("title")), None, "The title is saved."),
        "share" => (None, Some(true), "Everybody in the team can read it now."),
        "unshare" => (None, Some(false), "It is no longer shared."),
        _ => return Err(no_such_form()),
    };
    conversations::update(access, id, ConversationChange { title, shared }).await?;
    visit.done(notice)
}
