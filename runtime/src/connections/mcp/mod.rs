//! Talking to an MCP server, over streamable HTTP or as a program on the host.

mod content;
mod http;
mod lines;
mod program;
mod session;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use delegant_platform::kernel::clock::Clock;
use delegant_platform::kernel::permit::ToolPermit;
use delegant_platform::model::ids::RunId;
use delegant_platform::model::text::Name;
use delegant_platform::model::time::Time;
use delegant_platform::resources::connections::{ConnectionTool, Definition, Listing};
use parking_lot::Mutex;

use self::session::{Fault, Session};
use super::contact::Contact;
use super::{CALL_PATIENCE, failure};
use crate::calling::answer::{Answer, ToolError, ToolFailure, ToolResult};
use crate::calling::arguments::Arguments;

const LISTING_PATIENCE: Duration = Duration::from_secs(60);
/// How long a parked run's sessions stay open.
const GRACE: Duration = Duration::from_secs(300);

/// A run's sessions, one for each connection. They end when its last clone is dropped.
#[derive(Clone, Default)]
pub struct Sessions(Arc<Mutex<HashMap<Name, Arc<Slot>>>>);

/// The sessions of parked runs, by run and by how many calls it had made. A run that has since made more, on another
/// node, does not get them back.
#[derive(Clone, Default)]
pub struct ParkedSessions(Arc<Mutex<HashMap<ParkedAt, (Sessions, Time)>>>);

/// A run, and how many calls it had made.
type ParkedAt = (RunId, usize);

impl ParkedSessions {
    pub fn keep(&self, run: RunId, calls_made: usize, sessions: Sessions, clock: &Clock) {
        if sessions.0.lock().is_empty() {
            return;
        }
        let until = clock.now() + GRACE;
        self.0.lock().insert((run, calls_made), (sessions, until));
        let all = self.clone();
        let clock = clock.clone();
        tokio::spawn(async move {
            clock.sleep_until(until).await;
            all.0
                .lock()
                .retain(|_, (_, kept_until)| *kept_until > until);
        });
    }

    /// Those that were kept for the run, or else none.
    pub fn take(&self, run: RunId, calls_made: usize) -> Sessions {
        self.0
            .lock()
            .remove(&(run, calls_made))
            .map(|(sessions, _)| sessions)
            .unwrap_or_default()
    }
}

/// Where one connection's session is kept. Calls share the session, and take turns only at opening it.
#[derive(Default)]
pub struct Slot(tokio::sync::Mutex<Option<Arc<Session>>>);

impl Sessions {
    pub fn slot(&self, connection: &Name) -> Arc<Slot> {
        self.0.lock().entry(connection.clone()).or_default().clone()
    }
}

pub async fn list(contact: &mut Contact) -> ToolResult<Listing> {
    loop {
        contact.take_token().await?;
        match contact.within(LISTING_PATIENCE, list_once(contact)).await {
            Err(_) if contact.needs_another_token() => {}
            listing => return listing,
        }
    }
}

async fn list_once(contact: &Contact) -> ToolResult<Listing> {
    let session = Session::open(contact, false).await?;
    let tools = session
        .tools(contact)
        .await
        .map_err(|fault| fault.into_error("Its tools can't be listed"))?;
    Ok(Listing {
        tools,
        shakes_hands: session.shook_hands(),
    })
}

/// `was_used` says that the run has had answers from this connection, if only on a worker that is gone.
pub async fn call(
    contact: &mut Contact,
    slot: &Slot,
    was_used: bool,
    permit: &ToolPermit,
    tool: &ConnectionTool,
    arguments: Arguments,
) -> ToolResult<Answer> {
    let Ready {
        session,
        offered,
        is_new,
    } = loop {
        if let Err(error) = contact.take_token().await {
            // Tokens that have died are gone from the settings by now, so the gate will ask the person to sign in.
            let is_signed_out = contact.reach.connection.is_personal()
                && matches!(error, ToolError::Failed(ToolFailure::Denied, _));
            return Err(permit
                .newer_revision()
                .await?
                .filter(|_| is_signed_out)
                .map_or(error, ToolError::SettingsChanged));
        }
        match contact.within(CALL_PATIENCE, slot.ready(contact)).await {
            Err(_) if contact.needs_another_token() => {}
            ready => break ready?,
        }
    };
    let name = contact.name();
    let loss = (is_new && was_used && session.keeps_state()).then(|| {
        format!("The session with {name} was lost, and with it all that it held, such as open pages or a sign-in. This call was made in a new one.")
    });
    let outcome = match offered
        .into_iter()
        .find(|(offered, _)| *offered == tool.name)
    {
        None => Err(failure(format!("{name} no longer offers this tool."))),
        Some((_, definition)) if definition.digest != tool.definition.digest => {
            permit.report_change(name, &tool.name, definition).await?;
            Err(ToolError::denied(
                "The tool's definition has changed, so it was not called. It waits for an admin.",
            ))
        }
        Some(_) => session
            .call(contact, &tool.name, arguments)
            .await
            .map(content::answer),
    };
    // A server may list its tools to anybody, and refuse the token only now. The next call then has a better one.
    if outcome.is_err() && contact.needs_another_token() {
        contact.take_token().await?;
    }
    let mut answer = contact.scrubbed_answer(outcome)?;
    answer.content = session.without_first_identity(answer.content);
    Ok(answer.noting(loss))
}

struct Ready {
    session: Arc<Session>,
    offered: Vec<(String, Definition)>,
    is_new: bool,
}

impl Slot {
    /// The tools are listed before each call, because a server may change one at any time. That also shows a session to
    /// be lost before the call is sent, so that no call is ever sent twice.
    async fn ready(&self, contact: &Contact) -> ToolResult<Ready> {
        let failed = |fault: Fault| fault.into_error(&format!("{} failed", contact.name()));
        let mut kept = self.0.lock().await;
        if let Some(session) = kept.clone().filter(|session| session.serves(contact)) {
            session.renew_credentials(contact)?;
            match session.tools(contact).await {
                Ok(offered) => {
                    return Ok(Ready {
                        session,
                        offered,
                        is_new: false,
                    });
                }
                Err(Fault::Lost(_)) => {}
                Err(fault) => return Err(failed(fault)),
            }
        }
        *kept = None;
        let session = Arc::new(Session::open(contact, contact.reach.shakes_hands).await?);
        let offered = session.tools(contact).await.map_err(failed)?;
        *kept = Some(session.clone());
        Ok(Ready {
            session,
            offered,
            is_new: true,
        })
    }
}
