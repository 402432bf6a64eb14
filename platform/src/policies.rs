//! A team's own Cedar policies, which forbid calls that its agents could otherwise make. Every revision is kept.

pub use delegant_policies::team::TEAM_SCHEMA as SCHEMA;
use delegant_policies::team::{Attempt, Occasion, Party, Prohibition, TeamPolicies};
use sea_orm::sea_query::Expr;
use sea_orm::{ColumnTrait, ConnectionTrait, EntityTrait, QueryFilter, QueryOrder, Select};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use utoipa::ToSchema;

use self::policy_revisions::{Column, Entity, Model};
use crate::access::{Action, Grant};
use crate::agents::snapshot::Snapshot;
use crate::agents::{self, Agent, Kind};
use crate::audit::Actor;
use crate::connections::ConnectionKind;
use crate::ids::TeamId;
use crate::members;
use crate::page::{Page, Paging};
use crate::store::{AsJson, Commit, table};
use crate::text::{self, Name};
use crate::time::Time;
use crate::tools::{Tool, ToolFacts};
use crate::{Access, Error, Result};

const MAX_BYTES: usize = 8 * 1024;
const MAX_POLICIES: usize = 100;

table!(policy_revisions "policy_revisions" { team_id: TeamId, name: Name, revision: i64 } {
    pub source: String,
    pub in_force: bool,
    pub author: AsJson<Actor>,
    pub created_at: Time,
});

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Policy {
    pub name: Name,
    pub source: String,
    pub revision: i64,
    pub in_force: bool,
    pub author: Actor,
    pub updated_at: Time,
}

impl From<Model> for Policy {
    fn from(Model { name, source, revision, in_force, author, created_at, .. }: Model) -> Self {
        Self { name, source, revision, in_force, author: author.0, updated_at: created_at }
    }
}

pub async fn list(access: &Access, paging: &Paging) -> Result<Page<Policy>> {
    let grant = access.on_team(Action::InspectTeam)?;
    paging.slice(in_force(grant.db(), grant.team()).await?)
}

pub async fn get(access: &Access, name: &str) -> Result<Policy> {
    let grant = access.on_team(Action::InspectTeam)?;
    let found = history(grant.team(), &Name::of("policy", name)?).filter(Column::InForce.eq(true)).one(grant.db());
    found.await?.map(Policy::from).ok_or_else(|| Error::not_found("policy", name))
}

/// Those of a deleted policy too.
pub async fn revisions(access: &Access, name: &str, paging: &Paging) -> Result<Page<Policy>> {
    let grant = access.on_team(Action::InspectTeam)?;
    let all = history(grant.team(), &Name::of("policy", name)?);
    Ok(paging.fetch(grant.db(), all, Column::Revision, |row| row.revision).await?.map(Policy::from))
}

pub async fn put(access: &Access, name: &str, source: String) -> Result<Policy> {
    let grant = access.on_team(Action::ManageTeam)?;
    let mut commit = Commit::begin(&grant).await?;
    let policy = enact(&mut commit, &grant, name, source).await?;
    commit.finish().await?;
    Ok(policy)
}

pub(crate) async fn enact(commit: &mut Commit, grant: &Grant, name: &str, source: String) -> Result<Policy> {
    let name = Name::new(name)?;
    text::message("source", &source, MAX_BYTES)?;
    TeamPolicies::validate(&source)
        .map_err(|why| Error::invalid("source", format!("The policy is not valid: {}.", text::clip(&why, 600))))?;
    let newest = history(grant.team(), &name).order_by_desc(Column::Revision).one(&**commit).await?;
    if let Some(same) = newest.clone().filter(|row| row.in_force && row.source == source) {
        return Ok(same.into());
    }
    if !retire(commit, grant, &name).await? && in_force(&**commit, grant.team()).await?.len() >= MAX_POLICIES {
        return Err(Error::conflict("too_many", format!("A team has at most {MAX_POLICIES} policies.")));
    }
    let (revision, author) = (newest.map_or(1, |row| row.revision + 1), AsJson(grant.author.actor.clone()));
    let row = Model { team_id: grant.team(), name, revision, source, in_force: true, author, created_at: commit.now };
    let detail = json!({"name": row.name, "revision": revision, "digest": grant.digest(&row.source)});
    commit.record(grant, "policy.updated", detail);
    commit.insert(row.clone()).await?;
    Ok(row.into())
}

pub async fn delete(access: &Access, name: &str) -> Result<()> {
    let grant = access.on_team(Action::ManageTeam)?;
    let mut commit = Commit::begin(&grant).await?;
    repeal(&mut commit, &grant, name).await?;
    commit.finish().await
}

pub(crate) async fn repeal(commit: &mut Commit, grant: &Grant, name: &str) -> Result<()> {
    let name = Name::of("policy", name)?;
    if !retire(commit, grant, &name).await? {
        return Err(Error::not_found("policy", name));
    }
    commit.record(grant, "policy.deleted", json!({"name": name}));
    Ok(())
}

/// Says whether a revision was in force.
async fn retire(commit: &mut Commit, grant: &Grant, name: &Name) -> Result<bool> {
    commit.revise(grant.team())?;
    let retired = Entity::update_many().col_expr(Column::InForce, Expr::value(false)).filter(Column::InForce.eq(true));
    let retired = retired.filter(Column::TeamId.eq(grant.team())).filter(Column::Name.eq(name.clone()));
    Ok(retired.exec(&**commit).await?.rows_affected > 0)
}

/// A call that is only imagined.
#[derive(Clone, Debug, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct PolicyQuestion {
    pub agent: String,
    pub tool: String,
    #[serde(default)]
    #[schema(value_type = Object)]
    pub arguments: Map<String, Value>,
    /// The email of the member whom the run is for.
    pub person: Option<String>,
    /// The parent that delegated the run.
    pub parent: Option<String>,
    #[serde(default)]
    pub unattended: bool,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct PolicyAnswer {
    pub allowed: bool,
    /// The team policy that forbids it, if that is why.
    pub policy: Option<String>,
    pub reason: Option<String>,
    pub needs_approval: bool,
}

/// Would this be allowed?
pub async fn ask(access: &Access, question: PolicyQuestion) -> Result<PolicyAnswer> {
    let grant = access.on_team(Action::InspectTeam)?;
    let (_, snapshot) =
        access.on_snapshot(Action::ViewAgent, &question.agent).await.map_err(|error| error.on("agent"))?;
    let name = question.tool.trim();
    let unknown = || Error::invalid("tool", format!("The team has no tool {:?}.", text::clip(name, 80)));
    let tool = snapshot.tool(name).ok_or_else(unknown)?;
    let (mut person, mut parent) = (None, None);
    if let Some(email) = &question.person {
        person = Some(members::find(grant.db(), &grant, email).await.map_err(|error| error.on("person"))?);
    }
    if let Some(name) = &question.parent {
        parent = Some(agents::find(grant.db(), grant.team(), name).await.map_err(|error| error.on("parent"))?);
    }
    let occasion = Occasion {
        agent: snapshot.agent.party(),
        parent: parent.as_ref().map(Agent::party),
        person: person.as_ref().map(|member| (member.email.as_str(), member.role.as_str())),
        unattended: question.unattended,
    };
    let arguments = Value::from(question.arguments);
    let mut verdict = snapshot.check_call(&occasion, tool, arguments.clone());
    if let Some(linked) = snapshot.links.iter().find(|linked| arguments["subagent_type"] == *linked.subagent.name) {
        verdict = verdict.and(snapshot.team.policies.check(&occasion, &Attempt::Delegate(linked.subagent.party())));
    }
    let (policy, reason) = match verdict {
        Err(prohibition) => (Some(prohibition.policy), Some(prohibition.message)),
        Ok(()) => (None, (!has(&snapshot, &tool)).then(|| format!("{} does not have {name}.", snapshot.agent.name))),
    };
    Ok(PolicyAnswer {
        allowed: reason.is_none(),
        policy,
        reason,
        needs_approval: snapshot.agent.limits.asks_before(name),
    })
}

fn has(snapshot: &Snapshot, tool: &ToolFacts<'_>) -> bool {
    match tool.name.parse::<Tool>() {
        Ok(tool) if Tool::CHOOSABLE.contains(&tool) => snapshot.agent.tools().contains(&tool),
        Ok(tool) => !tool.delegates() || snapshot.agent.kind == Kind::Agent,
        Err(_) => snapshot.granted_tools().any(|granted| granted.name == tool.name),
    }
}

impl Snapshot {
    /// Puts a call before the team's policies in the one spelling that they are written for, so that another way of
    /// asking for the same thing meets the same rule.
    pub(crate) fn check_call(
        &self,
        occasion: &Occasion<'_>,
        tool: ToolFacts<'_>,
        mut arguments: Value,
    ) -> Result<(), Prohibition> {
        if self.outside_tool(tool.name).is_some_and(|outside| outside.reach.connection.kind == ConnectionKind::Http) {
            if let Some(Value::String(path)) = arguments.get_mut("path") {
                *path = format!("/{}", path.trim_start_matches('/'));
            }
            if let Some(body) = arguments.get_mut("body")
                && let Some(Ok(members @ Value::Object(_))) = body.as_str().map(serde_json::from_str)
            {
                *body = members;
            }
        }
        let check = |tool: ToolFacts<'_>, arguments| self.team.policies.check(occasion, &tool.attempt(arguments));
        let stages = arguments["stages"].as_array().filter(|_| tool.name == Tool::TaskBatch.as_str());
        stages.into_iter().flatten().try_for_each(|stage| check(Tool::Task.facts(false), stage))?;
        check(tool, &arguments)
    }
}

impl Agent {
    pub(crate) fn party(&self) -> Party<'_> {
        Party { name: &self.name, subagent: self.kind == Kind::Subagent, profile: self.profile.as_str() }
    }
}

pub(crate) async fn in_force(database: &impl ConnectionTrait, team: TeamId) -> Result<Vec<Policy>> {
    let rows = Entity::find().filter(Column::TeamId.eq(team)).filter(Column::InForce.eq(true));
    Ok(rows.order_by_asc(Column::Name).all(database).await?.into_iter().map(Policy::from).collect())
}

fn history(team: TeamId, name: &Name) -> Select<Entity> {
    Entity::find().filter(Column::TeamId.eq(team)).filter(Column::Name.eq(name.clone()))
}
