//! What the team spent, on what, and whether each link pays.

use askama::Template;
use delegant_platform::model::time::{DAY, Time};
use delegant_platform::work::budgets::Budget;
use delegant_platform::work::link_outcomes::LinkOutcomes;
use delegant_platform::work::spend::{Grouping, UsageLine};

use crate::chart::{Chart, Column};
use crate::{Frame, show, team};

#[derive(Template)]
#[template(path = "team/usage.html")]
pub struct Usage {
    pub frame: Frame,
    pub since: Time,
    pub now: Time,
    pub total: UsageLine,
    pub days: Vec<UsageLine>,
    pub by: Grouping,
    pub lines: Vec<UsageLine>,
    pub outcomes: Vec<LinkOutcomes>,
    pub budget: Budget,
}

impl Usage {
    /// Cost is the measure, unless no model that was used has a price.
    fn weight(&self, line: &UsageLine) -> i64 {
        if self.total.cost_usd.0 > 0 {
            line.cost_usd.0
        } else {
            line.input_tokens + line.output_tokens
        }
    }

    fn chart(&self) -> Chart {
        let date = |time: Time| time.to_string().chars().take(10).collect::<String>();
        let columns = self.days.iter().map(|line| {
            let start = line.group.day.unwrap_or_default();
            let tokens = show::counted(line.input_tokens + line.output_tokens, "token");
            let title = format!(
                "{}: {}, {tokens}",
                date(start),
                show::spent(line.cost_usd, line.unpriced_calls > 0)
            );
            Column {
                start,
                value: self.weight(line),
                flagged: 0,
                title,
                link: None,
            }
        });
        let label = format!(
            "{} by day, in UTC",
            if self.total.cost_usd.0 > 0 {
                "Cost"
            } else {
                "Tokens"
            }
        );
        let range = (self.since, self.now.start_of_day() + DAY);
        Chart::new(label, range, (Time(0) + DAY).0, columns.collect())
            .between(&date(self.since), &date(self.now))
    }
}
