//! Making an agent, whole, in one commit: its row, chain, files, token and first link.

use sea_orm::{ColumnTrait, EntityTrait, PaginatorTrait, QueryFilter};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

use crate::agents::links::{self, LinkTerms};
use crate::agents::settings::{AgentChange, settings};
use crate::agents::{agent, templates, versioning, workspace};
use crate::kernel::access::{Action, Grant, agent_row, agent_tokens};
use crate::kernel::commit::Commit;
use crate::model::agents::{
    Agent, Delegation, Effort, Kind, Limits, LimitsChange, MemoryScope, Profile, State, Tuning,
};
use crate::model::audit::Event;
use crate::model::audit::details::AgentOrigin;
use crate::model::columns::AsJson;
use crate::model::files::FileName;
use crate::model::ids::AgentId;
use crate::model::tables::{agents, budgets};
use crate::model::text::Name;
use crate::{Access, Error, Result};

/// Routes that stand where an agent's name would.
pub(crate) const RESERVED_NAMES: [&str; 1] = ["import"];

#[derive(Clone, Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewAgent {
    pub name: String,
    pub kind: Kind,
    pub title: Option<String>,
    /// Supplies the files, and the title and profile unless they are given.
    pub template: Option<String>,
    pub provider: Option<String>,
    pub model: Option<String>,
    pub task_models: Option<Vec<String>>,
    pub temperature: Option<f64>,
    pub effort: Option<Effort>,
    pub max_output_tokens: Option<u64>,
    pub delegation: Option<Delegation>,
    pub profile: Option<Profile>,
    pub tools: Option<Vec<String>>,
    pub limits: Option<LimitsChange>,
    pub memory_scope: Option<MemoryScope>,
    pub libraries: Option<Vec<String>>,
    pub skills: Option<Vec<String>>,
    /// Whether it begins by writing its own files in a conversation. It does unless it has a template.
    pub bootstrap: Option<bool>,
    /// Links a new subagent to a parent in the same commit.
    pub link: Option<FirstLink>,
    /// First contents, in place of the usual ones.
    #[serde(skip)]
    pub files: Vec<(FileName, String)>,
    #[serde(skip)]
    pub proposed_capability: Option<String>,
    #[serde(skip)]
    pub proposed_examples: Vec<String>,
}

impl NewAgent {
    pub fn named(name: &str, kind: Kind) -> Self {
        Self {
            name: name.to_owned(),
            kind,
            title: None,
            template: None,
            provider: None,
            model: None,
            task_models: None,
            temperature: None,
            effort: None,
            max_output_tokens: None,
            delegation: None,
            profile: None,
            tools: None,
            limits: None,
            memory_scope: None,
            libraries: None,
            skills: None,
            bootstrap: Some(false),
            link: None,
            files: Vec::new(),
            proposed_capability: None,
            proposed_examples: Vec::new(),
        }
    }
}

#[derive(Clone, Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct FirstLink {
    pub parent: String,
    pub capability: String,
    /// Grants it the tools that the parent has on the team's connections.
    #[serde(default)]
    pub grant_connections: bool,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Created {
    #[serde(flatten)]
    pub agent: Agent,
    /// Shown this once.
    pub token: String,
    /// One for each name in `ask_before` that stands for no tool.
    pub warnings: Vec<String>,
}

pub async fn create(access: &Access, new: NewAgent) -> Result<Created> {
    let grant = access.on_team(Action::ManageTeam)?;
    let mut commit = Commit::begin(&grant).await?;
    let created = establish(&mut commit, &grant, new).await?;
    commit.finish_if_recorded().await?;
    let warnings = super::guards::check_agent(access, created.agent.clone())
        .await?
        .warnings;
    Ok(Created {
        warnings,
        ..created
    })
}

pub(crate) async fn establish(
    commit: &mut Commit,
    grant: &Grant,
    new: NewAgent,
) -> Result<Created> {
    let template = new.template.as_deref().map(templates::find).transpose()?;
    let name = Name::new(&new.name)?;
    let blank = agents::Model {
        id: AgentId::generate(),
        team_id: grant.team(),
        title: template
            .map_or(name.as_str(), |template| template.title)
            .to_owned(),
        name,
        kind: new.kind,
        state: State::Active,
        provider: None,
        model: None,
        task_models: AsJson(Vec::new()),
        tuning: AsJson(Tuning::default()),
        delegation: Delegation::default(),
        profile: template
            .map(|template| template.profile)
            .unwrap_or_default(),
        tools: None,
        limits: AsJson(Limits::default()),
        memory_scope: MemoryScope::default(),
        connections: AsJson(Default::default()),
        libraries: AsJson(Vec::new()),
        skills: AsJson(Vec::new()),
        repository: None,
        hosts: AsJson(Vec::new()),
        fallback: None,
        owners: AsJson(Default::default()),
        approvers: AsJson(Default::default()),
        network: false,
        requires_checks: false,
        bootstrap_began_at: None,
        proposed_capability: new.proposed_capability,
        proposed_examples: AsJson(new.proposed_examples),
        token_id: None,
        created_at: commit.now,
    };
    let chosen = AgentChange {
        title: new.title,
        state: new
            .bootstrap
            .unwrap_or(template.is_none())
            .then_some(State::Bootstrapping),
        provider: new.provider.into(),
        model: new.model.into(),
        task_models: new.task_models,
        temperature: new.temperature.into(),
        effort: new.effort.into(),
        max_output_tokens: new.max_output_tokens.into(),
        delegation: new.delegation,
        profile: new.profile,
        tools: new.tools.into(),
        limits: new.limits,
        memory_scope: new.memory_scope,
        libraries: new.libraries,
        skills: new.skills,
        ..AgentChange::default()
    };
    let mut row = chosen.apply(commit, blank).await?;
    row.bootstrap_began_at = (row.state == State::Bootstrapping).then_some(commit.now);
    let files = FileName::ALL.iter().map(|&file| {
        let given = new
            .files
            .iter()
            .find(|(name, _)| *name == file)
            .map(|(_, content)| content.as_str());
        let given = given.or_else(|| template?.file(file));
        (
            file,
            given.map_or_else(|| file.default_for(&row.title, row.profile), str::to_owned),
        )
    });
    let mut created = insert(
        commit,
        grant,
        row.clone(),
        files.collect(),
        AgentOrigin::Template(new.template.as_deref()),
    )
    .await?;
    if let Some(FirstLink {
        parent,
        capability,
        grant_connections,
    }) = new.link
    {
        let parent = agent::find(commit, grant.team(), &parent)
            .await
            .map_err(|error| error.on("parent"))?;
        let terms = LinkTerms {
            capability,
            grant_connections,
            ..LinkTerms::default()
        };
        links::join(commit, grant, &parent, &created.agent, terms).await?;
        created.agent = agent::find(commit, grant.team(), &row.name).await?;
    }
    Ok(created)
}

/// A new agent with another's settings, budget and present files. Memory, links and history stay with the original.
pub async fn duplicate(access: &Access, original: &str, name: &str) -> Result<Created> {
    let (grant, _) = access.on_agent(Action::ConfigureAgent, original).await?;
    let mut commit = Commit::begin(&grant).await?;
    let source = agent_row(&commit, grant.team(), original).await?;
    let files = workspace::current(&commit, grant.team(), source.id).await?;
    let original = source.name.clone();
    let budget = budgets::Entity::find_by_id((grant.team(), source.id.0))
        .one(&commit)
        .await?;
    let id = AgentId::generate();
    let name = Name::new(name)?;
    let created_at = commit.now;
    let row = agents::Model {
        id,
        name,
        state: State::Active,
        network: false,
        owners: AsJson(Default::default()),
        approvers: AsJson(Default::default()),
        created_at,
        ..source
    };
    let files = files
        .into_iter()
        .map(|file| (file.name, file.content))
        .collect();
    let created = insert(
        &mut commit,
        &grant,
        row,
        files,
        AgentOrigin::CopyOf(&original),
    )
    .await?;
    if let Some(budget) = budget {
        let event = Event::BudgetUpdated {
            daily_micros: budget.daily.map(|cap| cap.0),
            monthly_micros: budget.monthly.map(|cap| cap.0),
        };
        commit.record(&grant.about(id), event);
        commit
            .insert(budgets::Model {
                holder_id: id.0,
                ..budget
            })
            .await?;
    }
    commit.finish_if_recorded().await?;
    Ok(created)
}

async fn insert(
    commit: &mut Commit,
    grant: &Grant,
    row: agents::Model,
    files: Vec<(FileName, String)>,
    origin: AgentOrigin<'_>,
) -> Result<Created> {
    if RESERVED_NAMES.contains(&row.name.as_str()) {
        return Err(Error::invalid(
            "name",
            format!("The name {} is reserved.", row.name),
        ));
    }
    if agent::of_team(row.team_id)
        .filter(agents::Column::Name.eq(row.name.clone()))
        .count(commit)
        .await?
        > 0
    {
        let detail = format!(
            "There is already an agent named {}. An archived agent keeps its name.",
            row.name
        );
        return Err(Error::conflict("name_taken", detail).on("name"));
    }
    let grant = grant.about(row.id);
    let token_id = Uuid::now_v7();
    let row = agents::Model {
        token_id: Some(token_id),
        ..row
    };
    commit.insert(row.clone()).await?;
    commit.open_chain(row.team_id, row.id.0).await?;
    versioning::note_change(commit, &grant, row.id);
    let files = workspace::begin(commit, &grant, files).await?;
    commit.record(
        &grant,
        Event::AgentCreated {
            name: &row.name,
            kind: row.kind,
            settings: settings(&row),
            files,
            origin,
        },
    );
    Ok(Created {
        token: agent_tokens::sign(&commit.platform, &row, token_id)?,
        agent: row.into(),
        warnings: Vec::new(),
    })
}
