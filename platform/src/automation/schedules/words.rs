//! Sorts the words of a `when` into what they say: a span, some days, some times of day.

use std::collections::BTreeSet;

use chrono::{Days, Month, NaiveDate, NaiveTime, TimeDelta, Timelike, Weekday};

pub(super) const DAY_SECONDS: f64 = 86_400.0;
const UNITS: [(&str, f64); 5] = [
    ("s sec secs second seconds", 1.0),
    ("m min mins minute minutes", 60.0),
    ("h hr hrs hour hours hourly", 3600.0),
    ("d day days daily everyday", DAY_SECONDS),
    ("w wk wks week weeks weekly", 7.0 * DAY_SECONDS),
];
const NUMBERS: &str = "zero one two three four five six seven eight nine ten eleven twelve";
const FILLERS: &str = "a an and & at @ on the of once o clock oclock";
const REPEATING: &str = "every each hourly daily everyday nightly weekly monthly weekdays weekends";

const DAY_WORDS: &str =
    "day daily weekday weekdays workday workdays weekend weekends today tomorrow";
/// Whoever writes an earlier hour without "am" or a leading zero may well mean the afternoon.
const FIRST_WAKING_HOUR: u32 = 6;

#[derive(Default)]
pub(super) struct Said {
    pub repeats: bool,
    /// "in", "after" or "from now".
    pub is_delay: bool,
    /// "next".
    pub skips_today: bool,
    pub monthly: bool,
    pub seconds: f64,
    /// The smallest unit in the span, in seconds.
    pub unit: Option<f64>,
    /// From Sunday, which is 0.
    pub weekdays: BTreeSet<u32>,
    /// Of the month, as cron writes it.
    pub day: Option<String>,
    pub month: Option<u32>,
    pub date: Option<NaiveDate>,
    pub times: Vec<NaiveTime>,
    /// "this", "tonight" or "next", which speak of one occasion.
    is_one_occasion: bool,
    /// Such as "morning".
    part_of_day: Option<String>,
    /// The times, such as 3:30, that are on the 24-hour clock only if nothing else was meant.
    bare_times: Vec<NaiveTime>,
    /// Some time has "am" or "pm".
    has_halves: bool,
    /// "weekend" or "weekday", which without "every" may be one or all.
    has_some_days: bool,
}

fn among(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

fn unit(word: &str) -> Option<f64> {
    UNITS
        .iter()
        .find(|(names, _)| among(names, word))
        .map(|(_, seconds)| *seconds)
}

fn month(word: &str) -> Option<u32> {
    word.parse::<Month>()
        .ok()
        .map(|month| month.number_from_month())
}

fn weekday(word: &str) -> Option<Weekday> {
    let short = if among("tues weds thur thurs", word) {
        &word[..3]
    } else {
        word
    };
    short
        .parse()
        .ok()
        .or_else(|| word.strip_suffix('s')?.parse().ok())
}

/// Lowercase words and numbers. "1h30m" and "3p.m." come apart, and a date such as 2026-03-01 stays whole.
fn split(typed: &str) -> Vec<String> {
    let plain = typed
        .to_lowercase()
        .replace("a.m", "am")
        .replace("p.m", "pm")
        .replace('–', "-");
    let mut words = Vec::new();
    for mut rest in plain
        .split([' ', ',', ';', '\'', '’', '/'])
        .map(|word| word.trim_end_matches('.'))
    {
        if let Some((date, time)) = rest
            .split_at_checked(10)
            .filter(|(date, _)| date.parse::<NaiveDate>().is_ok())
        {
            words.push(date.to_owned());
            rest = time.trim_start_matches('t');
        }
        let class = |c: &char| (c.is_ascii_digit() || ":.".contains(*c), c.is_alphabetic());
        let letters: Vec<char> = rest.chars().collect();
        for word in letters
            .chunk_by(|one, next| class(one) == class(next))
            .map(String::from_iter)
        {
            words.push(
                NUMBERS
                    .split(' ')
                    .position(|name| name == word)
                    .map_or(word, |number| number.to_string()),
            );
        }
    }
    words
}

impl Said {
    pub fn of(typed: &str, today: NaiveDate) -> Result<Self, String> {
        let words = split(typed);
        let words: Vec<&str> = words.iter().map(String::as_str).collect();
        let mut said = Self {
            repeats: words.iter().any(|word| among(REPEATING, word)),
            ..Self::default()
        };
        let part_of_day = words
            .iter()
            .copied()
            .find(|word| among("morning afternoon evening night nightly tonight", word));
        said.part_of_day = part_of_day.map(str::to_owned);
        said.is_one_occasion = words.iter().any(|word| among("this next tonight", word));
        let mut rest = words.as_slice();
        let mut has_days_after_time = false;
        let mut follows_at = false;
        while !rest.is_empty() {
            let times = said.times.len();
            let seconds = said.seconds;
            let names_days = weekday(rest[0]).is_some() || among(DAY_WORDS, rest[0]);
            let taken = said.take(rest, part_of_day, today)?;
            if has_days_after_time && said.times.len() > times {
                return Err(
                    "it gives different days different times, so make a schedule for each"
                        .to_owned(),
                );
            }
            if follows_at && said.seconds > seconds {
                return Err(
                    "\"at\" is followed by a span of time; write a time of day as 17:00 or 5pm"
                        .to_owned(),
                );
            }
            has_days_after_time |= names_days && times > 0;
            follows_at = rest[0] == "at";
            rest = &rest[taken..];
        }
        // "This evening" is today's, also once its time has passed. The small hours of "tonight" are tomorrow's.
        let is_about_today = words
            .windows(2)
            .any(|pair| pair[0] == "this" && Some(pair[1]) == part_of_day);
        if (is_about_today || part_of_day == Some("tonight"))
            && !said.times.iter().any(|time| said.is_past_midnight(time))
        {
            said.date.get_or_insert(today);
        }
        Ok(said)
    }

    fn is_past_midnight(&self, time: &NaiveTime) -> bool {
        self.part_of_day
            .as_deref()
            .is_some_and(|part| among("night tonight", part))
            && time.hour() < 6
    }

    /// Refuses what two people would take in two ways. `now` is the time on the zone's clocks.
    pub fn check(&self, now: NaiveTime) -> Result<(), String> {
        let names_day = self.date.is_some() || self.day.is_some() || !self.weekdays.is_empty();
        if (self.is_one_occasion && (self.repeats || self.weekdays.len() > 1))
            || (self.has_some_days && !self.repeats)
        {
            return Err(
                "it could mean once or again and again; name one day, or say \"every\"".to_owned(),
            );
        }
        if self.part_of_day.is_some() && self.times.is_empty() {
            return Err("it names a part of the day, and no time of day".to_owned());
        }
        if names_day && self.times.iter().any(|time| self.is_past_midnight(time)) {
            return Err(
                "the small hours of a night belong to the next day, so name that day".to_owned(),
            );
        }
        let is_on_24_hour_clock =
            !self.has_halves && self.times.iter().any(|time| time.hour() > 12);
        let is_doubtful = |time: &&NaiveTime| {
            let is_for_today = !self.repeats && !names_day && self.unit.is_none();
            let is_sooner_as_pm =
                is_for_today && **time <= now && now < **time + TimeDelta::hours(12);
            self.has_halves
                || (time.hour() < 12 && (time.hour() < FIRST_WAKING_HOUR || is_sooner_as_pm))
        };
        match self
            .bare_times
            .iter()
            .find(is_doubtful)
            .filter(|_| !is_on_24_hour_clock)
        {
            Some(time) => Err(format!(
                "{0} could be {0}am or {0}pm",
                time.format("%-H:%M")
            )),
            None => Ok(()),
        }
    }

    /// Takes in what the first words say, and gives how many they are.
    fn take(
        &mut self,
        words: &[&str],
        part_of_day: Option<&str>,
        today: NaiveDate,
    ) -> Result<usize, String> {
        let word = |index: usize| words.get(index).copied().unwrap_or_default();
        let first = word(0);
        let second = word(1);
        if let Ok(date) = first.parse() {
            return once(&mut self.date, date).map(|()| 1);
        }
        if first.starts_with(|c: char| c.is_ascii_digit()) {
            return self.take_number(first, second, word(2), part_of_day);
        }
        if let Some(from) = weekday(first) {
            let until = weekday(word(2)).filter(|_| among("- to through thru", second));
            let count = until.map_or(0, |until| until.days_since(from));
            self.weekdays
                .extend((0..=count).map(|later| (from.num_days_from_sunday() + later) % 7));
            self.repeats |= first.ends_with("days") || self.weekdays.len() > 1;
            return Ok(if until.is_some() { 3 } else { 1 });
        }
        self.has_some_days |= among("weekday workday weekend", first);
        match (first, unit(second), unit(word(2))) {
            ("this", ..) => {}
            ("other", Some(unit), _) => return self.add(2.0, unit).map(|()| 2),
            ("other", ..) if weekday(second).is_some() => self.add(2.0, 7.0 * DAY_SECONDS)?,
            ("half", Some(unit), _) => return self.add(0.5, unit).map(|()| 2),
            ("half", _, Some(unit)) if among("a an", second) => {
                return self.add(0.5, unit).map(|()| 3);
            }
            ("from", ..) if second == "now" => {
                self.is_delay = true;
                return Ok(2);
            }
            ("once", ..) if among("a an per", second) => {
                self.repeats = true;
                return Ok(2);
            }
            ("in" | "after", ..) => self.is_delay = true,
            ("next", ..) => self.skips_today = true,
            ("today", ..) => once(&mut self.date, today)?,
            ("tomorrow", ..) => once(&mut self.date, today + Days::new(1))?,
            ("weekday" | "weekdays" | "workday" | "workdays", ..) => self.weekdays.extend(1..=5),
            ("weekend" | "weekends", ..) => self.weekdays.extend([0, 6]),
            ("month" | "monthly", ..) => self.monthly = true,
            ("first", ..) => once(&mut self.day, "1".to_owned())?,
            ("last", ..) => once(&mut self.day, "L".to_owned())?,
            ("day", ..) if self.day.is_some() => {}
            ("noon" | "midday", ..) => self.times.push(time_of_day("12", Some("pm"))?),
            ("midnight", ..) => self.times.push(NaiveTime::MIN),
            _ if among(FILLERS, first) || Some(first) == part_of_day => {}
            _ => match (unit(first), month(first)) {
                (Some(unit), _) => self.add(1.0, unit)?,
                (_, Some(month)) => once(&mut self.month, month)?,
                _ if among(REPEATING, first) => {}
                _ => return Err(format!("the word {first:?} is not understood")),
            },
        }
        Ok(1)
    }

    fn take_number(
        &mut self,
        number: &str,
        next: &str,
        then: &str,
        part_of_day: Option<&str>,
    ) -> Result<usize, String> {
        let whole = number.parse::<u32>().ok();
        if let Some(unit) = unit(next) {
            let count = number
                .parse()
                .map_err(|_| format!("{number} is not a number"))?;
            return self.add(count, unit).map(|()| 2);
        }
        if among("month months year years", next) {
            return Err(
                "months and years differ in length, so count in days or name a date".to_owned(),
            );
        }
        if among("am pm noon midnight", next) {
            self.has_halves = true;
            self.times.push(time_of_day(number, Some(next))?);
            return Ok(2);
        }
        let is_ordinal = among("st nd rd th", next);
        let is_by_month = self.month.is_some()
            || month(next).is_some()
            || (next == "of" && month(then).is_some());
        match (whole, self.month, &self.day) {
            (Some(day), _, None) if is_ordinal || is_by_month => self.day = Some(day.to_string()),
            (Some(year @ 1000..=9999), Some(month), Some(day)) => {
                let date = day
                    .parse()
                    .ok()
                    .and_then(|day| NaiveDate::from_ymd_opt(year.cast_signed(), month, day));
                once(&mut self.date, date.ok_or("there is no such date")?)?;
                (self.month, self.day) = (None, None);
            }
            _ if is_ordinal => return Err(SEVERAL_DATES.to_owned()),
            _ => {
                let time = time_of_day(number, part_of_day)?;
                if part_of_day.is_none() && !number.starts_with('0') && time.hour() <= 12 {
                    self.bare_times.push(time);
                }
                self.times.push(time);
            }
        }
        Ok(1 + usize::from(is_ordinal))
    }

    /// Units must get smaller, so that "every second day" is not taken for a day and a second.
    fn add(&mut self, count: f64, unit: f64) -> Result<(), String> {
        if self.unit.replace(unit).is_some_and(|before| before <= unit) {
            return Err("it holds more than one span of time".to_owned());
        }
        self.seconds += count * unit;
        Ok(())
    }
}

const SEVERAL_DATES: &str = "it names more than one date";

fn once<T>(slot: &mut Option<T>, value: T) -> Result<(), String> {
    if slot.replace(value).is_some() {
        Err(SEVERAL_DATES.to_owned())
    } else {
        Ok(())
    }
}

/// Without a word for the half of the day, a time with minutes is on the 24-hour clock.
fn time_of_day(number: &str, half: Option<&str>) -> Result<NaiveTime, String> {
    let invalid = || {
        format!(
            "{number}{} is not a time of day",
            half.filter(|half| half.len() == 2).unwrap_or("")
        )
    };
    let parts: Vec<&str> = number.split([':', '.']).collect();
    let (hour, minute) = match parts[..] {
        [hour] => (hour, "00"),
        [hour, minute] | [hour, minute, "00"] if minute.len() == 2 => (hour, minute),
        _ => return Err(invalid()),
    };
    let (hour, minute): (u32, u32) = hour
        .parse()
        .ok()
        .zip(minute.parse().ok())
        .ok_or_else(invalid)?;
    let hour = match (half, hour) {
        (None, 1..=12) if parts.len() == 1 && !number.starts_with('0') => {
            return Err(format!("{number} could be {number}am or {number}pm"));
        }
        (Some("night" | "nightly" | "tonight"), 5) | (Some("evening"), 12)
            if !number.starts_with('0') =>
        {
            return Err(format!("{number} could be {number}am or {number}pm"));
        }
        (Some("am"), 13..) | (Some("pm"), 0) => return Err(invalid()),
        (Some("am" | "morning" | "midnight"), 12) => 0,
        (Some("pm" | "afternoon" | "evening"), 1..=11) => hour + 12,
        (Some("night" | "nightly" | "tonight"), 6..=12) if !number.starts_with('0') => {
            (hour + 12) % 24
        }
        _ => hour,
    };
    NaiveTime::from_hms_opt(hour, minute, 0).ok_or_else(invalid)
}
