//! The console's icons: one stroked path each, on a grid of 16.

use crate::Html;

pub(crate) fn icon(name: &str) -> Html {
    let path = match name {
        "home" => "M2.5 7 8 2.5 13.5 7v6.5h-4v-4h-3v4h-4z",
        "chat" => "M2.5 3h11v8H7l-3 2.5V11H2.5z",
        "agent" => "M6 2h4v4H6zM2 10h4v4H2zM10 10h4v4h-4zM8 6v2M4 10V8h8v2",
        "subagent" => "M3 2v6h4M7 4.5h7v7H7z",
        "runs" => "M2 4h7M5 8h9M7 12h5",
        "audit" => "M8 1.8 13 3.5V8c0 3-2.2 5-5 6.2C5.2 13 3 11 3 8V3.5zM5.8 8l1.6 1.6 2.9-3.1",
        "usage" => "M3 13.5V9M6.3 13.5V3M9.7 13.5v-7M13 13.5V10",
        "provider" => "M6 2v3M10 2v3M4 5h8v3a4 4 0 0 1-8 0zM8 12v2.5",
        "people" => {
            "M6 3a2.2 2.2 0 1 0 .01 0M1.8 13.5a4.2 4 0 0 1 8.4 0M10.5 3.2a2.2 2.2 0 0 1 0 4M12 10a4 4 0 0 1 2.2 3.5"
        }
        "person" => "M8 2.5a2.5 2.5 0 1 0 .01 0M3 14a5 4.3 0 0 1 10 0",
        "key" => "M5 8a3 3 0 1 0 .01 0M7.2 8.8 13.5 2.5M11 5l2 2",
        "settings" => {
            "M2 5h7M12 5h2M2 11h2M7 11h7M10.5 3.5a1.5 1.5 0 1 0 .01 0M5.5 9.5a1.5 1.5 0 1 0 .01 0"
        }
        "server" => "M2.5 2.5h11V7h-11zM2.5 9h11v4.5h-11zM5 4.75h.01M5 11.25h.01",
        "leave" => "M6.5 2.5H3v11h3.5M7 8h7M11.5 5.5 14 8l-2.5 2.5",
        "inbox" => "M2.5 9 4.5 3h7l2 6v4h-11zM2.5 9H6l.5 1.5h3L10 9h3.5",
        "policy" => "M8 2a6 6 0 1 0 .01 0M3.8 3.8l8.4 8.4",
        "clock" => "M8 2a6 6 0 1 0 .01 0M8 4.5V8l2.5 1.5",
        "search" => "M7 2.5a4.5 4.5 0 1 0 .01 0M10.3 10.3l3.2 3.2",
        "menu" => "M2.5 4h11M2.5 8h11M2.5 12h11",
        "switch" => "M5 6l3-3 3 3M5 10l3 3 3-3",
        "plus" => "M8 3v10M3 8h10",
        "check" => "M3 8.5 6.5 12 13 4.5",
        "cross" => "M4 4l8 8M12 4l-8 8",
        "alert" => "M8 2 14.5 13.5h-13zM8 6.5v3M8 11.5h.01",
        "tool" => "M3 4l4 4-4 4M8.5 12.5H13",
        "file" => "M4 2h5l3 3v9H4zM9 2v3h3",
        "copy" => "M5.5 5.5h8v8h-8zM3 10.5h-.5v-8h8V3",
        _ => "M8 2a6 6 0 1 0 .01 0M8 7.5V11M8 5h.01",
    };
    Html(format!(
        r#"<svg class="icon" viewBox="0 0 16 16" aria-hidden="true"><path d="{path}"/></svg>"#
    ))
}
