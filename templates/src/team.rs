//! A team's settings: its members, API keys, budget and prices.

use askama::Template;
use askama::filters::HtmlSafe;
use delegant_platform::lifecycle::price_offers::PriceOffer;
use delegant_platform::lifecycle::retention::Expiring;
use delegant_platform::model::money::tariff::Tariff;
use delegant_platform::model::money::{Caps, Money, Period};
use delegant_platform::model::page::Page;
use delegant_platform::model::people::{Member, Role};
use delegant_platform::people::api_keys::ApiKey;
use delegant_platform::people::invitations::Invitation;
use delegant_platform::people::teams::{MAX_DAYS, MIN_AUDIT_DAYS, Team};
use delegant_platform::resources::connections::WhoSignsIn;
use delegant_platform::resources::connections::tokens::SignIn;
use delegant_platform::resources::prices::Price;
use delegant_platform::work::budgets::Budget;
use delegant_platform::work::spend::Spent;

use crate::{Frame, People, choices, show};

#[derive(Template)]
#[template(path = "team/members.html")]
pub struct Members {
    pub frame: Frame,
    pub members: Page<Member>,
    /// One for each member.
    pub budgets: Vec<Budget>,
    pub caps_for_each: Caps,
    pub invitations: Vec<Invitation>,
    /// The link of the invitation that was just made.
    pub link: Option<String>,
}

impl Members {
    fn is_last_admin(&self, member: &Member) -> bool {
        let whole_list = self.members.next_cursor.is_none() && !self.frame.query.has("cursor");
        let mut admins = self
            .members
            .items
            .iter()
            .filter(|other| other.role == Role::Admin && !other.disabled);
        whole_list
            && member.role == Role::Admin
            && admins.all(|admin| admin.user_id == member.user_id)
    }
}

#[derive(Template)]
#[template(path = "team/keys.html")]
pub struct Keys {
    pub frame: Frame,
    pub keys: Page<ApiKey>,
    pub sign_ins: Vec<SignIn>,
    pub people: People,
    /// The key that was just made.
    pub token: Option<String>,
}

impl Keys {
    /// An auditor starts no run, and so needs none.
    fn own_sign_ins(&self) -> Vec<&SignIn> {
        let is_auditor = self.frame.inspects() && !self.frame.manages();
        self.sign_ins
            .iter()
            .filter(|sign_in| sign_in.credentials == WhoSignsIn::Personal && !is_auditor)
            .collect()
    }
    fn may_revoke(&self, key: &ApiKey) -> bool {
        self.frame.manages()
            || self
                .frame
                .user
                .as_ref()
                .is_some_and(|user| user.id == key.user_id)
    }
}

#[derive(Template)]
#[template(path = "team/settings.html")]
pub struct Settings {
    pub frame: Frame,
    pub budget: Budget,
    pub operators_caps: Caps,
    pub team: Team,
    pub prices: Vec<Price>,
    /// Models that the team uses and has no price for.
    pub unpriced: Vec<PriceOffer>,
}

impl Settings {
    fn first_unpriced(&self) -> Option<&str> {
        self.unpriced.first().map(|offer| offer.model.as_str())
    }
}

#[derive(Template)]
#[template(path = "team/retention.html")]
pub struct Retention {
    pub frame: Frame,
    pub team: Team,
    /// For the periods in the address, or why they can't be.
    pub preview: Option<Result<Expiring, String>>,
}

impl Retention {
    fn shown(&self, name: &str, stored: &Option<i64>) -> String {
        match self.preview {
            Some(_) => self.frame.query.text(name),
            None => stored.map(|days| days.to_string()).unwrap_or_default(),
        }
    }
}

/// What a team keeps, and for how long.
fn keeping(team: &Team) -> String {
    let period =
        |days: Option<i64>| days.map_or("good".to_owned(), |days| show::counted(days, "day"));
    format!(
        "Conversations are kept for {}, and audit entries for {}.",
        period(team.retention_days),
        period(team.audit_retention_days)
    )
}

/// Such as "$5.00 a day and $80.00 a month". It is empty if there is no cap.
pub(crate) fn in_words(caps: impl std::borrow::Borrow<Caps>) -> String {
    let each = caps.borrow().each().map(|(period, most)| match period {
        Period::Daily => format!("{most} a day"),
        Period::Monthly => format!("{most} a month"),
    });
    Vec::from_iter(each).join(" and ")
}

fn rates(tariff: impl std::borrow::Borrow<Tariff>) -> String {
    let Tariff {
        input,
        output,
        cache_read,
        cache_write,
    } = tariff.borrow();
    format!("{input} in · {output} out · {cache_read} cache read · {cache_write} cache write")
}

/// A rate for cached tokens that follows the one for input is left blank, so that it goes on following it.
fn own_rate(rate: &Money, input: &Money) -> Option<f64> {
    (rate != input).then(|| rate.dollars())
}

/// What was spent today and this month, against the caps.
#[derive(Template)]
#[template(path = "parts/spend.html")]
pub(crate) struct Spend {
    periods: [(&'static str, Spent, Option<Money>); 2],
}

impl HtmlSafe for Spend {}

pub(crate) fn spend(budget: &Budget) -> Spend {
    let Budget {
        caps,
        today,
        this_month,
    } = *budget;
    Spend {
        periods: [
            ("Today", today, caps.daily_usd),
            ("This month", this_month, caps.monthly_usd),
        ],
    }
}

pub(crate) fn dollars(amount: &Option<Money>) -> Option<f64> {
    amount.map(Money::dollars)
}
