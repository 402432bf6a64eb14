//! The stylesheet, scripts and icon, embedded in the binary under an address that changes when they do.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::LazyLock;

const SCRIPT: &str = "text/javascript; charset=utf-8";

/// The stylesheet is written in parts and served as one.
const STYLESHEET: &str = concat!(
    include_str!("../assets/styles/foundation.css"),
    include_str!("../assets/styles/layout.css"),
    include_str!("../assets/styles/controls.css"),
    include_str!("../assets/styles/components.css"),
    include_str!("../assets/styles/pages.css"),
);

/// Name, media type and content.
const ASSETS: [(&str, &str, &str); 11] = [
    ("console.css", "text/css; charset=utf-8", STYLESHEET),
    ("console.js", SCRIPT, include_str!("../assets/console.js")),
    (
        "attaching.js",
        SCRIPT,
        include_str!("../assets/attaching.js"),
    ),
    ("chat.js", SCRIPT, include_str!("../assets/chat.js")),
    ("drafts.js", SCRIPT, include_str!("../assets/drafts.js")),
    ("finder.js", SCRIPT, include_str!("../assets/finder.js")),
    ("sending.js", SCRIPT, include_str!("../assets/sending.js")),
    ("forms.js", SCRIPT, include_str!("../assets/forms.js")),
    ("live.js", SCRIPT, include_str!("../assets/live.js")),
    ("times.js", SCRIPT, include_str!("../assets/times.js")),
    (
        "logo.svg",
        "image/svg+xml",
        include_str!("../assets/logo.svg"),
    ),
];

pub static VERSION: LazyLock<String> = LazyLock::new(|| {
    let mut hasher = DefaultHasher::new();
    ASSETS.hash(&mut hasher);
    format!("{:x}", hasher.finish())
});

/// An asset's media type and content.
pub fn find(name: &str) -> Option<(&'static str, &'static str)> {
    ASSETS
        .iter()
        .find(|asset| asset.0 == name)
        .map(|asset| (asset.1, asset.2))
}

pub(crate) fn url(name: &str) -> String {
    format!("/assets/{}/{name}", *VERSION)
}
