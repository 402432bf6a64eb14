//! The people whom a trail may name. Entries know them by id alone.

use std::collections::HashMap;

use sea_orm::{ColumnTrait, EntityTrait, QueryFilter};

use crate::Result;
use crate::kernel::access::Grant;
use crate::model::audit::EventKind;
use crate::model::ids::{TeamId, UserId};
use crate::model::tables::audit_entries::{self, Column};
use crate::model::tables::users;
use crate::people::members;
use crate::work::audit::Trail;

pub(super) type Emails = HashMap<UserId, String>;

/// Their emails, in order.
pub async fn people(trail: &Trail) -> Result<Vec<String>> {
    let mut all = Vec::from_iter(emails(&trail.grant).await?.into_values());
    all.sort();
    Ok(all)
}

/// Those of a team's present and former members, or for the installation everybody's.
pub(super) async fn emails(grant: &Grant) -> Result<Emails> {
    let mut users = users::Entity::find();
    if grant.team() != TeamId::INSTALLATION {
        let removals = audit_entries::Entity::find()
            .filter(Column::TeamId.eq(grant.team()))
            .filter(Column::ChainId.eq(grant.team().0))
            .filter(Column::Action.eq(EventKind::MemberRemoved.as_str()));
        let removals = removals.all(grant.db()).await?;
        // An entry that can't be read is for verifying to report.
        let former = removals
            .iter()
            .filter_map(|row| row.read()?.detail["user_id"].as_str()?.parse().ok());
        let present = members::all(grant.db(), grant.team()).await?;
        let ids = present.into_keys().chain(former);
        users = users.filter(users::Column::Id.is_in(ids));
    }
    let users = users.all(grant.db()).await?;
    Ok(users
        .into_iter()
        .map(|user| (user.id, user.email))
        .collect())
}
