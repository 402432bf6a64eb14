//! Who is asking, and the proof that they may.
//!
//! A token gives a [`Caller`], who enters a team to get an [`Access`]. Operations take one of those and exchange it for
//! a `Grant`. Only a grant tells a team's id or opens a commit, so an operation that forgets to ask can do nothing.

pub(crate) mod agent_tokens;
mod caller;
pub(crate) mod client_tokens;
mod grant;
mod lookup;

pub use caller::{Caller, Identity};
pub use delegant_policies::Action;
use delegant_policies::{AgentFacts, Principal, Resource};
pub(crate) use grant::Grant;
use secrecy::ExposeSecret;
use url::Url;
use uuid::Uuid;

pub(crate) use self::lookup::agent_row;
use crate::kernel::share::Share;
use crate::kernel::watch::Watch;
use crate::model::addresses::is_plainly_private;
use crate::model::agents::Agent;
use crate::model::audit::Author;
use crate::model::ids::{TeamId, UserId};
use crate::model::people::Role;
use crate::model::text::Name;
use crate::{Error, Platform, Result};

/// A caller inside one team.
#[derive(Clone)]
pub struct Access {
    caller: Caller,
    pub team_name: Name,
    pub team_title: String,
    role: Option<Role>,
    team: TeamId,
    /// The team's revision when the caller entered.
    revision: i64,
    /// Whose part of a personal memory is meant. It is the caller's own unless they chose another.
    person: Option<UserId>,
}

impl Access {
    pub fn caller(&self) -> &Caller {
        &self.caller
    }

    /// `None` for an agent's token.
    pub fn role(&self) -> Option<Role> {
        self.role
    }

    pub fn platform(&self) -> &Platform {
        &self.caller.platform
    }

    /// The team's share of the node's memory.
    pub fn share(&self) -> Share {
        self.platform().share_of(self.team)
    }

    /// The same caller in the same team, if their token and membership still hold. For answers that stream for long.
    pub async fn renewed(&self) -> Result<Self> {
        let caller = match &self.caller.token {
            Some(token) => {
                let audience = self
                    .caller
                    .client_of
                    .as_deref()
                    .map(|parent| (&*self.team_name, parent));
                self.platform()
                    .holder(token.expose_secret(), None, audience)
                    .await?
                    .0
            }
            None => self.caller.clone(),
        };
        caller.enter(&self.team_name).await
    }

    /// The same caller, whose next write is refused if anybody edits anything in the team from now on.
    pub async fn watching(&self) -> Result<Self> {
        let watch = Watch::begin(self.platform().db(), self.team).await?;
        let caller = Caller {
            watch: Some(watch),
            ..self.caller.clone()
        };
        // Entered again, because the role and the title may have been edited just before the watch began.
        caller.enter(&self.team_name).await
    }

    fn principal(&self) -> Principal {
        self.caller
            .principal(self.role.map(|role| (self.team.0, role.as_str())))
    }

    pub(crate) fn decide(&self, action: Action, resource: &Resource<'_>) -> Result<Grant> {
        let permit = self
            .platform()
            .authorizer
            .decide(&self.principal(), action, resource)
            .map_err(|denial| {
                let who = match self.role {
                    Some(role) if self.caller.api_key.is_some() => {
                        format!("This API key of a team {role}")
                    }
                    Some(role) => format!("A team {role}"),
                    None => "This agent's token".to_owned(),
                };
                Error::forbidden(
                    denial
                        .reason
                        .unwrap_or_else(|| format!("{who} may not {}.", grant::in_words(action))),
                )
            })?;
        Ok(Grant::new(
            permit,
            self.platform(),
            self.team,
            self.revision,
            Author::of(&self.caller),
        )
        .watched_by(self.caller.watch.clone()))
    }

    /// Whether a team-wide action would be allowed, for showing only the controls that work.
    pub fn can(&self, action: Action) -> bool {
        self.on_team(action).is_ok()
    }

    pub fn can_on(&self, action: Action, agent: &Agent) -> bool {
        self.decide(action, &self.facts_of(agent)).is_ok()
    }

    fn facts_of(&self, agent: &Agent) -> Resource<'static> {
        match agent.owners.has(self.caller.id()) {
            true => Resource::OwnAgent(agent.facts()),
            false => Resource::Agent(agent.facts()),
        }
    }

    pub(crate) fn on_team(&self, action: Action) -> Result<Grant> {
        self.decide(action, &Resource::Team(self.team.0))
    }

    pub(crate) async fn on_agent(&self, action: Action, name: &str) -> Result<(Grant, Agent)> {
        let load = async |team, _| {
            Ok(Agent::from(
                agent_row(self.platform().db(), team, name).await?,
            ))
        };
        self.on_loaded_agent(action, load, |agent| agent).await
    }

    /// Asks about the agent in something that is loaded for this team and its revision.
    pub(crate) async fn on_loaded_agent<T, F: Future<Output = Result<T>>>(
        &self,
        action: Action,
        load: impl FnOnce(TeamId, i64) -> F,
        agent_in: fn(&T) -> &Agent,
    ) -> Result<(Grant, T)> {
        let loaded = load(self.team, self.revision).await?;
        let agent = agent_in(&loaded);
        let grant = self.decide(action, &self.facts_of(agent))?;
        Ok((grant.about(agent.id), loaded))
    }

    /// Whose part of a personal memory is meant.
    pub(crate) fn person(&self) -> Option<UserId> {
        self.person
    }

    /// The same caller, reaching somebody else's part of personal memories.
    pub(crate) fn inspecting(self, person: Option<UserId>) -> Result<Self> {
        self.on_team(Action::InspectTeam)?;
        Ok(Self { person, ..self })
    }

    /// For what both an agent and the team have one of, such as a chain or a budget.
    pub(crate) async fn on_agent_or_team(
        &self,
        agent: Option<&str>,
        on_agent: Action,
        on_team: Action,
    ) -> Result<Grant> {
        match agent {
            Some(name) => Ok(self.on_agent(on_agent, name).await?.0),
            None => self.on_team(on_team),
        }
    }

    /// Loads something of this team's that says who may see it, and asks about that. People who may not even see it
    /// are told that it does not exist.
    pub(crate) async fn on_owned<T, F: Future<Output = Result<(T, Resource<'static>)>>>(
        &self,
        action: Action,
        absent: impl Fn() -> Error,
        load: impl FnOnce(TeamId) -> F,
    ) -> Result<(Grant, T)> {
        let (found, facts) = load(self.team).await?;
        match self.decide(action, &facts) {
            Ok(grant) => Ok((grant, found)),
            Err(_) if self.role.is_some() && self.decide(Action::ViewRun, &facts).is_err() => {
                Err(absent())
            }
            Err(refusal) => Err(refusal),
        }
    }

    /// For giving files, which is for whoever may start some run. A person's role says the same of every agent.
    pub(crate) fn on_own_files(&self) -> Result<Grant> {
        let agent = match &self.caller.identity {
            Identity::Agent(itself) => itself.facts(),
            _ => AgentFacts {
                id: Uuid::nil(),
                team: self.team.0,
                subagent: false,
            },
        };
        self.decide(Action::StartRun, &Resource::Agent(agent))
    }

    /// The widest grant that the caller has for listing runs, and whether it covers everybody's.
    pub(crate) fn on_run_list(&self) -> Result<(Grant, bool)> {
        if let Ok(grant) = self.on_team(Action::InspectTeam) {
            return Ok((grant, true));
        }
        let own = match &self.caller.identity {
            Identity::Agent(agent) => {
                self.decide(Action::ViewAgent, &Resource::Agent(agent.facts()))
            }
            _ => self.on_team(Action::ViewTeam),
        };
        Ok((own?, false))
    }
}

impl Access {
    /// Refuses a private address that the caller may not enter, and says whether they are an operator.
    pub(crate) fn vouch_for(&self, field: &'static str, url: &Url) -> Result<bool> {
        let is_operator = self.caller.can(Action::EnterPrivateAddress);
        if is_plainly_private(url) && !is_operator && !self.platform().allowed_hosts.contains(url) {
            let detail = "That is a private address. An operator can enter it, or list it in DELEGANT_ALLOW_HOSTS.";
            return Err(Error {
                code: "private_address",
                ..Error::invalid(field, detail)
            });
        }
        Ok(is_operator)
    }
}
