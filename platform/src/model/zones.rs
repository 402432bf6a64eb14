//! Time zones as people name them.

use chrono::{NaiveDateTime, TimeDelta, TimeZone};
use chrono_tz::{TZ_VARIANTS, Tz};

use crate::model::text::clip;
use crate::model::time::{DAY, Time};
use crate::{Error, Result};

/// Abbreviations, and the zone that is most often meant. Each has several meanings, or keeps no summer time.
const ABBREVIATIONS: [(&str, &str); 8] = [
    ("est edt et", "America/New_York"),
    ("cst cdt ct", "America/Chicago"),
    ("mst mdt mt", "America/Denver"),
    ("pst pdt pt", "America/Los_Angeles"),
    ("bst", "Europe/London"),
    ("cest", "Europe/Paris"),
    ("ist", "Asia/Kolkata"),
    ("aest aedt", "Australia/Sydney"),
];

/// An IANA name or its city alone, in any case and with spaces for underscores. `None` if nothing is called so.
pub(crate) fn find(typed: &str) -> Result<Option<Tz>> {
    let wanted = typed
        .split_whitespace()
        .collect::<Vec<_>>()
        .join("_")
        .to_ascii_lowercase();
    let ambiguous = |choice: &str| {
        Err(Error::invalid(
            "timezone",
            format!("The time zone {typed:?} is ambiguous. Name one such as {choice}."),
        ))
    };
    if let Some((_, meant)) = ABBREVIATIONS
        .iter()
        .find(|(short, _)| short.split(' ').any(|short| short == wanted))
    {
        return ambiguous(meant);
    }
    let named = |part: fn(&str) -> &str| -> Vec<Tz> {
        TZ_VARIANTS
            .iter()
            .filter(|zone| part(zone.name()).eq_ignore_ascii_case(&wanted))
            .copied()
            .collect()
    };
    // The sign in Etc/GMT+2 is the opposite of what somebody who types GMT+2 means.
    let city: fn(&str) -> &str = |name| {
        name.rsplit('/')
            .next()
            .filter(|_| !name.starts_with("Etc/"))
            .unwrap_or(name)
    };
    match (named(|name| name).as_slice(), named(city).as_slice()) {
        ([zone], _) | (_, [zone]) => Ok(Some(*zone)),
        (_, []) => Ok(None),
        (_, several) => ambiguous(
            &several
                .iter()
                .map(|zone| zone.name())
                .collect::<Vec<_>>()
                .join(" or "),
        ),
    }
}

pub fn named(typed: &str) -> Result<Tz> {
    let typed = clip(typed.trim(), 80);
    let unknown =
        || format!("There is no time zone {typed:?}. Name one such as America/New_York or UTC.");
    find(typed)?.ok_or_else(|| Error::invalid("timezone", unknown()))
}

/// The names to choose from: those of a region and a city, and UTC.
pub fn zone_names() -> impl Iterator<Item = &'static str> {
    let regions = [
        "Africa",
        "America",
        "Antarctica",
        "Asia",
        "Atlantic",
        "Australia",
        "Europe",
        "Indian",
        "Pacific",
    ];
    let in_region = move |name: &&str| {
        name.split_once('/')
            .is_some_and(|(region, _)| regions.contains(&region))
    };
    ["UTC"]
        .into_iter()
        .chain(TZ_VARIANTS.iter().map(|zone| zone.name()).filter(in_region))
}

/// Whether two zones show the same time all through the coming year, as `UTC` and `Etc/UTC` do.
pub(crate) fn agree(one: Tz, other: Tz, now: Time) -> bool {
    (0..53)
        .map(|week| now + DAY * 7 * week)
        .all(|time| wall_clock(time, one) == wall_clock(time, other))
}

pub(crate) fn wall_clock(time: Time, zone: Tz) -> NaiveDateTime {
    time.utc().with_timezone(&zone).naive_local()
}

/// When the zone's clocks first show this or, if they skip it, the moment that they do so. Cron's rule is the same.
pub(crate) fn moment(shown: NaiveDateTime, zone: Tz) -> Option<Time> {
    let later =
        (0..=24 * 60).filter_map(|minutes| shown.checked_add_signed(TimeDelta::minutes(minutes)));
    later
        .filter_map(|shown| zone.from_local_datetime(&shown).earliest())
        .map(|at| Time(at.timestamp_millis()))
        .next()
}

/// When a zone's clocks show a date and a time of day, as a browser's fields send those.
pub fn on_the_clock(date: &str, time: &str, zone: Tz) -> Option<Time> {
    moment(
        NaiveDateTime::new(date.parse().ok()?, time.parse().ok()?),
        zone,
    )
}

/// A time as a zone's clocks show it, such as "Tuesday 2026-12-29 07:16 (Europe/Berlin)". With no zone it is in UTC.
pub fn in_words(time: Time, zone: Option<&str>) -> String {
    let zone = zone.and_then(|name| name.parse().ok()).unwrap_or(Tz::UTC);
    format!(
        "{} ({zone})",
        wall_clock(time, zone).format("%A %Y-%m-%d %H:%M")
    )
}
