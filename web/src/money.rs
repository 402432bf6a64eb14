//! Usage, and the team's settings, which are mostly its budget and prices.

use std::cmp::Reverse;

use delegant_platform::model::money::Caps;
use delegant_platform::model::money::tariff::Variant;
use delegant_platform::model::time::DAY;
use delegant_platform::people::teams::{self, TeamChange};
use delegant_platform::resources::prices::{self, Rates};
use delegant_platform::work::budgets;
use delegant_platform::work::link_outcomes::{self, OutcomeQuery};
use delegant_platform::work::spend::{self, Grouping, UsageQuery};
use delegant_platform::{Error, Result, lifecycle};
use delegant_templates::Fields;
use delegant_templates::team::Settings;
use delegant_templates::usage::Usage;

use crate::dispatch::{Answer, no_such_form};
use crate::visitors::{InTeam, all};

pub const BUDGET_SAVED: &str = "The budget is saved.";
const MAX_DAYS: u32 = 366;

pub async fn usage(visit: &InTeam) -> Answer {
    let access = &visit.access;
    let now = visit.platform().clock.now();
    let days_back = |days: u32| {
        now.start_of_day()
            .before(DAY * (days.clamp(1, MAX_DAYS) - 1))
    };
    let since = visit
        .query
        .number("days")?
        .map_or(now.start_of_month(), days_back);
    let grouped = async |by| {
        spend::usage(
            access,
            &UsageQuery {
                by,
                since: Some(since),
                until: None,
            },
        )
        .await
    };
    let by = visit.query.choice("by")?.unwrap_or(Grouping::Agent);
    let mut lines = grouped(by).await?;
    lines.sort_by_key(|line| Reverse((line.cost_usd, line.input_tokens + line.output_tokens)));
    visit.render(Usage {
        frame: visit.frame().await?,
        total: grouped(Grouping::Team).await?.pop().unwrap_or_default(),
        days: grouped(Grouping::Day).await?,
        outcomes: link_outcomes::outcomes(
            access,
            &OutcomeQuery {
                since: Some(since),
                ..OutcomeQuery::default()
            },
        )
        .await?,
        budget: budgets::get(access, None).await?,
        since,
        now,
        by,
        lines,
    })
}

pub async fn settings(visit: &InTeam) -> Answer {
    let prices = prices::list(&visit.access, &all()).await?.items;
    let unpriced = lifecycle::price_offers::offers(&visit.access).await?;
    visit.render(Settings {
        frame: visit.frame().await?,
        budget: budgets::get(&visit.access, None).await?,
        operators_caps: budgets::operator::on_own_team(&visit.access).await?,
        team: teams::get(&visit.access).await?,
        prices,
        unpriced,
    })
}

pub async fn act(visit: &InTeam) -> Answer {
    let access = &visit.access;
    let form = &visit.form;
    match visit.action() {
        "rename" => {
            teams::update(
                access,
                TeamChange {
                    title: Some(form.text("title")),
                    ..TeamChange::default()
                },
            )
            .await?;
            visit.done("The title is saved.")
        }
        "budget" => set_budget(visit, None).await,
        "list-price" => {
            lifecycle::price_offers::take_offer(access, visit.subject()).await?;
            visit.done("The price follows the catalogue, for calls from now on.")
        }
        "vary" => {
            let Rates {
                input,
                output,
                cache_read,
                cache_write,
                ..
            } = rates(visit)?;
            let above_tokens = form.number("above_tokens")?;
            let from = form.parsed("from", "a date such as 2027-01-01")?;
            let new = Variant {
                above_tokens,
                from,
                input,
                output,
                cache_read,
                cache_write,
            };
            let replace = |variants: &mut Vec<Variant>| {
                variants.retain(|old| (old.above_tokens, old.from) != (above_tokens, from));
                variants.push(new);
            };
            prices::vary(access, visit.subject(), replace).await?;
            visit.done("The other rates are saved.")
        }
        "unvary" => {
            prices::vary(access, visit.subject(), Vec::clear).await?;
            visit.done("The other rates are removed.")
        }
        action @ ("price" | "add-price") => {
            let mut model = visit.subject();
            if action == "add-price" {
                model = form.get("model").trim();
                if prices::get(access, model).await.is_ok() {
                    return Err(Error::conflict(
                        "name_taken",
                        "That model has a price already. Edit that one.",
                    )
                    .on("model"));
                }
            }
            prices::put(access, model, rates(visit)?).await?;
            visit.done("The price is saved. It holds for calls from now on.")
        }
        "unprice" => {
            prices::delete(access, visit.subject()).await?;
            visit.done("The price is removed.")
        }
        _ => Err(no_such_form()),
    }
}

fn rates(visit: &InTeam) -> Result<Rates> {
    let form = &visit.form;
    let required = |name| {
        form.money(name)?
            .ok_or_else(|| Error::invalid(name, "Enter a price, or 0 if it is free."))
    };
    Ok(Rates {
        input: required("input")?,
        output: required("output")?,
        cache_read: form.money("cache_read")?,
        cache_write: form.money("cache_write")?,
        variants: None,
    })
}

pub async fn set_budget(visit: &InTeam, agent: Option<&str>) -> Answer {
    budgets::put(&visit.access, agent, caps(&visit.form)?).await?;
    visit.done(BUDGET_SAVED)
}

pub fn caps(form: &Fields) -> Result<Caps> {
    Ok(Caps {
        daily_usd: form.money("daily_usd")?,
        monthly_usd: form.money("monthly_usd")?,
    })
}
