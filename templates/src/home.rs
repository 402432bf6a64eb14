//! A team's home: its map, what needs attention, and the next step for a team that is not ready.

use askama::Template;
use delegant_platform::agents::links::Link;
use delegant_platform::kernel::access::Action;
use delegant_platform::model::agents::{Agent, Kind, State};
use delegant_platform::model::text::{Name, headline};
use delegant_platform::model::time::{DAY, Time};
use delegant_platform::work::approvals::Approval;
use delegant_platform::work::budgets::Budget;
use delegant_platform::work::link_outcomes::LinkOutcomes;
use delegant_platform::work::runs::Run;

use crate::map::{self, Family};
use crate::providers::KeyOffer;
use crate::{Frame, People, runs, show, team};

const MAX_RUN_CONCERNS: usize = 4;
const MAX_CONCERNS: usize = 8;
const RECENT_RUNS: usize = 6;
/// The share of a cap at which it is worth a warning.
const NEARLY_SPENT: f64 = 0.8;

#[derive(Template)]
#[template(path = "team/home.html")]
pub struct Home {
    pub frame: Frame,
    pub now: Time,
    /// Those that are not archived.
    pub agents: Vec<Agent>,
    pub links: Vec<Link>,
    /// The latest that the viewer may see, newest first.
    pub runs: Vec<Run>,
    pub people: People,
    pub approvals: Vec<Approval>,
    /// The agents whose inbound webhooks start no runs.
    pub paused_webhooks: Vec<Name>,
    pub outcomes: Vec<LinkOutcomes>,
    pub budget: Option<Budget>,
    /// Known only to those who may inspect the team.
    pub lacks_provider: bool,
    pub offers: Vec<KeyOffer>,
}

struct Concern {
    tone: &'static str,
    title: String,
    detail: String,
    /// Under the team's path.
    link: String,
}

struct Step {
    done: bool,
    title: &'static str,
    why: &'static str,
    link: &'static str,
}

impl Home {
    fn families(&self) -> Vec<Family> {
        map::families(self)
    }

    /// Its map is drawn in columns, which need the page's whole width.
    fn is_crowded(&self) -> bool {
        self.count(Kind::Subagent) > map::MAX_FAN
    }

    fn latest_runs(&self) -> &[Run] {
        &self.runs[..self.runs.len().min(RECENT_RUNS)]
    }

    fn can_chat(&self) -> bool {
        self.agents
            .iter()
            .any(|agent| self.frame.can(Action::StartRun, agent))
    }

    fn count(&self, kind: Kind) -> usize {
        self.agents
            .iter()
            .filter(|agent| agent.kind == kind)
            .count()
    }

    /// Empty once the team has taken them all.
    fn steps(&self) -> Vec<Step> {
        let step = |done, title, why, link| Step {
            done,
            title,
            why,
            link,
        };
        let has_model = !self.lacks_provider || self.frame.rehearses() || !self.runs.is_empty();
        let steps = [
            step(
                has_model,
                "Add a provider",
                "Agents need a model. Its key is stored encrypted.",
                "/new-provider",
            ),
            step(
                self.count(Kind::Agent) > 0,
                "Create a parent",
                "The agent that people talk to.",
                "/new-agent?kind=agent",
            ),
            step(
                !self.links.is_empty(),
                "Create a subagent",
                "A specialist, linked by what it can do.",
                "/new-agent",
            ),
            step(
                !self.runs.is_empty(),
                "Ask the parent",
                "It hands the work over and checks the report.",
                "/chat",
            ),
        ];
        if steps[..3].iter().all(|step| step.done) {
            Vec::new()
        } else {
            steps.into()
        }
    }

    fn concerns(&self) -> Vec<Concern> {
        let asking = self.approvals.iter().map(|approval| Concern {
            tone: "warn",
            title: format!("{} waits for approval", approval.agent),
            detail: format!("It asks to use {}.", approval.tool),
            link: "/inbox".to_owned(),
        });
        let deaf = self.paused_webhooks.iter().map(|agent| Concern {
            tone: "bad",
            title: format!("Alerts do not reach {agent}"),
            detail: "The admin who set up its webhook is one no longer.".to_owned(),
            link: format!("/agents/{agent}/schedules#webhook"),
        });
        let all = self
            .budget_concerns()
            .chain(deaf)
            .chain(asking)
            .chain(self.run_concerns())
            .chain(self.link_concerns());
        all.take(MAX_CONCERNS).collect()
    }

    fn budget_concerns(&self) -> impl Iterator<Item = Concern> {
        let periods = self.budget.iter().flat_map(|budget| {
            [
                ("Today's", budget.today.cost, budget.caps.daily_usd),
                (
                    "This month's",
                    budget.this_month.cost,
                    budget.caps.monthly_usd,
                ),
            ]
        });
        periods.filter_map(|(period, spent, cap)| {
            let cap = cap.filter(|cap| spent.dollars() >= cap.dollars() * NEARLY_SPENT)?;
            let (tone, how) = if spent >= cap {
                ("bad", "spent")
            } else {
                ("warn", "nearly spent")
            };
            let title = format!("{period} budget is {how}");
            Some(Concern {
                tone,
                title,
                detail: format!("{} of {cap}.", show::cost(spent)),
                link: "/settings".to_owned(),
            })
        })
    }

    fn run_concerns(&self) -> impl Iterator<Item = Concern> {
        let today = self
            .runs
            .iter()
            .filter(|run| self.now.since(run.created_at) < DAY);
        let troubled = today.filter_map(|run| {
            let how = match show::status(run) {
                "failed" => "failed",
                "partial" => "reported only a part",
                "timed_out" => "timed out",
                _ => return None,
            };
            let cause = run
                .report
                .as_ref()
                .and_then(|report| report.incomplete_because.as_ref())
                .or(run.error.as_ref());
            Some(Concern {
                tone: show::tone(show::status(run)),
                title: format!("{} {how}", run.agent),
                detail: cause.map(|cause| headline(cause, 120)).unwrap_or_default(),
                link: format!("/runs/{}", run.id),
            })
        });
        let mut seen = std::collections::HashSet::new();
        troubled
            .filter(move |concern| seen.insert(concern.title.clone()))
            .take(MAX_RUN_CONCERNS)
    }

    fn link_concerns(&self) -> impl Iterator<Item = Concern> {
        let paused = self
            .agents
            .iter()
            .filter(|agent| agent.state == State::Paused)
            .map(|agent| Concern {
                tone: "warn",
                title: format!("{} is paused", agent.name),
                detail: "It takes no work until it is resumed.".to_owned(),
                link: format!("/agents/{}", agent.name),
            });
        let is_linked = |line: &&LinkOutcomes| {
            self.links
                .iter()
                .any(|link| link.parent == line.parent && link.subagent == line.subagent)
        };
        let wasteful = self
            .outcomes
            .iter()
            .filter(|line| line.cheaper_inline)
            .filter(is_linked)
            .map(|line| Concern {
                tone: "plain",
                title: format!("Delegating to {} may not pay", line.subagent),
                detail: line.verdict.clone(),
                link: format!("/agents/{}/links", line.parent),
            });
        paused.chain(wasteful)
    }
}
