//! A change that waits for the commit that records its cause, such as a tool's result, and so happens exactly once.

use std::sync::Arc;

use futures_util::future::BoxFuture;

use super::commit::Commit;
use crate::Result;

/// A change that has been checked, and that a commit can make.
pub(crate) trait PendingWrite: Clone + Send + Sync + 'static {
    fn write(self, commit: &mut Commit) -> impl Future<Output = Result<()>> + Send;
}

/// Any [`PendingWrite`]. A run can carry it without knowing what it writes.
#[derive(Clone)]
pub struct Effect(Arc<Write>);

type Write = dyn Fn(&mut Commit) -> BoxFuture<'_, Result<()>> + Send + Sync;

impl Effect {
    pub(crate) fn of(pending: impl PendingWrite) -> Self {
        Self(Arc::new(move |commit| {
            Box::pin(pending.clone().write(commit))
        }))
    }

    pub(crate) async fn apply(&self, commit: &mut Commit) -> Result<()> {
        self.0(commit).await
    }
}
