//! What the policies are told about a request, and its translation into Cedar's entities.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use cedar_policy::{
    Context, Entities, Entity, EntityId, EntityTypeName, EntityUid, Request, RestrictedExpression,
};
use strum::VariantArray;
use uuid::Uuid;

use crate::Fault;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct AgentFacts {
    pub id: Uuid,
    pub team: Uuid,
    pub subagent: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Principal {
    System,
    User {
        id: Uuid,
        operator: bool,
        api_key: bool,
        membership: Option<(Uuid, &'static str)>,
    },
    Agent(AgentFacts),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::IntoStaticStr)]
#[strum(serialize_all = "camelCase")]
pub enum Action {
    ManageInstallation,
    ManageAccount,
    EnterPrivateAddress,
    /// See the team's agents and links.
    ViewTeam,
    /// Read its settings, its spend and everybody's runs.
    InspectTeam,
    ManageTeam,
    OwnApiKeys,
    ViewAgent,
    ConfigureAgent,
    /// Change its draft and its checks, within what it may reach and spend already.
    TuneAgent,
    AnswerApproval,
    ReadAudit,
    /// Read an agent's files and memory.
    ReadPrivate,
    WritePrivate,
    WriteGuide,
    StartRun,
    /// Delegate in a parent's name, from outside a run.
    DelegateAs,
    ViewRun,
    ReadTranscript,
    /// Continue, steer, stop, rename, share or delete.
    ControlRun,
    Delegate,
    UseTool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Resource<'a> {
    Installation,
    Team(Uuid),
    Agent(AgentFacts),
    /// An agent that the principal is an owner of.
    OwnAgent(AgentFacts),
    Approval {
        team: Uuid,
        approves: bool,
        is_own: bool,
    },
    Subagent {
        agent: AgentFacts,
        linked: bool,
    },
    Conversation {
        id: Uuid,
        team: Uuid,
        agent: Uuid,
        owner: Uuid,
        shared: bool,
    },
    Tool {
        name: &'a str,
        writes: bool,
        delegates: bool,
        granted: bool,
        read_only: bool,
    },
}

impl Resource<'_> {
    /// The same facts with nothing borrowed: the resource without its tool's name, and that name.
    pub(crate) fn owned(self) -> (Resource<'static>, String) {
        let nameless = match self {
            Self::Installation => Resource::Installation,
            Self::Team(id) => Resource::Team(id),
            Self::Agent(agent) => Resource::Agent(agent),
            Self::OwnAgent(agent) => Resource::OwnAgent(agent),
            Self::Approval {
                team,
                approves,
                is_own,
            } => Resource::Approval {
                team,
                approves,
                is_own,
            },
            Self::Subagent { agent, linked } => Resource::Subagent { agent, linked },
            Self::Conversation {
                id,
                team,
                agent,
                owner,
                shared,
            } => Resource::Conversation {
                id,
                team,
                agent,
                owner,
                shared,
            },
            Self::Tool {
                name,
                writes,
                delegates,
                granted,
                read_only,
            } => {
                return (
                    Resource::Tool {
                        name: "",
                        writes,
                        delegates,
                        granted,
                        read_only,
                    },
                    name.to_owned(),
                );
            }
        };
        (nameless, String::new())
    }
}

#[derive(Clone, Copy, strum::IntoStaticStr, VariantArray)]
pub(crate) enum Type {
    Action,
    Approval,
    Arguments,
    Installation,
    Team,
    System,
    User,
    Agent,
    Conversation,
    Tool,
}

impl Type {
    pub fn uid(self, id: impl ToString) -> EntityUid {
        // Parsing a type's name costs more than a whole decision.
        static NAMES: LazyLock<Vec<EntityTypeName>> = LazyLock::new(|| {
            let parse = |name: &Type| {
                <&str>::from(name)
                    .parse()
                    .expect("a Rust identifier is a Cedar identifier")
            };
            Type::VARIANTS.iter().map(parse).collect()
        });
        EntityUid::from_type_name_and_id(
            NAMES[self as usize].clone(),
            EntityId::new(id.to_string()),
        )
    }
}

pub(crate) type Attribute = (String, RestrictedExpression);

pub(crate) fn flag(name: &str, value: bool) -> Attribute {
    (name.to_owned(), RestrictedExpression::new_bool(value))
}

pub(crate) fn reference(name: &str, to: EntityUid) -> Attribute {
    (name.to_owned(), RestrictedExpression::new_entity_uid(to))
}

fn entity(uid: EntityUid, team: Option<Uuid>, attributes: Vec<Attribute>) -> Result<Entity, Fault> {
    let parents = HashSet::from_iter(team.map(|team| Type::Team.uid(team)));
    Ok(Entity::new(uid, HashMap::from_iter(attributes), parents)?)
}

impl AgentFacts {
    fn entity(&self) -> Result<Entity, Fault> {
        self.entity_with(None)
    }

    fn entity_with(&self, more: Option<Attribute>) -> Result<Entity, Fault> {
        let mut attributes = vec![
            reference("team", Type::Team.uid(self.team)),
            flag("subagent", self.subagent),
        ];
        attributes.extend(more);
        entity(Type::Agent.uid(self.id), Some(self.team), attributes)
    }
}

impl Principal {
    fn id(&self) -> Option<Uuid> {
        match self {
            Self::System => None,
            Self::User { id, .. } | Self::Agent(AgentFacts { id, .. }) => Some(*id),
        }
    }

    fn entity(&self) -> Result<Entity, Fault> {
        match *self {
            Self::System => entity(Type::System.uid("system"), None, vec![]),
            Self::Agent(agent) => agent.entity(),
            Self::User {
                id,
                operator,
                api_key,
                membership,
            } => {
                let mut attributes = vec![flag("operator", operator), flag("apiKey", api_key)];
                if let Some((team, role)) = membership {
                    attributes.push(reference("team", Type::Team.uid(team)));
                    attributes.push((
                        "role".to_owned(),
                        RestrictedExpression::new_string(role.to_owned()),
                    ));
                }
                entity(Type::User.uid(id), None, attributes)
            }
        }
    }
}

pub(crate) fn describe(
    principal: &Principal,
    action: Action,
    resource: &Resource<'_>,
) -> Result<(Request, Entities), Fault> {
    let (target, context) = match *resource {
        Resource::Installation => (
            entity(Type::Installation.uid("installation"), None, vec![])?,
            vec![],
        ),
        Resource::Team(id) => (entity(Type::Team.uid(id), None, vec![])?, vec![]),
        Resource::Agent(agent) => (agent.entity()?, vec![]),
        Resource::OwnAgent(agent) => (
            agent.entity_with(Some(flag("ownedByPrincipal", true)))?,
            vec![],
        ),
        Resource::Approval {
            team,
            approves,
            is_own,
        } => {
            let attributes = vec![
                flag("approvedByPrincipal", approves),
                flag("forPrincipal", is_own),
            ];
            (
                entity(Type::Approval.uid("approval"), Some(team), attributes)?,
                vec![],
            )
        }
        Resource::Subagent { agent, linked } => (agent.entity()?, vec![flag("linked", linked)]),
        Resource::Conversation {
            id,
            team,
            agent,
            owner,
            shared,
        } => {
            let attributes = vec![
                reference("agent", Type::Agent.uid(agent)),
                flag("ownedByPrincipal", principal.id() == Some(owner)),
                flag("shared", shared),
            ];
            (
                entity(Type::Conversation.uid(id), Some(team), attributes)?,
                vec![],
            )
        }
        Resource::Tool {
            name,
            writes,
            delegates,
            granted,
            read_only,
        } => (
            entity(
                Type::Tool.uid(name),
                None,
                vec![flag("writes", writes), flag("delegates", delegates)],
            )?,
            vec![flag("granted", granted), flag("readOnly", read_only)],
        ),
    };
    let asker = principal.entity()?;
    let action = Type::Action.uid(<&str>::from(action));
    let request = Request::new(
        asker.uid(),
        action,
        target.uid(),
        Context::from_pairs(context)?,
        None,
    )?;
    let target = (target.uid() != asker.uid()).then_some(target);
    Ok((
        request,
        Entities::from_entities([asker].into_iter().chain(target), None)?,
    ))
}
