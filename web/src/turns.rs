//! One turn of a conversation, for its page and as server-sent events while it runs. The events carry HTML from the
//! same template, so a reload shows just what the stream did.

use std::collections::BTreeSet;
use std::time::Duration;

use actix_web::HttpResponse;
use actix_web::web::Bytes;
use askama::Template;
use async_stream::try_stream;
use delegant_platform::model::ids::{RunId, UserId};
use delegant_platform::model::page::Paging;
use delegant_platform::model::transcript::{Item, Recorded};
use delegant_platform::people::accounts;
use delegant_platform::work::approvals::{self, ApprovalFilter};
use delegant_platform::work::conversations;
use delegant_platform::work::runs::{self, Run, Update, control};
use delegant_platform::{Access, Error, Result};
use delegant_templates::turn::Turn;
use delegant_templates::{People, markdown};
use futures_util::{Stream, StreamExt};
use tokio::sync::mpsc;
use tokio::time::{Instant, timeout_at};
use uuid::Uuid;

use crate::dispatch::Answer;
use crate::visitors::InTeam;

/// What happens within one beat is sent as one event.
const BEAT: Duration = Duration::from_millis(80);
/// A child's steps are no event of its parent, so its card is looked at this often.
const CARD_REFRESH: Duration = Duration::from_secs(1);

/// A run whose report is its progress so far, if it is a task that is still at work.
pub async fn with_progress(access: &Access, id: RunId) -> Result<Run> {
    let mut run = runs::get(access, id).await?;
    if run.parent_run_id.is_some() && !run.status.has_ended() {
        run.report = delegant_runtime::report(access, id).await?;
    }
    Ok(run)
}

/// `owner` began the conversation. A message from anybody else says who sent it.
pub async fn load(
    access: &Access,
    team: &str,
    owner: Uuid,
    run: Run,
    transcript: &[Recorded],
    draft: &str,
) -> Result<Turn> {
    let steering = control::steering(access, run.id).await?;
    let senders = steering
        .iter()
        .filter_map(|sent| sent.sender_id)
        .chain([run.owner_id]);
    let others = BTreeSet::from_iter(senders.filter(|sender| *sender != owner).map(UserId));
    let mut turn = Turn::new(team, run, transcript, draft, steering);
    turn.owner = owner;
    if !others.is_empty() {
        turn.others = People(accounts::emails(access, others).await?);
    }
    for card in turn.cards() {
        card.run = Some(with_progress(access, card.task.task_id).await?);
    }
    turn.previews = crate::attachments::previews(access, transcript, turn.runs()).await?;
    if let Some((conversation, id)) = turn.unfinished() {
        let filter = ApprovalFilter {
            conversation_id: Some(conversation),
            ..ApprovalFilter::default()
        };
        turn.approvals = approvals::list(access, &filter, &Paging::first(20))
            .await?
            .items;
        turn.approvals
            .retain(|approval| approval.parent_run_id.unwrap_or(approval.run_id) == id);
    }
    Ok(turn)
}

/// With `once`, it ends after the turn as it stands, for a tab that must not hold a connection.
pub async fn follow(visit: &InTeam) -> Answer {
    let id = visit.part("run").parse()?;
    let conversation = runs::get(&visit.access, id).await?.conversation_id;
    let owner = conversations::get(&visit.access, conversation)
        .await?
        .owner_id;
    let mut events = Box::pin(runs::events(&visit.access, id, runs::Follower::Onlooker).await?);
    // Its own task reads the run, so that no query is left half done, holding a connection, while a turn is rendered.
    let (sender, receiver) = mpsc::channel(256);
    actix_web::rt::spawn(async move {
        while let Some(event) = events.next().await {
            if sender.send(event).await.is_err() {
                break;
            }
        }
    });
    // On an error the stream just ends. The script then reloads the thread, and that names the cause.
    let rendered = rendered(
        visit.access.clone(),
        visit.team.clone(),
        owner,
        id,
        receiver,
    )
    .take_while(|event| std::future::ready(event.is_ok()))
    .take(if visit.query.has("once") {
        1
    } else {
        usize::MAX
    });
    Ok(HttpResponse::Ok()
        .content_type("text/event-stream")
        .insert_header(("x-accel-buffering", "no"))
        .streaming(rendered))
}

fn rendered(
    access: Access,
    team: String,
    owner: Uuid,
    id: RunId,
    mut events: mpsc::Receiver<Result<Update>>,
) -> impl Stream<Item = Result<Bytes>> {
    try_stream! {
        let mut transcript = Vec::new();
        let mut holding = access.share().holding();
        let mut bytes = 0;
        let mut draft = String::new();
        let mut sent = String::new();
        let mut refresh_at = Instant::now();
        let mut beat = BEAT;
        'run: loop {
            let deadline = Instant::now() + beat;
            let mut typed = false;
            while let Ok(event) = timeout_at(deadline, events.recv()).await {
                match event.transpose()? {
                    None => break 'run,
                    Some(Update::Item(recorded)) => {
                        if matches!(recorded.item, Item::Replied { .. }) {
                            draft.clear();
                        }
                        bytes += recorded.item.bytes();
                        holding.ask_for(bytes)?;
                        transcript.push(recorded);
                        refresh_at = Instant::now();
                    }
                    Some(Update::Text(text)) => (draft, typed) = (draft + &text, true),
                    Some(Update::Restart) => (draft, typed) = (String::new(), false),
                    Some(Update::Idle) => {}
                }
            }
            let began = Instant::now();
            if began >= refresh_at && !transcript.is_empty() {
                let turn = load(&access, &team, owner, runs::get(&access, id).await?, &transcript, &draft).await?;
                let html = turn.render().map_err(Error::internal)?;
                // Even a comment shows whether the browser is still there.
                yield if html == sent { Bytes::from_static(b":\n\n") } else { event("turn", &html) };
                (sent, refresh_at) = (html, Instant::now() + CARD_REFRESH);
            } else if typed {
                yield event("draft", &markdown::render(&draft).to_string());
            }
            // A long turn is rendered less often, so that watching it takes a small share of a thread.
            beat = BEAT.max(began.elapsed() * 10).min(CARD_REFRESH * 2);
        }
        yield event("end", "");
    }
}

fn event(name: &str, html: &str) -> Bytes {
    let data = html.replace("\r\n", "\n").replace(['\r', '\n'], "\ndata: ");
    format!("event: {name}\ndata: {data}\n\n").into()
}
