//! Following a run in its thread: who is at work, what waits for a person, and then the answer with its files.

use std::time::Duration;

use delegant_platform::agents::snapshot;
use delegant_platform::automation::slack::exchanges::Exchange;
use delegant_platform::model::page::Paging;
use delegant_platform::model::runs::ApprovalStatus;
use delegant_platform::work::runs::{self, Run, RunFilter};
use delegant_platform::work::{approvals, files};
use delegant_platform::{Access, ErrorKind};
use serde_json::json;

use super::api::{Slack, Trouble, text};
use super::posts;

const LOOK_EVERY: Duration = Duration::from_secs(1);
/// A run that waits for a person may do so for a day.
const LOOK_WHILE_WAITING: Duration = Duration::from_secs(3);
const MAX_TASKS: u64 = 200;
const MAX_FILES: usize = 20;

/// Nothing more is said once the run's person has left the team or has deleted the conversation.
pub(super) async fn answer(slack: &Slack, exchange: &mut Exchange) -> Result<(), Trouble> {
    let clock = &slack.platform.clock;
    let mut status = String::new();
    while let Some(id) = exchange.run_id
        && let Some(access) = exchange.access().await?
    {
        let Some(run) = runs::among(&access, [id]).await?.pop() else {
            break;
        };
        let own = RunFilter {
            parent_run_id: Some(id),
            ..RunFilter::default()
        };
        let tasks = runs::list(&access, &own, &Paging::first(MAX_TASKS))
            .await?
            .items;
        keep_private(slack, exchange, &access, &run).await?;
        show_status(slack, exchange, &run, &tasks, &mut status).await?;
        let is_waiting = show_requests(slack, exchange, &access, &run).await?;
        if run.status.has_ended() {
            exchange.app.note(None).await?;
            show_answer(slack, exchange, &access, &run, &tasks).await?;
            return share_files(slack, exchange, &access, tasks.iter().chain([&run])).await;
        }
        clock
            .sleep_until(
                clock.now()
                    + if is_waiting {
                        LOOK_WHILE_WAITING
                    } else {
                        LOOK_EVERY
                    },
            )
            .await;
    }
    Ok(())
}

/// Moves to a direct message if the answer may hold what is one person's alone.
async fn keep_private(
    slack: &Slack,
    exchange: &mut Exchange,
    access: &Access,
    run: &Run,
) -> Result<(), Trouble> {
    if exchange.posted.is_direct || !snapshot::is_personal(access, &run.agent).await? {
        return Ok(());
    }
    let user = match &exchange.posted.user {
        Some(user) => user.clone(),
        None => {
            let email = access.caller().user().map(|user| &user.email);
            text(
                &slack
                    .call("users.lookupByEmail", json!({"email": email}))
                    .await?["user"]["id"],
            )
            .to_owned()
        }
    };
    let opening = posts::plain(&format!(
        "{} answers here: {}",
        run.agent,
        run.request.as_deref().unwrap_or_default()
    ));
    let opened = slack
        .call("chat.postMessage", posts::at(&user, None, opening))
        .await?;
    let left = (
        std::mem::replace(&mut exchange.channel, text(&opened["channel"]).to_owned()),
        exchange.thread.take(),
    );
    exchange.thread = Some(text(&opened["ts"]).to_owned());
    exchange.posted.is_direct = true;
    exchange.posted.status = None;
    exchange.posted.requests.clear();
    exchange.save().await?;
    if run.trigger.is_none() {
        let note = posts::plain(&format!(
            "{} keeps things for each person apart, so it answers in a direct message.",
            run.agent
        ));
        slack
            .try_call(
                "chat.postMessage",
                posts::at(&left.0, left.1.as_deref(), note),
            )
            .await?;
    }
    Ok(())
}

/// Nobody waits for a run that started by itself, so that has none.
async fn show_status(
    slack: &Slack,
    exchange: &mut Exchange,
    run: &Run,
    tasks: &[Run],
    shown: &mut String,
) -> Result<(), Trouble> {
    let status = posts::status(run, tasks);
    if run.trigger.is_some() || status == *shown {
        return Ok(());
    }
    match &exchange.posted.status {
        Some(ts) => posts::update(slack, exchange, ts, posts::plain(&status)).await?,
        None if run.status.has_ended() => {}
        None => {
            exchange.posted.status =
                Some(posts::post(slack, exchange, posts::plain(&status)).await?);
            exchange.save().await?;
        }
    }
    *shown = status;
    Ok(())
}

/// Says whether one is still open.
async fn show_requests(
    slack: &Slack,
    exchange: &mut Exchange,
    access: &Access,
    run: &Run,
) -> Result<bool, Trouble> {
    let requests = approvals::of_run_and_children(access, run.id).await?;
    for request in &requests {
        let is_open = request.status == ApprovalStatus::Pending;
        let message = || {
            posts::request(
                request,
                &exchange.app.link_to(access, "inbox"),
                exchange.posted.is_direct,
            )
        };
        let ts = match (exchange.posted.requests.get(&request.id), is_open) {
            (None, true) => posts::post(slack, exchange, message()).await?,
            (Some((ts, false)), false) => posts::update(slack, exchange, ts, message())
                .await
                .map(|()| ts.clone())?,
            _ => continue,
        };
        exchange.posted.requests.insert(request.id, (ts, !is_open));
        exchange.save().await?;
    }
    Ok(requests
        .iter()
        .any(|request| request.status == ApprovalStatus::Pending))
}

async fn show_answer(
    slack: &Slack,
    exchange: &mut Exchange,
    access: &Access,
    run: &Run,
    tasks: &[Run],
) -> Result<(), Trouble> {
    let link = exchange.app.link_to(access, &format!("runs/{}", run.id));
    for part in posts::answer(run, tasks, &link)
        .into_iter()
        .skip(exchange.posted.parts)
    {
        match posts::post(slack, exchange, part.clone()).await {
            // Slack makes a block of each heading, list and table, and takes fifty.
            Err(Trouble::Refused(_, why))
                if ["invalid_blocks", "msg_blocks_too_long"].contains(&why.as_str()) =>
            {
                posts::post(slack, exchange, posts::without_blocks(&part)).await?
            }
            posted => posted?,
        };
        exchange.posted.parts += 1;
        exchange.save().await?;
    }
    Ok(())
}

/// A file that Slack refuses is still on the run's page.
async fn share_files(
    slack: &Slack,
    exchange: &mut Exchange,
    access: &Access,
    runs: impl Iterator<Item = &Run>,
) -> Result<(), Trouble> {
    let all = Vec::from_iter(runs.flat_map(|run| &run.files).take(MAX_FILES));
    for file in all.iter().skip(exchange.posted.files) {
        let bytes = match files::open(access, file.id).await {
            Err(deleted) if deleted.kind == ErrorKind::NotFound => Vec::new(),
            found => found?.original.whole().await?,
        };
        if !bytes.is_empty() {
            match slack
                .upload(
                    &exchange.channel,
                    exchange.thread.as_deref(),
                    &file.name,
                    bytes,
                )
                .await
            {
                Err(refusal @ Trouble::Refused(..)) => {
                    exchange.app.note(Some(&refusal.to_string())).await?
                }
                shared => shared?,
            }
        }
        exchange.posted.files += 1;
        exchange.save().await?;
    }
    Ok(())
}
