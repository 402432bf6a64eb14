//! Which texts of an event come from a person or from a run. With `audit_text` off, an entry has only their digests.

use super::{Event, EventKind};
use crate::model::ids::UserId;

impl EventKind {
    /// As JSON pointers into the entry's detail.
    pub fn private_texts(self) -> &'static [&'static str] {
        match self {
            Self::DelegationStarted => &["/description"],
            Self::RunFinished | Self::ModelCalled => &["/error"],
            Self::ToolCalled | Self::ApprovalApproved | Self::ApprovalDenied => &["/reason"],
            Self::BranchRequested | Self::BranchFailed => &["/name"],
            Self::BranchPushed => &["/name", "/pull_request_error"],
            Self::RunRequested => &["/trigger/name", "/ref"],
            Self::ApiKeyCreated
            | Self::ApiKeyRevoked
            | Self::ScheduleSkipped
            | Self::ScheduleDeleted => &["/name"],
            Self::ScheduleCreated
            | Self::ScheduleUpdated
            | Self::SchedulePaused
            | Self::ScheduleResumed => &["/name"],
            _ => &[],
        }
    }
}

impl Event<'_> {
    /// The person whose words those texts are, unless they go with a run.
    pub(super) fn texts_of(&self, on_behalf_of: Option<UserId>) -> Option<UserId> {
        match self {
            Self::ApiKeyCreated { .. }
            | Self::BranchRequested { .. }
            | Self::BranchPushed { .. }
            | Self::BranchFailed { .. }
            | Self::ApprovalApproved(_)
            | Self::ApprovalDenied(_)
            | Self::ScheduleSkipped { .. } => on_behalf_of,
            Self::ApiKeyRevoked { user_id, .. } => Some(*user_id),
            Self::ScheduleDeleted { owner_id, .. } => Some(UserId(*owner_id)),
            Self::ScheduleCreated(schedule)
            | Self::ScheduleUpdated(schedule)
            | Self::SchedulePaused(schedule)
            | Self::ScheduleResumed(schedule) => Some(UserId(schedule.owner_id)),
            _ => None,
        }
    }
}
