//! What an alert is about, read from its body as Alertmanager and Grafana write that, or from any other as far as it goes.

use serde_json::Value;

use crate::model::runs::AlertSummary;
use crate::model::text;

const TITLES: [&str; 8] = [
    "/commonAnnotations/summary",
    "/commonLabels/alertname",
    "/groupLabels/alertname",
    "/title",
    "/summary",
    "/alert",
    "/name",
    "/message",
];
const MAX_LABELS: usize = 20;
const MAX_CHARS: usize = 120;

fn in_words(value: &Value) -> Option<String> {
    let words = match value {
        Value::String(text) => text::headline(&text::storable(text), MAX_CHARS),
        Value::Number(_) | Value::Bool(_) => value.to_string(),
        _ => return None,
    };
    Some(words).filter(|words| !words.is_empty())
}

pub(super) fn summary(alert: &Value) -> AlertSummary {
    let title = TITLES
        .iter()
        .find_map(|place| in_words(alert.pointer(place)?));
    let status = in_words(&alert["status"]);
    let named = alert["commonLabels"]
        .as_object()
        .or(alert["labels"].as_object());
    let labels = named
        .or(alert.as_object())
        .into_iter()
        .flatten()
        .filter_map(|(name, value)| {
            let value = Some(in_words(value)?)
                .filter(|value| ![&title, &status].contains(&&Some(value.clone())));
            Some((text::headline(&text::storable(name), MAX_CHARS), value?))
        });
    AlertSummary {
        labels: labels.take(MAX_LABELS).collect(),
        title: title.unwrap_or_else(|| "Alert".to_owned()),
        status,
    }
}

/// `field` may lead into objects, as in `incident.id`.
pub(super) fn key(alert: &Value, field: &str) -> Option<String> {
    let value = field
        .split('.')
        .try_fold(alert, |value, name| value.get(name))?;
    in_words(value).map(|_| value.to_string())
}
