//! Audit logs: filtering them by the URL, following them live, verifying and exporting their chains.

use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

use actix_web::HttpResponse;
use actix_web::http::header::ContentDisposition;
use delegant_platform::model::agents::Agent;
use delegant_platform::model::ids::UserId;
use delegant_platform::model::page::{Page, Paging};
use delegant_platform::model::text::Name;
use delegant_platform::model::time::Time;
use delegant_platform::people::users;
use delegant_platform::work::audit::{self, ChainCheck, Filter, Format, Listed};
use delegant_platform::{Error, Result, agents};
use delegant_templates::People;
use delegant_templates::audit::{Activity, Entries, Log, PERIODS};
use futures_util::TryStreamExt;

use crate::routing::{Answer, no_such_form};
use crate::visit::Visit;
use crate::visitors::{InTeam, Person, all, person_in};

const ENTRIES_PER_PAGE: u64 = 50;
/// The chart shortens its period to hold no more, so that a page takes no longer as the log grows.
const CHARTED_ENTRIES: i64 = 50_000;
const BARS: u32 = 60;
/// Over an hour, a log that is minutes old would be a single bar.
const YOUNG_LOG_PERIODS: [Duration; 2] = [Duration::from_mins(5), Duration::from_mins(15)];

fn filter(visit: &Visit) -> Result<Filter> {
    let query = &visit.query;
    let now = visit.platform().clock.now();
    let period = PERIODS
        .iter()
        .find(|period| period.0 == query.get("period"))
        .map(|period| now.before(period.2));
    let time = |name| query.parsed::<Time>(name, "a time such as 2026-03-01T09:30:00Z");
    Ok(Filter {
        action: query.given("action"),
        outcome: query.choice("outcome")?,
        actor: query.given("actor"),
        on_behalf_of: query.given("on_behalf_of"),
        tool: query.given("tool"),
        run_id: query.parsed("run_id", "a run's id")?,
        parent_run_id: query.parsed("parent_run_id", "a run's id")?,
        since: time("since")?.max(period),
        until: time("until")?,
        q: query.given("q"),
    })
}

/// A page of the log or, with `after`, what is new for the live tail. Both are newest first, and come with the cursor
/// from which the tail goes on.
async fn read(
    visit: &Visit,
    list: impl AsyncFn(&Filter, &Paging) -> Result<Page<Listed>>,
) -> Result<(Page<Listed>, i64)> {
    // The tail moves past entries that don't match too, so that it never searches them again.
    let head = list(&Filter::default(), &Paging::newest(1))
        .await?
        .items
        .first()
        .map_or(0, |newest| newest.cursor);
    let after = visit.query.given("after");
    let paging = if after.is_some() {
        Paging {
            cursor: after.clone(),
            ..Paging::first(200)
        }
    } else {
        visit.newest(ENTRIES_PER_PAGE)
    };
    let mut page = list(&filter(visit)?, &paging).await?;
    page.items.sort_by_key(|listed| -listed.cursor);
    let newest = page.items.first().map_or(0, |newest| newest.cursor);
    let is_behind = after.is_some() && page.next_cursor.is_some();
    Ok((page, if is_behind { newest } else { newest.max(head) }))
}

fn people_in(Listed { entry, .. }: &Listed) -> impl Iterator<Item = UserId> {
    let mentioned = ["user_id", "invited_by"].map(|name| entry.detail[name].as_str()?.parse().ok());
    mentioned
        .into_iter()
        .chain([person_in(&entry.actor), entry.on_behalf_of])
        .flatten()
}

pub async fn show(visit: &InTeam) -> Answer {
    show_with(visit, Vec::new()).await
}

async fn show_with(visit: &InTeam, verdicts: Vec<(Option<Name>, ChainCheck)>) -> Answer {
    let access = &visit.access;
    let agent = visit.agent_if_any().await?;
    let found = read(visit, async |filter, paging| {
        audit::list(access, name(&agent), filter, paging).await
    })
    .await;
    // An entry that can't be read is when "Verify" is needed most, so the page is shown all the same.
    let ((page, cursor), damage) = match found {
        Err(error) if error.code == "audit_chain_broken" && !visit.query.has("after") => (
            (
                Page {
                    items: Vec::new(),
                    next_cursor: None,
                },
                0,
            ),
            Some(error.detail),
        ),
        found => (found?, None),
    };
    let entries = Entries {
        team: visit.team.clone(),
        people: visit.people(page.items.iter().flat_map(people_in)).await?,
        agents: agents::names(access).await?,
        mixed: agent.is_none(),
        listed: page.items,
        cursor,
    };
    if visit.query.has("after") {
        return visit.render(entries);
    }
    let frame = visit.frame().await?;
    let next_cursor = page.next_cursor;
    let activity = activity(visit, name(&agent), &entries.listed, next_cursor.is_none()).await?;
    visit.render(Log {
        frame,
        agent,
        entries,
        next_cursor,
        activity,
        verdicts,
        damage,
    })
}

fn name(agent: &Option<Agent>) -> Option<&str> {
    agent.as_ref().map(|agent| agent.name.as_str())
}

/// Over the filter's period, or else the shortest one that reaches back to the oldest entry on the page.
async fn activity(
    visit: &InTeam,
    agent: Option<&str>,
    listed: &[Listed],
    is_all: bool,
) -> Result<Option<Activity>> {
    let (Some(oldest), filter, now) = (listed.last(), filter(visit)?, visit.platform().clock.now())
    else {
        return Ok(None);
    };
    let (end, [.., longest]) = (filter.until.unwrap_or(now).min(now), PERIODS);
    let mut lengths = YOUNG_LOG_PERIODS
        .into_iter()
        .filter(|_| is_all)
        .chain(PERIODS.map(|period| period.2));
    let reaching = lengths
        .find(|length| end.since(oldest.entry.time) <= *length)
        .unwrap_or(longest.2);
    let start = filter
        .since
        .unwrap_or(end.before(reaching))
        .max(end.before(longest.2));
    let affordable = audit::start_of_latest(&visit.access, agent, &filter, CHARTED_ENTRIES).await?;
    let start = affordable.map_or(start, |affordable| affordable.max(start));
    let width = (end.0 - start.0).max(0) / i64::from(BARS) + 1;
    let span = Time(width).since(Time(0));
    let buckets = audit::activity(
        &visit.access,
        agent,
        &Filter {
            since: Some(start),
            ..filter
        },
        span,
    )
    .await?;
    Ok(Some(Activity {
        from: Time(start.0 / width * width),
        to: Time((end.0 / width + 1) * width),
        span,
        buckets,
    }))
}

pub async fn act(visit: &InTeam) -> Answer {
    let access = &visit.access;
    let agent = visit.agent_if_any().await?;
    match visit.action() {
        "verify" => {
            // The team's log shows every agent's chain beside its own, so verifying it checks them all.
            let mut chains = BTreeSet::from([agent.as_ref().map(|agent| agent.name.clone())]);
            if agent.is_none() {
                chains.extend(agents::names(access).await?.into_values().map(Some));
            }
            let mut verdicts = Vec::new();
            for chain in chains {
                let verdict = audit::check(access, chain.as_deref()).await?;
                verdicts.push((chain, verdict));
            }
            show_with(visit, verdicts).await
        }
        "export" => {
            let format = visit
                .subject()
                .parse()
                .map_err(|_| Error::malformed("The formats are ndjson and csv."))?;
            let (media_type, extension) = match format {
                Format::Ndjson => ("application/x-ndjson", "jsonl"),
                Format::Csv => ("text/csv; charset=utf-8", "csv"),
            };
            let pieces = audit::export(access, name(&agent), format)
                .await?
                .map_ok(Into::into);
            let file = format!(
                "{}-audit.{extension}",
                name(&agent).unwrap_or(&access.team_name)
            );
            Ok(HttpResponse::Ok()
                .content_type(media_type)
                .insert_header(ContentDisposition::attachment(file))
                .streaming(pieces))
        }
        _ => Err(no_such_form()),
    }
}

pub async fn of_installation(visit: &Person) -> Answer {
    let caller = &visit.caller;
    let (page, cursor) = read(visit, async |filter, paging| {
        audit::list_installation(caller, filter, paging).await
    })
    .await?;
    let people = People(
        users::list(caller, &all())
            .await?
            .items
            .into_iter()
            .map(|user| (user.id, user.email))
            .collect(),
    );
    let entries = Entries {
        team: String::new(),
        listed: page.items,
        cursor,
        people,
        agents: HashMap::new(),
        mixed: false,
    };
    if visit.query.has("after") {
        return visit.render(entries);
    }
    let frame = visit.frame().await?;
    let next_cursor = page.next_cursor;
    visit.render(Log {
        frame,
        agent: None,
        entries,
        next_cursor,
        activity: None,
        verdicts: Vec::new(),
        damage: None,
    })
}
