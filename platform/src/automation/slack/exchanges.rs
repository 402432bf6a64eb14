//! A message from Slack with its answer, or a run whose result goes there.
//!
//! A message is stored before Slack is told that it has arrived, under a key by which it can be stored only once. One
//! node at a time holds a claim on it, and notes each thing that it posts, so another can go on from there.

use std::collections::BTreeMap;
use std::time::Duration;

use sea_orm::sea_query::{Expr, ExprTrait};
use sea_orm::{
    ColumnTrait, EntityTrait, PaginatorTrait, QueryFilter, QueryOrder, QuerySelect, QueryTrait,
    Select,
};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use self::slack_exchanges::{Column, Entity, Model};
use super::{App, channels};
use crate::kernel::access::Action;
use crate::kernel::commit::Commit;
use crate::kernel::store::{self, SameKey};
use crate::model::audit::Event;
use crate::model::columns::{AsJson, table};
use crate::model::ids::{ApprovalId, ConversationId, RunId, TeamId, UserId};
use crate::model::tables;
use crate::model::time::{DAY, Time};
use crate::work::runs::{self, Run};
use crate::{Access, Error, ErrorKind, Platform, Result};

pub const CLAIM_LASTS: Duration = Duration::from_secs(15);
/// Of one team's messages whose runs have not started.
const MAX_WAITING: u64 = 200;
const EARLIER_TURNS: u64 = 10;

table!(slack_exchanges "slack_exchanges" { id: Uuid } {
    pub team_id: TeamId,
    pub message_key: String,
    pub message: Option<AsJson<Message>>,
    pub channel: String,
    pub thread: Option<String>,
    pub person_id: Option<UserId>,
    pub run_id: Option<RunId>,
    pub conversation_id: Option<ConversationId>,
    pub posted: AsJson<Posted>,
    pub due_at: Option<Time>,
    pub claim: Option<Uuid>,
    pub created_at: Time,
});

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Message {
    pub text: String,
    /// Each one's name and address.
    pub files: Vec<(String, String)>,
    /// People of another organization can read its channel.
    pub is_shared_outside: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Posted {
    /// Only the run's person can read the place where the answer goes.
    pub is_direct: bool,
    /// Slack's id for whoever sent the message.
    pub user: Option<String>,
    /// The message that says who is at work.
    pub status: Option<String>,
    /// The message of each request, and whether that says how it ended.
    pub requests: BTreeMap<ApprovalId, (String, bool)>,
    /// How many parts of the answer, and how many files.
    pub parts: usize,
    pub files: usize,
    /// How often in a row Slack could not be used.
    pub failures: u32,
}

/// One that this node has claimed.
#[derive(Clone)]
pub struct Exchange {
    pub app: App,
    id: Uuid,
    claim: Uuid,
    key: String,
    /// Until its run has started.
    pub message: Option<Message>,
    pub channel: String,
    pub thread: Option<String>,
    pub run_id: Option<RunId>,
    person_id: Option<UserId>,
    pub posted: Posted,
    pub created_at: Time,
}

fn blank(team_id: TeamId, message_key: String, channel: &str, now: Time) -> Model {
    Model {
        id: Uuid::now_v7(),
        team_id,
        message_key,
        message: None,
        channel: channel.to_owned(),
        thread: None,
        person_id: None,
        run_id: None,
        conversation_id: None,
        posted: AsJson(Posted::default()),
        due_at: Some(now),
        claim: None,
        created_at: now,
    }
}

fn of_team(team: TeamId) -> Select<Entity> {
    Entity::find().filter(Column::TeamId.eq(team))
}

/// Where a message stands in Slack.
pub struct Place<'a> {
    pub channel: &'a str,
    pub ts: &'a str,
    pub thread: &'a str,
    pub user: &'a str,
    pub is_direct: bool,
}

#[expect(
    clippy::disallowed_methods,
    reason = "its sender is not known yet, and its run will have the entries"
)]
pub async fn receive(app: &App, place: Place<'_>, message: Message) -> Result<()> {
    let team = app.grant.team();
    let key = format!("{} {}", place.channel, place.ts);
    let commit = Commit::begin(&app.grant).await?;
    if of_team(team)
        .filter(Column::MessageKey.eq(&key))
        .one(&commit)
        .await?
        .is_some()
    {
        return Ok(());
    }
    let unstarted = || Column::RunId.is_null();
    if of_team(team)
        .filter(unstarted())
        .filter(Column::DueAt.is_not_null())
        .count(&commit)
        .await?
        >= MAX_WAITING
    {
        return Err(Error::new(
            ErrorKind::TooFast,
            "queue_full",
            "Too many messages wait already.",
        ));
    }
    // Those that started nothing are kept only until Slack has stopped sending them again.
    let refused = Entity::delete_many()
        .filter(Column::TeamId.eq(team))
        .filter(unstarted())
        .filter(Column::DueAt.is_null());
    refused
        .filter(Column::CreatedAt.lt(commit.now.before(DAY)))
        .exec(&commit)
        .await?;
    let row = Model {
        message: Some(AsJson(message)),
        thread: Some(place.thread.to_owned()),
        posted: AsJson(Posted {
            is_direct: place.is_direct,
            user: Some(place.user.to_owned()),
            ..Posted::default()
        }),
        ..blank(team, key, place.channel, commit.now)
    };
    commit.insert(row).await?;
    commit.finish_bookkeeping().await
}

/// Has a run that started by itself followed in a channel, if the team still has that.
pub(crate) async fn post_result(
    commit: &Commit,
    team: TeamId,
    channel: Option<&str>,
    run: &Run,
) -> Result<()> {
    let Some(channel) = channel else {
        return Ok(());
    };
    if !channels::is_listed(commit, team, channel).await? {
        return Ok(());
    }
    let earlier = of_team(team)
        .filter(Column::ConversationId.eq(run.conversation_id))
        .filter(Column::Channel.eq(channel));
    let row = Model {
        thread: earlier
            .filter(Column::Thread.is_not_null())
            .one(commit)
            .await?
            .and_then(|row| row.thread),
        person_id: run.on_behalf_of,
        run_id: Some(run.id),
        conversation_id: Some(run.conversation_id),
        ..blank(team, run.id.to_string(), channel, commit.now)
    };
    store::insert(commit, vec![row], SameKey::Keep).await
}

/// Claims up to so many of those that are due, oldest first.
#[expect(
    clippy::disallowed_methods,
    reason = "a claim only says which node is at work"
)]
pub async fn claim_due(platform: &Platform, most: u64) -> Result<Vec<Exchange>> {
    let due = || Entity::find().filter(Column::DueAt.lte(platform.clock.now()));
    let found = due()
        .order_by_asc(Column::DueAt)
        .limit(most)
        .select_only()
        .columns([Column::Id, Column::TeamId]);
    let mut claimed = Vec::new();
    for (id, team) in found
        .into_tuple::<(Uuid, TeamId)>()
        .all(platform.db())
        .await?
    {
        let commit = Commit::begin(&platform.on_own_account(team)?).await?;
        let Some(row) = due().filter(Column::Id.eq(id)).one(&commit).await? else {
            continue;
        };
        let claim = Uuid::now_v7();
        commit
            .save(Model {
                claim: Some(claim),
                due_at: Some(commit.now + CLAIM_LASTS),
                ..row.clone()
            })
            .await?;
        commit.finish_bookkeeping().await?;
        claimed.push(Exchange {
            app: App::of_team(platform, team).await?,
            id,
            claim,
            key: row.message_key,
            message: row.message.map(|message| message.0),
            channel: row.channel,
            thread: row.thread,
            run_id: row.run_id,
            person_id: row.person_id,
            posted: row.posted.0,
            created_at: row.created_at,
        });
    }
    Ok(claimed)
}

impl Exchange {
    /// A claim that has been lost is an error, so its holder goes no further.
    #[expect(
        clippy::disallowed_methods,
        reason = "it notes what has been posted of a run, which has the entries"
    )]
    async fn change(&self, change: impl FnOnce(&mut Model, &mut Commit)) -> Result<()> {
        let mut commit = Commit::begin(&self.app.grant).await?;
        let row = Entity::find_by_id(self.id)
            .filter(Column::Claim.eq(self.claim))
            .one(&commit)
            .await?;
        let mut row =
            row.ok_or_else(|| Error::internal("the claim on a Slack message was lost"))?;
        change(&mut row, &mut commit);
        commit.save(row).await?;
        commit.finish_bookkeeping().await
    }

    pub async fn renew(&self) -> Result<()> {
        self.change(|row, commit| row.due_at = Some(commit.now + CLAIM_LASTS))
            .await
    }

    /// Stores its place and what has been posted.
    pub async fn save(&self) -> Result<()> {
        self.change(|row, _| self.copy_to(row)).await
    }

    fn copy_to(&self, row: &mut Model) {
        (row.channel, row.thread, row.posted.0) = (
            self.channel.clone(),
            self.thread.clone(),
            self.posted.clone(),
        );
    }

    /// Gives up the claim. With no wait, nothing more is to be said.
    pub async fn put_off(&self, wait: Option<Duration>) -> Result<()> {
        self.change(|row, commit| {
            self.copy_to(row);
            (row.due_at, row.claim) = (wait.map(|wait| commit.now + wait), None);
            row.message.take_if(|_| wait.is_none());
        })
        .await
    }

    /// The key under which its run is asked for.
    pub fn idempotency_key(&self) -> String {
        format!("slack {}", self.key)
    }

    /// Its run, if a node started one and was lost before it could note that.
    pub async fn unnoted_run(&self, access: &Access) -> Result<Option<Run>> {
        let row = runs::of_team(self.app.grant.team())
            .filter(tables::runs::Column::OwnerId.eq(access.caller().id()))
            .filter(tables::runs::Column::IdempotencyKey.eq(self.idempotency_key()));
        Ok(row.one(self.app.grant.db()).await?.map(Run::from))
    }

    pub async fn started(&mut self, access: &Access, run: &Run) -> Result<()> {
        let (grant, _) = access.on_agent(Action::StartRun, &run.agent).await?;
        let draft = grant
            .draft(Event::SlackReceived {
                channel: &self.channel,
            })
            .in_run(run.id, None);
        self.change(|row, commit| {
            (row.message, row.person_id) = (None, run.on_behalf_of);
            (row.run_id, row.conversation_id) = (Some(run.id), Some(run.conversation_id));
            commit.record_all([draft]);
        })
        .await?;
        (self.message, self.person_id, self.run_id) = (None, run.on_behalf_of, Some(run.id));
        Ok(())
    }

    /// That of the run's person, while they are in the team.
    pub async fn access(&self) -> Result<Option<Access>> {
        match self.person_id {
            Some(person) => self.app.person(person).await,
            None => Ok(None),
        }
    }

    fn earlier_in_thread(&self) -> Select<Entity> {
        let in_channel = of_team(self.app.grant.team()).filter(Column::Channel.eq(&self.channel));
        in_channel
            .filter(Column::Thread.eq(self.thread.clone()))
            .filter(Column::Id.lt(self.id))
    }

    /// Whether a message before it in its thread has yet to start its run.
    pub async fn is_behind_another(&self) -> Result<bool> {
        let unstarted = self
            .earlier_in_thread()
            .filter(Column::Message.is_not_null());
        Ok(unstarted.one(self.app.grant.db()).await?.is_some())
    }

    /// The latest runs of its thread whose conversations still exist, oldest first. Whoever can read the thread has
    /// read their answers there.
    pub async fn earlier_runs(&self) -> Result<Vec<Run>> {
        let ids = self
            .earlier_in_thread()
            .select_only()
            .column(Column::RunId)
            .into_query();
        let living = tables::conversations::Entity::find().filter(
            Expr::col(tables::conversations::Column::Id.as_column_ref())
                .equals(tables::runs::Column::ConversationId.as_column_ref()),
        );
        let rows = runs::of_team(self.app.grant.team())
            .filter(tables::runs::Column::Id.in_subquery(ids))
            .filter(Expr::exists(
                living
                    .select_only()
                    .column(tables::conversations::Column::Id)
                    .into_query(),
            ))
            .order_by_desc(tables::runs::Column::Id)
            .limit(EARLIER_TURNS);
        Ok(rows
            .all(self.app.grant.db())
            .await?
            .into_iter()
            .rev()
            .map(Run::from)
            .collect())
    }
}
