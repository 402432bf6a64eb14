//! What comes from Slack, by either way: a message, which is stored, or a click on a button.

use delegant_platform::automation::slack::App;
use delegant_platform::automation::slack::exchanges::{self, Message, Place};
use delegant_platform::model::text::storable;
use delegant_platform::work::approvals::{self, Decision, Ruling};
use delegant_platform::{Error, Result};
use serde_json::{Value, json};

use super::api::{Slack, Trouble, text};
use super::{posts, starting};
use crate::Runtime;

impl Runtime {
    /// Returns as soon as Slack may be told that the event has arrived, which it must be within three seconds.
    pub async fn take_from_slack(&self, app: &App, payload: &Value) -> Result<()> {
        if payload["type"] == "block_actions" {
            let (slack, app, click) = (Slack::of(self, app), app.clone(), payload.clone());
            self.worker.spawn(async move {
                decide(&slack, &app, &click)
                    .await
                    .unwrap_or_else(|error| tracing::warn!(%error, "can't take a click in Slack"));
            });
        } else if let Some((place, message)) = message_in(app, payload) {
            exchanges::receive(app, place, message).await?;
            self.worker.engine.slack_news.notify_one();
        }
        Ok(())
    }
}

/// A person's new message that mentions the app, or is sent to it alone.
fn message_in<'a>(app: &App, payload: &'a Value) -> Option<(Place<'a>, Message)> {
    let event = &payload["event"];
    let id = |name| {
        event[name]
            .as_str()
            .filter(|id| id.len() <= 100 && id.bytes().all(|byte| byte.is_ascii_graphic()))
    };
    let is_direct = event["channel_type"] == "im";
    let is_for_us = event["type"] == "app_mention" || (event["type"] == "message" && is_direct);
    let is_new = event["edited"].is_null()
        && matches!(
            event["subtype"].as_str(),
            None | Some("file_share" | "thread_broadcast")
        );
    let user = id("user").filter(|user| {
        is_for_us && is_new && event["bot_id"].is_null() && *user != app.bot_user_id()
    })?;
    let place = Place {
        channel: id("channel")?,
        ts: id("ts")?,
        thread: id("thread_ts").or(id("ts"))?,
        user,
        is_direct,
    };
    let files = event["files"].as_array().into_iter().flatten();
    let message = Message {
        text: storable(&posts::as_typed(text(&event["text"]), app.bot_user_id())),
        files: files
            .map(|file| {
                (
                    storable(text(&file["name"])),
                    storable(text(&file["url_private"])),
                )
            })
            .collect(),
        is_shared_outside: payload["is_ext_shared_channel"] == true,
    };
    Some((place, message))
}

/// Anybody who sees a button can press it, so it is whoever did that is authorized.
async fn decide(slack: &Slack, app: &App, click: &Value) -> Result<(), Trouble> {
    let (user, button) = (text(&click["user"]["id"]), &click["actions"][0]);
    let Ok(decision) = text(&button["action_id"]).parse::<Decision>() else {
        return Ok(());
    };
    let deciding = async {
        let access = match starting::member(slack, app, user).await? {
            Ok(access) => access,
            Err(why) => return Err(Error::forbidden(why).into()),
        };
        Ok(approvals::decide(
            &access,
            text(&button["value"]).parse()?,
            Ruling {
                decision,
                reason: None,
            },
        )
        .await?)
    };
    let refusal = match deciding.await {
        Err(Trouble::Ours(refusal)) if refusal.kind == delegant_platform::ErrorKind::NotFound => {
            "Only an admin or an approver can answer this request.".to_owned()
        }
        Err(Trouble::Ours(refusal)) => refusal.public_detail().to_owned(),
        decided => return decided.map(drop),
    };
    let (channel, thread) = (&click["channel"]["id"], &click["message"]["thread_ts"]);
    slack.try_call("chat.postEphemeral", json!({"channel": channel, "thread_ts": thread, "user": user, "text": delegant_platform::model::text::escaped_for_slack(&refusal)})).await
}
