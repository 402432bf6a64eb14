//! Audit logs: filtering them by the URL, following them live, verifying and exporting their chains.

use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

use delegant_platform::kernel::chain::CHAIN_BROKEN;
use delegant_platform::model::ids::UserId;
use delegant_platform::model::page::{Page, Paging};
use delegant_platform::model::text::Name;
use delegant_platform::model::time::Time;
use delegant_platform::model::zones;
use delegant_platform::people::users;
use delegant_platform::resources::connections;
use delegant_platform::work::audit::{self, ChainCheck, Filter, Format, Listed, Trail, Words};
use delegant_platform::work::runs;
use delegant_platform::{Error, Result, agents};
use delegant_templates::audit::{Activity, Log, PERIODS};
use delegant_templates::entries::Entries;
use delegant_templates::{People, sentence};

use crate::dispatch::{Answer, download, no_such_form};
use crate::visit::Visit;
use crate::visitors::{InTeam, Person, all, person_in};

const ENTRIES_PER_PAGE: u64 = 50;
const BARS: u32 = 60;
/// Over an hour, a log that is minutes old would be a single bar.
const YOUNG_LOG_PERIODS: [Duration; 2] = [Duration::from_mins(5), Duration::from_mins(15)];
const CSV: &str = "text/csv; charset=utf-8";

type Verdicts = Vec<(Option<Name>, ChainCheck)>;

fn filter(visit: &Visit) -> Result<Filter> {
    let query = &visit.query;
    let now = visit.platform().clock.now();
    let period = PERIODS
        .iter()
        .find(|period| period.0 == query.get("period"));
    let time = |name| query.parsed::<Time>(name, "a time such as 2026-03-01T09:30:00Z");
    let since = [
        period.map(|period| now.before(period.2)),
        time("since")?,
        on_the_clock(visit, "from", "00:00")?,
    ];
    let until = [time("until")?, on_the_clock(visit, "to", "23:59:59.999")?];
    Ok(Filter {
        action: query.given("action"),
        outcome: query.choice("outcome")?,
        actor: query.given("actor"),
        on_behalf_of: query.given("on_behalf_of"),
        person: query.given("person"),
        tool: query.given("tool"),
        connection: query.given("connection"),
        target: query.given("target"),
        changes: query.has("changes"),
        delegated: query.has("delegated"),
        run_id: query.parsed("run_id", "a run's id")?,
        parent_run_id: query.parsed("parent_run_id", "a run's id")?,
        since: since.into_iter().flatten().max(),
        until: until.into_iter().flatten().min(),
        q: None,
        words: query.given("q").map(|typed| Words {
            typed,
            wording: sentence::usual_words,
        }),
    })
}

/// From or To: a date, a time of day or both, in the reader's zone. A time alone is today's.
fn on_the_clock(visit: &Visit, name: &'static str, without_time: &str) -> Result<Option<Time>> {
    let query = &visit.query;
    let time = query.given(&format!("{name}_time"));
    if !query.has(name) && time.is_none() {
        return Ok(None);
    }
    let zone = zones::named(query.given("zone").as_deref().unwrap_or("UTC"))?;
    let now = visit.platform().clock.now().utc();
    let today = now.with_timezone(&zone).date_naive();
    let date = query.given(name).unwrap_or_else(|| today.to_string());
    let read = zones::on_the_clock(&date, time.as_deref().unwrap_or(without_time), zone);
    read.map(Some)
        .ok_or_else(|| Error::invalid(name, "Write a date as 2026-03-01, and a time as 09:30."))
}

/// A page of the log or, with `after`, what is new for the live tail. Both are newest first, and come with the cursor
/// from which the tail goes on.
async fn read(visit: &Visit, trail: &Trail) -> Result<(Page<Listed>, i64)> {
    // The tail moves past entries that don't match too, so that it never searches them again.
    let head = audit::list(trail, &Filter::default(), &Paging::newest(1)).await?;
    let head = head.items.first().map_or(0, |newest| newest.cursor);
    let after = visit.query.given("after");
    let paging = if after.is_some() {
        Paging {
            cursor: after.clone(),
            ..Paging::first(200)
        }
    } else {
        visit.newest(ENTRIES_PER_PAGE)
    };
    let mut page = audit::list(trail, &filter(visit)?, &paging)
        .await?
        .map(Listed::readable);
    page.items.sort_by_key(|listed| -listed.cursor);
    let newest = page.items.first().map_or(0, |newest| newest.cursor);
    let is_behind = after.is_some() && page.next_cursor.is_some();
    Ok((page, if is_behind { newest } else { newest.max(head) }))
}

/// The log without the names that its entries need, and without its frame.
async fn log(visit: &Visit, trail: &Trail, verdicts: Verdicts) -> Result<Log> {
    let mut log = Log {
        verdicts,
        ..Log::default()
    };
    let (page, cursor) = match read(visit, trail).await {
        // An entry that can't be read is when "Verify" is needed most, so the page is shown all the same.
        Err(error) if error.code == CHAIN_BROKEN && !visit.query.has("after") => {
            return Ok(Log {
                damage: Some(error.detail),
                ..log
            });
        }
        found => found?,
    };
    if !visit.query.has("after") {
        let filter = filter(visit)?;
        log.summary = audit::summary(trail, &filter).await?;
        log.activity = activity(visit, trail, filter, &page, log.summary.counted_since).await?;
    }
    log.next_cursor = page.next_cursor;
    log.entries = Entries {
        listed: page.items,
        cursor,
        ..Entries::default()
    };
    Ok(log)
}

fn people_in(Listed { entry, .. }: &Listed) -> impl Iterator<Item = UserId> {
    let lists = ["owners", "approvers"].map(|name| entry.detail[name].as_array());
    let mentioned = ["user_id", "invited_by"].map(|name| &entry.detail[name]);
    (mentioned
        .into_iter()
        .chain(lists.into_iter().flatten().flatten()))
    .map(|id| id.as_str()?.parse().ok())
    .chain([person_in(&entry.actor), entry.on_behalf_of])
    .flatten()
}

async fn trail(visit: &InTeam) -> Result<Trail> {
    Trail::of(
        &visit.access,
        Some(visit.part("agent")).filter(|agent| !agent.is_empty()),
    )
    .await
}

pub async fn show(visit: &InTeam) -> Answer {
    show_with(visit, Vec::new()).await
}

async fn show_with(visit: &InTeam, verdicts: Verdicts) -> Answer {
    let access = &visit.access;
    let trail = trail(visit).await?;
    let mut log = log(visit, &trail, verdicts).await?;
    log.agent = visit.agent_if_any().await?;
    let listed = &log.entries.listed;
    let runs = runs::among(
        access,
        BTreeSet::from_iter(listed.iter().filter_map(|listed| listed.entry.run_id)),
    )
    .await?;
    log.entries = Entries {
        team: visit.team.clone(),
        people: visit.people(listed.iter().flat_map(people_in)).await?,
        agents: agents::names(access).await?,
        runs: HashMap::from_iter(runs.into_iter().map(|run| (run.id, run))),
        mixed: log.agent.is_none(),
        ..log.entries
    };
    if visit.query.has("after") {
        return visit.render(log.entries);
    }
    log.emails = audit::people(&trail).await?;
    let known = visit
        .if_inspecting(connections::list(access, &all()))
        .await?;
    log.connections = known
        .into_iter()
        .flat_map(|page| page.items)
        .map(|connection| connection.name.to_string())
        .collect();
    log.frame = visit.frame().await?;
    visit.render(log)
}

pub async fn of_installation(visit: &Person) -> Answer {
    installation_with(visit, Vec::new()).await
}

async fn installation_with(visit: &Person, verdicts: Verdicts) -> Answer {
    let trail = Trail::of_installation(&visit.caller)?;
    let mut log = log(visit, &trail, verdicts).await?;
    let users = users::list(&visit.caller, &all()).await?.items;
    log.emails = audit::people(&trail).await?;
    log.entries.people = People(
        users
            .into_iter()
            .map(|user| (user.id, user.email))
            .collect(),
    );
    if visit.query.has("after") {
        return visit.render(log.entries);
    }
    log.frame = visit.frame().await?;
    visit.render(log)
}

/// Over the filter's period, or else the shortest one that reaches back to the oldest entry on the page. It begins no
/// earlier than the summary does, so that a page takes no longer as the log grows.
async fn activity(
    visit: &Visit,
    trail: &Trail,
    filter: Filter,
    page: &Page<Listed>,
    earliest: Option<Time>,
) -> Result<Option<Activity>> {
    let Some(oldest) = page.items.last() else {
        return Ok(None);
    };
    let now = visit.platform().clock.now();
    let end = filter.until.unwrap_or(now).min(now);
    let [.., (_, _, longest)] = PERIODS;
    let mut lengths = YOUNG_LOG_PERIODS
        .into_iter()
        .filter(|_| page.next_cursor.is_none())
        .chain(PERIODS.map(|period| period.2));
    let reaching = lengths
        .find(|length| end.since(oldest.entry.time) <= *length)
        .unwrap_or(longest);
    let start = filter
        .since
        .unwrap_or(end.before(reaching))
        .max(end.before(longest));
    let start = start.max(earliest.unwrap_or(start).min(end));
    let width = (end.0 - start.0).max(0) / i64::from(BARS) + 1;
    let span = Time(width).since(Time(0));
    let shown = Filter {
        since: Some(start),
        until: Some(filter.until.unwrap_or(end + span)),
        ..filter
    };
    Ok(Some(Activity {
        from: Time(start.0 / width * width),
        to: Time((end.0 / width + 1) * width),
        span,
        buckets: audit::activity(trail, &shown, span).await?,
    }))
}

pub async fn act(visit: &InTeam) -> Answer {
    let access = &visit.access;
    let own = trail(visit).await?;
    if visit.action() != "verify" {
        return export(visit, &own).await;
    }
    let agent = visit.agent_if_any().await?.map(|agent| agent.name);
    let mut verdicts = vec![(agent.clone(), audit::check(&own).await?)];
    // The team's log shows every agent's chain beside its own, so verifying it checks them all.
    if agent.is_none() {
        for name in BTreeSet::from_iter(agents::names(access).await?.into_values()) {
            let verdict = audit::check(&Trail::of(access, Some(&name)).await?).await?;
            verdicts.push((Some(name), verdict));
        }
    }
    show_with(visit, verdicts).await
}

pub async fn act_on_installation(visit: &Person) -> Answer {
    let trail = Trail::of_installation(&visit.caller)?;
    match visit.action() {
        "verify" => installation_with(visit, vec![(None, audit::check(&trail).await?)]).await,
        _ => export(visit, &trail).await,
    }
}

async fn export(visit: &Visit, trail: &Trail) -> Answer {
    let file = |ending| format!("{}-audit{ending}", trail.name);
    Ok(match (visit.action(), visit.subject()) {
        ("export", "view") => download(
            file("-extract.csv"),
            CSV,
            audit::extract(trail, filter(visit)?).await?,
        ),
        ("export", "csv") => download(file(".csv"), CSV, audit::export(trail, Format::Csv).await?),
        ("export", "ndjson") => download(
            file(".jsonl"),
            "application/x-ndjson",
            audit::export(trail, Format::Ndjson).await?,
        ),
        _ => return Err(no_such_form()),
    })
}
