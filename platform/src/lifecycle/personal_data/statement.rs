//! What an erasure removed and what it could not reach, signed so that it can be shown to others.

use std::collections::BTreeMap;

use sea_orm::EntityTrait;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::kernel::access::Action;
use crate::kernel::keys::signing::Claims;
use crate::model::ids::UserId;
use crate::model::page::{Page, Paging};
use crate::model::people::PersonalData;
use crate::model::tables::erased_people::{Column, Entity, Model};
use crate::model::time::Time;
use crate::{Caller, Error, Platform, Result};

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Erasure {
    /// The audit trail goes on naming the person by this, and nothing here ties it to them any more.
    pub user_id: UserId,
    pub erased: BTreeMap<PersonalData, u64>,
    /// Where their words may still be.
    pub not_reached: Vec<String>,
    pub begun_at: Time,
    /// `null` while one of their runs has yet to stop. The erasure then goes on by itself.
    pub finished_at: Option<Time>,
    /// Once it has finished, the other fields as a JWT that `/.well-known/jwks.json` verifies.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub statement: Option<String>,
}

impl Claims for Erasure {
    const TYP: &str = "erasure+jwt";
}

pub async fn list(caller: &Caller, paging: &Paging) -> Result<Page<Erasure>> {
    let grant = caller.on_installation(Action::ManageInstallation)?;
    let rows = paging
        .fetch(grant.db(), Entity::find(), Column::UserId, |row| {
            row.user_id
        })
        .await?;
    rows.try_map(|row| signed(caller.platform(), row))
}

pub(super) async fn of(platform: &Platform, person: UserId) -> Result<Erasure> {
    let row = Entity::find_by_id(person).one(platform.db()).await?;
    signed(
        platform,
        row.ok_or_else(|| Error::not_found("erasure of", person))?,
    )
}

fn signed(platform: &Platform, row: Model) -> Result<Erasure> {
    let count = |kind: &PersonalData| (*kind, row.erased.0.get(kind).copied().unwrap_or(0));
    let not_reached = [
        "Backups and exports that were made before the erasure.".to_owned(),
        format!("What a team's agents remembered for everybody. Of those memories, at least {} were saved in this person's runs.", row.shared_memories),
        "Audit entries that were written while their team had audit_text on, until they expire.".to_owned(),
        "What the person wrote for a team, such as its agents' files and its documents, the runs that their shared webhooks started, and what other people's runs repeat of their words.".to_owned(),
        "What was sent to model providers, tools, webhooks, Slack and tracing.".to_owned(),
    ];
    let mut erasure = Erasure {
        user_id: row.user_id,
        erased: PersonalData::ALL.iter().map(count).collect(),
        not_reached: not_reached.into(),
        begun_at: row.begun_at,
        finished_at: row.finished_at,
        statement: None,
    };
    if erasure.finished_at.is_some() {
        erasure.statement = Some(platform.keys.checkpoint.sign(&erasure)?);
    }
    Ok(erasure)
}
