//! Firing. A schedule's next time moves on in the commit that queues its run, so each firing happens once, whichever
//! nodes see it due. The next time follows from the present, so all that an outage missed become one.

use sea_orm::sea_query::{Expr, ExprTrait};
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder, QuerySelect, QueryTrait};

use super::change;
use crate::automation::slack;
use crate::kernel::access::{Action, Grant};
use crate::kernel::commit::Commit;
use crate::model::agents::{Agent, State};
use crate::model::audit::Event;
use crate::model::ids::{ScheduleId, TeamId, UserId};
use crate::model::runs::{Trigger, TriggerKind};
use crate::model::tables;
use crate::model::tables::schedules::{self, Column};
use crate::model::time::Time;
use crate::model::tools::Tool;
use crate::work::budgets;
use crate::work::runs::trigger::{self, Triggered};
use crate::work::runs::{self, Run};
use crate::{Access, Error, Platform, Result};

#[derive(Clone, Copy)]
pub struct Due {
    pub id: ScheduleId,
    pub time: Time,
    pub team: TeamId,
}

/// What is due by then, earliest first. The schedules of an agent that is paused or archived wait for it.
pub async fn due(platform: &Platform, by: Time) -> Result<Vec<Due>> {
    use tables::agents::Column as Agents;
    let working = tables::agents::Entity::find()
        .filter(Expr::col(Agents::Id.as_column_ref()).equals(Column::AgentId.as_column_ref()))
        .filter(Agents::State.is_not_in([State::Paused, State::Archived]));
    let found = schedules::Entity::find()
        .filter(Column::NextRunAt.lte(by))
        .filter(Expr::exists(
            working.select_only().column(Agents::Id).into_query(),
        ))
        .order_by_asc(Column::NextRunAt)
        .select_only()
        .columns([Column::Id, Column::NextRunAt, Column::TeamId]);
    let rows = found.into_tuple().all(platform.db()).await?;
    Ok(rows
        .into_iter()
        .map(|(id, time, team)| Due { id, time, team })
        .collect())
}

/// Does nothing if the schedule was fired or changed since it was found due.
#[expect(
    clippy::disallowed_methods,
    reason = "skipping again for the same reason only moves the next time"
)]
pub async fn fire(platform: &Platform, due: Due) -> Result<()> {
    let mut commit = Commit::begin(&platform.on_own_account(due.team)?).await?;
    let unchanged = schedules::Entity::find_by_id(due.id).filter(Column::NextRunAt.eq(due.time));
    let Some(mut row) = unchanged.one(&commit).await? else {
        return Ok(());
    };
    let Some((grant, agent)) = authority(platform, &row).await? else {
        let grant = platform.on_own_account(row.team_id)?.about(row.agent_id);
        change::pause(&mut commit, &grant, row, "Its owner may no longer run it.").await?;
        return commit.finish_if_recorded().await;
    };
    if !agent.can_run() {
        return Ok(());
    }
    row.next_run_at = row
        .timing
        .0
        .next(Ord::max(commit.now, due.time), row.zone()?);
    let obstacle = if row.timing.0.repeats() {
        obstacle(&commit, &row).await?
    } else {
        None
    };
    if obstacle.is_none() {
        let owner = row.owner_id;
        start(&mut commit, &grant, &agent, owner, row).await?;
    } else {
        // A long outage of one kind is one entry.
        if obstacle != row.skipped_because {
            let event = Event::ScheduleSkipped {
                schedule_id: row.id,
                name: &row.name,
                reason: obstacle.as_deref(),
            };
            commit.record(&grant, event);
        }
        commit
            .save(schedules::Model {
                skipped_because: obstacle,
                ..row
            })
            .await?;
    }
    commit.finish_bookkeeping().await
}

/// Starts a schedule's run at once, as the caller's, and leaves its next time as it is.
pub async fn run_now(access: &Access, agent: &str, schedule: &str) -> Result<Run> {
    let grant = access
        .on_private(Action::StartRun, agent, Tool::ScheduleCreate)
        .await?;
    let commit = Commit::begin(&grant).await?;
    let row = super::visible(&commit, access, &grant, schedule, Action::ControlRun).await?;
    start_by_hand(commit, access, row).await
}

pub(super) async fn start_by_hand(
    mut commit: Commit,
    access: &Access,
    row: schedules::Model,
) -> Result<Run> {
    let (grant, agent) = access.on_agent(Action::StartRun, &row.agent).await?;
    agent.must_be_able_to_run()?;
    if let Some(why) = obstacle(&commit, &row).await? {
        return Err(Error::conflict("not_started", why));
    }
    let run = start(&mut commit, &grant, &agent, access.caller().id(), row).await?;
    commit.finish_if_recorded().await?;
    Ok(run)
}

/// What the owner may do now, if that is enough for this schedule.
pub(super) async fn authority(
    platform: &Platform,
    row: &schedules::Model,
) -> Result<Option<(Grant, Agent)>> {
    trigger::authority(platform, row.team_id, &row.agent, row.owner_id, row.kind).await
}

async fn obstacle(commit: &Commit, row: &schedules::Model) -> Result<Option<String>> {
    let last = runs::of_team(row.team_id).filter(tables::runs::Column::Id.is_in(row.last_run_id));
    let is_busy = last
        .filter(tables::runs::Column::FinishedAt.is_null())
        .one(commit)
        .await?
        .is_some();
    if is_busy || row.kind != TriggerKind::Heartbeat {
        return Ok(is_busy.then(|| "Its last run has not ended.".to_owned()));
    }
    let owner = (row.owner_id != row.agent_id.0).then_some(UserId(row.owner_id));
    budgets::spent(commit, row.team_id, row.agent_id, owner).await
}

async fn start(
    commit: &mut Commit,
    grant: &Grant,
    agent: &Agent,
    owner: uuid::Uuid,
    row: schedules::Model,
) -> Result<Run> {
    let trigger = Trigger {
        kind: row.kind,
        id: row.id.0,
        name: row.name.clone(),
        may_delegate: row.may_delegate,
    };
    let triggered = Triggered {
        trigger,
        owner,
        message: row.instruction.clone(),
        timezone: Some(row.timezone.clone()),
        alert: None,
        conversation: None,
        shared: false,
    };
    let run = triggered.queue(commit, grant, agent).await?;
    slack::exchanges::post_result(commit, row.team_id, row.slack_channel.as_deref(), &run).await?;
    let last_run_id = Some(run.id);
    let last_run_at = Some(commit.now);
    commit
        .save(schedules::Model {
            last_run_id,
            last_run_at,
            skipped_because: None,
            ..row
        })
        .await?;
    Ok(run)
}
