//! Points in time, and the clock that tests can move.

use std::fmt;
use std::ops::Add;
use std::time::Duration;

use chrono::{DateTime, Datelike, NaiveDate, NaiveTime, SecondsFormat, Utc};
use sea_orm::DeriveValueType;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use utoipa::ToSchema;

use crate::model::text;

pub const MINUTE: Duration = Duration::from_secs(60);
pub const DAY: Duration = Duration::from_secs(24 * 60 * 60);

/// Stored as milliseconds since 1970, and written as RFC 3339 in UTC.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, ToSchema, DeriveValueType,
)]
#[schema(value_type = String, format = DateTime)]
pub struct Time(pub i64);

impl Time {
    pub fn utc(self) -> DateTime<Utc> {
        DateTime::from_timestamp_millis(self.0).unwrap_or_default()
    }

    pub fn since(self, earlier: Self) -> Duration {
        Duration::from_millis(self.0.saturating_sub(earlier.0).max(0).unsigned_abs())
    }

    pub fn before(self, span: Duration) -> Self {
        Self(self.0.saturating_sub(millis(span)))
    }

    /// The first and the last time whose text begins so, for a day or a shorter span such as `2026-03-01T09`.
    pub fn beginning_with(text: &str) -> Option<(Self, Self)> {
        let filled = |time_of_day: &str| {
            let rest = time_of_day.get(text.len().checked_sub("2026-03-01".len())?..)?;
            format!("{text}{rest}").parse().ok()
        };
        filled("T00:00:00.000Z").zip(filled("T23:59:59.999Z"))
    }

    pub fn start_of_day(self) -> Self {
        Self(self.0 - self.0.rem_euclid(millis(DAY)))
    }

    pub fn start_of_month(self) -> Self {
        self.start_of_day().before(DAY * self.utc().day0())
    }
}

pub(crate) fn millis(span: Duration) -> i64 {
    i64::try_from(span.as_millis()).unwrap_or(i64::MAX)
}

impl Add<Duration> for Time {
    type Output = Self;

    fn add(self, span: Duration) -> Self {
        Self(self.0.saturating_add(millis(span)))
    }
}

impl fmt::Display for Time {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.utc().to_rfc3339_opts(SecondsFormat::Millis, true))
    }
}

/// RFC 3339, or a date alone, which means its start in UTC.
impl std::str::FromStr for Time {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let date = || {
            text.parse::<NaiveDate>()
                .map(|date| date.and_time(NaiveTime::MIN).and_utc())
        };
        let time = text.parse::<DateTime<Utc>>().or_else(|_| date());
        time.map(|time| Self(time.timestamp_millis())).map_err(|_| {
            format!(
                "{:?} is not a time such as 2026-03-01T09:30:00Z",
                text::clip(text, 40)
            )
        })
    }
}

impl Serialize for Time {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Time {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?
            .parse()
            .map_err(serde::de::Error::custom)
    }
}
