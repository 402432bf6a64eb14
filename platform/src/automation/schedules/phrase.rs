//! A `when` in words. Whatever could mean two things is refused, and no word is passed over.

use chrono::{Days, NaiveDate, NaiveTime, Timelike};
use chrono_tz::Tz;

use super::words::{DAY_SECONDS, Said};
use crate::model::time::Time;
use crate::model::timing::Timing;
use crate::model::zones::{moment, wall_clock};

const MAX_DAYS: f64 = 3660.0;
const MAX_TIMES: usize = 24;
const TOO_MUCH: &str = "these parts do not go together in words, though cron may express them";

pub(super) fn read(typed: &str, zone: Tz, now: Time) -> Result<Timing, String> {
    let shown = wall_clock(now, zone);
    let said = Said::of(typed, shown.date())?;
    said.check(shown.time())?;
    let has_dates =
        said.monthly || said.day.is_some() || said.month.is_some() || said.date.is_some();
    let Some(unit) = said.unit else {
        return by_calendar(&said, zone, now);
    };
    if !(1.0..=MAX_DAYS * DAY_SECONDS).contains(&said.seconds) {
        return Err("a span is at least a second and at most ten years".to_owned());
    }
    if !said.repeats && !said.is_delay {
        return Err("it says neither \"in\" nor \"every\"".to_owned());
    }
    let seconds = said.seconds.round() as i64;
    let days = (unit >= DAY_SECONDS && said.seconds % DAY_SECONDS == 0.0)
        .then_some(seconds / DAY_SECONDS as i64);
    let later = |days: i64| shown + Days::new(days.unsigned_abs());
    match (said.repeats, days, &said.times[..], said.weekdays.len()) {
        _ if has_dates => Err(TOO_MUCH.to_owned()),
        (false, _, [], 0) => Ok(Timing::Once(Time(now.0 + seconds * 1000))),
        (false, Some(days), [time], 0) => on(later(days).date(), *time, zone),
        (true, None, [], 0) if !said.is_delay => Ok(Timing::Every { from: now, seconds }),
        (true, Some(days), [], 0) if !said.is_delay => Ok(Timing::Days {
            from: later(days),
            days,
        }),
        (true, Some(1), ..) | (true, Some(7), _, 1..) => by_calendar(&said, zone, now),
        (true, Some(days), [time], weekdays)
            if weekdays == 0 || (weekdays == 1 && days % 7 == 0) =>
        {
            let first = patterns(&said).next(now, zone).ok_or(TOO_MUCH)?;
            Ok(Timing::Days {
                from: wall_clock(first, zone).date().and_time(*time),
                days,
            })
        }
        _ => Err(TOO_MUCH.to_owned()),
    }
}

fn by_calendar(said: &Said, zone: Tz, now: Time) -> Result<Timing, String> {
    let has_day = said.day.is_some();
    let has_weekday = !said.weekdays.is_empty();
    let has_month = said.monthly || said.month.is_some();
    match (said.date, &said.times[..]) {
        (_, []) => Err("it names no time of day and no span of time".to_owned()),
        (_, times) if times.len() > MAX_TIMES => {
            Err(format!("it names more than {MAX_TIMES} times of day"))
        }
        (Some(date), [time]) if !(said.repeats || has_day || has_month || has_weekday) => {
            on(date, *time, zone)
        }
        (Some(_), _) => Err(TOO_MUCH.to_owned()),
        _ if has_month && !has_day => Err("it names no day of the month".to_owned()),
        // Cron would take a day and a weekday as either of them, and "every 2nd day" is no day of the month.
        _ if has_day && (has_weekday || (said.repeats && !has_month)) => Err(TOO_MUCH.to_owned()),
        _ if said.skips_today && said.monthly => Err(TOO_MUCH.to_owned()),
        _ if said.repeats || said.weekdays.len() > 1 => Ok(patterns(said)),
        (None, [_]) => {
            let end_of_day = wall_clock(now, zone)
                .date()
                .and_hms_opt(23, 59, 59)
                .and_then(|end| moment(end, zone));
            let after = end_of_day.filter(|_| said.skips_today).unwrap_or(now);
            Ok(Timing::Once(
                patterns(said)
                    .next(after, zone)
                    .ok_or("there is no such date")?,
            ))
        }
        (None, _) => Err("it names several times, and does not say \"every\"".to_owned()),
    }
}

fn on(date: NaiveDate, time: NaiveTime, zone: Tz) -> Result<Timing, String> {
    Ok(Timing::Once(
        moment(date.and_time(time), zone).ok_or("there is no such date")?,
    ))
}

fn patterns(said: &Said) -> Timing {
    let any = || "*".to_owned();
    let day = said.day.clone().unwrap_or_else(any);
    let month = said.month.map_or_else(any, |month| month.to_string());
    let weekdays = said
        .weekdays
        .iter()
        .map(u32::to_string)
        .reduce(|list, next| format!("{list},{next}"));
    let weekdays = weekdays.unwrap_or_else(any);
    let pattern =
        |time: &NaiveTime| format!("{} {} {day} {month} {weekdays}", time.minute(), time.hour());
    Timing::Cron(said.times.iter().map(pattern).collect())
}
