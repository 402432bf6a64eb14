//! When a schedule fires, as it is stored.

use chrono::NaiveDateTime;
use serde::{Deserialize, Serialize};

use crate::model::time::Time;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Timing {
    Once(Time),
    /// Elapsed time, which no clock change moves.
    Every {
        from: Time,
        seconds: i64,
    },
    /// The same time on the wall clock, some days apart.
    Days {
        from: NaiveDateTime,
        days: i64,
    },
    /// Whenever any of these five-field patterns matches.
    Cron(Vec<String>),
}
