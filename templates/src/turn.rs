//! One turn of a conversation, read from its run's transcript: what was said, and a card for each delegation.

use std::borrow::Borrow;
use std::collections::{BTreeMap, HashMap};

use askama::Template;
use askama::filters::HtmlSafe;
use delegant_platform::model::attachments::FileRef;
use delegant_platform::model::ids::{ConversationId, RunId, UserId};
use delegant_platform::model::report::ReportStatus;
use delegant_platform::model::runs::RunStatus;
use delegant_platform::model::text::clip;
use delegant_platform::model::time::Time;
use delegant_platform::model::tools::Tool;
use delegant_platform::model::transcript::{Item, Recorded, Returned, Source, TaskStarted};
use delegant_platform::work::approvals::Approval;
use delegant_platform::work::runs::Run;
use delegant_platform::work::runs::control::SteeringMessage;
use uuid::Uuid;

use crate::attachments::Previews;
use crate::{Html, People, markdown, show};

/// A step that starts more tasks than this is shown as a tally, with cards only for those that most need a look.
const MAX_CARDS: usize = 6;

#[derive(Template)]
#[template(path = "chat/turn.html")]
pub struct Turn {
    pub(crate) run: Run,
    team: String,
    blocks: Vec<Block>,
    draft: Html,
    /// Why its model call is being tried again, and when.
    retry: Option<(String, Time)>,
    /// Those that the run or its children wait for.
    pub approvals: Vec<Approval>,

    /// Whether it offers to send again what failed or was never read.
    pub may_resend: bool,
    /// The steering messages that the run has not read.
    unread: Vec<SteeringMessage>,
    /// Who began the conversation.
    pub owner: Uuid,
    /// The others who sent one of its messages.
    pub others: People,
    pub previews: Previews,
}

impl HtmlSafe for Turn {}

enum Block {
    Asked(String, Vec<FileRef>),
    Steered(String, Option<Uuid>),
    Reply(Html),
    /// A reply that was stopped or broke off.
    Unfinished(Html),
    Tool(Returned),
    Changed(usize),
    Behind,
    Tasks(Tasks),
}

#[derive(Default)]
struct Tasks {
    cards: Vec<Card>,
    /// By the last attempt at each.
    outcomes: BTreeMap<ReportStatus, i64>,
    total: usize,
}

pub struct Card {
    pub task: TaskStarted,
    /// The subagent's run, with its progress so far as its report while it is at work.
    pub run: Option<Run>,
}

impl Turn {
    pub fn new(
        team: &str,
        run: Run,
        transcript: &[Recorded],
        draft: &str,
        steering: Vec<SteeringMessage>,
    ) -> Self {
        let mut unread = steering.into_iter();
        let mut blocks = Vec::new();
        let mut ended = HashMap::new();
        // Where the tasks of the latest reply go, however many results come between them.
        let mut open_tasks = None;
        for Recorded { item, .. } in transcript {
            match item {
                Item::Message {
                    source: Source::Input,
                    content,
                } => blocks.push(Block::Asked(
                    show::quoted(&content.text()),
                    content.files().cloned().collect(),
                )),
                Item::Message {
                    source: Source::Steering { .. },
                    content,
                } => blocks.push(Block::Steered(
                    content.to_string(),
                    unread.next().and_then(|sent| sent.sender_id),
                )),
                Item::Unanswered {
                    written,
                    retry_at: None,
                    ..
                } if !written.trim().is_empty() => {
                    blocks.push(Block::Unfinished(markdown::render(written)))
                }
                Item::Replied { reply, .. } => {
                    let text = reply.text();
                    blocks.extend(
                        (!text.trim().is_empty()).then(|| Block::Reply(markdown::render(&text))),
                    );
                    open_tasks = None;
                }
                Item::Returned(returned)
                    if returned.failure.is_some() || !starts_tasks(&returned.tool) =>
                {
                    blocks.push(Block::Tool(Returned::clone(returned)));
                }
                Item::TaskStarted(task) => {
                    let index = *open_tasks.get_or_insert_with(|| {
                        blocks.push(Block::Tasks(Tasks::default()));
                        blocks.len() - 1
                    });
                    if let Some(Block::Tasks(tasks)) = blocks.get_mut(index) {
                        tasks.cards.push(Card {
                            task: task.clone(),
                            run: None,
                        });
                    }
                }
                Item::Directory(receipt) => {
                    blocks.extend(receipt.lacked_earlier_changes.then_some(Block::Behind));
                    blocks.extend(
                        receipt
                            .patch
                            .then_some(Block::Changed(receipt.changed_count)),
                    );
                }
                Item::TaskEnded(task) => drop(ended.insert(task.task_id, task.status)),
                _ => {}
            }
        }
        for block in &mut blocks {
            if let Block::Tasks(tasks) = block {
                tasks.condense(&ended);
            }
        }
        Self {
            run,
            team: team.to_owned(),
            blocks,
            draft: markdown::render(draft),
            retry: retry_in(transcript).filter(|_| draft.is_empty()),
            approvals: Vec::new(),

            may_resend: false,
            unread: unread.collect(),
            owner: Uuid::nil(),
            others: People::default(),
            previews: Previews::default(),
        }
    }

    /// Who sent a message, unless that is whoever began the conversation.
    fn sender(&self, id: impl Borrow<Option<Uuid>>) -> Option<&str> {
        let id = id.borrow().filter(|id| *id != self.owner)?;
        Some(
            self.others
                .0
                .get(&UserId(id))
                .map_or("a program", String::as_str),
        )
    }

    pub fn unfinished(&self) -> Option<(ConversationId, RunId)> {
        (!self.run.status.has_ended()).then_some((self.run.conversation_id, self.run.id))
    }

    /// Its own run, and those of its cards.
    pub fn runs(&self) -> Vec<&Run> {
        let cards = self.blocks.iter().flat_map(|block| {
            if let Block::Tasks(tasks) = block {
                &tasks.cards[..]
            } else {
                &[]
            }
        });
        [&self.run]
            .into_iter()
            .chain(cards.filter_map(|card| card.run.as_ref()))
            .collect()
    }

    /// The cards that will be shown, for the caller to load the runs of.
    pub fn cards(&mut self) -> Vec<&mut Card> {
        let groups = self.blocks.iter_mut().filter_map(|block| match block {
            Block::Tasks(tasks) => Some(&mut tasks.cards),
            _ => None,
        });
        groups.flatten().collect()
    }
}

/// Why a task fell short, which its card says even while it is closed.
fn cause(task: &Run) -> Option<&str> {
    task.report
        .as_ref()?
        .incomplete_because
        .as_deref()
        .map(|cause| clip(cause, 200))
}

fn question(task: &Run) -> Option<&str> {
    task.report
        .as_ref()?
        .question
        .as_deref()
        .map(|question| clip(question, 200))
}

fn retry_in(transcript: &[Recorded]) -> Option<(String, Time)> {
    match &transcript
        .iter()
        .rfind(|recorded| recorded.item.meter().is_some())?
        .item
    {
        Item::Unanswered {
            error, retry_at, ..
        } => Some((error.clone(), (*retry_at)?)),
        _ => None,
    }
}

fn starts_tasks(tool: &str) -> bool {
    matches!(tool.parse(), Ok(Tool::Task | Tool::TaskBatch))
}

impl Tasks {
    fn condense(&mut self, ended: &HashMap<RunId, ReportStatus>) {
        if self.cards.len() <= MAX_CARDS {
            return;
        }
        let status = |card: &Card| {
            ended
                .get(&card.task.task_id)
                .copied()
                .unwrap_or(ReportStatus::Running)
        };
        let last_attempts: BTreeMap<_, _> = self
            .cards
            .drain(..)
            .map(|card| ((card.task.call, card.task.slot), card))
            .collect();
        self.cards.extend(last_attempts.into_values());
        self.total = self.cards.len();
        for card in &self.cards {
            *self.outcomes.entry(status(card)).or_default() += 1;
        }
        self.cards.sort_by_key(|card| match status(card) {
            ReportStatus::Failed | ReportStatus::TimedOut | ReportStatus::Partial => 0,
            ReportStatus::Running => 1,
            ReportStatus::Complete | ReportStatus::Cancelled => 2,
        });
        self.cards.truncate(MAX_CARDS);
    }
}
