//! Background work, done for each team apart, so that a team whose rows are locked holds up no other.

use std::collections::HashMap;
use std::time::Duration;

use delegant_platform::model::ids::TeamId;
use tokio::time::{Instant, timeout_at};
use tokio_util::task::AbortOnDropHandle;

const PATIENCE: Duration = Duration::from_secs(1);

/// The work that is still going on from an earlier round.
#[derive(Default)]
pub struct PerTeam(HashMap<TeamId, AbortOnDropHandle<()>>);

impl PerTeam {
    /// Does each team's items side by side, and waits a moment for that. Work that takes longer goes on by itself, and
    /// its team is passed over until it has ended.
    pub async fn round<T, F>(
        &mut self,
        items: impl IntoIterator<Item = (TeamId, T)>,
        work: impl Fn(Vec<T>) -> F,
    ) where
        F: Future<Output = ()> + Send + 'static,
    {
        self.0.retain(|_, task| !task.is_finished());
        let mut by_team = HashMap::<TeamId, Vec<T>>::new();
        for (team, item) in items
            .into_iter()
            .filter(|(team, _)| !self.0.contains_key(team))
        {
            by_team.entry(team).or_default().push(item);
        }
        let start = |(team, items)| (team, AbortOnDropHandle::new(tokio::spawn(work(items))));
        let started: Vec<_> = by_team.into_iter().map(start).collect();
        let deadline = Instant::now() + PATIENCE;
        for (team, mut task) in started {
            if timeout_at(deadline, &mut task).await.is_err() {
                self.0.insert(team, task);
            }
        }
    }
}
