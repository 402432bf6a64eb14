//! The messages that are posted, and the text of those that arrive. All that a model or a person wrote is escaped
//! here, so it mentions nobody.

use std::sync::LazyLock;

use delegant_platform::automation::slack::exchanges::Exchange;
use delegant_platform::model::report::ReportStatus;
use delegant_platform::model::runs::ApprovalStatus;
use delegant_platform::model::text::escaped_for_slack as escaped;
use delegant_platform::model::text::{clip, headline};
use delegant_platform::model::tools::Tool;
use delegant_platform::work::approvals::{Approval, Decision};
use delegant_platform::work::runs::Run;
use regex::{Captures, Regex};
use serde_json::{Value, json};

use super::api::{Slack, Trouble, text};

/// Slack takes 12,000 characters of Markdown in a message, and 3,000 in any other text.
const PART_CHARS: usize = 11_000;
const TEXT_CHARS: usize = 2800;
const MAX_PARTS: usize = 5;
const MAX_LISTED: usize = 8;

/// The start of an escaped text, which does not end inside an escape.
fn start_of(escaped: &str, chars: usize) -> &str {
    let start = clip(escaped, chars);
    start
        .rfind('&')
        .filter(|at| !start[*at..].contains(';'))
        .map_or(start, |at| &start[..at])
}

/// A message as its sender typed it, without the mention of the app.
pub(super) fn as_typed(message: &str, bot: &str) -> String {
    static MARKUP: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r"<([^<>|]*)(?:\|([^<>]*))?>").ok());
    let plain =
        |found: &Captures<'_>| match (&found[1], found.get(2).map_or("", |label| label.as_str())) {
            (target, _) if target.strip_prefix('@') == Some(bot) => String::new(),
            (target, "") => target.to_owned(),
            (target, label) if target.starts_with('#') => format!("#{label}"),
            // Slack makes a link of whatever looks like a host or an email.
            (target, label) if !target.contains("://") || target.ends_with(label) => {
                label.to_owned()
            }
            (target, label) => format!("{label} ({target})"),
        };
    let message = MARKUP
        .as_ref()
        .map_or(message.into(), |markup| markup.replace_all(message, plain));
    message
        .trim()
        .replace("&lt;", "<")
        .replace("&gt;", ">")
        .replace("&amp;", "&")
}

pub(super) fn plain(words: &str) -> Value {
    json!({"text": start_of(&escaped(words), TEXT_CHARS), "mrkdwn": false})
}

/// `markup` is escaped already, and may have links of ours.
fn section(markup: &str) -> Value {
    json!({"type": "section", "text": {"type": "mrkdwn", "text": markup, "verbatim": true}})
}

pub(super) fn at(channel: &str, thread: Option<&str>, mut message: Value) -> Value {
    (message["channel"], message["thread_ts"]) = (channel.into(), thread.into());
    // Slack would otherwise fetch whatever address a model has written, with all that it put there.
    (message["unfurl_links"], message["unfurl_media"]) = (false.into(), false.into());
    message
}

/// Gives its time. The first post of a run that started by itself begins its thread.
pub(super) async fn post(
    slack: &Slack,
    exchange: &mut Exchange,
    message: Value,
) -> Result<String, Trouble> {
    let posted = slack
        .call(
            "chat.postMessage",
            at(&exchange.channel, exchange.thread.as_deref(), message),
        )
        .await?;
    let ts = text(&posted["ts"]).to_owned();
    exchange.thread.get_or_insert(ts.clone());
    exchange.posted.failures = 0;
    Ok(ts)
}

pub(super) async fn update(
    slack: &Slack,
    exchange: &Exchange,
    ts: &str,
    mut message: Value,
) -> Result<(), Trouble> {
    (message["channel"], message["ts"]) = (exchange.channel.as_str().into(), ts.into());
    slack.try_call("chat.update", message).await
}

fn listed(mut lines: Vec<String>) -> String {
    let more = lines.drain(MAX_LISTED.min(lines.len())..).count();
    lines.extend((more > 0).then(|| format!("and {more} more")));
    lines.join("\n")
}

fn about(task: &Run) -> String {
    format!(
        "{} ({})",
        task.agent,
        headline(task.description.as_deref().unwrap_or_default(), 80)
    )
}

pub(super) fn status(run: &Run, tasks: &[Run]) -> String {
    let at_work = Vec::from_iter(
        tasks
            .iter()
            .filter(|task| !task.status.has_ended())
            .map(|task| format!("At work: {}", about(task))),
    );
    match (run.status.has_ended(), tasks) {
        (false, _) if at_work.is_empty() => format!("{} is at work…", run.agent),
        (false, _) => listed(at_work),
        (true, []) => format!("{} has finished.", run.agent),
        (true, _) => listed(
            tasks
                .iter()
                .map(|task| format!("Asked {}", about(task)))
                .collect(),
        ),
    }
}

/// What an agent keeps in its own files and memory is not shown to a channel.
pub(super) fn request(request: &Approval, inbox: &str, is_direct: bool) -> Value {
    let is_open = request.status == ApprovalStatus::Pending;
    let heading = escaped(&match (&request.sign_in_to, is_open) {
        (Some(connection), true) => {
            format!("{} needs you to sign in to {connection}.", request.agent)
        }
        (None, true) => {
            let who = Vec::from_iter(
                ["an admin"].into_iter().chain(
                    request
                        .approvers
                        .iter()
                        .take(MAX_LISTED)
                        .map(String::as_str),
                ),
            );
            format!(
                "{} asks to use {}. It waits for {}.",
                request.agent,
                request.tool,
                who.join(" or ")
            )
        }
        (_, false) => format!(
            "{} asked to use {}: {}.",
            request.agent, request.tool, request.status
        ),
    });
    let mut blocks = vec![section(&format!("{heading} <{inbox}|Open the inbox>"))];
    if is_open && request.sign_in_to.is_none() {
        let arguments = escaped(&request.arguments.to_string().replace('`', "\\u0060"));
        let may_show = arguments.chars().count() <= TEXT_CHARS
            && (is_direct || !request.tool.parse().is_ok_and(Tool::is_private));
        blocks.push(section(&if may_show {
            format!("```{arguments}```")
        } else {
            "Read its arguments in the inbox first.".to_owned()
        }));
        let button = |decision: Decision, label| json!({"type": "button", "action_id": decision, "value": request.id, "text": {"type": "plain_text", "text": label}});
        blocks.push(json!({"type": "actions", "elements": [button(Decision::Approve, "Approve"), button(Decision::Deny, "Deny")]}));
    }
    json!({"text": heading, "blocks": blocks})
}

/// One message or more. The last names each task that fell short, whatever the model made of that, and links to the run.
pub(super) fn answer(run: &Run, tasks: &[Run], link: &str) -> Vec<Value> {
    let heading = run
        .trigger
        .as_ref()
        .map(|_| format!("**{}**\n\n", run.request.as_deref().unwrap_or_default()));
    let failure = run
        .error
        .as_ref()
        .map(|why| format!("The run did not finish. {why}"));
    let said = failure
        .or(run.output.clone())
        .filter(|said| !said.trim().is_empty());
    let whole =
        escaped(&(heading.unwrap_or_default() + said.as_deref().unwrap_or("It gave no answer.")));
    let mut rest = whole.as_str();
    let mut parts = Vec::new();
    while !rest.is_empty() && parts.len() < MAX_PARTS {
        let most = start_of(rest, PART_CHARS);
        let line_end = most
            .rfind('\n')
            .filter(|end| most.len() < rest.len() && *end > most.len() / 2);
        let (part, later) = rest.split_at(line_end.map_or(most.len(), |end| end + 1));
        parts.push(json!({"text": start_of(part, TEXT_CHARS), "blocks": [{"type": "markdown", "text": part}]}));
        rest = later;
    }
    let short = tasks.iter().filter_map(|task| {
        let report = task
            .report
            .as_ref()
            .filter(|report| report.status != ReportStatus::Complete)?;
        Some(format!(
            "{} ended as {}. {}",
            about(task),
            report.status,
            headline(
                report.incomplete_because.as_deref().unwrap_or_default(),
                150
            )
        ))
    });
    let label = if rest.is_empty() {
        "The run"
    } else {
        "The rest is in the run"
    };
    let footer = format!(
        "{}\n<{link}|{label}>",
        start_of(&escaped(&listed(short.collect())), TEXT_CHARS - 300)
    );
    if let Some(blocks) = parts
        .last_mut()
        .and_then(|last| last["blocks"].as_array_mut())
    {
        blocks.push(section(footer.trim()));
    }
    parts
}

/// The same words as plain text.
pub(super) fn without_blocks(message: &Value) -> Value {
    let blocks = message["blocks"].as_array().into_iter().flatten();
    let texts =
        blocks.filter_map(|block| block["text"].as_str().or(block["text"]["text"].as_str()));
    json!({"text": Vec::from_iter(texts).join("\n")})
}
