//! Who a page is for: anybody, a person who is signed in, or a member of the team in the path.

use std::collections::BTreeSet;
use std::ops::Deref;

use delegant_platform::agents::{self, AgentFilter};
use delegant_platform::automation::inbox;
use delegant_platform::kernel::access::Action;
use delegant_platform::model::agents::{Agent, State};
use delegant_platform::model::audit::{Actor, ActorType};
use delegant_platform::model::ids::UserId;
use delegant_platform::model::page::Paging;
use delegant_platform::people::accounts;
use delegant_platform::people::teams::{self, Team};
use delegant_platform::work::runs::Run;
use delegant_platform::{Access, Caller, Error, Result};
use delegant_templates::{Frame, People};

use crate::visit::Visit;

pub trait Visitor: Sized + 'static {
    /// One who posts is admitted under a watch, which refuses their write if anybody edits anything meanwhile.
    async fn admit(visit: Visit) -> Result<Self>;
    fn visit_mut(&mut self) -> &mut Visit;
}

/// As much of a list as the platform gives at once, for lists that a page needs whole.
pub fn all() -> Paging {
    Paging::first(Paging::MAX)
}

/// A form that adds something must not replace what already has the name.
pub fn must_be_new<T>(existing: Result<T>) -> Result<()> {
    existing.map_or(Ok(()), |_| {
        Err(Error::conflict("name_taken", "That name is taken.").on("name"))
    })
}

impl Visitor for Visit {
    async fn admit(visit: Visit) -> Result<Self> {
        Ok(visit)
    }

    fn visit_mut(&mut self) -> &mut Visit {
        self
    }
}

pub struct Person {
    visit: Visit,
    pub caller: Caller,
}

impl Visitor for Person {
    async fn admit(visit: Visit) -> Result<Self> {
        let stranger = || Error::unauthenticated("Sign in first.");
        let caller = visit
            .platform()
            .authenticate(&visit.login_token().ok_or_else(stranger)?)
            .await?;
        // Neither an API key nor an agent's token may manage an account, and neither is a login.
        if !caller.can(Action::ManageAccount) {
            return Err(stranger());
        }
        let caller = if visit.is_post() {
            caller.watching().await?
        } else {
            caller
        };
        Ok(Self { visit, caller })
    }

    fn visit_mut(&mut self) -> &mut Visit {
        &mut self.visit
    }
}

impl Deref for Person {
    type Target = Visit;

    fn deref(&self) -> &Visit {
        &self.visit
    }
}

impl Person {
    pub async fn own_teams(&self) -> Result<Vec<Team>> {
        Ok(teams::list(&self.caller, &all())
            .await?
            .items
            .into_iter()
            .filter(|team| team.role.is_some())
            .collect())
    }

    pub async fn frame(&self) -> Result<Frame> {
        Ok(Frame {
            user: self.caller.user().cloned(),
            teams: self.own_teams().await?,
            ..self.guest_frame()
        })
    }
}

pub struct InTeam {
    person: Person,
    pub access: Access,
    /// The path under which the team's pages are.
    pub team: String,
}

impl Visitor for InTeam {
    async fn admit(visit: Visit) -> Result<Self> {
        let person = Person::admit(visit).await?;
        let mut access = person.caller.enter(person.part("team")).await?;
        person.answer_from(access.share());
        if person.is_post() {
            access = access.watching().await?;
        }
        Ok(Self {
            team: format!("/t/{}", access.team_name),
            person,
            access,
        })
    }

    fn visit_mut(&mut self) -> &mut Visit {
        &mut self.person.visit
    }
}

impl Deref for InTeam {
    type Target = Person;

    fn deref(&self) -> &Person {
        &self.person
    }
}

impl InTeam {
    /// For those whom these runs were for.
    pub async fn people_of(&self, runs: &[Run]) -> Result<People> {
        self.people(runs.iter().filter_map(|run| run.on_behalf_of))
            .await
    }

    pub async fn frame(&self) -> Result<Frame> {
        Ok(Frame {
            access: Some(self.access.clone()),
            team: self.team.clone(),
            waiting: inbox::waiting(&self.access).await?,
            ..self.person.frame().await?
        })
    }

    /// For a page that is only a form, which no operation would refuse until it was filled in.
    pub fn must_manage(&self) -> Result<()> {
        self.access
            .can(Action::ManageTeam)
            .then_some(())
            .ok_or_else(|| Error::forbidden("Only a team admin may do this."))
    }

    pub fn must_inspect(&self) -> Result<()> {
        self.access
            .can(Action::InspectTeam)
            .then_some(())
            .ok_or_else(|| Error::forbidden("Only a team's admins and auditors may see this."))
    }

    /// The parts of a page that only admins and auditors get.
    pub async fn if_inspecting<T>(
        &self,
        part: impl Future<Output = Result<T>>,
    ) -> Result<Option<T>> {
        if self.access.can(Action::InspectTeam) {
            part.await.map(Some)
        } else {
            Ok(None)
        }
    }

    /// The agent in the path.
    pub async fn agent(&self) -> Result<Agent> {
        agents::get(&self.access, self.part("agent")).await
    }

    /// For a page that the team has, and each agent too.
    pub async fn agent_if_any(&self) -> Result<Option<Agent>> {
        if self.part("agent").is_empty() {
            Ok(None)
        } else {
            self.agent().await.map(Some)
        }
    }

    /// The team's agents that are not archived.
    pub async fn agents(&self) -> Result<Vec<Agent>> {
        let listed = agents::list(&self.access, &AgentFilter::default(), &all()).await?;
        Ok(listed
            .items
            .into_iter()
            .filter(|agent| agent.state != State::Archived)
            .collect())
    }

    pub async fn people(&self, ids: impl IntoIterator<Item = UserId>) -> Result<People> {
        Ok(People(
            accounts::emails(&self.access, BTreeSet::from_iter(ids)).await?,
        ))
    }
}

pub fn person_in(actor: &Actor) -> Option<UserId> {
    actor
        .id
        .filter(|_| actor.kind == ActorType::User)
        .map(UserId)
}
