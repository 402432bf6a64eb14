//! Links: a parent may delegate to a subagent of its team, and is told what for by the link's capability line.

pub(crate) mod before_edit;
mod examples;

pub use examples::{add_example, extend};
use sea_orm::sea_query::ExprTrait;
use sea_orm::{
    ColumnTrait, Condition, ConnectionTrait, EntityTrait, QueryFilter, QueryOrder, Select,
};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

use crate::agents::settings::{self, AgentChange};
use crate::agents::{agent, versioning};
use crate::kernel::access::{Action, Grant};
use crate::kernel::commit::Commit;
use crate::model::agents::{Agent, Kind, State};
use crate::model::audit::Event;
use crate::model::audit::details::LinkDetail;
use crate::model::columns::AsJson;
use crate::model::ids::{AgentId, TeamId};
use crate::model::page::{Page, Paging};
use crate::model::patch::Patch;
use crate::model::tables;
use crate::model::tables::links::{self, Column};
use crate::model::text::{self, Name};
use crate::model::time::Time;
use crate::resources::connections;
use crate::{Access, Error, Result};

pub const MAX_CAPABILITY_CHARS: usize = 1000;
pub(crate) const MAX_EXAMPLES: usize = 50;
pub(crate) const MAX_EXAMPLE_CHARS: usize = 4000;

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Link {
    pub parent: Name,
    pub subagent: Name,
    /// Only an active subagent is on the parent's roster.
    pub subagent_state: State,
    pub capability: String,
    /// Tasks that this subagent is right for.
    pub examples: Vec<String>,
    /// Whether a task may work in the parent's own directory.
    pub shares_directory: bool,
    /// The label of the nodes on which its `remote` tasks run.
    pub node_label: Option<Name>,
    /// The connections that the parent's users reach through the subagent.
    pub connections: Vec<Name>,
    /// Rises with each change. A run's `run.started` entry has the revisions that it ran under.
    pub revision: i64,
    pub created_at: Time,
}

impl Link {
    fn new(row: links::Model, parent: &Agent, subagent: &Agent) -> Self {
        Self {
            parent: parent.name.clone(),
            subagent: subagent.name.clone(),
            subagent_state: subagent.state,
            capability: row.capability,
            examples: row.examples.0,
            shares_directory: row.shares_directory,
            node_label: row.node_label,
            connections: subagent.connections.keys().cloned().collect(),
            revision: row.revision,
            created_at: row.created_at,
        }
    }
}

/// Apart from the capability, what is left out stays as the link has it.
#[derive(Clone, Debug, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct LinkTerms {
    pub capability: String,
    pub examples: Option<Vec<String>>,
    pub shares_directory: Option<bool>,
    #[serde(default)]
    #[schema(value_type = Option<String>)]
    pub node_label: Patch<String>,
    /// Grants the subagent the tools that the parent has on the team's connections.
    #[serde(default)]
    pub grant_connections: bool,
}

/// The links from a parent to its subagents.
pub async fn list(access: &Access, parent: &str, paging: &Paging) -> Result<Page<Link>> {
    let (grant, parent) = access.on_agent(Action::ViewAgent, parent).await?;
    page(
        &grant,
        Condition::all().add(Column::ParentId.eq(parent.id)),
        paging,
    )
    .await
}

/// All the team's links, or those that lead to one subagent.
pub async fn list_all(
    access: &Access,
    subagent: Option<&str>,
    paging: &Paging,
) -> Result<Page<Link>> {
    let grant = access.on_team(Action::ViewTeam)?;
    let mut wanted = Condition::all();
    if let Some(name) = subagent {
        wanted = wanted
            .add(Column::SubagentId.eq(agent::find(grant.db(), grant.team(), name).await?.id));
    }
    page(&grant, wanted, paging).await
}

pub async fn get(access: &Access, parent: &str, subagent: &str) -> Result<Link> {
    let (grant, parent) = access.on_agent(Action::ViewAgent, parent).await?;
    let subagent = agent::find(grant.db(), grant.team(), subagent).await?;
    let row = between(grant.db(), &parent, &subagent)
        .await?
        .ok_or_else(|| unlinked(&subagent))?;
    Ok(Link::new(row, &parent, &subagent))
}

/// Makes a link, or changes it.
pub async fn put(access: &Access, parent: &str, subagent: &str, terms: LinkTerms) -> Result<Link> {
    let (grant, parent) = access.on_agent(Action::ConfigureAgent, parent).await?;
    let (_, subagent) = access
        .on_agent(Action::ConfigureAgent, subagent)
        .await
        .map_err(|error| error.on("subagent"))?;
    let mut commit = Commit::begin(&grant).await?;
    let link = join(&mut commit, &grant, &parent, &subagent, terms).await?;
    commit.finish_if_recorded().await?;
    Ok(link)
}

pub(crate) fn must_be_parent(agent: &Agent) -> Result<()> {
    if agent.kind != Kind::Agent {
        return Err(Error::invalid(
            "parent",
            format!(
                "{} is a subagent, and a subagent can't delegate.",
                agent.name
            ),
        ));
    }
    agent.must_not_be_archived()
}

pub(crate) async fn join(
    commit: &mut Commit,
    grant: &Grant,
    parent: &Agent,
    subagent: &Agent,
    terms: LinkTerms,
) -> Result<Link> {
    must_be_parent(parent)?;
    if subagent.kind != Kind::Subagent {
        return Err(Error::invalid(
            "subagent",
            format!(
                "{} is a parent, and only a subagent can be linked to.",
                subagent.name
            ),
        ));
    }
    subagent.must_not_be_archived()?;
    let existing = between(commit, parent, subagent).await?;
    let kept = || {
        existing
            .as_ref()
            .map_or(&subagent.proposed_examples, |row| &row.examples.0)
            .clone()
    };
    let label = terms.node_label.over(
        existing
            .as_ref()
            .and_then(|row| Some(row.node_label.as_ref()?.to_string())),
    );
    let row = links::Model {
        id: existing.as_ref().map_or_else(Uuid::now_v7, |row| row.id),
        team_id: grant.team(),
        parent_id: parent.id,
        subagent_id: subagent.id,
        capability: text::phrase("capability", &terms.capability, MAX_CAPABILITY_CHARS)?,
        examples: AsJson(checked_examples(terms.examples.unwrap_or_else(kept))?),
        shares_directory: terms
            .shares_directory
            .unwrap_or(existing.as_ref().is_some_and(|row| row.shares_directory)),
        node_label: label
            .map(|label| Name::new(&label).map_err(|error| error.on("node_label")))
            .transpose()?,
        revision: commit.revise(grant.team())?,
        created_at: existing.as_ref().map_or(commit.now, |row| row.created_at),
    };
    if existing
        .as_ref()
        .is_none_or(|old| (&old.capability, &old.examples) != (&row.capability, &row.examples))
    {
        before_edit::keep(commit, parent, subagent, existing.as_ref()).await?;
    }
    commit.save(row.clone()).await?;
    versioning::note_change(commit, grant, parent.id);
    let event = if existing.is_some() {
        Event::LinkUpdated
    } else {
        Event::LinkCreated
    };
    // A link is done to both of its ends, so both chains have it.
    for end in [parent, subagent] {
        let detail = LinkDetail {
            parent: &parent.name,
            subagent: &subagent.name,
            capability: &row.capability,
            examples: row.examples.0.len(),
            revision: row.revision,
            shares_directory: row.shares_directory,
            node_label: row.node_label.as_deref(),
        };
        commit.record(&grant.about(end.id), event(detail));
    }
    if terms.grant_connections {
        let change = AgentChange {
            connections: Some(connections::union([parent, subagent])),
            ..AgentChange::default()
        };
        return Ok(Link::new(
            row,
            parent,
            &settings::amend(commit, &grant.about(subagent.id), &subagent.name, change).await?,
        ));
    }
    Ok(Link::new(row, parent, subagent))
}

fn checked_examples(examples: Vec<String>) -> Result<Vec<String>> {
    if examples.len() > MAX_EXAMPLES {
        return Err(Error::invalid(
            "examples",
            format!("A link has at most {MAX_EXAMPLES} examples."),
        ));
    }
    let checked = examples
        .iter()
        .map(|example| text::phrase("example", example, MAX_EXAMPLE_CHARS));
    checked
        .collect::<Result<_>>()
        .map_err(|error| error.on("examples"))
}

pub(crate) async fn with_subagents(
    database: &impl ConnectionTrait,
    parent: &Agent,
) -> Result<Vec<Linked>> {
    let rows = of_team(parent.team_id)
        .filter(Column::ParentId.eq(parent.id))
        .order_by_asc(Column::Id)
        .all(database)
        .await?;
    let ends = Ends::of(database, parent.team_id, &rows).await?;
    let linked = rows.into_iter().map(|row| {
        let subagent = ends.get(row.subagent_id)?.clone();
        Ok(Linked {
            link: Link::new(row, parent, &subagent),
            subagent,
        })
    });
    linked.collect()
}

async fn page(grant: &Grant, wanted: Condition, paging: &Paging) -> Result<Page<Link>> {
    let rows = paging
        .fetch(
            grant.db(),
            of_team(grant.team()).filter(wanted),
            Column::Id,
            |row| row.id,
        )
        .await?;
    let ends = Ends::of(grant.db(), grant.team(), &rows.items).await?;
    rows.try_map(|row| {
        let parent = ends.get(row.parent_id)?;
        let subagent = ends.get(row.subagent_id)?;
        Ok(Link::new(row, parent, subagent))
    })
}

/// The agents at either end of some links.
struct Ends(std::collections::HashMap<AgentId, Agent>);

impl Ends {
    async fn of(
        database: &impl ConnectionTrait,
        team: TeamId,
        links: &[links::Model],
    ) -> Result<Self> {
        let ids: std::collections::BTreeSet<_> = links
            .iter()
            .flat_map(|row| [row.parent_id, row.subagent_id])
            .collect();
        let rows = agent::of_team(team)
            .filter(tables::agents::Column::Id.is_in(ids))
            .all(database)
            .await?;
        Ok(Self(
            rows.into_iter().map(|row| (row.id, row.into())).collect(),
        ))
    }

    fn get(&self, id: AgentId) -> Result<&Agent> {
        self.0
            .get(&id)
            .ok_or_else(|| Error::internal("a link has lost one of its ends"))
    }
}

fn of_team(team: TeamId) -> Select<links::Entity> {
    links::Entity::find().filter(Column::TeamId.eq(team))
}

pub(crate) async fn between(
    database: &impl ConnectionTrait,
    parent: &Agent,
    subagent: &Agent,
) -> Result<Option<links::Model>> {
    let ends = Column::ParentId
        .eq(parent.id)
        .and(Column::SubagentId.eq(subagent.id));
    Ok(of_team(parent.team_id).filter(ends).one(database).await?)
}

pub(crate) fn unlinked(subagent: &Agent) -> Error {
    Error::not_found("link to", &subagent.name)
}

pub struct Linked {
    pub link: Link,
    pub subagent: Agent,
}
