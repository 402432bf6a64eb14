//! Fitting a report into a number of characters. The result is always valid JSON, and a cut is always marked.

use delegant_platform::model::agents::Delegation;
use delegant_platform::model::report::Report;
use delegant_platform::model::text::headline;
use delegant_platform::model::tools::Tool;
use delegant_platform::model::transcript::TaskEnded;
use serde_json::{Value, json};

/// The most that a parent sees of a report at a time.
pub const PAGE_CHARS: usize = 12_000;

/// Given to `TaskOutput` as the evidence, it opens a receipt's whole lists.
pub const WHOLE_RECEIPT: &str = "receipt";
const LISTS: [&str; 4] = ["failures", "looked_at", "changes", "network"];
/// How many of each list a page holds. It is the first of these that leaves room for the rest of the report.
const LISTED: [usize; 3] = [10, 3, 0];
const READ_ON: &str = "Call TaskOutput with next_offset as offset for more.";

pub fn chars(value: &Value) -> usize {
    value.to_string().chars().count()
}

/// The whole report if it fits. If not, the same object with the part of its summary that begins at `offset`.
pub fn page(report: &Report, offset: usize) -> String {
    paged(for_parent(report, Delegation::Full), offset, READ_ON)
}

/// The first page of the report of a task's last attempt, with how the attempts before it ended.
pub fn first_page(report: &Report, earlier: &[&TaskEnded], delegation: Delegation) -> String {
    let mut object = for_parent(report, delegation);
    if !earlier.is_empty() {
        let attempts = earlier
            .iter()
            .map(|task| json!({"task_id": task.task_id, "status": task.status}));
        object["earlier_attempts"] = attempts.collect();
    }
    match delegation {
        Delegation::Full => paged(object, 0, READ_ON),
        Delegation::Simple => paged(
            object,
            0,
            "The user can open the rest, on the card of this task.",
        ),
    }
}

/// The report with the start of each of its receipt's lists, and the count of each that is longer.
fn for_parent(report: &Report, delegation: Delegation) -> Value {
    let mut object = json!(report);
    let receipt = &mut object["receipt"];
    let counts = LISTS.map(|list| {
        receipt
            .get(list)
            .and_then(Value::as_array)
            .map_or(0, Vec::len)
    });
    for most in LISTED {
        for (list, count) in LISTS
            .into_iter()
            .zip(counts)
            .filter(|(_, count)| *count > most)
        {
            receipt[list]
                .as_array_mut()
                .into_iter()
                .for_each(|entries| entries.truncate(most));
            receipt[format!("{list}_count")] = count.into();
            if delegation == Delegation::Full {
                receipt["more"] = json!(format!(
                    "TaskOutput with the evidence {WHOLE_RECEIPT:?} has the whole lists."
                ));
            }
        }
        if let Some(Value::Array(paths)) = receipt
            .pointer_mut("/directory/changed")
            .filter(|_| most < LISTED[0])
        {
            paths.truncate(most);
        }
        if chars(receipt) <= PAGE_CHARS * 3 / 4 {
            break;
        }
    }
    object
}

fn paged(mut report: Value, offset: usize, how_to_go_on: &str) -> String {
    let whole = report.to_string();
    if offset == 0 && whole.chars().count() <= PAGE_CHARS {
        return whole;
    }
    let mut text = report["summary"]
        .take()
        .as_str()
        .unwrap_or_default()
        .to_owned();
    // Details that would crowd out the summary follow it instead, so that one offset pages through everything.
    if chars(&report) > PAGE_CHARS / 2 {
        let mut details = json!({});
        for field in ["incomplete_because", "question"] {
            let start = report[field].as_str().map(|text| headline(text, 400));
            details[field] = std::mem::replace(&mut report[field], json!(start));
        }
        for field in ["searched", "found"] {
            details[field] = std::mem::replace(&mut report[field], json!([]));
        }
        details["data"] = report["data"].take();
        text += &format!("\n\n{details}");
        report["moved"] = json!("searched, found and data follow the summary's text, as JSON");
    }
    fill(report, "summary", &text, offset, how_to_go_on)
}

/// An object in which `field` holds as much of a text as fits in a page, from the character at `offset`.
pub fn window(object: Value, field: &str, text: &str, offset: usize, tool: Tool) -> String {
    fill(
        object,
        field,
        text,
        offset,
        &READ_ON.replace("TaskOutput", tool.as_str()),
    )
}

fn fill(mut object: Value, field: &str, text: &str, offset: usize, how_to_go_on: &str) -> String {
    let total = text.chars().count();
    let offset = offset.min(total);
    (object[field], object["offset"], object["total_chars"]) =
        (json!(""), json!(offset), json!(total));
    object["next_offset"] = json!(total);
    object["truncated"] = json!(how_to_go_on);
    let shown = fitting(
        text.chars().skip(offset),
        PAGE_CHARS.saturating_sub(chars(&object)),
    );
    let end = offset + shown.chars().count();
    (object[field], object["next_offset"]) = (json!(shown), json!((end < total).then_some(end)));
    if end == total {
        object["truncated"] = json!(false);
    }
    object.to_string()
}

/// The whole report if it fits, or else its status with the start of its summary.
pub fn within(report: &Report, most: usize) -> Value {
    let whole = for_parent(report, Delegation::Simple);
    if chars(&whole) <= most {
        return whole;
    }
    let mut brief = json!({"task_id": report.task_id, "subagent": report.subagent, "status": report.status, "summary": ""});
    if let Some(reason) = &report.incomplete_because {
        brief["incomplete_because"] = json!(headline(reason, most / 4));
    }
    if let Some(question) = &report.question {
        brief["question"] = json!(headline(question, most / 4));
    }
    if let Some(changes) = report
        .receipt
        .changes
        .as_ref()
        .filter(|changes| !changes.is_empty())
    {
        brief["changes_count"] = json!(changes.len());
    }
    if !report.files.is_empty() && chars(&json!(report.files)) <= most / 4 {
        brief["files"] = json!(report.files);
    }
    if !report.data.is_null() && chars(&report.data) <= most / 2 {
        brief["data"] = report.data.clone();
    }
    brief["truncated"] = json!(true);
    brief["summary"] = json!(fitting(
        report.summary.chars(),
        most.saturating_sub(chars(&brief))
    ));
    brief
}

/// The characters that take no more than `room` once they are escaped for JSON.
fn fitting(text: impl Iterator<Item = char>, mut room: usize) -> String {
    let fits = |character: &char| {
        let width = match character {
            '"' | '\\' | '\n' | '\r' | '\t' => 2,
            '\0'..='\x1f' => 6,
            _ => 1,
        };
        room.checked_sub(width)
            .inspect(|left| room = *left)
            .is_some()
    };
    text.take_while(fits).collect()
}
