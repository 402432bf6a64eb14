//! Money: what models cost, what may be spent, and what was.

mod caps;
pub mod tariff;

use std::fmt;
use std::ops::{Add, AddAssign, Sub};

pub use caps::{Caps, Holder, Payer, Period};
use sea_orm::DeriveValueType;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use utoipa::ToSchema;

const MICROS_PER_DOLLAR: f64 = 1e6;
const MAX_DOLLARS: f64 = 1e9;

/// Micro-dollars. In JSON it is a number of dollars.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, ToSchema, DeriveValueType,
)]
#[schema(value_type = f64)]
pub struct Money(pub i64);

impl Money {
    pub fn from_dollars(dollars: f64) -> Result<Self, &'static str> {
        if !(0.0..=MAX_DOLLARS).contains(&dollars) {
            return Err("an amount is from 0 to 1,000,000,000 dollars");
        }
        Ok(Self((dollars * MICROS_PER_DOLLAR).round() as i64))
    }

    pub fn dollars(self) -> f64 {
        self.0 as f64 / MICROS_PER_DOLLAR
    }
}

/// Cents, or as many places as the amount has.
impl fmt::Display for Money {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let exact = self.0 % 10_000 != 0;
        let text = format!("${:.*}", if exact { 6 } else { 2 }, self.dollars());
        formatter.write_str(if exact {
            text.trim_end_matches('0')
        } else {
            &text
        })
    }
}

impl Serialize for Money {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_f64(self.dollars())
    }
}

impl<'de> Deserialize<'de> for Money {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::from_dollars(f64::deserialize(deserializer)?).map_err(serde::de::Error::custom)
    }
}

/// For stored data, which keeps the integer.
pub(crate) mod micros {
    use serde::{Deserialize, Deserializer, Serializer};

    use crate::model::money::Money;

    pub fn serialize<S: Serializer>(money: &Money, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_i64(money.0)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Money, D::Error> {
        i64::deserialize(deserializer).map(Money)
    }
}

impl Add for Money {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl AddAssign for Money {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Sub for Money {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
}
