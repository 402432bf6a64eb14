//! Finding an agent, a conversation, a run or a page by a few letters.

use delegant_platform::agents::{self, AgentFilter};
use delegant_platform::model::page::Paging;
use delegant_platform::work::conversations::{self, ConversationFilter};
use delegant_platform::work::runs::{self, RunFilter};
use delegant_templates::find::Found;

use crate::dispatch::Answer;
use crate::visitors::{InTeam, all};

const OF_EACH: u64 = 6;

pub async fn show(visit: &InTeam) -> Answer {
    let access = &visit.access;
    let q = visit.query.given("q");
    let latest = Paging::newest(OF_EACH);

    let by_name = AgentFilter {
        q: q.clone(),
        ..AgentFilter::default()
    };
    let mut agents = agents::list(access, &by_name, &all()).await?.items;
    // The shortest name that has the letters is the closest to them.
    agents.sort_by_key(|agent| (!agent.can_run(), agent.name.len()));
    agents.truncate(OF_EACH as usize);

    let by_title = ConversationFilter {
        q: q.clone(),
        by_activity: true,
        ..ConversationFilter::default()
    };
    let runs = match q.as_deref().map(str::parse) {
        None => Vec::new(),
        Some(Ok(id)) => runs::among(access, [id]).await?,
        Some(Err(_)) => {
            runs::list(
                access,
                &RunFilter {
                    q,
                    ..RunFilter::default()
                },
                &latest,
            )
            .await?
            .items
        }
    };
    visit.render(Found {
        frame: visit.frame().await?,
        agents,
        conversations: conversations::list(access, &by_title, &latest).await?.items,
        runs,
    })
}
