//! A team's policies, with examples to start from, and one policy's revisions.

use askama::Template;
use delegant_platform::agents::guards::CheckedPolicy;
use delegant_platform::agents::policy_questions::PolicyAnswer;
use delegant_platform::model::agents::{Agent, Kind};
use delegant_platform::model::page::Page;
use delegant_platform::resources::policies::{Policy, SCHEMA};
use delegant_platform::work::policy_trials::PolicyTrial;

use crate::choices::{self, Choice};
use crate::{Frame, People, show};

/// Each one's name and source.
const EXAMPLES: [(&str, &str); 4] = [
    (
        "no-force-push",
        include_str!("../policies/no-force-push.cedar"),
    ),
    (
        "writes-need-an-admin",
        include_str!("../policies/writes-need-an-admin.cedar"),
    ),
    (
        "read-only-when-unattended",
        include_str!("../policies/read-only-when-unattended.cedar"),
    ),
    (
        "no-cluster-secrets",
        include_str!("../policies/no-cluster-secrets.cedar"),
    ),
];

#[derive(Template)]
#[template(path = "team/policies.html")]
pub struct List {
    pub frame: Frame,
    pub policies: Vec<CheckedPolicy>,
    pub agents: Vec<Agent>,
    pub answer: Option<PolicyAnswer>,
    /// Of the policy that is being added.
    pub trial: Option<PolicyTrial>,
}

impl List {
    fn example(&self) -> (&str, &str) {
        EXAMPLES
            .into_iter()
            .find(|(name, _)| *name == self.frame.query.get("example"))
            .unwrap_or_default()
    }

    fn parents(&self) -> Vec<Choice> {
        choices::or_none(
            "Nobody",
            choices::plain(
                self.agents
                    .iter()
                    .filter(|agent| agent.kind == Kind::Agent)
                    .map(|agent| &agent.name),
            ),
        )
    }
}

#[derive(Template)]
#[template(path = "team/policy.html")]
pub struct Detail {
    pub frame: Frame,
    pub newest: Policy,
    pub warnings: Vec<String>,
    pub revisions: Page<Policy>,
    /// Of the source that was typed.
    pub trial: Option<PolicyTrial>,
    pub people: People,
}

impl Detail {
    /// Editing never creates, so the form for a deleted policy is not the one that edits it.
    fn action(&self) -> &'static str {
        if self.newest.in_force {
            "save"
        } else {
            "restore"
        }
    }
}
