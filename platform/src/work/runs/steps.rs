//! Each thing that a run can add to its transcript, with the audit entry and the progress that go with it. Nothing
//! else stages an item, so none can be recorded without its entry.

use std::collections::BTreeMap;

use super::batch::{Act, Writes};
use super::journal::Staged;
use super::{EndedTask, Journal, Prompt};
use crate::agents::snapshot::Snapshot;
use crate::agents::workspace::File;
use crate::kernel::effect::Effect;
use crate::kernel::permit::ToolPermit;
use crate::model::attachments::FileRef;
use crate::model::audit::details::ContactDetail;
use crate::model::audit::details::{ModelCall, Purpose, Revisions};
use crate::model::audit::{Draft, Event};
use crate::model::columns::AsJson;
use crate::model::ids::RunId;
use crate::model::money::Money;
use crate::model::reply::{Reply, ToolCall};
use crate::model::report::Report;
use crate::model::runs::{
    Assignment, DirectoryReceipt, Exhaustion, Failure, Isolation, RunStatus, TaskTerms,
};
use crate::model::tables;
use crate::model::text::{Name, clip, headline, storable};
use crate::model::time::Time;
use crate::model::transcript::{
    Content, Item, Meter, Recorded, Returned, Source, TaskEnded, TaskStarted,
};
use crate::work::approvals::Withdrawal;
use crate::work::runs::new_row;
use crate::work::spend;
use crate::{Error, Result};

/// Text from a model or a provider is kept this short in an audit entry.
const ENTRY_CHARS: usize = 300;

pub struct NewTask {
    pub subagent: String,
    pub prompt: String,
    pub files: Vec<FileRef>,
    pub terms: TaskTerms,
    pub slot: u32,
    pub attempt: u32,
    pub background: bool,
}

/// A model call that failed or was interrupted. [`Item::Unanswered`] says what each field means.
#[derive(Default)]
pub struct Unanswered {
    pub error: String,
    pub written: String,
    pub overflow: bool,
    pub rejected: bool,
    pub retry_at: Option<Time>,
    pub falls_back: bool,
}

/// How a run ends.
#[derive(Clone, Debug)]
pub struct Conclusion {
    pub status: RunStatus,
    pub output: Option<String>,
    pub error: Option<String>,
    pub exhausted: Option<Exhaustion>,
    pub report: Option<Report>,
    /// What a task read in tool results and wrote.
    pub tokens_worked: u64,
}

impl Staged {
    fn recording(draft: Draft) -> Self {
        let acts = vec![Act::Record(draft)];
        Self {
            writes: Writes {
                acts,
                ..Writes::default()
            },
            ..Self::default()
        }
    }
}

impl Journal {
    fn entry(&self, event: Event<'_>) -> Staged {
        Staged::recording(self.draft(event))
    }

    fn digest(&self, text: &str) -> String {
        self.platform.keys.digest(text)
    }

    /// Starts the run under the given system prompt and tool list, which then stay as they are.
    pub fn start(
        &mut self,
        snapshot: &Snapshot,
        files: &[File],
        shortlist: Option<&[Name]>,
        prompt: Prompt,
        (provider, model): (&str, &str),
        occasion: String,
    ) {
        let digest = prompt.0.digest.clone();
        // Record only the links that the prompt shows. Delegating over any other link records that link's revision then.
        let links = snapshot.roster().map(|linked| &linked.link);
        let shown =
            links.filter(|link| shortlist.is_none_or(|names| names.contains(&link.subagent)));
        let versions = BTreeMap::from_iter(files.iter().map(|file| (file.name, file.version)));
        let personal = files.iter().filter(|file| file.person_id.is_some());
        let mut staged = self.entry(Event::RunStarted {
            conversation_id: self.row.conversation_id,
            provider,
            model,
            read_only: self.assignment().read_only,
            prompt_digest: &digest,
            revisions: Revisions {
                team: snapshot.revision,
                agent: snapshot.version,
                draft: snapshot.is_draft,
                files: versions.clone(),
                personal_files: personal.map(|file| file.name).collect(),
                links: shown
                    .map(|link| (link.subagent.as_str(), link.revision))
                    .collect(),
                policies: &snapshot.team.policy_revisions,
                skills: snapshot
                    .skills()
                    .map(|skill| (skill.name.as_str(), skill.revision))
                    .collect(),
            },
        });
        let now = self.now();
        staged.writes.prompts.push(prompt);
        let version = (!snapshot.is_draft).then_some(snapshot.version);
        staged.progress = Some(Box::new(move |row| {
            row.started_at = Some(now);
            row.agent_version = version;
        }));
        self.stage(
            Item::Started {
                prompt: digest,
                provider: provider.to_owned(),
                model: model.to_owned(),
                occasion,
                files: versions,
            },
            staged,
        );
    }

    /// Adds a user message. Whatever sent it has its own entry.
    pub fn add_message(&mut self, source: Source, text: String) {
        self.stage(
            Item::Message {
                source,
                content: text.into(),
            },
            Staged::default(),
        );
    }

    pub fn replied(&mut self, reply: Reply, meter: Meter) {
        let digest = self.digest(&reply.text());
        let call = ModelCall::Replied {
            stop: reply.stop,
            tool_calls: reply.calls().count(),
            digest,
        };
        let staged = self.model_called(&meter, call);
        self.stage(
            Item::Replied {
                reply: reply.into(),
                meter,
            },
            staged,
        );
    }

    pub fn unanswered(&mut self, call: Unanswered, meter: Meter) {
        let Unanswered {
            error,
            written,
            overflow,
            rejected,
            retry_at,
            falls_back,
        } = call;
        let staged = self.model_called(
            &meter,
            ModelCall::Unanswered {
                error: clip(&error, ENTRY_CHARS),
                retry_at,
            },
        );
        self.stage(
            Item::Unanswered {
                error,
                written,
                overflow,
                rejected,
                retry_at,
                falls_back,
                meter,
            },
            staged,
        );
    }

    pub fn summarized(&mut self, text: Option<String>, meter: Meter) {
        let staged = self.model_called(
            &meter,
            ModelCall::Summary {
                purpose: Purpose::Summary,
                was_made: text.is_some(),
            },
        );
        self.stage(Item::Summarized { text, meter }, staged);
    }

    pub fn compacted(&mut self, text: Option<String>, meter: Meter) {
        let digest = text.as_deref().map(|text| self.digest(text));
        let mut staged = self.model_called(
            &meter,
            ModelCall::Compaction {
                purpose: Purpose::Compaction,
                digest,
            },
        );
        if let Some(count) = staged.progress.take_if(|_| text.is_some()) {
            staged.progress = Some(Box::new(move |row| {
                count(row);
                row.compacted = true;
            }));
        }
        self.stage(Item::Compacted { text, meter }, staged);
    }

    fn model_called(&self, meter: &Meter, call: ModelCall<'_>) -> Staged {
        let count = |tokens: u64| i64::try_from(tokens).unwrap_or(i64::MAX);
        let input = count(meter.tokens.input);
        let output = count(meter.tokens.output);
        let cost = meter.cost;
        let unpriced = meter.unpriced;
        let spent = tables::spend::Model {
            team_id: self.team(),
            day: self.now().start_of_day(),
            agent_id: self.row.agent_id,
            parent_id: self.row.parent_agent_id.unwrap_or(spend::NOT_DELEGATED),
            model: meter.model.clone(),
            calls: 1,
            unpriced_calls: unpriced.into(),
            input_tokens: input,
            output_tokens: output,
            cache_read_tokens: count(meter.tokens.cache_read),
            cache_write_tokens: count(meter.tokens.cache_write),
            cost,
        };
        let event = Event::ModelCalled {
            model: &meter.model,
            fallback: meter.fallback.as_deref(),
            milliseconds: meter.milliseconds,
            input_tokens: input,
            output_tokens: output,
            cost_micros: cost.0,
            call,
        };
        let mut staged = Staged {
            survives_refusal: true,
            ..self.entry(event)
        };
        staged.writes.spend.push((spent, self.row.person_id));
        staged.progress = Some(Box::new(move |row| {
            row.input_tokens += input;
            row.output_tokens += output;
            row.cost += cost;
            row.unpriced |= unpriced;
            (row.reserved_tokens, row.reserved_cost) = (0, Money(0));
        }));
        staged
    }

    /// `refusal` is how the call failed and, unless that may be private, why.
    fn tool_called(
        &self,
        number: u32,
        call: &ToolCall,
        target: &str,
        writes: bool,
        refusal: Option<(Failure, Option<&str>)>,
    ) -> Staged {
        let target = Some(storable(target)).filter(|target| !target.is_empty());
        let draft = self.draft(Event::ToolCalled {
            tool: clip(&call.name, 128),
            call: number,
            arguments_digest: self.digest(&call.arguments),
            target_digest: target.as_deref().map(|target| self.digest(target)),
            writes,
            failure: refusal.map(|(failure, _)| failure),
            reason: refusal.and_then(|(_, reason)| reason),
        });
        Staged::recording(Draft { target, ..draft })
    }

    /// Records the intent to run a call that the gate admitted.
    pub fn admit(&mut self, permit: &ToolPermit, call: &ToolCall, target: &str, unconfined: bool) {
        // In a trial the call is not made, and the audit trail must not count it as a change.
        let writes = permit.writes && self.assignment().in_trial.is_none();
        let staged = self.tool_called(permit.call, call, target, writes, None);
        self.stage(
            Item::Called {
                call: permit.call,
                tool: call.name.clone(),
                writes: permit.writes,
                unconfined,
            },
            staged,
        );
    }

    /// Answers a call that will not run.
    pub fn refuse(
        &mut self,
        number: u32,
        call: &ToolCall,
        target: &str,
        failure: Failure,
        reason: String,
    ) {
        // The complaint about malformed arguments may quote them, and they may be private.
        let recorded = (failure != Failure::Malformed).then(|| clip(&reason, ENTRY_CHARS));
        let staged = self.tool_called(number, call, target, false, Some((failure, recorded)));
        let tool = call.name.clone();
        let returned = Returned {
            call: number,
            tool,
            content: reason,
            failure: Some(failure),
            ..Returned::default()
        };
        self.stage(Item::Returned(returned.into()), staged);
    }

    /// Answers an admitted call. Its effect commits with its result, so it happens exactly once. `was_run` says that
    /// work was done for it, which a refused commit must not forget. `whole` is the output of one that was cut.
    pub fn answer(
        &mut self,
        returned: Returned,
        whole: Option<String>,
        effect: Option<Effect>,
        was_run: bool,
    ) {
        let whole = whole.map(|whole| storable(&whole));
        let event =
            Event::ToolFinished {
                tool: &returned.tool,
                call: returned.call,
                failure: returned.failure,
                cut: returned.cut,
                exit: returned.exit,
                stand_in: returned.stand_in,
                network: Vec::from_iter(returned.extras.contacts.iter().map(|contact| {
                    ContactDetail {
                        host_digest: self.digest(&contact.host),
                        outcome: contact.outcome,
                    }
                })),
                bytes: returned.content.len(),
                digest: self.digest(&returned.content),
                whole_digest: whole.as_deref().map(|whole| self.digest(whole)),
            };
        let mut staged = Staged {
            survives_refusal: was_run,
            ..self.entry(event)
        };
        staged.writes.acts.splice(..0, effect.map(Act::Effect));
        if let Some(shared) = returned.extras.shared.clone() {
            staged.progress = Some(Box::new(move |row| {
                let AsJson(files) = row.files.get_or_insert(AsJson(Vec::new()));
                files.retain(|earlier| earlier.name != shared.name);
                files.push(shared.clone());
            }));
        }
        if let Some(content) = whole {
            let call = returned.call.into();
            let row = tables::long_results::Model {
                run_id: self.id(),
                call,
                team_id: self.team(),
                content,
            };
            staged.writes.acts.push(Act::Effect(Effect::of(row)));
        }
        self.stage(Item::Returned(returned.into()), staged);
    }

    /// Starts a child. It inherits the team, the person, the conversation, the trigger and the read-only flag.
    pub fn start_task(
        &mut self,
        permit: &ToolPermit,
        snapshot: &Snapshot,
        task: NewTask,
    ) -> Result<RunId> {
        let linked = permit.may_delegate(snapshot, &task.subagent)?;
        let description = headline(&task.terms.description, 120);
        let parent = Some((self.agent().clone(), snapshot.agent.profile, permit.call));
        let isolation = task.terms.isolation;
        let resumes = task.terms.resumes.last().copied();
        let starts_from = task.terms.starts_from.clone();
        let assignment = Assignment {
            alert: None,
            timezone: self.assignment().timezone.clone(),
            only_routes: false,
            draft_of: self.assignment().draft_of,
            in_trial: self.assignment().in_trial.clone(),
            words_only: false,
            read_only: self.is_read_only(snapshot) || linked.subagent.profile.is_read_only(),
            task: Some(TaskTerms {
                description: description.clone(),
                parent,
                ..task.terms
            }),
            repository: self
                .assignment()
                .repository
                .clone()
                .or_else(|| linked.subagent.repository.clone()),
            git_ref: self.assignment().git_ref.clone(),
            trigger: self.assignment().trigger.clone(),
        };
        let child = tables::runs::Model {
            conversation_id: self.row.conversation_id,
            turn: self.row.turn,
            request: Some(storable(&description)),
            parent_run_id: Some(self.row.id),
            parent_agent_id: Some(self.row.agent_id),
            person_id: self.row.person_id,
            leased_until: super::leases::COVERED,
            node_label: linked
                .link
                .node_label
                .clone()
                .filter(|_| isolation == Isolation::Remote),
            ..new_row::blank(&linked.subagent, self.row.owner_id, self.now(), assignment)
        };
        let task_id = child.id;
        let subagent = child.agent.clone();
        let entry = self.entry(Event::DelegationStarted {
            task_id,
            subagent: &subagent,
            description: &description,
            call: permit.call,
            attempt: task.attempt,
            background: task.background,
            link_revision: linked.link.revision,
            isolation,
            prompt_digest: self.digest(&task.prompt),
            resumes,
            starts_from,
            files: task.files.iter().map(|file| file.id).collect(),
        });
        let first = Item::Message {
            source: Source::Input,
            content: Content::with_files(task.prompt, task.files),
        };
        // The commit's guard vouches for the snapshot's revision, so the child must not start on an older one.
        let revision = self.revision.max(snapshot.revision);
        let child = Self::unstored(
            &self.platform,
            child,
            self.epoch(),
            revision,
            first,
            Writes::default(),
        );
        let staged = Staged {
            child: Some(child.into()),
            ..entry
        };
        let NewTask {
            slot,
            attempt,
            background,
            ..
        } = task;
        let started = TaskStarted {
            call: permit.call,
            task_id,
            subagent,
            description,
            slot,
            attempt,
            background,
        };
        self.stage(Item::TaskStarted(started), staged);
        Ok(task_id)
    }

    /// Takes in a child that has ended, and gives its report.
    pub fn task_ended(&mut self, child: Self) -> Result<EndedTask> {
        let (Some(AsJson(report)), Some(Item::Ended { exhausted, .. })) = (
            child.row.report.clone(),
            child.items().last().map(|last| &last.item),
        ) else {
            return Err(Error::internal(format!(
                "task {} has not ended with a report",
                child.id()
            )));
        };
        let writes =
            |recorded: &Recorded| matches!(recorded.item, Item::Called { writes: true, .. });
        let ended = TaskEnded {
            task_id: child.id(),
            status: report.status,
            files: report.files.clone(),
            wrote: child.items().iter().any(writes),
            exhausted: exhausted
                .clone()
                .filter(|budget| budget.shared)
                .map(|budget| budget.reason),
        };
        let event = Event::DelegationFinished {
            task_id: report.task_id,
            subagent: &report.subagent,
            status: report.status,
            steps: report.receipt.steps,
            tool_errors: report.receipt.tool_errors,
            changes: report.receipt.changes.as_ref().map(Vec::len),
            asked: report.question.is_some(),
            report_digest: self.digest(&serde_json::to_string(&report)?),
        };
        let mut staged = Staged {
            survives_refusal: true,
            ..self.entry(event)
        };
        let input = child.row.input_tokens;
        let output = child.row.output_tokens;
        let cost = child.row.cost;
        let unpriced = child.row.unpriced;
        staged.progress = Some(Box::new(move |row| {
            row.children_input_tokens += input;
            row.children_output_tokens += output;
            row.children_cost += cost;
            row.unpriced |= unpriced;
        }));
        self.stage(Item::TaskEnded(ended), staged);
        Ok(EndedTask {
            report,
            terms: child.assignment().task.clone().unwrap_or_default(),
        })
    }

    /// Tells the model, whatever becomes of the step that follows.
    pub fn directory_lost(&mut self, text: String) {
        let staged = Staged {
            survives_refusal: true,
            ..self.entry(Event::DirectoryLost {})
        };
        self.stage(
            Item::Message {
                source: Source::DirectoryLost,
                content: text.into(),
            },
            staged,
        );
    }

    pub fn directory_closed(&mut self, receipt: DirectoryReceipt) {
        let failed = receipt.error.is_some();
        let staged = self.entry(Event::DirectoryClosed {
            changed: receipt.changed_count,
            patch: receipt.patch,
            failed,
        });
        self.stage(Item::Directory(receipt), staged);
    }

    /// `notice` tells whoever should hear of it, in the same commit.
    pub fn end(&mut self, conclusion: Conclusion, notice: Option<Effect>) {
        let Conclusion {
            status,
            output,
            error,
            exhausted,
            report,
            tokens_worked,
        } = conclusion;
        let mut staged = self.entry(Event::RunFinished {
            status,
            error: error.as_deref().map(|error| clip(error, ENTRY_CHARS)),
            report_status: report.as_ref().map(|report| report.status),
            output_digest: output.as_deref().map(|output| self.digest(output)),
        });
        let now = self.now();
        if self
            .items()
            .iter()
            .any(|recorded| matches!(recorded.item, Item::Asked { .. }))
        {
            staged.writes.acts.insert(
                0,
                Act::Effect(Effect::of(Withdrawal(self.team(), self.id()))),
            );
        }
        staged.writes.acts.extend(notice.map(Act::Effect));
        let item = Item::Ended {
            status,
            error: error.clone(),
            exhausted,
        };
        let shared = self.state().shared();
        staged.progress = Some(Box::new(move |row| {
            (row.status, row.finished_at) = (status, Some(now));
            row.files = (!shared.is_empty()).then(|| AsJson(shared.clone()));
            (row.output, row.error) = (
                output.as_deref().map(storable),
                error.as_deref().map(storable),
            );
            (row.reserved_tokens, row.reserved_cost) = (0, Money(0));
            if let Some(report) = &report {
                (row.report, row.report_status) =
                    (Some(AsJson(report.clone())), Some(report.status));
                row.tokens_returned = report.receipt.tokens_returned.cast_signed();
                row.tokens_worked = tokens_worked.cast_signed();
            }
        }));
        self.stage(item, staged);
    }
}
