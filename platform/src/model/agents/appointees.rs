//! The members who have a part in one agent: its owners, or its approvers.

use serde::{Deserialize, Serialize, Serializer};
use uuid::Uuid;

use crate::model::ids::UserId;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Appointees(pub(crate) Vec<Appointee>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Appointee {
    pub id: UserId,
    pub email: String,
}

impl Appointees {
    pub fn has(&self, person: Uuid) -> bool {
        self.0.iter().any(|appointee| appointee.id.0 == person)
    }

    pub fn emails(&self) -> Vec<String> {
        self.0
            .iter()
            .map(|appointee| appointee.email.clone())
            .collect()
    }

    /// The audit trail knows people by these alone.
    pub(crate) fn ids(&self) -> Vec<UserId> {
        self.0.iter().map(|appointee| appointee.id).collect()
    }

    /// Says whether they were among them.
    pub(crate) fn remove(&mut self, person: UserId) -> bool {
        self.0
            .extract_if(.., |appointee| appointee.id == person)
            .count()
            > 0
    }

    /// The same.
    pub(crate) fn rename(&mut self, person: UserId, email: &str) -> bool {
        let found = self.0.iter_mut().find(|appointee| appointee.id == person);
        found
            .map(|appointee| appointee.email = email.to_owned())
            .is_some()
    }

    pub(super) fn as_emails<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.emails().serialize(serializer)
    }
}
