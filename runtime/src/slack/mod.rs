//! Slack, as one more surface beside the API and the console. Whatever is done here is done with a member's own
//! access, through the same operations as there.

mod answering;
mod api;
mod events;
mod manifest;
mod posts;
mod socket;
mod starting;

use std::collections::HashMap;
use std::time::Duration;

use delegant_platform::automation::slack::exchanges::{self, CLAIM_LASTS, Exchange};
use delegant_platform::automation::slack::{self, Identity, Link, SlackApp, SlackTerms};
use delegant_platform::model::time::DAY;
use delegant_platform::{Access, Error, Result};
pub use manifest::manifest;
use serde_json::json;
use tokio::task::{AbortHandle, JoinSet};

use self::api::{Slack, Trouble};
use crate::Runtime;

const LOOK_EVERY: Duration = Duration::from_secs(2);
const MAX_FOLLOWED: usize = 2000;

/// For so long, an answer that Slack does not take is offered again.
const PATIENCE: Duration = DAY.saturating_mul(3);

impl Runtime {
    /// `origin` is this server's, as the admin reaches it.
    pub async fn put_slack(
        &self,
        access: &Access,
        origin: &str,
        terms: SlackTerms,
    ) -> Result<SlackApp> {
        let ask = async |link: Link| {
            let refused = |field| move |why| Error::invalid(field, why);
            let slack = Slack::new(self, link, access.share());
            let said = slack
                .call("auth.test", json!({}))
                .await
                .map_err(refused("bot_token"))?;
            if slack.link.app_token.is_some() {
                slack.socket_address().await.map_err(refused("app_token"))?;
            }
            let [workspace_id, workspace, bot_user_id] =
                ["team_id", "team", "user_id"].map(|name| api::text(&said[name]).to_owned());
            Ok(Identity {
                workspace_id,
                workspace,
                bot_user_id,
            })
        };
        let app = slack::put(access, origin, terms, ask).await?;
        self.worker.engine.slack_news.notify_one();
        Ok(app)
    }
}

/// A node that only accepts runs leaves Slack's answers and sockets to the others.
pub(crate) fn start(runtime: &Runtime) {
    if runtime.worker.engine.settings.max_runs > 0 {
        runtime.worker.until_closed(serve_forever(runtime.clone()));
    }
}

async fn serve_forever(runtime: Runtime) {
    let platform = runtime.platform();
    let mut followed = JoinSet::new();
    let mut sockets = JoinSet::new();
    let mut open = HashMap::<_, AbortHandle>::new();
    loop {
        while followed.try_join_next().is_some() || sockets.try_join_next().is_some() {}
        let looking = async {
            let apps = slack::with_sockets(platform).await?;
            for (_, socket) in
                open.extract_if(|edition, _| apps.iter().all(|app| app.edition() != *edition))
            {
                socket.abort();
            }
            for app in apps {
                open.entry(app.edition())
                    .or_insert_with(|| sockets.spawn(socket::listen_forever(runtime.clone(), app)));
            }
            for exchange in
                exchanges::claim_due(platform, (MAX_FOLLOWED - followed.len()).min(50) as u64)
                    .await?
            {
                followed.spawn(follow(runtime.clone(), exchange));
            }
            Result::<()>::Ok(())
        };
        looking
            .await
            .unwrap_or_else(|error| tracing::warn!(%error, "can't look for Slack's messages"));
        tokio::select! {
            () = platform.clock.sleep_until(platform.clock.now() + LOOK_EVERY) => {}
            () = runtime.worker.engine.slack_news.notified() => {}
        }
    }
}

/// Takes a message as far as it goes. After a fault of ours the claim lapses, and some node takes it up again.
async fn follow(runtime: Runtime, mut exchange: Exchange) {
    let clock = &runtime.platform().clock;
    let claim = exchange.clone();
    let slack = Slack::of(&runtime, &exchange.app);
    let renewing = async {
        loop {
            clock.sleep_until(clock.now() + CLAIM_LASTS / 3).await;
            claim.renew().await?;
        }
    };
    let working = async {
        starting::start(&runtime, &slack, &mut exchange).await?;
        answering::answer(&slack, &mut exchange).await
    };
    let outcome = tokio::select! {
        outcome = working => outcome,
        lost = renewing => lost,
    };
    let ending = async {
        match outcome {
            Ok(()) => exchange.put_off(None).await,
            Err(Trouble::Ours(error)) => Err(error),
            Err(trouble) => {
                exchange.app.note(Some(&trouble.to_string())).await?;
                exchange.posted.failures += 1;
                let is_hopeless = clock.now().since(exchange.created_at) > PATIENCE;
                exchange
                    .put_off(Some(trouble.wait(exchange.posted.failures)).filter(|_| !is_hopeless))
                    .await
            }
        }
    };
    ending
        .await
        .unwrap_or_else(|error| tracing::warn!(%error, "can't answer in Slack"));
}
