//! Which tools a run has, by its agent's present settings and its assignment.

use delegant_platform::agents::policy_questions::{self, PolicyAnswer, PolicyQuestion};
use delegant_platform::agents::snapshot::Snapshot;
use delegant_platform::model::agents::{Kind, State};
use delegant_platform::model::runs::Assignment;
use delegant_platform::model::tools::Tool;
use delegant_platform::resources::connections::OutsideTool;
use delegant_platform::work::runs::Journal;
use delegant_platform::{Access, Result};

use crate::Runtime;

#[derive(Clone, Copy)]
pub struct Toolbox<'a> {
    assignment: &'a Assignment,
    snapshot: &'a Snapshot,
    has_sandbox: bool,
    is_for_admin: bool,
}

impl<'a> Toolbox<'a> {
    pub fn of(journal: &'a Journal, snapshot: &'a Snapshot, has_sandbox: bool) -> Self {
        Self {
            assignment: journal.assignment(),
            snapshot,
            has_sandbox,
            is_for_admin: journal.is_for_admin(snapshot),
        }
    }

    pub fn has(self, tool: Tool) -> bool {
        let agent = &self.snapshot.agent;
        let task = self.assignment.task.as_ref();
        match tool {
            _ if self.assignment.withholds(tool) => false,
            _ if tool.is_sandboxed() && !self.has_sandbox => false,
            Tool::TaskPatch => {
                agent.kind == Kind::Agent && agent.tools().iter().any(|tool| tool.is_sandboxed())
            }
            _ if tool.delegates() => agent.kind == Kind::Agent,
            _ if tool.writes() && self.is_read_only() => false,
            Tool::FinishBootstrap => self.is_bootstrap(),
            Tool::Report => task.is_some(),
            Tool::ResultRead => true,
            Tool::LibrarySearch | Tool::LibraryRead => {
                self.snapshot.libraries().next().is_some() && self.task_allows(tool.as_str())
            }
            Tool::Skill => {
                self.snapshot.skills().next().is_some() && self.task_allows(tool.as_str())
            }
            Tool::BoardClaim | Tool::BoardAdd => task.is_some_and(|task| task.board.is_some()),
            _ => agent.tools().contains(&tool) && self.task_allows(tool.as_str()),
        }
    }

    /// Its tools of connections.
    pub fn outside(self) -> impl Iterator<Item = OutsideTool<'a>> {
        let may_write = !self.is_read_only();
        self.snapshot.granted_tools().filter(move |granted| {
            !self.assignment.words_only
                && (may_write || granted.tool.read_only)
                && self.task_allows(&granted.name)
        })
    }

    /// Only an admin's word shapes an agent, so for anybody else a bootstrapping one works from its files as they are.
    pub fn is_bootstrap(self) -> bool {
        self.snapshot.agent.state == State::Bootstrapping
            && self.assignment.task.is_none()
            && !self.assignment.words_only
            && self.assignment.in_trial.is_none()
            && self.assignment.draft_of.is_none()
            && self.is_for_admin
    }

    fn is_read_only(self) -> bool {
        self.assignment.read_only || self.snapshot.agent.profile.is_read_only()
    }

    fn task_allows(self, tool: &str) -> bool {
        let narrowed = self
            .assignment
            .task
            .as_ref()
            .and_then(|task| task.tools.as_ref());
        narrowed.is_none_or(|names| names.iter().any(|name| name == tool))
    }

    fn why_not(self, name: &str) -> Option<String> {
        let built_in = name.parse::<Tool>().ok();
        let why = match built_in {
            Some(tool) if self.has(tool) => return None,
            None if self.outside().any(|granted| granted.name == name) => return None,
            Some(tool) if self.assignment.withholds(tool) => " in a run that nobody watches",
            Some(tool) if tool.is_sandboxed() && !self.has_sandbox => {
                ", because this server has no sandbox"
            }
            _ if self.is_read_only() && built_in.is_none_or(Tool::writes) => " in a read-only run",
            _ => "",
        };
        Some(format!(
            "{} does not have {name}{why}.",
            self.snapshot.agent.name
        ))
    }
}

impl Runtime {
    /// Would this be allowed? Which tools the run would have is decided as the gate decides it.
    pub async fn ask_policies(
        &self,
        access: &Access,
        question: PolicyQuestion,
    ) -> Result<PolicyAnswer> {
        let has_sandbox = self.sandbox_problem().is_none();
        let lacks = |snapshot: &Snapshot, assignment: &Assignment, tool: &str| {
            Toolbox {
                assignment,
                snapshot,
                has_sandbox,
                is_for_admin: true,
            }
            .why_not(tool)
        };
        policy_questions::ask(access, question, lacks).await
    }
}
