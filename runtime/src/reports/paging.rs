//! Fitting a report into a number of characters. The result is always valid JSON, and a cut is always marked.

use delegant_platform::runs::report::Report;
use delegant_platform::runs::transcript::TaskEnded;
use delegant_platform::text::headline;
use serde_json::{Value, json};

/// The most that a parent sees of a report at a time.
pub const PAGE_CHARS: usize = 12_000;

pub fn chars(value: &Value) -> usize {
    value.to_string().chars().count()
}

/// The whole report if it fits. If not, the same object with the part of its summary that begins at `offset`.
pub fn page(report: &Report, offset: usize) -> String {
    paged(json!(report), offset)
}

/// The first page of the report of a task's last attempt, with how the attempts before it ended.
pub fn page_after_attempts(report: &Report, earlier: &[&TaskEnded]) -> String {
    let mut object = json!(report);
    if !earlier.is_empty() {
        let attempts = earlier.iter().map(|task| json!({"task_id": task.task_id, "status": task.status}));
        object["earlier_attempts"] = attempts.collect();
    }
    paged(object, 0)
}

fn paged(mut report: Value, offset: usize) -> String {
    let whole = report.to_string();
    if offset == 0 && whole.chars().count() <= PAGE_CHARS {
        return whole;
    }
    let mut text = report["summary"].take().as_str().unwrap_or_default().to_owned();
    // Details that would crowd out the summary follow it instead, so that one offset pages through everything.
    if chars(&report) > PAGE_CHARS / 2 {
        let reason = report["incomplete_because"].as_str().map(|reason| headline(reason, 500));
        let swap = std::mem::replace;
        let details = json!({
            "incomplete_because": swap(&mut report["incomplete_because"], json!(reason)),
            "failures": swap(&mut report["receipt"]["failures"], json!([])),
            "searched": swap(&mut report["searched"], json!([])),
            "found": swap(&mut report["found"], json!([])),
            "data": report["data"].take(),
        });
        text += &format!("\n\n{details}");
        report["moved"] = json!("searched, found, data and failures follow the summary's text, as JSON");
    }
    window(report, "summary", &text, offset)
}

/// An object in which `field` holds as much of a text as fits in a page, from the character at `offset`.
pub fn window(mut object: Value, field: &str, text: &str, offset: usize) -> String {
    let total = text.chars().count();
    let offset = offset.min(total);
    (object[field], object["offset"], object["total_chars"]) = (json!(""), json!(offset), json!(total));
    object["next_offset"] = json!(total);
    object["truncated"] = json!("Call TaskOutput with next_offset as offset for more.");
    let shown = fitting(text.chars().skip(offset), PAGE_CHARS.saturating_sub(chars(&object)));
    let end = offset + shown.chars().count();
    (object[field], object["next_offset"]) = (json!(shown), json!((end < total).then_some(end)));
    if end == total {
        object["truncated"] = json!(false);
    }
    object.to_string()
}

/// The whole report if it fits, or else its status with the start of its summary.
pub fn within(report: &Report, most: usize) -> Value {
    let whole = json!(report);
    if chars(&whole) <= most {
        return whole;
    }
    let mut brief =
        json!({"task_id": report.task_id, "subagent": report.subagent, "status": report.status, "summary": ""});
    if let Some(reason) = &report.incomplete_because {
        brief["incomplete_because"] = json!(headline(reason, most / 4));
    }
    if !report.data.is_null() && chars(&report.data) <= most / 2 {
        brief["data"] = report.data.clone();
    }
    brief["truncated"] = json!(true);
    brief["summary"] = json!(fitting(report.summary.chars(), most.saturating_sub(chars(&brief))));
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
        room.checked_sub(width).inspect(|left| room = *left).is_some()
    };
    text.take_while(fits).collect()
}
