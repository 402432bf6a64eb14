//! Schedules: an instruction that an agent is given at set times, with the present authority of the schedule's owner.
//!
//! Like a conversation, a schedule is private to its owner and to those who may read everybody's.

mod change;
pub mod firing;
pub mod heartbeat;
pub mod own;
mod owners;
mod phrase;
pub(crate) mod portable;
mod timing;
mod words;

pub(crate) use change::{MAX_INSTRUCTION_BYTES, ScheduleWrite, allow_delegation};
pub use change::{NewSchedule, ScheduleChange, create, delete, update};
use chrono_tz::Tz;
use delegant_policies::Resource;
pub(crate) use owners::{pause_all_of, resume_all_of, withdraw_admin_powers};
use sea_orm::{
    ColumnTrait, Condition, ConnectionTrait, EntityTrait, QueryFilter, QueryOrder, Select,
};
use serde::Serialize;
use utoipa::ToSchema;
use uuid::Uuid;

use crate::kernel::access::{Action, Grant};
use crate::model::columns::words;
use crate::model::ids::{RunId, ScheduleId, TeamId};
use crate::model::page::{Page, Paging};
use crate::model::runs::TriggerKind;
use crate::model::tables::schedules::{self, Column};
use crate::model::text::Name;
use crate::model::time::Time;
use crate::model::tools::Tool;
use crate::{Access, Error, Result};

words! {
    /// A schedule for one time is `finished` once it has fired.
    pub enum ScheduleState as "lowercase" { Active, Paused, Finished }
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Schedule {
    pub id: ScheduleId,
    pub agent: Name,
    pub name: String,
    /// As it was typed.
    pub when: String,
    /// The IANA name that it resolved to.
    pub timezone: String,
    pub instruction: String,
    pub state: ScheduleState,
    pub paused_because: Option<String>,
    /// Whether its runs get the `Task` tools.
    pub may_delegate: bool,
    /// The person, or the agent by its token, with whose authority it runs.
    pub owner_id: Uuid,
    pub next_run_at: Option<Time>,
    pub last_run_at: Option<Time>,
    pub last_run_id: Option<RunId>,
    /// Why it started no run when it was last due.
    pub skipped_because: Option<String>,
    /// Where its results are posted.
    pub slack_channel: Option<String>,
    pub created_at: Time,
    #[serde(skip)]
    facts: Resource<'static>,
}

impl From<schedules::Model> for Schedule {
    fn from(row: schedules::Model) -> Self {
        Self {
            state: row.state(),
            facts: row.facts(),
            id: row.id,
            agent: row.agent,
            name: row.name,
            when: row.typed,
            timezone: row.timezone,
            instruction: row.instruction,
            paused_because: row.paused_because,
            may_delegate: row.may_delegate,
            owner_id: row.owner_id,
            next_run_at: row.next_run_at,
            last_run_at: row.last_run_at,
            last_run_id: row.last_run_id,
            skipped_because: row.skipped_because,
            slack_channel: row.slack_channel,
            created_at: row.created_at,
        }
    }
}

impl Schedule {
    pub fn can_be_changed_by(&self, access: &Access) -> bool {
        access.decide(Action::ControlRun, &self.facts).is_ok()
    }

    /// Its next run on its own zone's clocks, such as "Sat 26 Dec 2026, 06:25 EST".
    pub fn next_on_the_clock(&self) -> Option<String> {
        let next = self
            .next_run_at?
            .utc()
            .with_timezone(&self.timezone.parse::<Tz>().ok()?);
        Some(next.format("%a %-d %b %Y, %H:%M %Z").to_string())
    }
}

impl schedules::Model {
    fn state(&self) -> ScheduleState {
        match (&self.paused_because, self.next_run_at) {
            (Some(_), _) => ScheduleState::Paused,
            (None, Some(_)) => ScheduleState::Active,
            (None, None) => ScheduleState::Finished,
        }
    }

    fn zone(&self) -> Result<Tz> {
        self.timezone.parse().map_err(Error::internal)
    }

    fn facts(&self) -> Resource<'static> {
        let id = self.id.0;
        let team = self.team_id.0;
        let agent = self.agent_id.0;
        Resource::Conversation {
            id,
            team,
            agent,
            owner: self.owner_id,
            shared: false,
        }
    }
}

/// Those of one agent, or of all the team's.
pub async fn list(access: &Access, agent: Option<&str>, paging: &Paging) -> Result<Page<Schedule>> {
    let grant = match agent {
        Some(agent) => {
            access
                .on_private(Action::ViewAgent, agent, Tool::ScheduleList)
                .await?
        }
        None => access.on_team(Action::ViewTeam)?,
    };
    let wanted = Condition::all()
        .add_option(grant.agent().ok().map(|agent| Column::AgentId.eq(agent)))
        .add_option(only_own(access).map(|owner| Column::OwnerId.eq(owner)));
    let query = of_team(grant.team(), TriggerKind::Schedule).filter(wanted);
    Ok(paging
        .fetch(grant.db(), query, Column::Id, |row| row.id)
        .await?
        .map(Schedule::from))
}

/// `schedule` is an id or a name, here and below.
pub async fn get(access: &Access, agent: &str, schedule: &str) -> Result<Schedule> {
    let grant = access
        .on_private(Action::ViewAgent, agent, Tool::ScheduleList)
        .await?;
    Ok(
        visible(grant.db(), access, &grant, schedule, Action::ViewRun)
            .await?
            .into(),
    )
}

fn only_own(access: &Access) -> Option<Uuid> {
    (!access.can(Action::InspectTeam)).then(|| access.caller().id())
}

fn of_team(team: TeamId, kind: TriggerKind) -> Select<schedules::Entity> {
    schedules::Entity::find()
        .filter(Column::TeamId.eq(team))
        .filter(Column::Kind.eq(kind))
}

async fn of_agent(
    database: &impl ConnectionTrait,
    grant: &Grant,
    owner: Option<Uuid>,
) -> Result<Vec<schedules::Model>> {
    let wanted = Condition::all().add(Column::AgentId.eq(grant.agent()?));
    let wanted = wanted.add_option(owner.map(|owner| Column::OwnerId.eq(owner)));
    Ok(of_team(grant.team(), TriggerKind::Schedule)
        .filter(wanted)
        .order_by_asc(Column::Id)
        .all(database)
        .await?)
}

fn same_name(one: &str, other: &str) -> bool {
    one.to_lowercase() == other.trim().to_lowercase()
}

/// Two people may each have a schedule of one name. The asker's own is then the one that is meant.
fn pick(mut rows: Vec<schedules::Model>, typed: &str, asker: Uuid) -> Result<schedules::Model> {
    let id = typed.parse::<ScheduleId>().ok();
    rows.retain(|row| Some(row.id) == id || same_name(&row.name, typed));
    match (
        rows.iter().position(|row| row.owner_id == asker),
        rows.len(),
    ) {
        (Some(own), _) => Ok(rows.swap_remove(own)),
        (None, 2..) => Err(Error::conflict(
            "ambiguous_name",
            "Several schedules have that name. Use the id.",
        )),
        (None, _) => rows
            .pop()
            .ok_or_else(|| Error::not_found("schedule", typed)),
    }
}

async fn visible(
    database: &impl ConnectionTrait,
    access: &Access,
    grant: &Grant,
    typed: &str,
    action: Action,
) -> Result<schedules::Model> {
    let row = pick(
        of_agent(database, grant, only_own(access)).await?,
        typed,
        access.caller().id(),
    )?;
    access.decide(action, &row.facts())?;
    Ok(row)
}
