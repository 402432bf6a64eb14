//! The authorizer's permit, together with the team that it holds in and whom the audit trail names for it.

use delegant_policies::{Action, Permit};
use sea_orm::DatabaseConnection;

use crate::kernel::watch::Watch;
use crate::model::audit::{Author, Draft, Event};
use crate::model::ids::{AgentId, TeamId, UserId};
use crate::{Error, Platform, Result};

#[derive(Clone)]
pub(crate) struct Grant {
    _permit: Permit,
    platform: Platform,
    team: TeamId,
    agent: Option<AgentId>,
    /// Whose memory and personal files of that agent it reaches. With `None`, the shared ones.
    pub person: Option<UserId>,
    /// The team's revision at which it was given.
    pub revision: i64,
    pub author: Author,
    pub watch: Option<Watch>,
}

impl Grant {
    pub fn new(
        permit: Permit,
        platform: &Platform,
        team: TeamId,
        revision: i64,
        author: Author,
    ) -> Self {
        Self {
            _permit: permit,
            platform: platform.clone(),
            team,
            agent: None,
            person: None,
            revision,
            author,
            watch: None,
        }
    }

    pub(super) fn watched_by(self, watch: Option<Watch>) -> Self {
        Self { watch, ..self }
    }

    /// The same grant, with its entries going to an agent's chain.
    pub fn about(&self, agent: AgentId) -> Self {
        Self {
            agent: Some(agent),
            ..self.clone()
        }
    }

    pub fn kept_for(self, person: Option<UserId>) -> Self {
        Self { person, ..self }
    }

    /// Carries a grant over the installation into a team that its holder is making or joining.
    pub fn within(&self, team: TeamId) -> Self {
        Self {
            team,
            agent: None,
            ..self.clone()
        }
    }

    pub fn platform(&self) -> &Platform {
        &self.platform
    }

    pub fn db(&self) -> &DatabaseConnection {
        self.platform.db()
    }

    pub fn team(&self) -> TeamId {
        self.team
    }

    pub fn agent(&self) -> Result<AgentId> {
        self.agent
            .ok_or_else(|| Error::internal("the grant concerns no agent"))
    }

    /// The audit chain in which its actions are recorded.
    pub fn chain(&self) -> uuid::Uuid {
        self.agent.map_or(self.team.0, |agent| agent.0)
    }

    pub fn digest(&self, text: &str) -> String {
        self.platform.keys.digest(text)
    }

    pub fn draft(&self, event: Event<'_>) -> Draft {
        Draft::new(self.team, self.agent, self.author.clone(), event)
    }
}

/// Completes "… may not".
pub(super) fn in_words(action: Action) -> &'static str {
    match action {
        Action::ManageInstallation => "do this; only an operator who signed in may",
        Action::ManageAccount => "manage a person's account",
        Action::EnterPrivateAddress => "enter a private address",
        Action::ViewTeam => "list the team's agents",
        Action::InspectTeam => "read the team's settings and records",
        Action::ManageTeam => "change the team",
        Action::OwnApiKeys => "manage API keys",
        Action::ViewAgent => "see this agent",
        Action::ConfigureAgent => "change an agent's settings or links",
        Action::TuneAgent => "change this agent's draft or checks",
        Action::AnswerApproval => {
            "answer this request. An admin may, or an approver whom the run is not for"
        }
        Action::ReadAudit => "read the audit trail",
        Action::ReadPrivate => "read this agent's files or memory",
        Action::WritePrivate | Action::WriteGuide => "change this agent's files or memory",
        Action::StartRun => "start a run of this agent",
        Action::DelegateAs | Action::Delegate => "delegate in this agent's name",
        Action::ViewRun | Action::ReadTranscript => "read this run",
        Action::ControlRun => "change this conversation, run or schedule",
        Action::UseTool => "use this tool",
    }
}
