//! The schedules that belong to a team's configuration: those that repeat and that an admin owns. A member's are their
//! own, and applying files would give their words an admin's authority.

use std::collections::BTreeMap;

use sea_orm::ConnectionTrait;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::heartbeat::{self, Heartbeat, HeartbeatTerms};
use super::{NewSchedule, ScheduleWrite, change};
use crate::kernel::access::Grant;
use crate::kernel::commit::Commit;
use crate::kernel::effect::PendingWrite;
use crate::model::agents::Agent;
use crate::model::audit::Event;
use crate::model::ids::UserId;
use crate::model::people::Role;
use crate::model::tables::schedules::Model;
use crate::people::members;
use crate::{Error, Result};

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Routine {
    when: String,
    timezone: Option<String>,
    instruction: String,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub may_delegate: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    paused: bool,
}

impl From<Model> for Routine {
    fn from(
        Model {
            typed,
            timezone,
            instruction,
            may_delegate,
            paused_because,
            ..
        }: Model,
    ) -> Self {
        Self {
            when: typed,
            timezone: Some(timezone),
            instruction,
            may_delegate,
            paused: paused_because.is_some(),
        }
    }
}

/// By name. Of two admins' schedules with one name, the older counts.
async fn rows(database: &impl ConnectionTrait, grant: &Grant) -> Result<BTreeMap<String, Model>> {
    let people = members::all(database, grant.team()).await?;
    let is_admins = |row: &Model| {
        people
            .get(&UserId(row.owner_id))
            .is_some_and(|owner| owner.role == Role::Admin)
    };
    let all = super::of_agent(database, grant, None)
        .await?
        .into_iter()
        .rev();
    Ok(all
        .filter(|row| row.timing.0.repeats() && is_admins(row))
        .map(|row| (row.name.clone(), row))
        .collect())
}

pub(crate) async fn routines(
    database: &impl ConnectionTrait,
    grant: &Grant,
) -> Result<BTreeMap<String, Routine>> {
    Ok(rows(database, grant)
        .await?
        .into_iter()
        .map(|(name, row)| (name, row.into()))
        .collect())
}

pub(crate) async fn pulse(
    database: &impl ConnectionTrait,
    grant: &Grant,
) -> Result<Option<HeartbeatTerms>> {
    let found = heartbeat::row(database, grant).await?.map(Heartbeat::from);
    Ok(found.map(
        |Heartbeat {
             every_seconds,
             may_delegate,
             ..
         }| HeartbeatTerms {
            every_seconds,
            may_delegate,
        },
    ))
}

/// Gives the agent these schedules and, with `prune`, no others.
pub(crate) async fn set(
    commit: &mut Commit,
    grant: &Grant,
    agent: &Agent,
    owner: Uuid,
    wanted: BTreeMap<String, Routine>,
    prune: bool,
) -> Result<()> {
    let mut present = rows(commit, grant).await?;
    for (name, routine) in wanted {
        // One that is unchanged is not read again, so it keeps firing even if its wording would now be refused.
        if present.get(&name).cloned().map(Routine::from).as_ref() == Some(&routine) {
            present.remove(&name);
            continue;
        }
        let Routine {
            when,
            timezone,
            instruction,
            may_delegate,
            paused,
        } = routine;
        let mut row = NewSchedule {
            name,
            when,
            timezone,
            instruction,
            may_delegate,
            slack_channel: None,
        }
        .into_row(grant, &agent.name, owner)?;
        if !row.timing.0.repeats() {
            return Err(Error::invalid(
                "when",
                format!(
                    "The schedule {:?} does not repeat, so it can't be kept in files.",
                    row.name
                ),
            ));
        }
        if paused {
            (row.next_run_at, row.paused_because) =
                (None, Some("It was paused on request.".to_owned()));
        }
        let old = present.remove(&row.name);
        row.slack_channel = old.as_ref().and_then(|old| old.slack_channel.clone());
        if old.clone().map(Routine::from) != Some(row.clone().into()) {
            let event: change::ScheduleEvent = match old {
                Some(_) => |detail| Event::ScheduleUpdated(detail),
                None => |detail| Event::ScheduleCreated(detail),
            };
            row.id = old.map_or(row.id, |old| old.id);
            for id in change::make_room(commit, grant, &row).await? {
                ScheduleWrite::Remove {
                    grant: grant.clone(),
                    id,
                }
                .write(commit)
                .await?;
            }
            change::save(commit, grant, event, row).await?;
        }
    }
    for row in present.into_values().filter(|_| prune) {
        ScheduleWrite::Remove {
            grant: grant.clone(),
            id: row.id,
        }
        .write(commit)
        .await?;
    }
    Ok(())
}
