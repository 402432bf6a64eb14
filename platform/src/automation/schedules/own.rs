//! What an agent's tools do with schedules. They reach only those of the person whom the run is for.

use chrono_tz::Tz;
use uuid::Uuid;

use super::change::make_room;
use super::{NewSchedule, Schedule, ScheduleState, ScheduleWrite};
use crate::kernel::effect::Effect;
use crate::kernel::permit::ToolPermit;
use crate::model::text::Name;
use crate::{Error, Result};

/// `usual_zone` is the person's, for a schedule that names none.
pub async fn create(
    permit: &ToolPermit,
    agent: &Name,
    new: NewSchedule,
    usual_zone: Option<&str>,
) -> Result<(Schedule, Effect)> {
    let grant = permit.grant.clone();
    let usual_zone = usual_zone
        .and_then(|zone| zone.parse().ok())
        .unwrap_or(Tz::UTC);
    let row = NewSchedule {
        may_delegate: false,
        ..new
    }
    .into_row_in(usual_zone, &grant, agent, owner(permit)?)?;
    if row.timing.0.is_frantic() {
        return Err(Error::invalid(
            "when",
            "You may repeat a schedule at most once a minute.",
        ));
    }
    let replaces = make_room(grant.db(), &grant, &row).await?;
    Ok((
        row.clone().into(),
        Effect::of(ScheduleWrite::Add {
            grant,
            row: Box::new(row),
            replaces,
        }),
    ))
}

/// Those that have not finished.
pub async fn list(permit: &ToolPermit) -> Result<Vec<Schedule>> {
    let rows = super::of_agent(permit.grant.db(), &permit.grant, Some(owner(permit)?)).await?;
    Ok(rows
        .into_iter()
        .filter(|row| row.state() != ScheduleState::Finished)
        .map(Schedule::from)
        .collect())
}

pub async fn delete(permit: &ToolPermit, schedule: &str) -> Result<Effect> {
    let grant = permit.grant.clone();
    let owner = owner(permit)?;
    let id = super::pick(
        super::of_agent(grant.db(), &grant, Some(owner)).await?,
        schedule,
        owner,
    )?
    .id;
    Ok(Effect::of(ScheduleWrite::Remove { grant, id }))
}

fn owner(permit: &ToolPermit) -> Result<Uuid> {
    match (
        permit.grant.author.on_behalf_of,
        permit.grant.author.parent_run,
    ) {
        (Some(person), _) => Ok(person.0),
        (None, None) => Ok(permit.grant.agent()?.0),
        (None, Some(_)) => Err(Error::forbidden(
            "This task is done for no person, so a schedule would have no owner.",
        )),
    }
}
