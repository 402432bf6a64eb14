//! Reserving a model call's tokens and cost before it is made, so that calls in parallel can't spend the same balance.

use sea_orm::sea_query::{Expr, ExprTrait};
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QuerySelect};

use super::Journal;
use crate::Result;
use crate::agents::snapshot::Snapshot;
use crate::kernel::commit::Commit;
use crate::kernel::store::dialect::total;
use crate::model::ids::{RunId, TrialId};
use crate::model::money::tariff::Tariff;
use crate::model::money::{Money, Payer};
use crate::model::runs::{Exhaustion, InTrial, RunStatus};
use crate::model::tables::runs::{self, Column};
use crate::model::time::Time;
use crate::resources::caps::payers_above_agents;
use crate::work::budgets::operator;
use crate::work::spend;

/// A call with less room than this could say nothing useful.
const MIN_OUTPUT: u64 = 16;
/// A call waits for others to settle sooner than have them squeeze its output below this.
const FAIR_OUTPUT: u64 = 4096;
/// What a call reserves at most, unless its agent has a cap of its own.
const USUAL_OUTPUT: u64 = 32_000;

pub enum Allowance {
    Reserved {
        max_output: u64,
        /// The budget that holds the output to `max_output`, if one does.
        squeezed_by: Option<Exhaustion>,
        /// There is unlikely to be enough for more than one further call.
        nearly_spent: bool,
    },
    /// Other calls in flight hold what this one needs. They will give most of it back.
    Busy,
    Refused(Exhaustion),
}

pub struct Budgets(Vec<Cap>);

struct Cap {
    limit: Limit,
    scope: Scope,
    /// Completes "Stopped at …".
    name: String,
    shared: bool,
}

#[derive(Clone, Copy)]
enum Limit {
    Tokens(u64),
    Cost(Money),
}

#[derive(Clone, Copy)]
enum Scope {
    RunAndChildren(RunId),
    Trial(TrialId),
    /// From a day on.
    Period(Payer, Time),
}

/// Reserves for a call with about `input` tokens. Whatever was staged must be committed, so that it counts.
#[expect(
    clippy::disallowed_methods,
    reason = "the call that follows is recorded, with what it really cost"
)]
pub async fn reserve(
    journal: &mut Journal,
    budgets: &Budgets,
    snapshot: &Snapshot,
    model: &str,
    input: u64,
) -> Result<Allowance> {
    let Budgets(caps) = budgets;
    let price = snapshot.tariff(model, input, journal.now());
    if let (None, Some(cap)) = (
        &price,
        caps.iter().find(|cap| matches!(cap.limit, Limit::Cost(_))),
    ) {
        let reason = format!(
            "The model {model} has no price, so it can't be used under {}. An admin can set one.",
            cap.name
        );
        return Ok(Allowance::Refused(Exhaustion {
            reason,
            shared: false,
            outlasts_run: true,
        }));
    }
    let price = price.unwrap_or_default();

    let commit = journal.lease.begin(&journal.platform).await?;
    let wanted = snapshot
        .agent
        .tuning
        .max_output_tokens
        .unwrap_or(USUAL_OUTPUT);
    let fair = Ord::min(FAIR_OUTPUT, wanted);
    let mut max_output = wanted;
    let mut squeezed_by = None;
    let mut nearly_spent = false;
    let mut busy = false;
    for cap in caps {
        let balance = balance(journal, &commit, cap).await?;
        let room = |used: i64, input: u64| cap.room(&price, used, input);
        let affordable = room(balance.spent, input);
        if affordable < MIN_OUTPUT {
            return Ok(Allowance::Refused(cap.exhausted()));
        }
        let share = (affordable / (balance.others + 1).unsigned_abs()).clamp(fair, wanted);
        let granted = Ord::min(
            room(balance.spent.saturating_add(balance.reserved), input),
            share,
        );
        busy |= granted < Ord::min(affordable, fair);
        nearly_spent |= room(balance.spent, input.saturating_mul(5) / 2) < MIN_OUTPUT;
        if granted < max_output {
            (max_output, squeezed_by) = (granted, (granted == affordable).then(|| cap.exhausted()));
        }
    }
    if busy {
        return Ok(Allowance::Busy);
    }
    let tokens = (input + max_output).cast_signed();
    let cost = price.at_most(input, max_output);
    let reserved =
        runs::Entity::update_many().col_expr(Column::ReservedTokens, Expr::value(tokens));
    reserved
        .col_expr(Column::ReservedCost, Expr::value(cost))
        .filter(Column::Id.eq(journal.id()))
        .exec(&commit)
        .await?;
    commit.finish_bookkeeping().await?;
    (journal.row.reserved_tokens, journal.row.reserved_cost) = (tokens, cost);
    Ok(Allowance::Reserved {
        max_output,
        squeezed_by,
        nearly_spent,
    })
}

/// The budgets that this run's calls draw on, if there are any.
pub async fn budgets(journal: &Journal, own: &Snapshot) -> Result<Option<Budgets>> {
    // Those that the parent shares come first, so that one of them is named if several are spent.
    let mut caps = Vec::from_iter(
        journal
            .assignment()
            .in_trial
            .as_deref()
            .and_then(cap_of_trial),
    );
    if let Some((agent, run)) = journal.row.parent_agent_id.zip(journal.row.parent_run_id) {
        let parent = journal.snapshot_of(agent, own.revision).await?;
        caps.extend(caps_of(&parent, run, journal.now(), true));
    }
    for payer in payers_above_agents(journal.row.person_id) {
        caps.extend(period_caps(own, payer, journal.now(), true));
    }
    caps.extend(caps_of(own, journal.id(), journal.now(), false));
    Ok((!caps.is_empty()).then_some(Budgets(caps)))
}

async fn balance(journal: &Journal, commit: &Commit, cap: &Cap) -> Result<Balance> {
    let (used, reserved) = match cap.limit {
        Limit::Tokens(_) => (
            Expr::col(Column::InputTokens).add(Expr::col(Column::OutputTokens)),
            Column::ReservedTokens,
        ),
        Limit::Cost(_) => (Expr::col(Column::Cost), Column::ReservedCost),
    };
    let of_team = || super::of_team(journal.team());
    let drawing = match cap.scope {
        Scope::RunAndChildren(run) => {
            of_team().filter(Column::Id.eq(run).or(Column::ParentRunId.eq(run)))
        }
        Scope::Trial(trial) => of_team().filter(Column::TrialId.eq(trial)),
        Scope::Period(Payer::Installation, _) => {
            operator::lock_installations(commit).await?;
            runs::Entity::find()
        }
        Scope::Period(Payer::Operator | Payer::Team, _) => of_team(),
        Scope::Period(Payer::Agent(agent), _) => of_team().filter(
            Column::AgentId
                .eq(agent)
                .or(Column::ParentAgentId.eq(agent)),
        ),
        Scope::Period(Payer::Person(person), _) => of_team().filter(Column::PersonId.eq(person)),
    };
    let runs = || drawing.clone().select_only();
    // Read before what is spent. Another team's call may settle in between, and then counts twice rather than never.
    let others = runs()
        .filter(Column::FinishedAt.is_null())
        .filter(Column::Id.ne(journal.id()));
    let working = Expr::case(Column::Status.eq(RunStatus::Waiting), 0).finally(1);
    let held = others
        .expr(total(Expr::col(reserved)))
        .expr(total(working))
        .into_tuple()
        .one(commit)
        .await?;
    let (reserved, others) = held.unwrap_or_default();
    let spent = match cap.scope {
        Scope::RunAndChildren(_) | Scope::Trial(_) => runs()
            .expr(total(used))
            .into_tuple()
            .one(commit)
            .await?
            .unwrap_or_default(),
        Scope::Period(payer, start) => {
            spend::since(commit, journal.team(), payer, start)
                .await?
                .cost
                .0
        }
    };
    Ok(Balance {
        spent,
        reserved,
        others,
    })
}

/// In tokens or micro-dollars, as the cap is.
struct Balance {
    spent: i64,
    reserved: i64,
    /// How many other runs are drawing on it.
    others: i64,
}

impl Cap {
    /// How many output tokens fit in what is left once `used` and the input are taken out.
    fn room(&self, price: &Tariff, used: i64, input: u64) -> u64 {
        match self.limit {
            Limit::Tokens(most) => most
                .saturating_sub(used.unsigned_abs())
                .saturating_sub(input),
            Limit::Cost(most) => {
                let left = most - Money(used) - price.at_most(input, 0);
                if left < Money(0) {
                    0
                } else {
                    price.output_for(left)
                }
            }
        }
    }

    fn exhausted(&self) -> Exhaustion {
        Exhaustion {
            reason: format!("Stopped at {}.", self.name),
            shared: self.shared,
            outlasts_run: !matches!(self.scope, Scope::RunAndChildren(_)),
        }
    }
}

fn cap_of_trial(trial: &InTrial) -> Option<Cap> {
    let most = trial.max_cost?;
    Some(Cap {
        limit: Limit::Cost(most),
        scope: Scope::Trial(trial.id),
        name: format!("the cost cap of {most} for the replay"),
        shared: true,
    })
}

fn caps_of(snapshot: &Snapshot, run: RunId, now: Time, shared: bool) -> impl Iterator<Item = Cap> {
    let agent = &snapshot.agent.name;
    let limits = &snapshot.agent.limits;
    let tokens = limits.max_tokens.map(|most| {
        (
            Limit::Tokens(most),
            format!("the limit of {most} tokens (max_tokens)"),
        )
    });
    let cost = limits.max_cost_usd.map(|most| {
        (
            Limit::Cost(most),
            format!("the cost limit of {most} (max_cost_usd)"),
        )
    });
    let per_run = tokens
        .into_iter()
        .chain(cost)
        .map(move |(limit, name)| Cap {
            limit,
            scope: Scope::RunAndChildren(run),
            name: format!("{name} for a run of {agent}"),
            shared,
        });
    per_run.chain(period_caps(
        snapshot,
        Payer::Agent(snapshot.agent.id),
        now,
        shared,
    ))
}

fn period_caps(
    snapshot: &Snapshot,
    payer: Payer,
    now: Time,
    shared: bool,
) -> impl Iterator<Item = Cap> {
    snapshot
        .team
        .caps
        .binding(payer)
        .each()
        .map(move |(period, most)| {
            let amount = match payer {
                // Its size would tell of other teams.
                Payer::Installation => "of the installation".to_owned(),
                Payer::Operator => format!("of {most} that an operator has set for the team"),
                Payer::Team => format!("of {most} for the team"),
                Payer::Agent(_) => format!("of {most} for {}", snapshot.agent.name),
                Payer::Person(_) => format!("of {most} for the person whom this run is for"),
            };
            Cap {
                limit: Limit::Cost(most),
                scope: Scope::Period(payer, period.start(now)),
                name: format!("the {period} cost budget {amount}"),
                shared,
            }
        })
}
