//! The pages of a team, for the sidebar and for finding them.

use crate::frame::Frame;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Section {
    Work,
    Team,
    /// Not in the sidebar.
    Elsewhere,
}

#[derive(Clone, Copy)]
enum Audience {
    Everybody,
    Inspectors,
    Admins,
}

pub(crate) struct Destination {
    pub section: Section,
    pub path: String,
    pub icon: &'static str,
    pub label: &'static str,
}

const PAGES: [(Section, Audience, &str, &str, &str); 24] = {
    use Audience::{Admins, Everybody, Inspectors};
    use Section::{Elsewhere, Team, Work};
    [
        (Work, Everybody, "", "home", "Home"),
        (Work, Everybody, "/chat", "chat", "Chat"),
        (Work, Everybody, "/inbox", "inbox", "Inbox"),
        (Work, Everybody, "/agents", "agent", "Agents"),
        (Work, Everybody, "/runs", "runs", "Runs"),
        (Work, Inspectors, "/audit", "audit", "Audit log"),
        (Work, Inspectors, "/usage", "usage", "Usage"),
        (Team, Inspectors, "/providers", "provider", "Providers"),
        (Team, Inspectors, "/connections", "server", "Connections"),
        (Team, Inspectors, "/policies", "policy", "Policies"),
        (Team, Inspectors, "/webhooks", "leave", "Webhooks"),
        (Team, Inspectors, "/members", "people", "Members"),
        (Team, Everybody, "/keys", "key", "API keys"),
        (Team, Inspectors, "/settings", "settings", "Settings"),
        (
            Elsewhere,
            Inspectors,
            "/settings#prices",
            "usage",
            "Budget and prices",
        ),
        (
            Elsewhere,
            Inspectors,
            "/settings/retention",
            "audit",
            "Retention and hold",
        ),
        (Elsewhere, Everybody, "/libraries", "file", "Libraries"),
        (Elsewhere, Inspectors, "/skills", "tool", "Skills"),
        (Elsewhere, Inspectors, "/slack", "chat", "Slack"),
        (Elsewhere, Admins, "/new-agent", "plus", "New subagent"),
        (
            Elsewhere,
            Admins,
            "/new-agent?kind=agent",
            "plus",
            "New parent",
        ),
        (Elsewhere, Admins, "/import", "plus", "Import agent files"),
        (Elsewhere, Admins, "/new-provider", "plus", "Add a provider"),
        (
            Elsewhere,
            Admins,
            "/new-connection",
            "plus",
            "Add a connection",
        ),
    ]
};

/// Those that the viewer may open.
pub(crate) fn pages(frame: &Frame) -> Vec<Destination> {
    let may_open = |audience| match audience {
        Audience::Everybody => true,
        Audience::Inspectors => frame.inspects(),
        Audience::Admins => frame.manages(),
    };
    let open = PAGES
        .into_iter()
        .filter(|(_, audience, ..)| may_open(*audience));
    open.map(|(section, _, path, icon, label)| Destination {
        section,
        path: format!("{}{path}", frame.team),
        icon,
        label,
    })
    .collect()
}
