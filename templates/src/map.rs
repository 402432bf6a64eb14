//! The team's map. Each parent and its subagents are drawn twice, for a wide and a narrow screen, because scaling one
//! drawing down would leave its text unreadable.

use askama::Template;
use askama::filters::HtmlSafe;
use delegant_platform::agents::links::Link;
use delegant_platform::model::agents::{Agent, Kind, State};
use delegant_platform::model::text::headline;

use crate::home::Home;
use crate::show;

const WIDE: usize = 744;
const NARROW: usize = 326;
const HEIGHT: usize = 48;
const ROW: usize = HEIGHT + 10;
/// The room to the left of a column for the line that its subagents hang from.
const GUTTER: usize = 28;
/// More subagents than this are set in columns instead of a fan.
pub(crate) const MAX_FAN: usize = 8;

/// A parent with its subagents, or the subagents that have no parent.
#[derive(Template)]
#[template(path = "parts/map.html")]
pub(crate) struct Family {
    label: String,
    is_unlinked: bool,
    drawings: [Drawing; 2],
}

impl HtmlSafe for Family {}

struct Drawing {
    class: &'static str,
    width: usize,
    height: usize,
    nodes: Vec<Node>,
    edges: Vec<(String, &'static str)>,
}

#[derive(Clone, Default)]
struct Node {
    link: String,
    title: String,
    activity: String,
    capability: String,
    tone: &'static str,
    is_parent: bool,
    x: usize,
    y: usize,
    width: usize,
}

impl Node {
    fn new(home: &Home, agent: &Agent, link: Option<&Link>) -> Self {
        let mut runs = home.runs.iter().filter(|run| run.agent == agent.name);
        let at_work = runs.clone().filter(|run| !run.status.has_ended()).count();
        let over_link = link.and_then(|link| {
            home.outcomes
                .iter()
                .find(|line| line.parent == link.parent && line.subagent == link.subagent)
        });
        let (tone, activity) = match (runs.next(), over_link) {
            _ if agent.state != State::Active => {
                (show::tone(agent.state), show::capitalized(agent.state))
            }
            _ if at_work > 0 => (
                "busy",
                format!("Working on {}", show::counted(at_work, "task")),
            ),
            (Some(run), _) if matches!(show::tone(show::status(run)), "warn" | "bad") => (
                show::tone(show::status(run)),
                format!("Last run: {}", show::status(run).replace('_', " ")),
            ),
            (_, Some(line)) => (
                "good",
                format!("{} this week", show::counted(line.tasks, "task")),
            ),
            (Some(run), None) => (
                "good",
                format!("Last run {}", age(home.now.since(run.created_at).as_secs())),
            ),
            (None, None) => ("plain", "Idle".to_owned()),
        };
        Self {
            link: format!("{}/agents/{}", home.frame.team, agent.name),
            title: agent.title.clone(),
            capability: link.map(|link| link.capability.clone()).unwrap_or_default(),
            is_parent: agent.kind == Kind::Agent,
            activity,
            tone,
            ..Self::default()
        }
    }

    fn placed(&self, x: usize, y: usize, width: usize) -> Self {
        Self {
            x,
            y,
            width,
            ..self.clone()
        }
    }

    /// Only a fan's nodes have room for the capability.
    fn is_roomy(&self) -> bool {
        self.width > NARROW
    }

    /// SVG text does not wrap or clip itself, so it is cut to about what fits.
    fn fitted(&self, text: &str, reserved: usize) -> String {
        let breadth = if text.is_ascii() { 65 } else { 110 };
        headline(text, (self.width - 40 - reserved) * 10 / breadth)
    }
}

fn age(seconds: u64) -> String {
    match seconds {
        ..60 => "just now".to_owned(),
        60..3600 => format!("{} min ago", seconds / 60),
        3600..86_400 => format!("{} h ago", seconds / 3600),
        _ => format!("{} d ago", seconds / 86_400),
    }
}

pub(crate) fn families(home: &Home) -> Vec<Family> {
    let of_kind = |kind| home.agents.iter().filter(move |agent| agent.kind == kind);
    let linked = of_kind(Kind::Agent).map(|parent| {
        let links = home.links.iter().filter(|link| link.parent == parent.name);
        let node = |link: &Link| {
            of_kind(Kind::Subagent)
                .find(|agent| agent.name == link.subagent)
                .map(|agent| Node::new(home, agent, Some(link)))
        };
        let label = format!("{} and its subagents", parent.title);
        let head = Node::new(home, parent, None);
        let children: Vec<_> = links.filter_map(node).collect();
        let wide = if children.len() <= MAX_FAN {
            fan(&head, &children)
        } else {
            columns(Some(&head), &children, 3)
        };
        Family {
            label,
            is_unlinked: false,
            drawings: [wide, columns(Some(&head), &children, 1)],
        }
    });
    let has_parent = |agent: &Agent| {
        home.links.iter().any(|link| {
            link.subagent == agent.name
                && of_kind(Kind::Agent).any(|parent| parent.name == link.parent)
        })
    };
    let alone: Vec<_> = of_kind(Kind::Subagent)
        .filter(|agent| !has_parent(agent))
        .map(|agent| Node::new(home, agent, None))
        .collect();
    let unlinked = (!alone.is_empty()).then(|| Family {
        label: "Not linked to a parent".to_owned(),
        is_unlinked: true,
        drawings: [columns(None, &alone, 3), columns(None, &alone, 1)],
    });
    linked.chain(unlinked).collect()
}

/// The parent on the left, and a curve to each subagent on the right.
fn fan(parent: &Node, children: &[Node]) -> Drawing {
    let height = children.len().max(1) * ROW - (ROW - HEIGHT);
    let from = 196;
    let to = 280;
    let middle = height / 2;
    let mut nodes = vec![parent.placed(0, middle - HEIGHT / 2, from)];
    let mut edges = Vec::new();
    for (row, child) in children.iter().enumerate() {
        let bend = (from + to) / 2;
        let y = row * ROW + HEIGHT / 2;
        edges.push((
            format!("M{from} {middle}C{bend} {middle} {bend} {y} {to} {y}"),
            child.tone,
        ));
        nodes.push(child.placed(to, row * ROW, WIDE - to));
    }
    Drawing {
        class: "wide",
        width: WIDE,
        height,
        nodes,
        edges,
    }
}

/// The parent on top, and its subagents hanging from a line in each column.
fn columns(parent: Option<&Node>, children: &[Node], count: usize) -> Drawing {
    let (class, width) = if count > 1 {
        ("wide", WIDE)
    } else {
        ("narrow", NARROW)
    };
    let pitch = width / count;
    let top = parent.map_or(0, |_| HEIGHT + 24);
    let gutter = parent.map_or(0, |_| GUTTER);
    let gap = if parent.is_none() && count > 1 { 10 } else { 0 };
    let mut nodes = Vec::from_iter(parent.map(|parent| parent.placed(0, 0, pitch)));
    let mut edges = Vec::new();
    for (index, child) in children.iter().enumerate() {
        let left = index % count * pitch;
        let y = top + index / count * ROW;
        let trunk = GUTTER / 2;
        let line = left + GUTTER / 2;
        let bus = HEIGHT + 12;
        let middle = y + HEIGHT / 2;
        edges.extend(parent.map(|_| {
            (
                format!("M{trunk} {HEIGHT}V{bus}H{line}V{middle}h{trunk}"),
                child.tone,
            )
        }));
        nodes.push(child.placed(left + gutter, y, pitch - gutter - gap));
    }
    let height = nodes
        .iter()
        .map(|node| node.y + HEIGHT)
        .max()
        .unwrap_or(HEIGHT);
    Drawing {
        class,
        width,
        height,
        nodes,
        edges,
    }
}
