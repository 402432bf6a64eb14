//! Caps on what may be spent in a day or a month, both counted in UTC.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

use super::Money;
use crate::model::columns::words;
use crate::model::ids::{AgentId, UserId};
use crate::model::time::{DAY, Time};

words! {
    #[schema(as = BudgetPeriod)]
    pub enum Period as "lowercase" { Daily, Monthly }
}

impl Period {
    pub fn start(self, now: Time) -> Time {
        match self {
            Self::Daily => now.start_of_day(),
            Self::Monthly => now.start_of_month(),
        }
    }

    pub fn end(self, now: Time) -> Time {
        let longest = if self == Self::Daily { DAY } else { DAY * 31 };
        self.start(self.start(now) + longest)
    }
}

words! {
    /// Whose budget it is. `operator` is the one that an operator has set for the team.
    #[schema(as = BudgetHolder)]
    pub enum Holder as "lowercase" { Installation, Operator, Team, Agent, Person }
}

/// A [`Holder`], with the agent or the person that is meant.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Payer {
    Installation,
    Operator,
    Team,
    /// With the subagents that work for it.
    Agent(AgentId),
    Person(UserId),
}

impl Payer {
    pub fn holder(self) -> (Holder, Option<Uuid>) {
        match self {
            Self::Installation => (Holder::Installation, None),
            Self::Operator => (Holder::Operator, None),
            Self::Team => (Holder::Team, None),
            Self::Agent(id) => (Holder::Agent, Some(id.0)),
            Self::Person(id) => (Holder::Person, Some(id.0)),
        }
    }
}

/// An absent or `null` amount means no cap.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Caps {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub daily_usd: Option<Money>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub monthly_usd: Option<Money>,
}

impl Caps {
    pub fn each(self) -> impl Iterator<Item = (Period, Money)> {
        let both = [
            (Period::Daily, self.daily_usd),
            (Period::Monthly, self.monthly_usd),
        ];
        both.into_iter()
            .filter_map(|(period, most)| Some((period, most?)))
    }

    /// These, and the others' for a period that has none.
    pub fn or(self, others: Self) -> Self {
        Self {
            daily_usd: self.daily_usd.or(others.daily_usd),
            monthly_usd: self.monthly_usd.or(others.monthly_usd),
        }
    }
}
