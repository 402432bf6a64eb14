//! A batch's plan: its stages, where each of their tasks stands, and what should happen next.

use delegant_platform::kernel::permit::ToolPermit;
use delegant_platform::model::report::{Report, ReportStatus};
use delegant_platform::work::runs::{EndedTask, NewTask, board};
use schemars::JsonSchema;
use serde::Deserialize;

use super::attempts::{AttemptState, Attempts};
use super::order::Order;
use super::problems::Problems;
use crate::calling::answer::ToolResult;
use crate::tool_context::{Advance, ToolContext};

const MAX_ID_CHARS: usize = 40;
const MAX_WORKERS: usize = 50;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Stage {
    /// A short name.
    pub id: String,
    #[serde(flatten)]
    pub order: Order,
    /// Up to 500.
    pub items: Option<Vec<String>>,
    pub workers: Option<usize>,
    /// Ids of earlier stages, or of tasks that have ended.
    #[serde(default)]
    pub input_from: Vec<String>,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum OnFailure {
    #[default]
    Continue,
    Stop,
}

impl Stage {
    /// How many tasks it has.
    pub fn size(&self) -> usize {
        self.workers
            .or(self.items.as_ref().map(Vec::len))
            .unwrap_or(1)
    }

    /// About how long its tasks' first messages are together.
    pub fn bytes(&self, context: &ToolContext<'_>, all: &[Self]) -> usize {
        let reports_from = |id: &String| {
            all.iter()
                .find(|stage| stage.id == *id)
                .map_or(1, Self::size)
        };
        let reports = self
            .input_from
            .iter()
            .map(reports_from)
            .fold(0, usize::saturating_add)
            .min(u32::MAX as usize);
        let items: usize = self.items.iter().flatten().map(String::len).sum();
        let uses_of_item = self.order.prompt.matches("{item}").count().max(1);
        let prompts = self
            .order
            .bytes(context, reports, self.size().max(1))
            .saturating_mul(self.size());
        prompts.saturating_add(items.saturating_mul(uses_of_item))
    }

    pub fn check(&self, context: &ToolContext<'_>, permit: &ToolPermit, problems: &mut Problems) {
        self.order
            .check(context, permit, &self.order.prompt, problems);
        let fault = match (&self.items, self.workers) {
            _ if !(1..=MAX_ID_CHARS).contains(&self.id.chars().count()) => {
                format!("an id of 1 to {MAX_ID_CHARS} characters")
            }
            (Some(items), _) if !(1..=board::MAX_ITEMS).contains(&items.len()) => {
                format!("1 to {} items", board::MAX_ITEMS)
            }
            (_, Some(workers)) if !(1..=MAX_WORKERS).contains(&workers) => {
                format!("1 to {MAX_WORKERS} workers")
            }
            (None, Some(_)) => "items for its workers".to_owned(),
            // A second attempt would find the first one's items claimed, and look complete without having done them.
            (_, Some(_)) if self.order.retries > 0 => "workers or retries, not both".to_owned(),
            (Some(items), Some(_)) => {
                return board::check(items).unwrap_or_else(|unfit| problems.note(unfit));
            }
            _ => return,
        };
        problems.add(format!("A stage has {fault}."));
    }
}

pub struct Plan<'a> {
    context: &'a ToolContext<'a>,
    permit: &'a ToolPermit,
    description: &'a str,
    pub stages: Vec<Planned<'a>>,
    /// A task has failed and the policy is to stop.
    pub is_stopped: bool,
}

pub struct Planned<'a> {
    pub stage: &'a Stage,
    pub first_slot: u32,
    pub tasks: Vec<AttemptState>,
    /// Why its tasks can't start, if the link is gone.
    pub refusal: Option<String>,
}

impl Planned<'_> {
    fn has_ended(&self) -> bool {
        self.tasks
            .iter()
            .all(|task| matches!(task, AttemptState::Ended(_) | AttemptState::Barred))
    }

    fn ended<'a>(&self, context: &ToolContext<'a>) -> impl Iterator<Item = &'a EndedTask> {
        self.tasks.iter().filter_map(|task| match task {
            AttemptState::Ended(id) => context.ended_tasks.get(id),
            _ => None,
        })
    }

    pub fn reports<'a>(&self, context: &ToolContext<'a>) -> impl Iterator<Item = &'a Report> {
        self.ended(context).map(|task| &task.report)
    }
}

impl<'a> Plan<'a> {
    pub fn new(
        context: &'a ToolContext<'a>,
        permit: &'a ToolPermit,
        description: &'a str,
        stages: &'a [Stage],
        policy: OnFailure,
    ) -> Self {
        let attempts = Attempts::by_slot(context, permit.call());
        let survey = |is_stopped: bool| {
            let mut next_slot = 0;
            let none = Attempts::default();
            let plan = |stage: &'a Stage| {
                let first_slot = next_slot;
                let refusal = stage
                    .order
                    .authorize(context, permit)
                    .err()
                    .map(|error| error.to_string());
                next_slot += stage.size() as u32;
                let may_start = !is_stopped && !context.is_closing && refusal.is_none();
                let standing = |slot| {
                    attempts.get(&slot).unwrap_or(&none).standing(
                        context,
                        stage.order.retries,
                        may_start,
                    )
                };
                Planned {
                    stage,
                    first_slot,
                    tasks: (first_slot..next_slot).map(standing).collect(),
                    refusal,
                }
            };
            stages.iter().map(plan).collect::<Vec<_>>()
        };
        let planned = survey(false);
        let has_failed = |stage: &Planned<'_>| {
            stage.tasks.contains(&AttemptState::Barred)
                || stage
                    .reports(context)
                    .any(|report| report.status != ReportStatus::Complete)
        };
        let is_stopped = policy == OnFailure::Stop && planned.iter().any(has_failed);
        Self {
            context,
            permit,
            description,
            stages: if is_stopped { survey(true) } else { planned },
            is_stopped,
        }
    }

    /// `None` once every task has ended or never will start.
    pub fn next_move(&self) -> ToolResult<Option<Advance>> {
        if self.stages.iter().all(Planned::has_ended) {
            return Ok(None);
        }
        let own = self
            .context
            .state
            .tasks
            .iter()
            .filter(|task| task.started.call == self.permit.call());
        let running: Vec<_> = own
            .filter(|task| task.ended.is_none())
            .map(|task| task.started.task_id)
            .collect();
        if self.is_stopped {
            return Ok(Some(Advance::Stop(
                running,
                "Another task of its batch did not complete, and the policy was to stop.",
            )));
        }
        // Tasks are made only as there is room for them among all the run's, so that stopping leaves the rest unmade.
        let room = (self.context.snapshot.agent.limits.max_parallel as usize)
            .saturating_sub(self.context.state.running_tasks().count());
        for planned in self
            .stages
            .iter()
            .filter(|planned| self.sources(planned.stage).all(Planned::has_ended))
        {
            let due = planned
                .tasks
                .iter()
                .enumerate()
                .filter_map(|(index, task)| match task {
                    AttemptState::Due(attempt) => Some((index, *attempt)),
                    _ => None,
                });
            let due: Vec<_> = due.take(room).collect();
            if !due.is_empty() {
                return self.start(planned, &due).map(Some);
            }
        }
        let rests = self
            .stages
            .iter()
            .flat_map(|stage| &stage.tasks)
            .filter_map(|task| match task {
                AttemptState::Resting(until) => Some(*until),
                _ => None,
            });
        Ok(Some(Advance::Wait(rests.min())))
    }

    /// The stages whose reports a stage is given.
    fn sources(&self, stage: &Stage) -> impl Iterator<Item = &Planned<'a>> {
        let earlier = self
            .stages
            .iter()
            .take_while(|planned| planned.stage.id != stage.id);
        earlier.filter(|planned| stage.input_from.contains(&planned.stage.id))
    }

    /// Whether a stage's reports go to the parent, because no later stage takes them.
    pub fn is_last(&self, stage: &Stage) -> bool {
        !self
            .stages
            .iter()
            .any(|planned| planned.stage.input_from.contains(&stage.id))
    }

    fn start(&self, planned: &Planned<'_>, due: &[(usize, u32)]) -> ToolResult<Advance> {
        let context = self.context;
        let stage = planned.stage;
        if stage.order.awaits_summary(context) {
            return Ok(Advance::Summarize);
        }
        let mut inputs: Vec<_> = stage
            .input_from
            .iter()
            .filter_map(|id| context.ended_task(id).ok())
            .collect();
        inputs.extend(self.sources(stage).flat_map(|source| source.ended(context)));
        let unmade = self
            .sources(stage)
            .flat_map(|source| &source.tasks)
            .filter(|task| **task == AttemptState::Barred)
            .count();
        let task = |&(index, attempt): &(usize, u32)| {
            let (label, mut prompt) = match (&stage.items, stage.workers) {
                (_, Some(workers)) => (
                    format!(" worker {}/{workers}", index + 1),
                    stage.order.prompt.clone(),
                ),
                (Some(items), _) => (
                    format!(" {}/{}", index + 1, items.len()),
                    with_item(&stage.order.prompt, &items[index]),
                ),
                _ => (String::new(), stage.order.prompt.clone()),
            };
            if unmade > 0 {
                prompt += &format!(
                    "\n\n{unmade} of the earlier tasks never started, so their reports are missing."
                );
            }
            let mut task = stage.order.task(
                context,
                &format!("{}{label}: {}", stage.id, self.description),
                prompt,
                &inputs,
                stage.size(),
            );
            task.terms.board = stage.workers.map(|_| self.permit.call());
            NewTask {
                slot: planned.first_slot + index as u32,
                attempt,
                ..task
            }
        };
        let tasks = due.iter().map(task).collect();
        Ok(
            match stage.items.clone().filter(|_| stage.workers.is_some()) {
                Some(items) => {
                    let permit = self.permit.clone();
                    Advance::Prepare(
                        Box::pin(async move {
                            Ok(board::add(&permit, permit.call(), items).await.map(drop)?)
                        }),
                        tasks,
                    )
                }
                None => Advance::Start(tasks),
            },
        )
    }
}

fn with_item(prompt: &str, item: &str) -> String {
    if prompt.contains("{item}") {
        prompt.replace("{item}", item)
    } else {
        format!("{prompt}\n\nYour item: {item}")
    }
}
