//! An agent's heartbeat: a schedule, one at most, on which it follows its Heartbeat file and speaks only if it has news.

use std::time::Duration;

use sea_orm::{ColumnTrait, ConnectionTrait, EntityTrait, QueryFilter};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

use super::{change, firing};
use crate::kernel::access::{Action, Grant};
use crate::kernel::commit::Commit;
use crate::model::agents::Agent;
use crate::model::audit::Event;
use crate::model::columns::AsJson;
use crate::model::ids::{RunId, ScheduleId};
use crate::model::runs::TriggerKind;
use crate::model::tables::schedules::{self, Column};
use crate::model::time::Time;
use crate::model::timing::Timing;
use crate::work::runs::Run;
use crate::{Access, Error, Result};

const QUIET: &str = "HEARTBEAT_OK";
const SECONDS: std::ops::RangeInclusive<i64> = 60..=30 * 24 * 60 * 60;

#[derive(Clone, Debug, Default, Serialize, ToSchema)]
pub struct Heartbeat {
    /// `null` while it is off.
    pub every_seconds: Option<i64>,
    pub may_delegate: bool,
    pub next_run_at: Option<Time>,
    pub last_run_at: Option<Time>,
    pub last_run_id: Option<RunId>,
    pub paused_because: Option<String>,
    /// Why its latest beat started no run.
    pub skipped_because: Option<String>,
}

impl From<schedules::Model> for Heartbeat {
    fn from(row: schedules::Model) -> Self {
        let schedules::Model {
            may_delegate,
            next_run_at,
            last_run_at,
            last_run_id,
            paused_because,
            skipped_because,
            ..
        } = row;
        let every_seconds = if let Timing::Every { seconds, .. } = row.timing.0 {
            Some(seconds)
        } else {
            None
        };
        Self {
            every_seconds,
            may_delegate,
            next_run_at,
            last_run_at,
            last_run_id,
            paused_because,
            skipped_because,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct HeartbeatTerms {
    /// From a minute to 30 days. `null` turns it off.
    pub every_seconds: Option<i64>,
    #[serde(default)]
    pub may_delegate: bool,
}

pub async fn get(access: &Access, agent: &str) -> Result<Heartbeat> {
    let (grant, _) = access.on_agent(Action::ReadAudit, agent).await?;
    Ok(row(grant.db(), &grant)
        .await?
        .map(Heartbeat::from)
        .unwrap_or_default())
}

/// Its runs have the authority of the admin who set it last.
pub async fn put(access: &Access, agent: &str, terms: HeartbeatTerms) -> Result<Heartbeat> {
    let (grant, agent) = access.on_agent(Action::ConfigureAgent, agent).await?;
    agent.must_not_be_archived()?;
    if terms.may_delegate {
        change::allow_delegation(access, &agent)?;
    }
    let mut commit = Commit::begin(&grant).await?;
    let heartbeat = set(&mut commit, &grant, &agent, access.caller().id(), terms).await?;
    commit.finish_if_recorded().await?;
    Ok(heartbeat)
}

#[expect(
    clippy::redundant_closure,
    reason = "a variant by itself is tied to one lifetime"
)]
pub(crate) async fn set(
    commit: &mut Commit,
    grant: &Grant,
    agent: &Agent,
    owner: Uuid,
    terms: HeartbeatTerms,
) -> Result<Heartbeat> {
    let old = row(commit, grant).await?;
    let Some(seconds) = terms.every_seconds else {
        if let Some(old) = old {
            schedules::Entity::delete_by_id(old.id).exec(commit).await?;
            commit.record(
                grant,
                Event::HeartbeatStopped {
                    schedule_id: old.id,
                },
            );
        }
        return Ok(Heartbeat::default());
    };
    if !SECONDS.contains(&seconds) {
        return Err(Error::invalid(
            "every_seconds",
            "A heartbeat is from a minute to 30 days apart, such as 1800 seconds.",
        ));
    }
    let row = schedules::Model {
        id: old.as_ref().map_or_else(ScheduleId::generate, |old| old.id),
        team_id: grant.team(),
        agent_id: agent.id,
        agent: agent.name.clone(),
        kind: TriggerKind::Heartbeat,
        owner_id: owner,
        name: "Heartbeat".to_owned(),
        typed: format!("every {seconds} seconds"),
        timing: AsJson(Timing::Every {
            from: commit.now,
            seconds,
        }),
        timezone: "UTC".to_owned(),
        instruction: format!(
            "Follow your heartbeat file now. If nothing needs anybody's attention, reply {QUIET} and nothing else."
        ),
        may_delegate: terms.may_delegate,
        next_run_at: Some(commit.now + Duration::from_secs(seconds.unsigned_abs())),
        paused_because: None,
        skipped_because: None,
        slack_channel: None,
        last_run_id: old.as_ref().and_then(|old| old.last_run_id),
        last_run_at: old.as_ref().and_then(|old| old.last_run_at),
        created_at: commit.now,
    };
    change::save(
        commit,
        grant,
        |detail| Event::HeartbeatUpdated(detail),
        row.clone(),
    )
    .await?;
    Ok(row.into())
}

/// One beat at once, which leaves the next one's time as it is.
pub async fn beat_now(access: &Access, agent: &str) -> Result<Run> {
    let (grant, _) = access.on_agent(Action::ConfigureAgent, agent).await?;
    let commit = Commit::begin(&grant).await?;
    let off = || {
        Error::conflict(
            "not_started",
            "Its heartbeat is off. Set an interval first.",
        )
    };
    let row = row(&commit, &grant).await?.ok_or_else(off)?;
    firing::start_by_hand(commit, access, row).await
}

/// Models dress the word up, but anything else that they say beside it is news.
pub(crate) fn is_quiet(reply: &str) -> bool {
    !reply
        .to_uppercase()
        .replace(QUIET, "")
        .contains(char::is_alphanumeric)
}

pub(super) async fn row(
    database: &impl ConnectionTrait,
    grant: &Grant,
) -> Result<Option<schedules::Model>> {
    Ok(super::of_team(grant.team(), TriggerKind::Heartbeat)
        .filter(Column::AgentId.eq(grant.agent()?))
        .one(database)
        .await?)
}
