//! A change that waits for the commit that records its cause, such as a tool's result, and so happens exactly once.

use std::sync::Arc;

use uuid::Uuid;

use super::commit::{Commit, Write};
use crate::Result;

/// A change that has been checked, and that a commit can make.
pub(crate) trait PendingWrite: Clone + Send + Sync + 'static {
    fn write(self, commit: &mut Commit) -> impl Future<Output = Result<()>> + Send;
}

/// Any [`PendingWrite`]. A run can carry it without knowing what it writes.
#[derive(Clone)]
pub struct Effect(Arc<Write>);

impl Effect {
    pub(crate) fn of(pending: impl PendingWrite) -> Self {
        Self(Arc::new(move |commit| {
            Box::pin(pending.clone().write(commit))
        }))
    }

    pub(crate) async fn apply(&self, commit: &mut Commit) -> Result<()> {
        self.0(commit).await
    }

    /// Writes after all else in the commit, and once however often that is asked for about the same thing.
    pub(crate) fn apply_last(self, commit: &mut Commit, about: Uuid) {
        commit.last_writes.insert(about, self.0);
    }
}
