//! What starts an agent's runs with nobody there: its schedules, its heartbeat and its inbound webhook.

use delegant_platform::automation::schedules::heartbeat::{self, HeartbeatTerms};
use delegant_platform::automation::schedules::{
    self, NewSchedule, ScheduleChange, ScheduleState, firing,
};
use delegant_platform::automation::slack::channels;
use delegant_platform::automation::webhooks::inbound::{self, InboundTerms};
use delegant_platform::model::patch::Patch;
use delegant_templates::schedules::Schedules;

use crate::chat;
use crate::dispatch::{Answer, no_such_form};
use crate::visitors::{InTeam, all, must_be_new};

pub async fn show(visit: &InTeam) -> Answer {
    show_with(visit, None).await
}

async fn show_with(visit: &InTeam, secret: Option<String>) -> Answer {
    let access = &visit.access;
    let agent = visit.agent().await?;
    let channels = visit
        .if_inspecting(channels::list(access, &all()))
        .await?
        .unwrap_or_default();
    visit.render(Schedules {
        frame: visit.frame().await?,
        schedules: schedules::list(access, Some(&agent.name), &visit.oldest(50)).await?,
        heartbeat: visit
            .if_inspecting(heartbeat::get(access, &agent.name))
            .await?,
        inbound: visit
            .if_inspecting(inbound::list(access, &agent.name, &all()))
            .await?
            .unwrap_or_default()
            .items,
        channels: channels
            .items
            .into_iter()
            .map(|channel| channel.id)
            .filter(|id| id != channels::DIRECT)
            .collect(),
        origin: visit.origin(),
        secret,
        agent,
    })
}

pub async fn act(visit: &InTeam) -> Answer {
    let access = &visit.access;
    let agent = visit.part("agent");
    let form = &visit.form;
    let which = visit.subject();
    let timezone = form.given("timezone");
    let may_delegate = form.has("may_delegate");
    let to_state = |state| ScheduleChange {
        state: Some(state),
        ..ScheduleChange::default()
    };
    let saved = match visit.action() {
        "create" => {
            let new = NewSchedule {
                name: form.text("name"),
                when: form.text("when"),
                timezone,
                instruction: form.text("instruction"),
                may_delegate,
                slack_channel: form.given("slack_channel"),
            };
            schedules::create(access, agent, new).await?
        }
        "edit" => {
            let name = Some(form.text("name"));
            let when = Some(form.text("when"));
            let instruction = Some(form.text("instruction"));
            let may_delegate = visit.must_manage().ok().map(|()| may_delegate);
            schedules::update(
                access,
                agent,
                which,
                ScheduleChange {
                    name,
                    when,
                    timezone,
                    instruction,
                    may_delegate,
                    slack_channel: visit
                        .must_manage()
                        .map_or(Patch::Keep, |()| form.given("slack_channel").into()),
                    state: None,
                },
            )
            .await?
        }
        "pause" => schedules::update(access, agent, which, to_state(ScheduleState::Paused)).await?,
        "resume" => {
            schedules::update(access, agent, which, to_state(ScheduleState::Active)).await?
        }
        "run" => {
            return chat::back_to(
                visit,
                firing::run_now(access, agent, which).await?.conversation_id,
            );
        }
        "delete" => {
            return schedules::delete(access, agent, which)
                .await
                .and_then(|()| visit.done("The schedule is deleted."));
        }
        _ => return act_as_admin(visit).await,
    };
    let next = saved
        .next_on_the_clock()
        .map(|next| format!("It next runs on {next}."));
    visit.done(&next.unwrap_or_else(|| format!("The schedule is {}.", saved.state)))
}

async fn act_as_admin(visit: &InTeam) -> Answer {
    let access = &visit.access;
    let agent = visit.part("agent");
    let form = &visit.form;
    let may_delegate = form.has("may_delegate");
    match visit.action() {
        "heartbeat" => {
            let minutes = form.parsed::<f64>("every_seconds", "a number of minutes")?;
            let every_seconds = minutes.map(|minutes| (minutes * 60.0).round() as i64);
            heartbeat::put(
                access,
                agent,
                HeartbeatTerms {
                    every_seconds,
                    may_delegate,
                },
            )
            .await?;
            visit.done(if every_seconds.is_some() {
                "The heartbeat is set."
            } else {
                "The heartbeat is off."
            })
        }
        "beat" => chat::back_to(
            visit,
            heartbeat::beat_now(access, agent).await?.conversation_id,
        ),
        action @ ("add-webhook" | "webhook") => {
            let name = if action == "webhook" {
                visit.subject()
            } else {
                form.get("name")
            };
            if action == "add-webhook" {
                must_be_new(inbound::get(access, agent, name).await)?;
            }
            let terms = InboundTerms {
                key_field: form.given("key_field"),
                shared: form.has("shared"),
                slack_channel: form.given("slack_channel"),
                instruction: form.text("instruction"),
                may_delegate,
                new_secret: form.has("new_secret"),
            };
            match inbound::put(access, agent, name, terms).await?.secret {
                None => visit.done("The webhook is saved."),
                secret => show_with(visit, secret).await,
            }
        }
        "delete-webhook" => inbound::delete(access, agent, visit.subject())
            .await
            .and_then(|()| visit.done("The webhook is deleted.")),
        _ => Err(no_such_form()),
    }
}
