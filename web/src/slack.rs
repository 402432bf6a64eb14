//! The team's Slack app, and which agent answers in which channel.

use delegant_platform::ErrorKind;
use delegant_platform::automation::slack::channels::{self, ChannelTerms};
use delegant_platform::automation::slack::{self, SlackTerms};
use delegant_runtime::slack::manifest;
use delegant_templates::slack::Slack;

use crate::dispatch::{Answer, no_such_form};
use crate::visitors::{InTeam, all, must_be_new};

pub async fn show(visit: &InTeam) -> Answer {
    let app = match slack::get(&visit.access, &visit.origin()).await {
        Err(absent) if absent.kind == ErrorKind::NotFound => None,
        found => Some(found?),
    };
    let events_url = app
        .as_ref()
        .filter(|app| !app.socket_mode)
        .map(|app| app.events_url.as_str());
    visit.render(Slack {
        frame: visit.frame().await?,
        manifest: format!("{:#}", manifest(events_url)),
        channels: channels::list(&visit.access, &all()).await?.items,
        agents: visit.agents().await?,
        app,
    })
}

pub async fn act(visit: &InTeam) -> Answer {
    let (access, form) = (&visit.access, &visit.form);
    let answerer = || ChannelTerms {
        agent: form.text("agent"),
    };
    visit.done(match visit.action() {
        "connect" | "reconnect" => {
            let terms = SlackTerms {
                bot_token: form.text("bot_token").into(),
                signing_secret: form.given("signing_secret").map(Into::into),
                app_token: form.given("app_token").map(Into::into),
                api_url: slack::get(access, "").await.ok().map(|app| app.api_url),
            };
            visit
                .runtime
                .put_slack(access, &visit.origin(), terms)
                .await
                .map(|_| "Slack has accepted the tokens.")?
        }
        "disconnect" => slack::delete(access).await.map(|()| "Slack is removed.")?,
        "add" => {
            must_be_new(channels::get(access, form.get("id")).await)
                .map_err(|taken| taken.on("id"))?;
            channels::put(access, form.get("id"), answerer())
                .await
                .map(|_| "The channel is added. Invite the app to it in Slack.")?
        }
        "save" => channels::put(access, visit.subject(), answerer())
            .await
            .map(|_| "The channel is saved.")?,
        "remove" => channels::delete(access, visit.subject())
            .await
            .map(|()| "The channel is removed.")?,
        _ => return Err(no_such_form()),
    })
}
