//! Beginning a trial, and starting its items' runs a few at a time.

use sea_orm::sea_query::Expr;
use sea_orm::{ColumnTrait, EntityTrait, PaginatorTrait, QueryFilter, QueryOrder};

use super::findings::Findings;
use super::rows::{self, ERASED, TrialKind, TrialStatus, trial_items, trials};
use crate::agents::drafts::{self, Whole, frozen_drafts};
use crate::agents::parts::Parts;
use crate::kernel::access::Grant;
use crate::kernel::commit::Commit;
use crate::kernel::store::{self, SameKey};
use crate::model::agents::Agent;
use crate::model::audit::Event;
use crate::model::audit::details::RunOrigin;
use crate::model::columns::AsJson;
use crate::model::ids::{RunId, TrialId, UserId};
use crate::model::money::Money;
use crate::model::people::Role;
use crate::model::runs::{Assignment, InTrial, Isolation, PastRun};
use crate::model::tables::{members, runs};
use crate::model::text::Name;
use crate::model::transcript::Content;
use crate::people::accounts;
use crate::work::checks::{self, Expectation};
use crate::work::conversations;
use crate::work::runs::new_row;
use crate::work::runs::{items, trigger};
use crate::{Error, Result};

/// However high the agent's `max_parallel` is, so that a trial leaves the provider's rate limit to live runs.
const MOST_AT_ONCE: u64 = 16;
const MAX_TRIALS_AT_WORK: u64 = 4;

pub(super) struct NewTrial {
    pub kind: TrialKind,
    /// What is laid over the live agent.
    pub parts: Parts,
    pub edition: String,
    pub max_cost: Option<Money>,
    pub items: Vec<NewItem>,
}

pub(super) struct NewItem {
    pub past: Option<RunId>,
    pub check: Option<(Name, Expectation)>,
    pub request: Option<String>,
}

pub(super) async fn begin(
    commit: &mut Commit,
    grant: &Grant,
    agent: &str,
    new: NewTrial,
) -> Result<TrialId> {
    let live = Whole::named(commit, grant, agent).await?;
    live.agent.must_be_able_to_run()?;
    let tried = live.with(commit, &new.parts).await?.agent;
    let at_work = trials::Entity::find()
        .filter(trials::Column::TeamId.eq(grant.team()))
        .filter(trials::Column::FinishedAt.is_null());
    if at_work.count(commit).await? >= MAX_TRIALS_AT_WORK {
        let detail = format!(
            "The team has {MAX_TRIALS_AT_WORK} replays or check runs at work. Wait for one, or stop it."
        );
        return Err(Error::conflict("too_many", detail));
    }
    let trial = trials::Model {
        id: TrialId::generate(),
        team_id: grant.team(),
        agent_id: tried.id,
        agent: tried.name,
        kind: new.kind,
        status: TrialStatus::Running,
        uses_draft: !new.parts.is_empty(),
        edition: new.edition,
        max_cost: new.max_cost,
        max_parallel: tried.limits.max_parallel.min(MOST_AT_ONCE).cast_signed(),
        owner_id: grant.author.actor.id.unwrap_or_default(),
        stopped_because: None,
        created_at: commit.now,
        finished_at: None,
    };
    let id = trial.id;
    commit.record(
        grant,
        Event::TrialStarted {
            trial_id: id,
            kind: new.kind.as_str(),
            items: new.items.len(),
            draft_digest: trial.uses_draft.then(|| drafts::digest(grant, &new.parts)),
            max_cost_micros: new.max_cost.map(|cost| cost.0),
        },
    );
    commit.insert(trial.clone()).await?;
    commit
        .insert(frozen_drafts::Model {
            trial_id: id,
            team_id: grant.team(),
            parts: AsJson(new.parts),
        })
        .await?;
    let items = new.items.into_iter().zip(1..).map(|(item, number)| {
        let (check_name, expect) = item.check.unzip();
        trial_items::Model {
            trial_id: id,
            number,
            team_id: grant.team(),
            past_run_id: item.past,
            check_name,
            expect: expect.map(AsJson),
            run_id: None,
            has_ended: false,
            findings: AsJson(Findings {
                request: item.request,
                ..Findings::default()
            }),
        }
    });
    store::insert(commit, Vec::from_iter(items), SameKey::Fail).await?;
    advance(commit, trial).await?;
    Ok(id)
}

/// Starts as many items as there is room for, and ends the trial once none is left.
pub(super) async fn advance(commit: &mut Commit, mut trial: trials::Model) -> Result<()> {
    use trial_items::Column;
    let open = || rows::items_of(trial.id).filter(Column::HasEnded.eq(false));
    if trial.stopped_because.is_some() {
        trial_items::Entity::update_many()
            .col_expr(Column::HasEnded, Expr::value(true))
            .filter(Column::TrialId.eq(trial.id))
            .filter(Column::RunId.is_null())
            .exec(commit)
            .await?;
    }
    let mut at_work = open()
        .filter(Column::RunId.is_not_null())
        .count(commit)
        .await?
        .cast_signed();
    while at_work < trial.max_parallel
        && let Some(mut item) = open()
            .filter(Column::RunId.is_null())
            .order_by_asc(Column::Number)
            .one(commit)
            .await?
    {
        match start(commit, &trial, &mut item).await? {
            Ok(run) => {
                item.run_id = Some(run);
                at_work += 1;
            }
            Err(why) => {
                item.findings.0.skipped = Some(why);
                item.has_ended = true;
            }
        }
        commit.save(item).await?;
    }
    if at_work == 0 {
        trial.finished_at = Some(commit.now);
        trial.status = match trial.stopped_because {
            Some(_) => TrialStatus::Cancelled,
            None => TrialStatus::Completed,
        };
        let grant = commit
            .platform
            .on_own_account(trial.team_id)?
            .about(trial.agent_id);
        commit.record(
            &grant,
            Event::TrialFinished {
                trial_id: trial.id,
                stopped_because: trial.stopped_because.as_deref(),
            },
        );
        frozen_drafts::Entity::delete_by_id(trial.id)
            .exec(commit)
            .await?;
    }
    commit.save(trial).await
}

/// Queues the item's run, or says why it has none.
async fn start(
    commit: &mut Commit,
    trial: &trials::Model,
    item: &mut trial_items::Model,
) -> Result<Result<RunId, String>> {
    let past = past_of(commit, item).await?;
    if past.is_none() && item.check_name.is_some() {
        // It takes nothing from that run, so an erasure that is still under way must pass it by.
        item.past_run_id = None;
    }
    let input = match (&item.check_name, &past) {
        (Some(name), _) => checks::find(commit, trial.agent_id, name)
            .await?
            .map(|check| check.input.into())
            .ok_or("The check was deleted."),
        (None, Some(past)) => items::input(commit, trial.team_id, past.id)
            .await?
            .ok_or(ERASED),
        (None, None) => Err(ERASED),
    };
    let input = match input {
        Ok(input) => input,
        Err(why) => return Ok(Err(why.to_owned())),
    };
    let starter = Some(UserId(trial.owner_id));
    let mut person = past.as_ref().map_or(starter, |past| past.person_id);
    if !may_run(commit, trial, person).await? {
        if item.check_name.is_none() {
            return Ok(Err(
                "The person it was for may no longer run this team's agents.".to_owned(),
            ));
        }
        // A check must not fail for good because somebody has left. It then runs for nobody.
        person = None;
    }
    let live = Whole::named(
        commit,
        &commit.platform.on_own_account(trial.team_id)?,
        &trial.agent,
    )
    .await?;
    let tried = match live
        .with(commit, &drafts::frozen_parts(commit, trial.id).await?)
        .await
    {
        Ok(tried) => tried.agent,
        Err(error) if error.is_ours() => return Err(error),
        Err(unfit) => return Ok(Err(unfit.detail)),
    };
    let assignment = Assignment {
        in_trial: Some(Box::new(InTrial {
            past: past.as_ref().map(|past| PastRun {
                id: past.id,
                conversation: past.conversation_id,
                turn: past.turn,
            }),
            ..place_of(trial, item.number)
        })),
        ..assignment(past.map(|past| past.assignment.0), &live.agent, &tried)
    };
    let mut row = new_row::blank(&tried, trial.owner_id, commit.now, assignment);
    row.person_id = person;
    row.request = item.findings.0.request.clone();
    Ok(Ok(queue(commit, row, input).await?))
}

pub(super) fn place_of(trial: &trials::Model, item: i64) -> InTrial {
    InTrial {
        id: trial.id,
        agent: trial.agent_id,
        item,
        max_cost: trial.max_cost,
        past: None,
        is_judge: false,
    }
}

/// The run has no conversation that anybody could list or continue, so only admins and auditors see it.
pub(super) async fn queue(commit: &mut Commit, row: runs::Model, input: Content) -> Result<RunId> {
    let trial_id = row
        .trial_id
        .ok_or_else(|| Error::internal("the run is of no trial"))?;
    let origin = RunOrigin::Trial {
        trial_id,
        replays: row.assignment.0.past().map(|past| past.id),
    };
    let mut grant = commit
        .platform
        .on_own_account(row.team_id)?
        .about(row.agent_id);
    grant.author.on_behalf_of = row.person_id;
    Ok(trigger::queue(commit, &grant, row, input, origin).await?.id)
}

/// Unless its conversation was deleted or has expired.
async fn past_of(commit: &Commit, item: &trial_items::Model) -> Result<Option<runs::Model>> {
    let Some(id) = item.past_run_id else {
        return Ok(None);
    };
    let Some(run) = runs::Entity::find_by_id(id).one(commit).await? else {
        return Ok(None);
    };
    Ok(
        conversations::find(commit, item.team_id, run.conversation_id)
            .await?
            .map(|_| run),
    )
}

async fn may_run(commit: &Commit, trial: &trials::Model, person: Option<UserId>) -> Result<bool> {
    let Some(person) = person else {
        return Ok(true);
    };
    let member = members::Entity::find_by_id((trial.team_id, person))
        .one(commit)
        .await?;
    Ok(member.is_some_and(|member| member.role != Role::Auditor)
        && accounts::by_id(commit, person).await?.disabled_by.is_none())
}

/// What the past run was asked to do, but for what came from the agent's own settings, which are being tried.
fn assignment(past: Option<Assignment>, live: &Agent, tried: &Agent) -> Assignment {
    let own_repository = tried.repository.clone();
    let Some(mut past) = past else {
        return Assignment {
            read_only: tried.profile.is_read_only(),
            repository: own_repository,
            ..Assignment::default()
        };
    };
    let mut was_made_read_only = past.read_only && !live.profile.is_read_only();
    if let Some(task) = &mut past.task {
        was_made_read_only |= task
            .parent
            .as_ref()
            .is_some_and(|(_, profile, _)| profile.is_read_only());
        // It has no parent now, in whose directory or away from whose node it could work.
        if task.isolation != Isolation::Fork {
            task.isolation = Isolation::Worktree;
        }
    }
    Assignment {
        read_only: was_made_read_only || tried.profile.is_read_only(),
        repository: if past.repository == live.repository {
            own_repository
        } else {
            past.repository
        },
        draft_of: None,
        ..past
    }
}
