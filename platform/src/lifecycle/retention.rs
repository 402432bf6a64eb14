//! Removing what a team keeps no longer. It goes in small commits, each of which leaves the rest to be found again, so
//! a crash loses nothing and a hold binds at the next one.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use sea_orm::sea_query::{Expr, ExprTrait};
use sea_orm::{
    ColumnTrait, Condition, ConnectionTrait, EntityTrait, PaginatorTrait, QueryFilter, QueryOrder,
    QuerySelect, QueryTrait,
};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::erasing::{self, RUNS_PER_PIECE, delete_all, of_runs};
use crate::automation::slack::exchanges::slack_exchanges;
use crate::automation::webhooks;
use crate::kernel::access::{Action, Grant};
use crate::kernel::commit::Commit;
use crate::model::audit::Event;
use crate::model::ids::{ConversationId, RunId, TeamId};
use crate::model::tables::runs::Column;
use crate::model::tables::{audit_entries, conversations, runs, teams};
use crate::model::time::{DAY, Time};
use crate::work::audit::expiry::Piece;
use crate::work::files::{files, run_files};
use crate::work::trials;
use crate::{Access, Platform, Result, people, work};

/// After each commit it rests this many times as long as that took, which leaves the database to other work.
const REST: u32 = 3;
/// A team with more to remove than this allows goes on once the other teams have had theirs.
const TURN: Duration = Duration::from_secs(30);

/// What is from before these times has expired. They are midnights, so a team has something to remove once a day.
#[derive(Clone, Copy, Default, PartialEq)]
struct Deadlines {
    runs: Option<Time>,
    entries: Option<Time>,
}

impl Deadlines {
    fn new(periods: Periods, now: Time) -> Self {
        let before = |days: i64| now.start_of_day().before(DAY * days as u32);
        Self {
            runs: periods.retention_days.map(before),
            entries: periods.audit_retention_days.map(before),
        }
    }

    fn of(platform: &Platform, team: &teams::Model, now: Time) -> Self {
        if team.retention_seal != Some(people::teams::retention_seal(platform, team)) {
            tracing::warn!(team = %team.name, "nothing expires, because the periods were not set by an admin");
            return Self::default();
        }
        let periods = Periods {
            retention_days: team.retention_days,
            audit_retention_days: team.audit_retention_days,
        };
        if team.hold {
            Self::default()
        } else {
            Self::new(periods, now)
        }
    }
}

#[derive(Clone, Copy, Debug, Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Periods {
    pub retention_days: Option<i64>,
    pub audit_retention_days: Option<i64>,
}

/// What would go today.
#[derive(Clone, Debug, Default, Serialize, ToSchema)]
pub struct Expiring {
    pub conversations: u64,
    pub runs: u64,
    pub files: u64,
    pub runs_before: Option<Time>,
    pub audit_entries: u64,
    pub audit_entries_before: Option<Time>,
}

/// What these periods would remove, whatever the team's own are.
pub async fn preview(access: &Access, periods: Periods) -> Result<Expiring> {
    let grant = access.on_team(Action::InspectTeam)?;
    people::teams::check_periods(periods.retention_days, periods.audit_retention_days)?;
    let deadlines = Deadlines::new(periods, access.platform().clock.now());
    let mut expiring = Expiring {
        runs_before: deadlines.runs,
        audit_entries_before: deadlines.entries,
        ..Expiring::default()
    };
    if let Some(before) = deadlines.runs {
        let all =
            conversations::Entity::find().filter(conversations::Column::TeamId.eq(grant.team()));
        let kept = all
            .clone()
            .filter(is_in_use(grant.team(), before))
            .select_only()
            .column(conversations::Column::Id)
            .into_query();
        expiring.conversations = all
            .filter(is_in_use(grant.team(), before).not())
            .count(grant.db())
            .await?;
        expiring.runs = work::runs::of_team(grant.team())
            .filter(Column::FinishedAt.lt(before))
            .filter(Column::ConversationId.not_in_subquery(kept.clone()))
            .count(grant.db())
            .await?;
        let needed =
            run_files::Entity::find().filter(run_files::Column::ConversationId.in_subquery(kept));
        expiring.files = files::Entity::find()
            .filter(files::Column::TeamId.eq(grant.team()))
            .filter(files::Column::CreatedAt.lt(before))
            .filter(
                files::Column::Id.not_in_subquery(
                    needed
                        .select_only()
                        .column(run_files::Column::FileId)
                        .into_query(),
                ),
            )
            .count(grant.db())
            .await?;
    }
    if let Some(before) = deadlines.entries {
        expiring.audit_entries = audit_entries::Entity::find()
            .filter(audit_entries::Column::TeamId.eq(grant.team()))
            .filter(audit_entries::Column::Time.lt(before))
            .count(grant.db())
            .await?;
    }
    Ok(expiring)
}

/// Whether a conversation has had a run at work since then. It goes whole or not at all.
fn is_in_use(team: TeamId, since: Time) -> Expr {
    let last = runs::Entity::find()
        .filter(
            Expr::col(Column::Id.as_column_ref())
                .equals(conversations::Column::LastRunId.as_column_ref()),
        )
        .filter(Column::FinishedAt.gte(since));
    let unfinished = work::runs::of_team(team).filter(Column::FinishedAt.is_null());
    Expr::exists(last.select_only().column(Column::Id).into_query()).or(conversations::Column::Id
        .in_subquery(
            unfinished
                .select_only()
                .column(Column::ConversationId)
                .into_query(),
        ))
}

/// The deadlines up to which this node has swept each team, so that it looks once a day and not at every turn.
#[derive(Default)]
pub(super) struct Swept(Mutex<HashMap<TeamId, Deadlines>>);

pub(super) async fn sweep(platform: &Platform, Swept(swept): &Swept) -> Result<()> {
    let with_period = teams::Column::RetentionDays
        .is_not_null()
        .or(teams::Column::AuditRetentionDays.is_not_null());
    for team in teams::Entity::find()
        .filter(with_period)
        .all(platform.db())
        .await?
    {
        let deadlines = Deadlines::of(platform, &team, platform.clock.now());
        if swept.lock().remove(&team.id) != Some(deadlines) {
            let sweep = Sweep {
                grant: platform.on_own_account(team.id)?,
                deadlines,
                began: Instant::now(),
            };
            match sweep.run().await {
                Ok(true) => {}
                Ok(false) => continue,
                Err(error) => {
                    tracing::warn!(%error, team = %team.name, "can't remove what has expired");
                    continue;
                }
            }
        }
        swept.lock().insert(team.id, deadlines);
    }
    Ok(())
}

struct Sweep {
    grant: Grant,
    deadlines: Deadlines,
    began: Instant,
}

impl Sweep {
    /// Says whether all is gone that has expired. If not, something was in the way that will pass.
    async fn run(&self) -> Result<bool> {
        let mut is_done = true;
        if let Some(before) = self.deadlines.runs {
            is_done &= self.remove_runs(before).await?;
            is_done &= self.remove_the_rest(before).await?;
        }
        if let Some(before) = self.deadlines.entries {
            is_done &= self.remove_entries(before).await?;
        }
        Ok(is_done)
    }

    /// `None` if the team has had its turn, or if its periods or its hold have changed since the sweep began.
    async fn begin(&self) -> Result<Option<(Commit, Instant)>> {
        let commit = Commit::begin(&self.grant).await?;
        let team = people::teams::row(&commit, self.grant.team()).await?;
        let is_unchanged = Deadlines::of(&commit.platform, &team, commit.now) == self.deadlines;
        Ok((is_unchanged && self.began.elapsed() < TURN).then(|| (commit, Instant::now())))
    }

    #[expect(
        clippy::disallowed_methods,
        reason = "the first commit of a sweep records it for all"
    )]
    async fn finish(
        &self,
        mut commit: Commit,
        began: Instant,
        unrecorded: &mut Option<Event<'_>>,
    ) -> Result<()> {
        commit.record_all(unrecorded.take().map(|event| self.grant.draft(event)));
        commit.finish_bookkeeping().await?;
        tokio::time::sleep(began.elapsed() * REST).await;
        Ok(())
    }

    async fn remove_runs(&self, before: Time) -> Result<bool> {
        let team = self.grant.team();
        let mut unrecorded = Some(Event::RunsExpired { before });
        let mut last = None::<RunId>;
        loop {
            let next = work::runs::of_team(team)
                .filter(Condition::all().add_option(last.map(|id| Column::Id.gt(id))))
                .order_by_asc(Column::Id)
                .limit(RUNS_PER_PIECE);
            let next: Vec<(RunId, Time)> = next
                .select_only()
                .columns([Column::Id, Column::CreatedAt])
                .into_tuple()
                .all(self.grant.db())
                .await?;
            let old = Vec::from_iter(
                next.into_iter()
                    .filter(|(_, created_at)| *created_at < before)
                    .map(|(id, _)| id),
            );
            if old.is_empty() {
                return Ok(true);
            }
            last = old.last().copied();
            while !expired(self.grant.db(), team, &old, before)
                .await?
                .is_empty()
            {
                let Some((commit, began)) = self.begin().await? else {
                    return Ok(false);
                };
                let (ids, conversations): (Vec<_>, Vec<_>) = expired(&commit, team, &old, before)
                    .await?
                    .into_iter()
                    .unzip();
                let these = runs::Entity::find().filter(Column::Id.is_in(ids.clone()));
                if trials::is_replaying(
                    &commit,
                    these.select_only().column(Column::Id).into_query(),
                )
                .await?
                {
                    return Ok(false);
                }
                delete_all::<conversations::Entity>(
                    &commit,
                    conversations::Column::Id.is_in(conversations.clone()),
                )
                .await?;
                if erasing::erase_some_of(&commit, team, &ids).await? {
                    delete_all::<slack_exchanges::Entity>(&commit, of_runs(&ids)).await?;
                    delete_all::<runs::Entity>(&commit, Column::Id.is_in(ids)).await?;
                }
                conversations.into_iter().for_each(|id| {
                    commit
                        .platform
                        .per_node::<work::runs::Histories>()
                        .forget(id)
                });
                self.finish(commit, began, &mut unrecorded).await?;
            }
        }
    }

    /// Old trials, uploads that no run was given, and messages from Slack that started none.
    async fn remove_the_rest(&self, before: Time) -> Result<bool> {
        let team = self.grant.team();
        let is_old = || {
            Expr::col("team_id")
                .eq(team)
                .and(Expr::col("created_at").lt(before))
        };
        let mut unrecorded = Some(Event::RunsExpired { before });
        while let Some((commit, began)) = self.begin().await? {
            let unused = is_old().and(files::Column::ExpiresAt.gt(commit.now));
            let unanswered = is_old().and(slack_exchanges::Column::RunId.is_null());
            let uploads = files::Entity::update_many()
                .col_expr(files::Column::ExpiresAt, Expr::value(commit.now))
                .filter(unused);
            let rows = uploads.exec(&commit).await?.rows_affected
                + erasing::delete_some::<slack_exchanges::Entity>(&commit, unanswered, 256).await?;
            if !trials::delete_one_before(&commit, team, before).await? && rows == 0 {
                return Ok(true);
            }
            self.finish(commit, began, &mut unrecorded).await?;
        }
        Ok(false)
    }

    /// An entry stays until every webhook that streams them has been given it.
    async fn remove_entries(&self, before: Time) -> Result<bool> {
        let streamed = webhooks::streamed_up_to(self.grant.db(), self.grant.team()).await?;
        let mut unrecorded = Some(Event::EntriesExpired { before });
        while let Some(piece) = Piece::next(&self.grant, before, streamed).await? {
            let Some((commit, began)) = self.begin().await? else {
                return Ok(false);
            };
            if !piece.remove(&commit).await? {
                return Ok(false);
            }
            self.finish(commit, began, &mut unrecorded).await?;
        }
        Ok(Piece::next(&self.grant, before, i64::MAX).await?.is_none())
    }
}

/// Those of these runs that can go, with their conversations.
async fn expired(
    database: &impl ConnectionTrait,
    team: TeamId,
    among: &[RunId],
    before: Time,
) -> Result<Vec<(RunId, ConversationId)>> {
    let ended = runs::Entity::find()
        .filter(Column::Id.is_in(among.iter().copied()))
        .filter(Column::FinishedAt.lt(before));
    let mut ended: Vec<(RunId, ConversationId)> = ended
        .select_only()
        .columns([Column::Id, Column::ConversationId])
        .into_tuple()
        .all(database)
        .await?;
    let in_use = conversations::Entity::find()
        .filter(
            conversations::Column::Id.is_in(ended.iter().map(|(_, conversation)| *conversation)),
        )
        .filter(is_in_use(team, before));
    let in_use: Vec<ConversationId> = in_use
        .select_only()
        .column(conversations::Column::Id)
        .into_tuple()
        .all(database)
        .await?;
    ended.retain(|(_, conversation)| !in_use.contains(conversation));
    Ok(ended)
}
