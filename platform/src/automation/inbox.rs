//! The inbox: what runs that nobody watched came to. A notice is private like its conversation.

use sea_orm::sea_query::{Expr, ExprTrait};
use sea_orm::{ColumnTrait, Condition, EntityTrait, QueryFilter, QuerySelect, QueryTrait, Select};
use serde::{Deserialize, Serialize};
use serde_json::json;
use utoipa::{IntoParams, ToSchema};
use uuid::Uuid;

use self::notices::{Column, Entity, Model};
use crate::agents::workspace::proposals;
use crate::automation::budget_warnings;
use crate::automation::schedules::heartbeat;
use crate::automation::webhooks::{Announcement, Topic};
use crate::kernel::access::{Action, Grant};
use crate::kernel::commit::Commit;
use crate::kernel::effect::{Effect, PendingWrite};
use crate::model::audit::Event;
use crate::model::columns::table;
use crate::model::ids::{ConversationId, NoticeId, RunId, TeamId};
use crate::model::page::{Page, Paging};
use crate::model::runs::{RunStatus, TriggerKind};
use crate::model::tables::members;
use crate::model::text::{self, Name};
use crate::model::time::{DAY, Time};
use crate::work::approvals::{self, Approval};
use crate::work::conversations;
use crate::work::runs::{Conclusion, Journal, Run};
use crate::{Access, Error, Result, people};

/// The run has the rest.
const MAX_BODY_CHARS: usize = 20_000;

table!(notices "notices" { id: NoticeId } {
    pub team_id: TeamId,
    pub agent: Name,
    pub owner_id: Uuid,
    pub run_id: RunId,
    pub conversation_id: ConversationId,
    pub kind: TriggerKind,
    pub title: String,
    pub body: String,
    pub digest: String,
    pub failed: bool,
    pub read: bool,
    pub created_at: Time,
});

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Notice {
    pub id: NoticeId,
    pub agent: Name,
    /// What started the run.
    pub kind: TriggerKind,
    pub title: String,
    /// The run's last reply, or why it failed.
    pub body: String,
    pub failed: bool,
    pub read: bool,
    pub run_id: RunId,
    pub conversation_id: ConversationId,
    pub created_at: Time,
}

impl From<Model> for Notice {
    fn from(
        Model {
            id,
            agent,
            kind,
            title,
            body,
            failed,
            read,
            run_id,
            conversation_id,
            created_at,
            ..
        }: Model,
    ) -> Self {
        Self {
            id,
            agent,
            kind,
            title,
            body,
            failed,
            read,
            run_id,
            conversation_id,
            created_at,
        }
    }
}

#[derive(Clone, Debug, Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct NoticeFilter {
    pub read: Option<bool>,
    /// Only those that are meant for the caller, or only the others. The result of a member's schedule is meant for
    /// that member, and all else for the admins.
    pub mine: Option<bool>,
}

fn meant_for(access: &Access, grant: &Grant) -> Expr {
    let own = Column::OwnerId.eq(access.caller().id());
    if !access.can(Action::ManageTeam) {
        return own;
    }
    let members = people::members::of_team(grant)
        .select_only()
        .column(members::Column::UserId)
        .into_query();
    own.or(Column::Kind.ne(TriggerKind::Schedule))
        .or(Column::OwnerId.not_in_subquery(members))
}

fn visible(access: &Access) -> Result<(Grant, Select<Entity>)> {
    let grant = access.on_team(Action::ViewTeam)?;
    let own = (!access.can(Action::InspectTeam)).then(|| Column::OwnerId.eq(access.caller().id()));
    let rows = Entity::find().filter(
        Condition::all()
            .add(Column::TeamId.eq(grant.team()))
            .add_option(own),
    );
    Ok((grant, rows))
}

pub async fn list(access: &Access, filter: &NoticeFilter, paging: &Paging) -> Result<Page<Notice>> {
    let (grant, rows) = visible(access)?;
    let whose = filter.mine.map(|mine| match mine {
        true => meant_for(access, &grant),
        false => meant_for(access, &grant).not(),
    });
    let rows = rows.filter(
        Condition::all()
            .add_option(filter.read.map(|read| Column::Read.eq(read)))
            .add_option(whose),
    );
    Ok(paging
        .fetch(grant.db(), rows, Column::Id, |row| row.id)
        .await?
        .map(Notice::from))
}

/// How many unread notices, budget warnings, open approvals and open proposals the caller has, counting at most a hundred of each.
pub async fn waiting(access: &Access) -> Result<usize> {
    let (grant, rows) = visible(access)?;
    let unread = rows
        .filter(Column::Read.eq(false))
        .filter(meant_for(access, &grant))
        .select_only()
        .column(Column::Id)
        .limit(100)
        .into_tuple::<NoticeId>();
    let mut count = unread.all(grant.db()).await?.len();
    let requests = approvals::list(access, &Default::default(), &Paging::default()).await?;
    count += requests
        .items
        .iter()
        .filter(|request| request.may_answer)
        .count();
    if access.can(Action::ManageTeam) || !access.can(Action::InspectTeam) {
        count += budget_warnings::list(access, &Paging::default())
            .await?
            .items
            .len();
    }
    if access.can(Action::ManageTeam) {
        count += proposals::list(access, &Default::default(), &Paging::default())
            .await?
            .items
            .len();
    }
    Ok(count)
}

pub async fn get(access: &Access, id: NoticeId) -> Result<Notice> {
    Ok(find(access, id).await?.into())
}

/// The mark is the notice's, so an admin who reads one has read it for all.
pub async fn mark(access: &Access, id: NoticeId, read: bool) -> Result<Notice> {
    let row = Model {
        read,
        ..find(access, id).await?
    };
    let (grant, _) =
        conversations::authorize(access, Action::ControlRun, row.conversation_id).await?;
    let commit = Commit::begin(&grant).await?;
    let marked = Entity::update_many().col_expr(Column::Read, read.into());
    marked.filter(Column::Id.eq(id)).exec(&commit).await?;
    commit
        .finish(
            &grant,
            Event::NoticeMarked {
                notice_id: id,
                read,
            },
        )
        .await?;
    Ok(row.into())
}

async fn find(access: &Access, id: NoticeId) -> Result<Model> {
    let (grant, rows) = visible(access)?;
    rows.filter(Column::Id.eq(id))
        .one(grant.db())
        .await?
        .ok_or_else(|| Error::not_found("notice", id))
}

/// A run whose end somebody should hear of: it failed, or nobody was watching it.
#[derive(Clone)]
pub(crate) struct Ended {
    team: TeamId,
    run: Run,
    failed: bool,
    body: String,
}

/// What is to be told of a run that ends so, if anything.
pub fn notice_of_end(journal: &Journal, conclusion: &Conclusion) -> Option<Effect> {
    let kind = journal
        .assignment()
        .trigger
        .as_ref()
        .map(|trigger| trigger.kind);
    let output = conclusion.output.as_deref();
    let body = match conclusion.status {
        _ if journal.parent().is_some() => None,
        RunStatus::Failed => conclusion.error.as_deref(),
        RunStatus::Completed if kind == Some(TriggerKind::Heartbeat) => {
            output.filter(|said| !heartbeat::is_quiet(said))
        }
        RunStatus::Completed => kind.and(output),
        _ => None,
    };
    let body = text::storable(text::clip(body?.trim(), MAX_BODY_CHARS));
    let failed = conclusion.status == RunStatus::Failed;
    Some(Effect::of(Ended {
        team: journal.team(),
        run: journal.run(),
        failed,
        body,
    }))
}

/// The arguments stay out of the announcement, because they may be private.
pub fn announce_approval(team: TeamId, approval: Approval) -> Effect {
    let data = json!({
        "approval_id": approval.id,
        "agent": approval.agent,
        "tool": approval.tool,
        "run_id": approval.run_id,
        "parent_run_id": approval.parent_run_id,
        "expires_at": approval.expires_at,
    });
    let headline = format!("{} asks to use {}", approval.agent, approval.tool);
    Effect::of(Announcement {
        team,
        event: Topic::Approval,
        headline,
        text: String::new(),
        page: "inbox".to_owned(),
        data,
    })
}

impl PendingWrite for Ended {
    async fn write(self, commit: &mut Commit) -> Result<()> {
        let Self {
            team,
            run,
            failed,
            body,
        } = self;
        let trigger = run.trigger.as_ref();
        if let Some(trigger) = trigger {
            let words = text::one_line(&body.to_lowercase());
            let digest = commit
                .platform
                .keys
                .digest(&format!("{} {words}", trigger.id));
            let same = Entity::find()
                .filter(Column::TeamId.eq(team))
                .filter(Column::Digest.eq(&digest));
            let today = same.filter(Column::CreatedAt.gt(commit.now.before(DAY)));
            if trigger.kind == TriggerKind::Heartbeat && today.one(commit).await?.is_some() {
                return Ok(());
            }
            let notice = Model {
                id: NoticeId::generate(),
                team_id: team,
                agent: run.agent.clone(),
                owner_id: run.owner_id,
                run_id: run.id,
                conversation_id: run.conversation_id,
                kind: trigger.kind,
                title: run
                    .alert
                    .as_ref()
                    .map_or(&trigger.name, |alert| &alert.title)
                    .clone(),
                body: body.clone(),
                digest,
                failed,
                read: false,
                created_at: commit.now,
            };
            commit.insert(notice).await?;
        }
        let what = trigger.map_or("A run", |trigger| &trigger.name);
        let (event, headline, field) = match failed {
            true => (
                Topic::Failure,
                format!("{}: {what} failed", run.agent),
                "error",
            ),
            false => (Topic::Result, format!("{}: {what}", run.agent), "output"),
        };
        let data = json!({"agent": run.agent, "run_id": run.id, "trigger": trigger, field: body});
        let announcement = Announcement {
            team,
            event,
            headline,
            text: body,
            page: format!("runs/{}", run.id),
            data,
        };
        announcement.write(commit).await
    }
}
