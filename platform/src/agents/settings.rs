//! Changing an agent's settings and state.

use std::collections::BTreeMap;

use sea_orm::ConnectionTrait;
use serde::Deserialize;
use serde_json::json;
use utoipa::ToSchema;

use crate::agents::versioning;
use crate::kernel::access::{Action, Grant, agent_row};
use crate::kernel::commit::Commit;
use crate::model::agents::{
    Agent, Appointee, Appointees, Delegation, Effort, Fallback, LimitsChange, MemoryScope, Profile,
    State, Tuning,
};
use crate::model::audit::Event;
use crate::model::audit::details::SettingValues;
use crate::model::columns::AsJson;
use crate::model::ids::TeamId;
use crate::model::patch::Patch;
use crate::model::people::Role;
use crate::model::tables::agents;
use crate::model::text::{self, Name};
use crate::model::{hosts, tools};
use crate::people::members;
use crate::people::teams::MAX_TITLE_CHARS;
use crate::resources::providers::{self, MAX_MODEL_CHARS, REHEARSAL};
use crate::resources::{connections, libraries, repositories, skills};
use crate::{Access, Error, ErrorKind, Result};

const MAX_TASK_MODELS: usize = 20;
const MAX_APPOINTEES: usize = 50;

/// What is left out stays as it is, and `null` clears a setting. The name and the kind never change.
#[derive(Clone, Debug, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct AgentChange {
    pub title: Option<String>,
    /// Pausing or archiving stops the agent's unfinished runs. Archiving also revokes its token.
    pub state: Option<State>,
    #[serde(default)]
    #[schema(value_type = Option<String>)]
    pub provider: Patch<String>,
    #[serde(default)]
    #[schema(value_type = Option<String>)]
    pub model: Patch<String>,
    #[serde(default)]
    #[schema(value_type = Option<Fallback>)]
    pub fallback: Patch<Fallback>,
    pub task_models: Option<Vec<String>>,
    #[serde(default)]
    #[schema(value_type = Option<f64>)]
    pub temperature: Patch<f64>,
    #[serde(default)]
    #[schema(value_type = Option<Effort>)]
    pub effort: Patch<Effort>,
    #[serde(default)]
    #[schema(value_type = Option<u64>)]
    pub max_output_tokens: Patch<u64>,
    pub delegation: Option<Delegation>,
    pub profile: Option<Profile>,
    #[serde(default)]
    #[schema(value_type = Option<Vec<String>>)]
    pub tools: Patch<Vec<String>>,
    pub limits: Option<LimitsChange>,
    pub memory_scope: Option<MemoryScope>,
    /// All its grants: the names of tools, by connection.
    pub connections: Option<BTreeMap<String, Vec<String>>>,
    pub libraries: Option<Vec<String>>,
    pub skills: Option<Vec<String>>,
    /// Those that its commands may reach.
    pub hosts: Option<Vec<String>>,
    #[serde(default)]
    #[schema(value_type = Option<String>)]
    pub repository: Patch<String>,
    /// Only an operator turns it on.
    pub network: Option<bool>,
    pub requires_checks: Option<bool>,
    /// Members' emails.
    pub owners: Option<Vec<String>>,
    pub approvers: Option<Vec<String>>,
}

/// A change of state goes through `lifecycle::agents`, which also stops the agent's runs.
pub(crate) async fn amend(
    commit: &mut Commit,
    grant: &Grant,
    name: &str,
    change: AgentChange,
) -> Result<Agent> {
    let before = agent_row(commit, grant.team(), name).await?;
    if change.state.is_none() {
        Agent::from(before.clone()).must_not_be_archived()?;
    }
    let mut row = change.apply(commit, before.clone()).await?;
    if row.state == State::Bootstrapping && before.state != State::Bootstrapping {
        row.bootstrap_began_at = Some(commit.now);
    }

    let old = settings(&before);
    let new = settings(&row);
    let changed: SettingValues = new
        .into_iter()
        .filter(|(name, value)| old.get(name) != Some(value))
        .collect();
    if !changed.is_empty() {
        commit.record(grant, Event::AgentUpdated(changed));
        versioning::note_change(commit, grant, row.id);
    }
    if row.state != before.state {
        let event = match (before.state, row.state) {
            (_, State::Archived) => Event::AgentArchived {},
            (_, State::Paused) => Event::AgentPaused {},
            (State::Archived, _) => Event::AgentRestored {},
            (_, State::Bootstrapping) => Event::BootstrapStarted {},
            (State::Bootstrapping, _) => Event::BootstrapSkipped {},
            _ => Event::AgentResumed {},
        };
        commit.record(grant, event);
        row.token_id = row.token_id.filter(|_| row.state != State::Archived);
    }
    commit.save(row.clone()).await?;
    commit.revise(grant.team())?;
    Ok(row.into())
}

impl AgentChange {
    /// Refuses what this caller may not ask for.
    pub(crate) fn must_be_for(&self, access: &Access, agent: &Agent) -> Result<()> {
        if self.network == Some(true)
            && !agent.network
            && !access.caller().can(Action::EnterPrivateAddress)
        {
            return Err(
                Error::forbidden("Only an operator may give a shell the network.").on("network"),
            );
        }
        Ok(())
    }

    pub(super) async fn apply(
        self,
        database: &impl ConnectionTrait,
        mut row: agents::Model,
    ) -> Result<agents::Model> {
        if let Some(title) = self.title {
            row.title = text::phrase("title", &title, MAX_TITLE_CHARS)?;
        }
        row.memory_scope = self.memory_scope.unwrap_or(row.memory_scope);
        row.state = self.state.unwrap_or(row.state);
        row.provider = match self.provider {
            Patch::Keep => row.provider,
            Patch::Clear => None,
            Patch::Set(name) if name == REHEARSAL => Some(Name::new(REHEARSAL)?),
            Patch::Set(name) => match providers::find(database, row.team_id, &name).await {
                Err(absent) if absent.kind == ErrorKind::NotFound => {
                    return Err(Error::invalid("provider", absent));
                }
                found => Some(found?.name),
            },
        };
        row.model = self
            .model
            .over(row.model)
            .map(|model| text::phrase("model", &model, MAX_MODEL_CHARS))
            .transpose()?;
        row.fallback = match self.fallback {
            Patch::Keep => row.fallback,
            Patch::Clear => None,
            Patch::Set(wanted) => Some(AsJson(
                checked_fallback(database, row.team_id, wanted).await?,
            )),
        };
        for (field, wanted, stored) in [
            ("owners", self.owners, &mut row.owners),
            ("approvers", self.approvers, &mut row.approvers),
        ] {
            if let Some(emails) = wanted {
                stored.0 = appointees(database, row.team_id, field, &emails).await?;
            }
        }
        if let Some(models) = self.task_models {
            if models.len() > MAX_TASK_MODELS {
                return Err(Error::invalid(
                    "task_models",
                    format!("At most {MAX_TASK_MODELS} models can be listed."),
                ));
            }
            let checked = models
                .iter()
                .map(|model| text::phrase("task_models", model, MAX_MODEL_CHARS));
            row.task_models = AsJson(checked.collect::<Result<_>>()?);
        }
        let tuning = Tuning {
            temperature: self.temperature.over(row.tuning.0.temperature),
            effort: self.effort.over(row.tuning.0.effort),
            max_output_tokens: self.max_output_tokens.over(row.tuning.0.max_output_tokens),
        };
        row.tuning = AsJson(tuning.checked()?);
        row.delegation = self.delegation.unwrap_or(row.delegation);
        row.profile = self.profile.unwrap_or(row.profile);
        let narrowed = self.tools.over(row.tools.map(|tools| tools.0));
        row.tools = narrowed
            .map(|names| tools::checked_names("tools", names))
            .transpose()?
            .map(AsJson);
        if let Some(wanted) = self.connections {
            row.connections =
                AsJson(connections::checked_grants(database, row.team_id, wanted).await?);
        }
        if let Some(wanted) = self.libraries {
            let all = libraries::all(database, row.team_id).await?.into_iter();
            row.libraries = AsJson(among(
                all.map(|library| library.name).collect(),
                &wanted,
                "libraries",
                "library",
            )?);
        }
        if let Some(wanted) = self.skills {
            let all = skills::all(database, row.team_id).await?.into_iter();
            row.skills = AsJson(among(
                all.map(|skill| Name::new(&skill.name))
                    .collect::<Result<_>>()?,
                &wanted,
                "skills",
                "skill",
            )?);
        }
        if let Some(wanted) = self.hosts {
            row.hosts = AsJson(hosts::checked(&wanted)?);
        }
        row.repository = match self.repository {
            Patch::Keep => row.repository,
            Patch::Clear => None,
            Patch::Set(name) => Some(repositories::named(database, row.team_id, &name).await?),
        };
        row.network = self.network.unwrap_or(row.network);
        row.requires_checks = self.requires_checks.unwrap_or(row.requires_checks);
        row.limits = AsJson(row.limits.0.with(self.limits.unwrap_or_default())?);
        Ok(row)
    }
}

async fn checked_fallback(
    database: &impl ConnectionTrait,
    team: TeamId,
    wanted: Fallback,
) -> Result<Fallback> {
    let provider = match providers::find(database, team, &wanted.provider).await {
        Err(absent) if absent.kind == ErrorKind::NotFound => {
            return Err(Error::invalid("fallback", absent));
        }
        found => found?.name.to_string(),
    };
    let model = wanted
        .model
        .map(|model| text::phrase("fallback", &model, MAX_MODEL_CHARS));
    Ok(Fallback {
        provider,
        model: model.transpose()?,
    })
}

async fn appointees(
    database: &impl ConnectionTrait,
    team: TeamId,
    field: &'static str,
    emails: &[String],
) -> Result<Appointees> {
    if emails.len() > MAX_APPOINTEES {
        return Err(Error::invalid(
            field,
            format!("An agent has at most {MAX_APPOINTEES} {field}."),
        ));
    }
    let members = members::all(database, team).await?;
    let mut chosen = BTreeMap::new();
    for typed in emails {
        let email = text::email(field, typed)?;
        match members.values().find(|member| member.email == email) {
            None => return Err(Error::invalid(field, Error::not_found("member", &email))),
            Some(member) if member.role == Role::Auditor => {
                return Err(Error::invalid(
                    field,
                    format!("{email} is an auditor, who changes nothing."),
                ));
            }
            Some(member) => chosen.insert(email, member.user_id),
        };
    }
    Ok(Appointees(
        chosen
            .into_iter()
            .map(|(email, id)| Appointee { id, email })
            .collect(),
    ))
}

/// The wanted names in order and without repeats, if the team has them all.
fn among(
    mut known: Vec<Name>,
    wanted: &[String],
    field: &'static str,
    what: &str,
) -> Result<Vec<Name>> {
    if let Some(absent) = wanted
        .iter()
        .find(|name| known.iter().all(|known| **known != *name.trim()))
    {
        return Err(Error::invalid(field, Error::not_found(what, absent)));
    }
    known.retain(|known| wanted.iter().any(|name| **known == *name.trim()));
    known.sort();
    Ok(known)
}

/// The settings as the audit trail holds them: flat, with money as an integer and the temperature as text.
pub(super) fn settings(row: &agents::Model) -> SettingValues {
    let limits = &row.limits.0;
    let tuning = &row.tuning.0;
    let values = [
        ("title", json!(row.title)),
        ("provider", json!(row.provider)),
        ("model", json!(row.model)),
        (
            "fallback",
            json!(row.fallback.as_ref().map(|fallback| &fallback.0)),
        ),
        ("owners", json!(row.owners.0.ids())),
        ("approvers", json!(row.approvers.0.ids())),
        ("task_models", json!(row.task_models.0)),
        (
            "temperature",
            json!(
                tuning
                    .temperature
                    .map(|temperature| temperature.to_string())
            ),
        ),
        ("effort", json!(tuning.effort)),
        ("max_output_tokens", json!(tuning.max_output_tokens)),
        ("delegation", json!(row.delegation)),
        ("memory_scope", json!(row.memory_scope)),
        ("profile", json!(row.profile)),
        ("tools", json!(row.tools.as_ref().map(|tools| &tools.0))),
        ("connections", json!(row.connections.0)),
        ("repository", json!(row.repository)),
        ("libraries", json!(row.libraries.0)),
        ("skills", json!(row.skills.0)),
        ("hosts", json!(row.hosts.0)),
        ("network", json!(row.network)),
        ("requires_checks", json!(row.requires_checks)),
        ("max_steps", json!(limits.max_steps)),
        ("timeout_seconds", json!(limits.timeout_seconds)),
        ("max_parallel", json!(limits.max_parallel)),
        ("context_tokens", json!(limits.context_tokens)),
        ("max_tokens", json!(limits.max_tokens)),
        (
            "max_cost_micros",
            json!(limits.max_cost_usd.map(|cost| cost.0)),
        ),
        ("ask_before", json!(limits.ask_before)),
    ];
    values
        .into_iter()
        .map(|(name, value)| (name.to_owned(), value))
        .collect()
}
