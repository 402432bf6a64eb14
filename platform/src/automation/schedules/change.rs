//! Making, changing, pausing and deleting schedules.

use chrono_tz::Tz;
use sea_orm::{ConnectionTrait, EntityTrait};
use serde::Deserialize;
use serde_json::json;
use utoipa::ToSchema;
use uuid::Uuid;

use super::timing::{self, ParsedTiming};
use super::{Schedule, ScheduleState};
use crate::automation::slack;
use crate::kernel::access::{Action, Grant};
use crate::kernel::commit::Commit;
use crate::kernel::effect::PendingWrite;
use crate::model::agents::Agent;
use crate::model::audit::Event;
use crate::model::audit::details::ScheduleDetail;
use crate::model::columns::AsJson;
use crate::model::ids::ScheduleId;
use crate::model::patch::Patch;
use crate::model::runs::TriggerKind;
use crate::model::tables::schedules;
use crate::model::text::{self, Name};
use crate::model::time::Time;
use crate::model::tools::Tool;
use crate::model::zones;
use crate::{Access, Error, Result};

const MAX_NAME_CHARS: usize = 100;
pub(crate) const MAX_INSTRUCTION_BYTES: usize = 16 * 1024;
/// Of one owner with one agent.
const MAX_SCHEDULES: usize = 100;

#[derive(Clone, Debug, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewSchedule {
    pub name: String,
    /// Five-field cron, or words such as "in 20 minutes", "at 3pm", "every 2 hours" or "every day at 6:25am".
    pub when: String,
    /// An IANA name. UTC unless given.
    pub timezone: Option<String>,
    pub instruction: String,
    /// Only an admin may set it.
    #[serde(default)]
    pub may_delegate: bool,
    /// One of the team's, where its results are posted. Only an admin may set it.
    pub slack_channel: Option<String>,
}

/// What is left out stays as it is.
#[derive(Clone, Debug, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ScheduleChange {
    pub name: Option<String>,
    pub when: Option<String>,
    pub timezone: Option<String>,
    /// Whoever changes it becomes the owner.
    pub instruction: Option<String>,
    /// `active` or `paused`.
    pub state: Option<ScheduleState>,
    pub may_delegate: Option<bool>,
    #[serde(default)]
    #[schema(value_type = Option<String>)]
    pub slack_channel: Patch<String>,
}

pub async fn create(access: &Access, agent: &str, new: NewSchedule) -> Result<Schedule> {
    let arguments = json!({"name": new.name, "when": new.when, "timezone": new.timezone, "instruction": new.instruction});
    let grant = access
        .on_private_with(Action::StartRun, agent, Tool::ScheduleCreate, arguments)
        .await?;
    let (_, agent) = access.on_agent(Action::StartRun, agent).await?;
    if new.may_delegate {
        allow_delegation(access, &agent)?;
    }
    let slack_channel =
        allow_posting(grant.db(), access, &agent, new.slack_channel.clone()).await?;
    let row = schedules::Model {
        slack_channel,
        ..new.into_row(&grant, &agent.name, access.caller().id())?
    };
    allow_pace(access, &agent, &row)?;
    let mut commit = Commit::begin(&grant).await?;
    let replaces = make_room(&commit, &grant, &row).await?;
    ScheduleWrite::Add {
        grant,
        row: Box::new(row.clone()),
        replaces,
    }
    .write(&mut commit)
    .await?;
    commit.finish_if_recorded().await?;
    Ok(row.into())
}

pub async fn update(
    access: &Access,
    agent: &str,
    schedule: &str,
    change: ScheduleChange,
) -> Result<Schedule> {
    let arguments = json!({"name": change.name, "when": change.when, "timezone": change.timezone, "instruction": change.instruction});
    let grant = access
        .on_private_with(Action::StartRun, agent, Tool::ScheduleCreate, arguments)
        .await?;
    let (_, agent) = access.on_agent(Action::StartRun, agent).await?;
    let mut commit = Commit::begin(&grant).await?;
    let before = super::visible(&commit, access, &grant, schedule, Action::ControlRun).await?;
    let mut row = before.clone();

    if let Some(name) = &change.name {
        row.name = checked_name(name)?;
    }
    if let Some(instruction) = change
        .instruction
        .clone()
        .filter(|new| new.trim() != before.instruction.trim())
    {
        text::message("instruction", &instruction, MAX_INSTRUCTION_BYTES)?;
        // Nobody's words run with another's authority, and what an admin allowed was the old instruction.
        (row.instruction, row.owner_id) = (instruction, access.caller().id());
        if !access.can_on(Action::ConfigureAgent, &agent) {
            (row.may_delegate, row.slack_channel) = (false, None);
        }
    }
    if change.may_delegate == Some(true) && !row.may_delegate {
        allow_delegation(access, &agent)?;
    }
    row.may_delegate = change.may_delegate.unwrap_or(row.may_delegate);
    let channel = change.slack_channel.clone().over(row.slack_channel.clone());
    if channel != row.slack_channel {
        row.slack_channel = allow_posting(&commit, access, &agent, channel).await?;
    }
    change.retime(&mut row, commit.now)?;
    allow_pace(access, &agent, &row)?;
    if row.next_run_at.is_some()
        && super::firing::authority(access.platform(), &row)
            .await?
            .is_none()
    {
        row.owner_id = access.caller().id();
    }

    if row != before {
        for id in make_room(&commit, &grant, &row).await? {
            ScheduleWrite::Remove {
                grant: grant.clone(),
                id,
            }
            .write(&mut commit)
            .await?;
        }
        let event: ScheduleEvent = match (before.state(), row.state()) {
            (ScheduleState::Active, ScheduleState::Paused) => {
                |detail| Event::SchedulePaused(detail)
            }
            (ScheduleState::Paused, ScheduleState::Active) => {
                |detail| Event::ScheduleResumed(detail)
            }
            _ => |detail| Event::ScheduleUpdated(detail),
        };
        save(&mut commit, &grant, event, row.clone()).await?;
    }
    commit.finish_if_recorded().await?;
    Ok(row.into())
}

pub async fn delete(access: &Access, agent: &str, schedule: &str) -> Result<()> {
    let grant = access
        .on_private(Action::StartRun, agent, Tool::ScheduleDelete)
        .await?;
    let mut commit = Commit::begin(&grant).await?;
    let id = super::visible(&commit, access, &grant, schedule, Action::ControlRun)
        .await?
        .id;
    ScheduleWrite::Remove { grant, id }
        .write(&mut commit)
        .await?;
    commit.finish_if_recorded().await
}

async fn allow_posting(
    database: &impl ConnectionTrait,
    access: &Access,
    agent: &Agent,
    channel: Option<String>,
) -> Result<Option<String>> {
    if channel.is_some() && !access.can_on(Action::ConfigureAgent, agent) {
        return Err(
            Error::forbidden("Only an admin may let a schedule post to Slack.").on("slack_channel"),
        );
    }
    slack::channels::checked(database, agent.team_id, channel).await
}

/// Refuses a schedule that is about to run more often than its writer may ask for.
fn allow_pace(access: &Access, agent: &Agent, row: &schedules::Model) -> Result<()> {
    if row.next_run_at.is_some()
        && row.timing.0.is_frantic()
        && !access.can_on(Action::ConfigureAgent, agent)
    {
        return Err(Error::invalid(
            "when",
            "Only an admin may repeat a schedule more than once a minute.",
        ));
    }
    Ok(())
}

#[expect(
    clippy::redundant_closure,
    reason = "a variant by itself is tied to one lifetime"
)]
pub(super) async fn pause(
    commit: &mut Commit,
    grant: &Grant,
    row: schedules::Model,
    why: &str,
) -> Result<()> {
    let row = schedules::Model {
        next_run_at: None,
        paused_because: Some(why.to_owned()),
        ..row
    };
    save(commit, grant, |detail| Event::SchedulePaused(detail), row).await
}

pub(super) type ScheduleEvent = fn(ScheduleDetail<'_>) -> Event<'_>;

pub(super) async fn save(
    commit: &mut Commit,
    grant: &Grant,
    event: ScheduleEvent,
    row: schedules::Model,
) -> Result<()> {
    let detail = ScheduleDetail {
        schedule_id: row.id,
        name: &row.name,
        when: &row.typed,
        timezone: &row.timezone,
        owner_id: row.owner_id,
        may_delegate: row.may_delegate,
        slack_channel: row.slack_channel.as_deref(),
        next_run_at: row.next_run_at,
        paused_because: row.paused_because.as_deref(),
        instruction_digest: grant.digest(&row.instruction),
    };
    let is_heartbeat = row.kind == TriggerKind::Heartbeat;
    commit.record(
        grant,
        if is_heartbeat {
            Event::HeartbeatUpdated(detail)
        } else {
            event(detail)
        },
    );
    commit.save(row).await
}

/// Whether the caller may give runs that nobody watches the `Task` tools.
pub(crate) fn allow_delegation(access: &Access, agent: &Agent) -> Result<()> {
    if !access.can_on(Action::ConfigureAgent, agent) {
        return Err(
            Error::forbidden("Only an admin may let a schedule delegate.").on("may_delegate"),
        );
    }
    if !access.can_on(Action::DelegateAs, agent) {
        return Err(Error::invalid("may_delegate", "A subagent can't delegate."));
    }
    Ok(())
}

fn checked_name(typed: &str) -> Result<String> {
    Ok(text::headline(
        &text::phrase("name", typed, MAX_NAME_CHARS)?,
        MAX_NAME_CHARS,
    ))
}

fn given_zone(typed: Option<&str>) -> Result<Option<Tz>> {
    typed
        .filter(|typed| !typed.trim().is_empty())
        .map(zones::named)
        .transpose()
}

/// Checks the row's name and the limit, and gives the finished schedules that must go for it.
pub(super) async fn make_room(
    database: &impl ConnectionTrait,
    grant: &Grant,
    row: &schedules::Model,
) -> Result<Vec<ScheduleId>> {
    let others = super::of_agent(database, grant, Some(row.owner_id))
        .await?
        .into_iter()
        .filter(|other| other.id != row.id);
    let (finished, live): (Vec<_>, Vec<_>) =
        others.partition(|other| other.state() == ScheduleState::Finished);
    if live
        .iter()
        .any(|other| super::same_name(&other.name, &row.name))
    {
        return Err(Error::conflict(
            "name_taken",
            format!("There is already a schedule named {:?}.", row.name),
        )
        .on("name"));
    }
    if live.len() >= MAX_SCHEDULES {
        let detail = format!(
            "One owner has at most {MAX_SCHEDULES} schedules with an agent. Delete one first."
        );
        return Err(Error::conflict("too_many_schedules", detail));
    }
    let surplus = (finished.len() + live.len() + 1).saturating_sub(MAX_SCHEDULES);
    let goes = |(age, other): &(usize, schedules::Model)| {
        *age < surplus || super::same_name(&other.name, &row.name)
    };
    Ok(finished
        .into_iter()
        .enumerate()
        .filter(goes)
        .map(|(_, other)| other.id)
        .collect())
}

impl NewSchedule {
    pub(super) fn into_row(
        self,
        grant: &Grant,
        agent: &Name,
        owner: Uuid,
    ) -> Result<schedules::Model> {
        self.into_row_in(Tz::UTC, grant, agent, owner)
    }

    /// With the zone that holds if it names none.
    pub(super) fn into_row_in(
        self,
        zone: Tz,
        grant: &Grant,
        agent: &Name,
        owner: Uuid,
    ) -> Result<schedules::Model> {
        let name = checked_name(&self.name)?;
        let now = grant.platform().clock.now();
        let reading = timing::read(&self.when, given_zone(self.timezone.as_deref())?, zone, now)?;
        text::message("instruction", &self.instruction, MAX_INSTRUCTION_BYTES)?;
        Ok(schedules::Model {
            id: ScheduleId::generate(),
            team_id: grant.team(),
            agent_id: grant.agent()?,
            agent: agent.clone(),
            kind: TriggerKind::Schedule,
            owner_id: owner,
            name,
            typed: reading.typed,
            timing: AsJson(reading.timing),
            timezone: reading.zone.name().to_owned(),
            instruction: self.instruction,
            may_delegate: self.may_delegate,
            next_run_at: Some(reading.next),
            paused_because: None,
            skipped_because: None,
            slack_channel: None,
            last_run_id: None,
            last_run_at: None,
            created_at: now,
        })
    }
}

impl ScheduleChange {
    /// A `when` is read again only if it or its zone is new, so that other edits move no run.
    fn retime(&self, row: &mut schedules::Model, now: Time) -> Result<()> {
        let was = row.state();
        let zone = row.zone()?;
        let given = given_zone(self.timezone.as_deref())?;
        let when = self.when.as_deref().unwrap_or(&row.typed).trim();
        let is_set_again =
            was == ScheduleState::Finished && self.state == Some(ScheduleState::Active);
        if when != row.typed || given.is_some_and(|given| given != zone) || is_set_again {
            let ParsedTiming {
                typed,
                timing,
                zone,
                next,
            } = timing::read(when, given, zone, now)?;
            (row.typed, row.timing, row.timezone) = (typed, AsJson(timing), zone.name().to_owned());
            row.next_run_at = Some(next).filter(|_| was != ScheduleState::Paused);
        }
        match (row.state(), self.state) {
            (ScheduleState::Active, Some(ScheduleState::Paused)) => {
                (row.next_run_at, row.paused_because) =
                    (None, Some("It was paused on request.".to_owned()));
            }
            (ScheduleState::Paused, Some(ScheduleState::Active)) => {
                let passed = || {
                    Error::invalid(
                        "when",
                        "Its time passed while it was paused. Give it a new one.",
                    )
                };
                row.next_run_at = Some(row.timing.0.next(now, row.zone()?).ok_or_else(passed)?);
                row.paused_because = None;
            }
            (_, Some(ScheduleState::Finished)) if was != ScheduleState::Finished => {
                return Err(Error::invalid(
                    "state",
                    "The state can be set to active or paused.",
                ));
            }
            _ => {}
        }
        Ok(())
    }
}

/// A change that is checked and waits for a commit.
#[derive(Clone)]
pub(crate) enum ScheduleWrite {
    Add {
        grant: Grant,
        row: Box<schedules::Model>,
        replaces: Vec<ScheduleId>,
    },
    Remove {
        grant: Grant,
        id: ScheduleId,
    },
}

impl PendingWrite for ScheduleWrite {
    #[expect(
        clippy::redundant_closure,
        reason = "a variant by itself is tied to one lifetime"
    )]
    async fn write(self, commit: &mut Commit) -> Result<()> {
        match self {
            Self::Remove { grant, id } => remove(commit, &grant, id).await,
            Self::Add {
                grant,
                row,
                replaces,
            } => {
                for id in replaces {
                    remove(commit, &grant, id).await?;
                }
                save(
                    commit,
                    &grant,
                    |detail| Event::ScheduleCreated(detail),
                    *row,
                )
                .await
            }
        }
    }
}

async fn remove(commit: &mut Commit, grant: &Grant, id: ScheduleId) -> Result<()> {
    if let Some(row) = schedules::Entity::find_by_id(id).one(commit).await? {
        schedules::Entity::delete_by_id(id).exec(commit).await?;
        commit.record(
            grant,
            Event::ScheduleDeleted {
                schedule_id: id,
                name: &row.name,
                owner_id: row.owner_id,
            },
        );
    }
    Ok(())
}
