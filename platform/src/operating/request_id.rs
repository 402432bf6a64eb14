//! The id by which a request is known in the log, in its answer and on error pages.

use uuid::Uuid;

tokio::task_local! {
    static ID: Uuid;
}

pub async fn during<T>(id: Uuid, work: impl Future<Output = T>) -> T {
    ID.scope(id, work).await
}

/// The id of the request that this task is answering.
pub fn current() -> Option<Uuid> {
    ID.try_with(Uuid::clone).ok()
}
