//! A type for each kind of id, so that one can't be passed for another. All are UUIDv7, and so sort by age.

use sea_orm::DeriveValueType;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

use crate::Error;
use crate::model::columns;

macro_rules! ids {
    ($($id:ident $noun:literal,)*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(Serialize, Deserialize, ToSchema, DeriveValueType)]
        pub struct $id(pub Uuid);

        impl $id {
            pub fn generate() -> Self {
                Self(Uuid::now_v7())
            }
        }

        columns::natural_key!($id);

        impl std::fmt::Display for $id {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                self.0.fmt(formatter)
            }
        }

        /// Text that is no id names nothing, so it is "not found" like any other unknown id.
        impl std::str::FromStr for $id {
            type Err = Error;

            fn from_str(text: &str) -> Result<Self, Error> {
                text.trim().parse().map(Self).map_err(|_| Error::not_found($noun, text))
            }
        }
    )*};
}

ids! {
    AgentId "agent",
    ApprovalId "approval",
    ConversationId "conversation",
    CredentialId "API key",
    FileId "file",
    GroupId "group",
    HookId "webhook",
    InvitationId "invitation",
    MemoryId "memory",
    NoticeId "notice",
    ProposalId "proposal",
    RunId "run",
    ScheduleId "schedule",
    TeamId "team",
    TrialId "replay or check run",
    UserId "user",
    WarningId "warning",
}

impl UserId {
    /// Stands for nobody in particular, as the holder of an agent's shared files.
    pub(crate) const EVERYBODY: Self = Self(Uuid::nil());
}

impl TeamId {
    /// Stands for the installation in the ledger and chain that record what concerns no team.
    pub(crate) const INSTALLATION: Self = Self(Uuid::nil());
}
