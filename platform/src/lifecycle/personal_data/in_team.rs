//! Erasing what one team has of a person. Each step finds only what is left, so it can be begun again at any point.

use std::collections::HashSet;

use sea_orm::sea_query::{Expr, ExprTrait, SelectStatement};
use sea_orm::{ColumnTrait, EntityTrait, PaginatorTrait, QueryFilter, QuerySelect, QueryTrait};

use crate::automation::budget_warnings::budget_warnings;
use crate::automation::slack::exchanges::slack_exchanges;
use crate::automation::webhooks::deliveries::{BUDGET_EVENT, deliveries};
use crate::kernel::access::Grant;
use crate::kernel::commit::Commit;
use crate::kernel::store::search::occurs_in;
use crate::lifecycle::erasing::{self, RUNS_PER_PIECE};
use crate::model::columns::AsJson;
use crate::model::ids::{ConversationId, RunId, TeamId, UserId};
use crate::model::people::PersonalData;
use crate::model::runs::{Assignment, TriggerKind};
use crate::model::tables::{
    audit_entries, budgets, conversations, erased_people, file_revisions, inbox_messages,
    invitations, members, memories, person_spend, prompts, proposals, runs, schedules, teams,
};
use crate::work::approvals::approvals;
use crate::work::checks::{self, checks as stored_checks};
use crate::work::runs::{Histories, control, redacting};
use crate::work::{files, trials};
use crate::{Error, Platform, Result, people, work};

const ROWS_PER_PIECE: u64 = 64;

pub(super) struct TeamErasure {
    grant: Grant,
    person: UserId,
}

pub(super) fn on_hold(team: &teams::Model) -> Error {
    let detail = format!(
        "The team {} has a hold on its records. One of its admins must lift that first.",
        team.name
    );
    Error::conflict("on_hold", detail)
}

impl TeamErasure {
    pub fn new(platform: &Platform, team: TeamId, person: UserId) -> Result<Self> {
        Ok(Self {
            grant: platform.on_own_account(team)?,
            person,
        })
    }

    /// The team's rows in which this column names the person.
    fn naming(&self, column: &'static str) -> Expr {
        Expr::col("team_id")
            .eq(self.grant.team())
            .and(Expr::col(column).eq(self.person))
    }

    fn runs(&self) -> Expr {
        self.naming("owner_id").or(self.naming("person_id"))
    }

    fn run_ids(&self) -> SelectStatement {
        work::runs::of_team(self.grant.team())
            .filter(self.runs())
            .select_only()
            .column(runs::Column::Id)
            .into_query()
    }

    async fn has<E: EntityTrait>(&self, wanted: Expr) -> Result<bool> {
        let found = E::find()
            .filter(wanted)
            .select_only()
            .expr(Expr::value(true));
        Ok(found
            .into_tuple::<bool>()
            .one(self.grant.db())
            .await?
            .is_some())
    }

    pub async fn has_anything(&self) -> Result<bool> {
        Ok(self.has::<members::Entity>(self.naming("user_id")).await?
            || self.has::<runs::Entity>(self.runs()).await?
            || self
                .has::<memories::Entity>(self.naming("person_id"))
                .await?
            || self
                .has::<file_revisions::Entity>(self.naming("person_id"))
                .await?)
    }

    /// Those that the team's agents saved for everybody while they worked for the person.
    pub async fn shared_memories(&self) -> Result<u64> {
        let shared = memories::Entity::find()
            .filter(memories::Column::TeamId.eq(self.grant.team()))
            .filter(memories::Column::PersonId.is_null());
        Ok(shared
            .filter(memories::Column::RunId.in_subquery(self.run_ids()))
            .count(self.grant.db())
            .await?)
    }

    /// It holds the installation's lock too, under which the erasure's counts are kept.
    async fn begin(&self) -> Result<Commit> {
        let both = [TeamId::INSTALLATION, self.grant.team()];
        let commit = Commit::across(&self.grant.within(TeamId::INSTALLATION), both).await?;
        let team = people::teams::row(&commit, self.grant.team()).await?;
        if team.hold {
            Err(on_hold(&team))
        } else {
            Ok(commit)
        }
    }

    #[expect(
        clippy::disallowed_methods,
        reason = "the erasure was recorded when it began"
    )]
    async fn finish(&self, commit: Commit, kind: Option<PersonalData>, count: u64) -> Result<()> {
        if let Some(kind) = kind
            && let Some(mut erasure) = erased_people::Entity::find_by_id(self.person)
                .one(&commit)
                .await?
        {
            *erasure.erased.0.entry(kind).or_default() += count;
            commit.save(erasure).await?;
        }
        commit.finish_bookkeeping().await
    }

    /// Stops their runs, other people's in their conversations, and the trials that would copy their words. Says
    /// whether any has yet to end.
    pub async fn stop_runs(&self) -> Result<bool> {
        let in_their_conversation = conversations::Entity::find()
            .filter(
                Expr::col(conversations::Column::Id.as_column_ref())
                    .equals(runs::Column::ConversationId.as_column_ref()),
            )
            .filter(conversations::Column::OwnerId.eq(self.person));
        let theirs = self
            .runs()
            .or(Expr::exists(in_their_conversation.into_query()));
        let unfinished = runs::Column::TeamId
            .eq(self.grant.team())
            .and(runs::Column::FinishedAt.is_null());
        let checked = stored_checks::Entity::find().filter(self.naming("person_id"));
        let checked = checked
            .select_only()
            .column(stored_checks::Column::AgentId)
            .into_query();
        let copying = trials::using(self.grant.team(), self.run_ids(), checked);
        if !self
            .has::<runs::Entity>(unfinished.and(theirs.clone()))
            .await?
            && copying.clone().one(self.grant.db()).await?.is_none()
        {
            return Ok(false);
        }
        let reason = "A person whom it concerns is being erased.";
        let mut commit = self.begin().await?;
        trials::stop_all(&mut commit, copying, reason).await?;
        control::stop_where(&mut commit, self.grant.team(), theirs, reason).await?;
        self.finish(commit, None, 0).await?;
        Ok(true)
    }

    pub async fn erase(&self, email: &str) -> Result<()> {
        use PersonalData::{Invitations, Memories, PersonalFiles, Proposals, Schedules};

        self.erase_checks().await?;
        self.erase_files().await?;
        let of_alerts = self.conversations_of_shared_alerts().await?;
        self.erase_runs(&of_alerts).await?;
        self.erase_conversations(&of_alerts).await?;
        self.erase_messages().await?;
        let of_team = || Expr::col("team_id").eq(self.grant.team());
        let own_schedules = self
            .naming("owner_id")
            .and(schedules::Column::Kind.eq(TriggerKind::Schedule));
        self.delete::<schedules::Entity>(Some(Schedules), own_schedules)
            .await?;
        self.delete::<memories::Entity>(Some(Memories), self.naming("person_id"))
            .await?;
        self.delete::<file_revisions::Entity>(Some(PersonalFiles), self.naming("person_id"))
            .await?;
        self.delete::<proposals::Entity>(Some(Proposals), self.naming("person_id"))
            .await?;
        self.delete::<invitations::Entity>(
            Some(Invitations),
            of_team().and(invitations::Column::Email.eq(email)),
        )
        .await?;
        self.delete::<prompts::Entity>(None, self.naming("person_id"))
            .await?;
        self.delete::<slack_exchanges::Entity>(None, self.naming("person_id"))
            .await?;
        self.delete::<budgets::Entity>(None, self.naming("holder_id"))
            .await?;
        self.delete::<budget_warnings::Entity>(None, self.naming("holder_id"))
            .await?;
        self.delete::<person_spend::Entity>(None, self.naming("person_id"))
            .await?;
        let warns_of_them = occurs_in(deliveries::Column::Body, &format!("for {email} is spent"))
            .and(deliveries::Column::Event.eq(BUDGET_EVENT));
        self.delete::<deliveries::Entity>(None, of_team().and(warns_of_them))
            .await?;
        while self
            .has::<audit_entries::Entity>(self.naming("texts_of"))
            .await?
        {
            let commit = self.begin().await?;
            erasing::erase_texts(
                &commit,
                erasing::some_of::<audit_entries::Entity>(self.naming("texts_of"), ROWS_PER_PIECE),
            )
            .await?;
            self.finish(commit, None, 0).await?;
        }
        erasing::finish(self.grant.platform(), self.grant.team()).await
    }

    async fn delete<E: EntityTrait>(&self, kind: Option<PersonalData>, wanted: Expr) -> Result<()> {
        while self.has::<E>(wanted.clone()).await? {
            let commit = self.begin().await?;
            let count = erasing::delete_some::<E>(&commit, wanted.clone(), ROWS_PER_PIECE).await?;
            self.finish(commit, kind, count).await?;
        }
        Ok(())
    }

    /// A check that was made from one of their runs has their message as its input.
    async fn erase_checks(&self) -> Result<()> {
        let team = self.grant.team();
        while self
            .has::<stored_checks::Entity>(self.naming("person_id"))
            .await?
        {
            let mut commit = self.begin().await?;
            let Some(check) = stored_checks::Entity::find()
                .filter(self.naming("person_id"))
                .one(&commit)
                .await?
            else {
                break;
            };
            let copies =
                trials::forget_runs_of_check(&commit, team, check.agent_id, &check.name).await?;
            erasing::queue(&commit, team, copies).await?;
            checks::remove(&mut commit, &self.grant.about(check.agent_id), check.name).await?;
            self.finish(commit, Some(PersonalData::Checks), 1).await?;
        }
        Ok(())
    }

    /// An inbound webhook runs in the name of the admin who saved it. If it is shared, its conversations are the team's.
    async fn conversations_of_shared_alerts(&self) -> Result<HashSet<ConversationId>> {
        let shared = conversations::Entity::find()
            .filter(self.naming("owner_id"))
            .filter(conversations::Column::Shared.eq(true));
        let first_turns = runs::Entity::find()
            .filter(
                runs::Column::ConversationId.in_subquery(
                    shared
                        .select_only()
                        .column(conversations::Column::Id)
                        .into_query(),
                ),
            )
            .filter(
                runs::Column::ParentRunId
                    .is_null()
                    .and(runs::Column::Turn.eq(1)),
            );
        let first_turns: Vec<(ConversationId, AsJson<Assignment>)> = first_turns
            .select_only()
            .columns([runs::Column::ConversationId, runs::Column::Assignment])
            .into_tuple()
            .all(self.grant.db())
            .await?;
        Ok(first_turns
            .into_iter()
            .filter(|(_, assignment)| is_of_alert(assignment))
            .map(|(id, _)| id)
            .collect())
    }

    /// Also their turns in other people's conversations. The rows stay, with their statuses and costs.
    async fn erase_runs(&self, of_alerts: &HashSet<ConversationId>) -> Result<()> {
        use runs::Column::{ConversationId, Error, Id, IdempotencyKey, Output, Request};
        let with_text = || {
            Request
                .is_not_null()
                .or(Output.is_not_null())
                .or(Error.is_not_null())
                .or(IdempotencyKey.is_not_null())
        };
        let left = work::runs::of_team(self.grant.team())
            .filter(self.runs())
            .filter(with_text());
        let left: Vec<(RunId, _, _)> = left
            .select_only()
            .columns([Id, ConversationId, runs::Column::Assignment])
            .into_tuple()
            .all(self.grant.db())
            .await?;
        let (kept, left): (Vec<_>, Vec<_>) =
            left.into_iter().partition(|(_, conversation, assignment)| {
                of_alerts.contains(conversation) && is_of_alert(assignment)
            });
        for (run, conversation, _) in kept {
            let commit = self.begin().await?;
            redacting::address(&commit, self.grant.team(), run).await?;
            self.finish(commit, None, 0).await?;
            self.forget(conversation);
        }
        for piece in left.chunks(RUNS_PER_PIECE as usize) {
            let ids = Vec::from_iter(piece.iter().map(|(id, ..)| *id));
            let mut is_done = false;
            while !is_done {
                let commit = self.begin().await?;
                let count = runs::Entity::find()
                    .filter(Id.is_in(ids.clone()))
                    .filter(with_text())
                    .count(&commit)
                    .await?;
                is_done = erasing::erase_some_of(&commit, self.grant.team(), &ids).await?;
                if is_done {
                    runs::Entity::update_many()
                        .col_expr(IdempotencyKey, Expr::value(None::<String>))
                        .filter(Id.is_in(ids.clone()))
                        .exec(&commit)
                        .await?;
                }
                self.finish(commit, is_done.then_some(PersonalData::Runs), count)
                    .await?;
            }
            piece
                .iter()
                .for_each(|(_, conversation, _)| self.forget(*conversation));
        }
        Ok(())
    }

    fn forget(&self, conversation: ConversationId) {
        self.grant
            .platform()
            .per_node::<Histories>()
            .forget(conversation);
    }

    async fn erase_conversations(&self, of_alerts: &HashSet<ConversationId>) -> Result<()> {
        let theirs = conversations::Entity::find().filter(self.naming("owner_id"));
        let mut theirs: Vec<ConversationId> = theirs
            .select_only()
            .column(conversations::Column::Id)
            .into_tuple()
            .all(self.grant.db())
            .await?;
        theirs.retain(|id| !of_alerts.contains(id));
        for ids in theirs.chunks(ROWS_PER_PIECE as usize) {
            let commit = self.begin().await?;
            erasing::queue(&commit, self.grant.team(), ids.to_vec()).await?;
            let deleted = conversations::Entity::delete_many()
                .filter(conversations::Column::Id.is_in(ids.to_vec()))
                .exec(&commit)
                .await?;
            self.finish(
                commit,
                Some(PersonalData::Conversations),
                deleted.rows_affected,
            )
            .await?;
        }
        Ok(())
    }

    /// What they wrote into other people's runs: steering messages, and the reasons for their decisions.
    async fn erase_messages(&self) -> Result<()> {
        let sent = inbox_messages::Entity::find().filter(self.naming("sender_id"));
        for inbox_messages::Model { run_id, seq, .. } in sent.all(self.grant.db()).await? {
            let commit = self.begin().await?;
            // Another node may be at the same work.
            let still =
                inbox_messages::Entity::find_by_id((run_id, seq)).filter(self.naming("sender_id"));
            let Some(message) = still.one(&commit).await? else {
                continue;
            };
            redacting::steering(&commit, message)
                .await?
                .into_iter()
                .for_each(|id| self.forget(id));
            self.finish(commit, Some(PersonalData::Messages), 1).await?;
        }
        let reasoned = approvals::Entity::find()
            .filter(self.naming("decided_by"))
            .filter(approvals::Column::Reason.is_not_null());
        for approvals::Model { id, .. } in reasoned.clone().all(self.grant.db()).await? {
            let commit = self.begin().await?;
            let Some(approval) = reasoned
                .clone()
                .filter(approvals::Column::Id.eq(id))
                .one(&commit)
                .await?
            else {
                continue;
            };
            self.forget(approval.conversation_id);
            // The refusal of the call quotes the reason.
            let refusals = erasing::of_runs(&[approval.run_id])
                .and(audit_entries::Column::Tool.eq(&approval.tool));
            erasing::erase_texts(&commit, refusals).await?;
            redacting::reason(&commit, approval).await?;
            self.finish(commit, Some(PersonalData::Messages), 1).await?;
        }
        Ok(())
    }

    async fn erase_files(&self) -> Result<()> {
        while self
            .has::<files::files::Entity>(self.naming("owner_id"))
            .await?
        {
            let commit = self.begin().await?;
            let some = files::files::Entity::find()
                .filter(self.naming("owner_id"))
                .limit(files::ERASED_AT_A_TIME)
                .all(&commit)
                .await?;
            for row in &some {
                files::erase(&commit, row).await?;
            }
            self.finish(commit, Some(PersonalData::Files), some.len() as u64)
                .await?;
        }
        Ok(())
    }
}

fn is_of_alert(AsJson(assignment): &AsJson<Assignment>) -> bool {
    assignment
        .trigger
        .as_ref()
        .is_some_and(|trigger| trigger.kind == TriggerKind::Webhook)
}
