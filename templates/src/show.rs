//! How times, numbers, states and people are written, the same on every page.

use std::borrow::Borrow;
use std::collections::{BTreeMap, HashMap};
use std::fmt::{self, Display};

use askama::Template;
use askama::filters::{self, HtmlSafe};
use delegant_platform::model::agents::Agent;
use delegant_platform::model::audit::{Actor, ActorType};
use delegant_platform::model::ids::UserId;
use delegant_platform::model::money::Money;
use delegant_platform::model::report::ReportStatus;
use delegant_platform::model::runs::RunStatus;
use delegant_platform::model::text;
use delegant_platform::model::time::Time;
use delegant_platform::work::approvals::Approval;
use delegant_platform::work::runs::Run;
use serde_json::Value;

/// The longest text that a page quotes in one place.
const MAX_QUOTED_CHARS: usize = 40_000;

/// Markup that this crate built. Only it can make one, and it escapes whatever it puts inside.
#[derive(Clone, Default)]
pub struct Html(pub(crate) String);

impl Display for Html {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl HtmlSafe for Html {}

pub(crate) fn escaped(text: impl Display) -> String {
    let Ok(escaped) = filters::escape(text, filters::Html);
    escaped.to_string()
}

/// Emails by id, since records name people by id alone.
#[derive(Default)]
pub struct People(pub HashMap<UserId, String>);

impl People {
    pub(crate) fn email(&self, id: &UserId) -> String {
        self.0
            .get(id)
            .cloned()
            .unwrap_or_else(|| format!("an erased person ({id})"))
    }

    pub(crate) fn actor(&self, actor: &Actor) -> String {
        match (actor.kind, actor.id, &actor.name) {
            (ActorType::User, Some(id), _) => self.email(&UserId(id)),
            (_, _, Some(name)) => name.to_string(),
            _ => "Delegant".to_owned(),
        }
    }
}

/// Written in UTC, and rewritten in the viewer's zone by a script.
fn time(time: Time, style: &str) -> Html {
    let iso = time.to_string();
    let utc = text::clip(&iso, if style == "exact" { 19 } else { 16 }).replace('T', " ");
    Html(format!(
        r#"<time datetime="{iso}" data-style="{style}">{utc} UTC</time>"#
    ))
}

pub(crate) fn ago(when: impl Borrow<Time>) -> Html {
    time(*when.borrow(), "ago")
}

pub(crate) fn moment(when: impl Borrow<Time>) -> Html {
    time(*when.borrow(), "minute")
}

pub(crate) fn instant(when: impl Borrow<Time>) -> Html {
    time(*when.borrow(), "exact")
}

/// A whole number with its thousands apart.
pub(crate) fn count(number: impl Display) -> String {
    let mut digits = number.to_string();
    for place in (1..digits.len()).rev().skip(2).step_by(3) {
        digits.insert(place, ',');
    }
    digits
}

pub(crate) fn counted(number: impl Display, noun: &str) -> String {
    let stem = noun
        .strip_suffix('y')
        .filter(|stem| !stem.ends_with(['a', 'e', 'o', 'u']));
    match (count(number), stem) {
        (one, _) if one == "1" => format!("1 {noun}"),
        (many, Some(stem)) => format!("{many} {stem}ies"),
        (many, None) => format!("{many} {noun}s"),
    }
}

pub(crate) fn size(bytes: impl Borrow<i64>) -> String {
    let bytes = *bytes.borrow();
    let units = [("GiB", 1 << 30), ("MiB", 1 << 20), ("KiB", 1 << 10)];
    match units.into_iter().find(|(_, size)| bytes >= *size) {
        Some((unit, size)) => format!("{:.1} {unit}", bytes as f64 / size as f64).replace(".0", ""),
        None => counted(bytes, "byte"),
    }
}

/// Whom a call waits for.
pub(crate) fn awaited(approval: &Approval) -> String {
    match &approval.sign_in_to {
        Some(connection) => format!("its person to sign in to {connection}"),
        None => Vec::from_iter(
            ["an admin"]
                .into_iter()
                .chain(approval.approvers.iter().map(String::as_str)),
        )
        .join(" or "),
    }
}

pub(crate) fn granted_to<'a>(agents: impl Iterator<Item = &'a Agent>) -> String {
    match Vec::from_iter(agents.map(|agent| agent.name.as_str())).join(", ") {
        names if names.is_empty() => "No agent has it".to_owned(),
        names => format!("Granted to {names}"),
    }
}

/// What was spent, to the cent from a dollar up and to a hundredth of a cent below. Prices and caps are shown exactly.
pub(crate) fn cost(amount: impl Borrow<Money>) -> String {
    let amount = *amount.borrow();
    match amount.0 {
        1..50 => "< $0.0001".to_owned(),
        50..999_950 => format!("${:.4}", amount.dollars()),
        micros => {
            let cents = micros.saturating_add(5000) / 10_000;
            format!("${}.{:02}", count(cents / 100), cents % 100)
        }
    }
}

/// A cost that leaves out the calls of any model that had no price.
pub(crate) fn spent(amount: impl Borrow<Money>, has_unpriced: impl Borrow<bool>) -> String {
    match (*amount.borrow(), *has_unpriced.borrow()) {
        (Money(0), true) => "No price".to_owned(),
        (amount, true) => format!("Over {}", cost(amount)),
        (amount, false) => cost(amount),
    }
}

pub(crate) fn cost_of(run: &Run) -> String {
    spent(run.usage.cost_usd, run.usage.unpriced)
}

pub(crate) fn duration(milliseconds: impl Borrow<i64>) -> String {
    match (*milliseconds.borrow()).max(0) {
        short @ ..1000 => format!("{short} ms"),
        some @ ..60_000 => format!("{:.1} s", some as f64 / 1000.0),
        long @ ..3_600_000 => format!("{} min {} s", long / 60_000, long / 1000 % 60),
        hours => format!("{} h {} min", hours / 3_600_000, hours / 60_000 % 60),
    }
}

/// How long a run took, once it has ended.
pub(crate) fn took(run: &Run) -> String {
    run.finished_at
        .map(|end| duration(end.0 - run.started_at.unwrap_or(run.created_at).0))
        .unwrap_or_default()
}

pub(crate) fn tokens(run: &Run) -> String {
    count(run.usage.input_tokens + run.usage.output_tokens)
}

/// A task goes by its report's status, which says more than "completed". Other runs use its word, to read alike.
pub(crate) fn status(run: &Run) -> &'static str {
    let report = run.report.as_ref().filter(|_| run.status.has_ended());
    let own = if run.status == RunStatus::Completed {
        ReportStatus::Complete.as_str()
    } else {
        run.status.as_str()
    };
    report.map_or(own, |report| report.status.as_str())
}

pub(crate) fn capitalized(word: impl Display) -> String {
    capitalized_first(&word.to_string().replace('_', " "))
}

pub(crate) fn capitalized_first(text: &str) -> String {
    let mut words = text.to_owned();
    if let Some(first) = words.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    words
}

/// The colour that a state has everywhere.
pub(crate) fn tone(state: impl Display) -> &'static str {
    match state.to_string().as_str() {
        "active" | "complete" | "completed" | "ok" | "delivered" | "approved" | "accepted"
        | "reached" => "good",
        "running" | "waiting" | "bootstrapping" | "pending" => "busy",
        "paused" | "partial" | "timed_out" | "denied" | "truncated" | "interrupted" | "exited"
        | "expired" | "refused" | "unreachable" => "warn",
        "failed" | "error" | "malformed" => "bad",
        _ => "plain",
    }
}

pub(crate) fn badge(state: impl Display) -> Html {
    Html(format!(
        r#"<span class="badge {}">{}</span>"#,
        tone(&state),
        escaped(capitalized(&state))
    ))
}

pub(crate) fn quoted(text: &str) -> String {
    let start = text::clip(text, MAX_QUOTED_CHARS);
    match text.len() - start.len() {
        0 => text.to_owned(),
        rest => format!(
            "{start}\n[{} more. The API's transcript has all of it.]",
            counted(rest, "byte")
        ),
    }
}

/// The value of a checkbox that stands alone.
pub(crate) fn ticked(is_on: impl Borrow<bool>) -> Option<&'static str> {
    is_on.borrow().then_some("on")
}

/// All of it, with the characters that hide or reorder text written out, for somebody who must approve exactly this.
pub(crate) fn exactly(value: &Value) -> String {
    let hides = |c: char| matches!(c, '\u{7f}'..='\u{9f}' | '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}' | '\u{e0000}'..='\u{e007f}');
    format!("{value:#}")
        .chars()
        .map(|c| {
            if hides(c) {
                c.escape_unicode().to_string()
            } else {
                c.into()
            }
        })
        .collect()
}

/// Indented if it is JSON, and as it stands if not.
pub(crate) fn json(text: impl Display) -> String {
    let text = text.to_string();
    quoted(&serde_json::from_str::<Value>(&text).map_or(text, |value| format!("{value:#}")))
}

/// A part of a whole as an SVG length.
pub(crate) fn percent(part: i64, whole: i64) -> String {
    format!(
        "{:.2}%",
        (part as f64 * 100.0 / whole.max(1) as f64).clamp(0.0, 100.0)
    )
}

/// How some tasks ended, as one bar and its legend.
#[derive(Template)]
#[template(path = "parts/tally.html")]
pub(crate) struct Tally {
    shares: Vec<Share>,
}

impl HtmlSafe for Tally {}

struct Share {
    status: ReportStatus,
    tasks: i64,
    x: String,
    width: String,
}

pub(crate) fn tally(outcomes: &BTreeMap<ReportStatus, i64>) -> Tally {
    let total = outcomes.values().sum();
    let mut before = 0;
    let shares = outcomes.iter().map(|(&status, &tasks)| {
        before += tasks;
        Share {
            status,
            tasks,
            x: percent(before - tasks, total),
            width: percent(tasks, total),
        }
    });
    Tally {
        shares: shares.collect(),
    }
}

/// A secret that is shown once, with a button to copy it.
#[derive(Template)]
#[template(path = "parts/secret.html")]
pub(crate) struct Secret<'a> {
    title: &'a str,
    advice: &'a str,
    value: &'a str,
}

impl HtmlSafe for Secret<'_> {}

pub(crate) fn secret<'a>(title: &'a str, advice: &'a str, value: &'a str) -> Secret<'a> {
    Secret {
        title,
        advice,
        value,
    }
}
