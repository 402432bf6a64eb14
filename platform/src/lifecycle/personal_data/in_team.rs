//! Erasing what one team has of a person. Each step finds only what is left, so it can be begun again at any point.

use sea_orm::sea_query::{Expr, ExprTrait, SelectStatement};
use sea_orm::{ColumnTrait, EntityTrait, PaginatorTrait, QueryFilter, QuerySelect, QueryTrait};

use crate::automation::budget_warnings::budget_warnings;
use crate::automation::slack::exchanges::slack_exchanges;
use crate::automation::webhooks::deliveries::{BUDGET_EVENT, deliveries};
use crate::kernel::access::Grant;
use crate::kernel::commit::Commit;
use crate::kernel::store::search::occurs_in;
use crate::lifecycle::erasing::{self, RUNS_PER_PIECE};
use crate::model::ids::{ConversationId, RunId, TeamId, UserId};
use crate::model::people::PersonalData;
use crate::model::runs::TriggerKind;
use crate::model::tables::{
    audit_entries, budgets, conversations, erased_people, file_revisions, inbox_messages,
    invitations, members, memories, person_spend, prompts, proposals, runs, schedules,
};
use crate::work::approvals::approvals;
use crate::work::checks::{self, checks as stored_checks};
use crate::work::runs::{Histories, control, redacting};
use crate::work::{files, trials};
use crate::{Platform, Result, work};

const ROWS_PER_PIECE: u64 = 64;

pub(super) struct InTeam {
    grant: Grant,
    person: UserId,
}

impl InTeam {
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
        Commit::across(
            &self.grant.within(TeamId::INSTALLATION),
            [TeamId::INSTALLATION, self.grant.team()],
        )
        .await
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

    /// Stops their runs, and other people's in their conversations. Says whether any has yet to end.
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
        if !self
            .has::<runs::Entity>(unfinished.and(theirs.clone()))
            .await?
        {
            return Ok(false);
        }
        let mut commit = self.begin().await?;
        control::stop_where(
            &mut commit,
            self.grant.team(),
            theirs,
            "The person it was for is being erased.",
        )
        .await?;
        self.finish(commit, None, 0).await?;
        Ok(true)
    }

    pub async fn erase(&self, email: &str) -> Result<()> {
        use PersonalData::{Invitations, Memories, PersonalFiles, Proposals, Schedules};

        self.erase_checks().await?;
        self.erase_files().await?;
        self.erase_runs().await?;
        self.erase_conversations().await?;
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
        let warns_of_them = occurs_in(deliveries::Column::Body, email)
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
        let made = stored_checks::Entity::find()
            .filter(stored_checks::Column::TeamId.eq(team))
            .filter(stored_checks::Column::RunId.in_subquery(self.run_ids()));
        for check in made.all(self.grant.db()).await? {
            let mut commit = self.begin().await?;
            let copies =
                trials::forget_runs_of_check(&commit, team, check.agent_id, &check.name).await?;
            erasing::queue(&commit, team, copies).await?;
            checks::remove(&mut commit, &self.grant.about(check.agent_id), check.name).await?;
            self.finish(commit, Some(PersonalData::Checks), 1).await?;
        }
        Ok(())
    }

    /// Also their turns in other people's conversations. The rows stay, with their statuses and costs.
    async fn erase_runs(&self) -> Result<()> {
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
        let left: Vec<(RunId, _)> = left
            .select_only()
            .columns([Id, ConversationId])
            .into_tuple()
            .all(self.grant.db())
            .await?;
        for piece in left.chunks(RUNS_PER_PIECE as usize) {
            let ids = Vec::from_iter(piece.iter().map(|(id, _)| *id));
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
                .for_each(|(_, conversation)| self.forget(*conversation));
        }
        Ok(())
    }

    fn forget(&self, conversation: ConversationId) {
        self.grant
            .platform()
            .per_node::<Histories>()
            .forget(conversation);
    }

    async fn erase_conversations(&self) -> Result<()> {
        let theirs = conversations::Entity::find().filter(self.naming("owner_id"));
        let theirs: Vec<ConversationId> = theirs
            .select_only()
            .column(conversations::Column::Id)
            .into_tuple()
            .all(self.grant.db())
            .await?;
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
        for message in sent.all(self.grant.db()).await? {
            let commit = self.begin().await?;
            redacting::steering(&commit, message)
                .await?
                .into_iter()
                .for_each(|id| self.forget(id));
            self.finish(commit, Some(PersonalData::Messages), 1).await?;
        }
        let reasoned = approvals::Entity::find()
            .filter(self.naming("decided_by"))
            .filter(approvals::Column::Reason.is_not_null());
        for approval in reasoned.all(self.grant.db()).await? {
            let commit = self.begin().await?;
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
