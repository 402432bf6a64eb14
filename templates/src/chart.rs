//! A small bar chart over time.

use askama::Template;
use askama::filters::HtmlSafe;
use delegant_platform::model::time::Time;

use crate::Html;
use crate::show::{self, percent};

#[derive(Template)]
#[template(path = "parts/chart.html")]
pub struct Chart {
    label: String,
    bars: Vec<Bar>,
    ends: [Html; 2],
}

impl HtmlSafe for Chart {}

/// One span of time. `flagged` is the part of `value` that is drawn as a problem.
pub(crate) struct Column {
    pub start: Time,
    pub value: i64,
    pub flagged: i64,
    pub title: String,
    pub link: Option<String>,
}

struct Bar {
    column: Column,
    x: String,
    width: String,
    height: String,
    flagged: String,
}

impl Chart {
    pub(crate) fn new(
        label: String,
        (from, to): (Time, Time),
        span: i64,
        columns: Vec<Column>,
    ) -> Self {
        let whole = to.0 - from.0;
        let peak = columns
            .iter()
            .map(|column| column.value)
            .max()
            .unwrap_or_default();
        // The smallest value still gets a visible bar.
        let height = |value: i64| {
            percent(
                if value > 0 {
                    value.saturating_mul(20).max(peak)
                } else {
                    0
                },
                peak.saturating_mul(20),
            )
        };
        let bars = columns.into_iter().map(|column| Bar {
            x: percent(column.start.0 - from.0, whole),
            width: percent(span * 4 / 5, whole),
            height: height(column.value),
            flagged: height(column.flagged),
            column,
        });
        Self {
            label,
            bars: bars.collect(),
            ends: [show::moment(from), show::moment(to)],
        }
    }

    /// For days that are counted in UTC, whose ends would mislead in the viewer's zone.
    pub(crate) fn between(self, first: &str, last: &str) -> Self {
        Self {
            ends: [first, last].map(|end| Html(show::escaped(end))),
            ..self
        }
    }
}
