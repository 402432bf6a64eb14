//! When a schedule fires: reading what was typed, and finding the next time.

use chrono::{DateTime, Days, FixedOffset};
use chrono_tz::Tz;
use croner::Cron;
use croner::parser::{CronParser, FixedTimeRule};

use super::phrase;
use crate::model::time::Time;
use crate::model::timing::Timing;
use crate::model::{text, zones};
use crate::{Error, Result};

const MAX_CHARS: usize = 200;

/// A `when` that was understood and has a future.
pub(super) struct ParsedTiming {
    pub typed: String,
    pub timing: Timing,
    pub zone: Tz,
    pub next: Time,
}

/// A zone at the end of `when` comes before `fallback`, and must agree with one that was `given`.
pub(super) fn read(when: &str, given: Option<Tz>, fallback: Tz, now: Time) -> Result<ParsedTiming> {
    let typed = text::phrase("when", when, MAX_CHARS).map_err(|error| refusal(&error.detail))?;
    let bare = typed.trim_matches(|c: char| c.is_whitespace() || "\"'`“”‘’.!".contains(c));
    let (words, named) = without_zone(bare)?;
    if let Some((named, given)) = named
        .zip(given)
        .filter(|(named, given)| !zones::agree(*named, *given, now))
    {
        return Err(Error::invalid(
            "timezone",
            format!("{typed:?} names {named}, and the time zone is {given}."),
        ));
    }
    let zone = named.or(given).unwrap_or(fallback);
    let unreadable = |why: String| {
        refusal(&format!(
            "{typed:?} can't be read: {}.",
            why.trim_end_matches('.')
        ))
    };
    let timing = match words.parse::<DateTime<FixedOffset>>() {
        Ok(moment) => Timing::Once(Time(moment.timestamp_millis())),
        Err(_) if looks_like_cron(&words) => {
            check_steps(&words)
                .and_then(|()| cron(&words))
                .map_err(unreadable)?;
            Timing::Cron(vec![words])
        }
        Err(_) => phrase::read(&words, zone, now).map_err(unreadable)?,
    };
    let why = if timing.repeats() {
        "no date matches it"
    } else {
        "that time has passed"
    };
    let next = timing
        .next(now, zone)
        .ok_or_else(|| refusal(&format!("{typed:?} would never fire: {why}.")))?;
    Ok(ParsedTiming {
        typed,
        timing,
        zone,
        next,
    })
}

fn refusal(cause: &str) -> Error {
    let examples = r#""in 20 minutes", "at 3pm", "every 2 hours", "every day at 6:25am" or the cron "25 6 * * 1-5""#;
    Error::invalid("when", format!("{cause} Try {examples}."))
}

fn without_zone(when: &str) -> Result<(String, Option<Tz>)> {
    let words: Vec<&str> = when.split_whitespace().collect();
    let end = words.len()
        - usize::from(
            words
                .last()
                .is_some_and(|last| last.eq_ignore_ascii_case("time")),
        );
    for start in end.saturating_sub(3).max(1)..end {
        let name = words[start..end].join(" ");
        // Christmas and Easter have zones too.
        if ["on", "at", "every", "this", "next"].contains(&words[start - 1].to_lowercase().as_str())
        {
            continue;
        }
        if let Some(zone) =
            zones::find(name.trim_matches(['(', ')'])).map_err(|error| error.on("when"))?
        {
            let rest = words[..start].join(" ");
            return Ok((
                rest.strip_suffix(" in").unwrap_or(&rest).to_owned(),
                Some(zone),
            ));
        }
    }
    Ok((words.join(" "), None))
}

fn looks_like_cron(words: &str) -> bool {
    let is_field = |word: &&str| {
        word.chars()
            .all(|c| c.is_ascii_digit() || ",/-?".contains(c))
    };
    words.starts_with('@')
        || words.contains('*')
        || words.split(' ').take_while(is_field).count() >= 3
}

/// A step starts again with each hour, day or month, so `*/90` would mean every hour. Only a new pattern is checked, so
/// that a stored one fires as it always has.
fn check_steps(pattern: &str) -> Result<(), String> {
    const FIELDS: [(&str, u32); 5] = [
        ("minutes", 60),
        ("hours", 24),
        ("days", 31),
        ("months", 12),
        ("weekdays", 7),
    ];
    for (field, (unit, most)) in pattern.split(' ').zip(FIELDS) {
        let mut steps = field
            .split(',')
            .filter_map(|part| part.split_once('/')?.1.parse::<u32>().ok());
        if let Some(step) = steps.find(|step| *step > most) {
            return Err(format!(
                "cron counts only to {most} {unit}, so it can't step by {step}; say it in words"
            ));
        }
    }
    Ok(())
}

fn cron(pattern: &str) -> Result<Cron, String> {
    let fields = pattern.split(' ').count();
    if fields != 5 && !(fields == 1 && pattern.starts_with('@')) {
        return Err(format!(
            "cron has five fields (minute, hour, day, month, weekday), and this has {fields}"
        ));
    }
    // As in Vixie cron, a list of hours fires once for each on the night of a clock change.
    let parser = CronParser::builder()
        .sloppy_ranges(true)
        .fixed_time_rule(FixedTimeRule::NoWildcard)
        .build();
    parser.parse(pattern).map_err(|error| error.to_string())
}

impl Timing {
    pub(super) fn repeats(&self) -> bool {
        !matches!(self, Self::Once(_))
    }

    /// More often than once a minute, which only an admin may ask for.
    pub(super) fn is_frantic(&self) -> bool {
        matches!(self, Self::Every { seconds: ..60, .. })
    }

    /// The first time that is later than `after`.
    pub(super) fn next(&self, after: Time, zone: Tz) -> Option<Time> {
        match self {
            Self::Once(time) => Some(*time).filter(|time| *time > after),
            Self::Every { from, seconds } => {
                let span = seconds * 1000;
                Some(Time(
                    from.0 + ((after.0 - from.0).max(0).checked_div(span)? + 1) * span,
                ))
            }
            Self::Days { from, days } => {
                let passed = (zones::wall_clock(after, zone) - *from)
                    .num_days()
                    .max(0)
                    .checked_div(*days)?;
                let nth = |n: i64| {
                    zones::moment(
                        from.checked_add_days(Days::new((n * days).unsigned_abs()))?,
                        zone,
                    )
                };
                (passed..passed + 3)
                    .filter_map(nth)
                    .find(|time| *time > after)
            }
            Self::Cron(patterns) => {
                let start =
                    DateTime::from_timestamp(after.0.div_euclid(1000), 0)?.with_timezone(&zone);
                let next =
                    |pattern: &String| cron(pattern).ok()?.find_next_occurrence(&start, false).ok();
                patterns
                    .iter()
                    .filter_map(next)
                    .map(|time| Time(time.timestamp_millis()))
                    .min()
            }
        }
    }
}
