//! What an admin pastes into Slack to make the app.

use serde_json::{Value, json};

const SCOPES: [&str; 7] = [
    "app_mentions:read",
    "chat:write",
    "files:read",
    "files:write",
    "im:history",
    "users:read",
    "users:read.email",
];

/// Without an address for its events, the app uses Socket Mode.
pub fn manifest(events_url: Option<&str>) -> Value {
    let mut settings = json!({
        "socket_mode_enabled": events_url.is_none(),
        "event_subscriptions": {"bot_events": ["app_mention", "message.im"]},
        "interactivity": {"is_enabled": true},
    });
    if let Some(url) = events_url {
        settings["event_subscriptions"]["request_url"] = url.into();
        settings["interactivity"]["request_url"] = url.into();
    }
    json!({
        "display_information": {"name": "Delegant"},
        "features": {
            "bot_user": {"display_name": "Delegant"},
            "app_home": {"messages_tab_enabled": true, "messages_tab_read_only_enabled": false},
        },
        "oauth_config": {"scopes": {"bot": SCOPES}},
        "settings": settings,
    })
}
