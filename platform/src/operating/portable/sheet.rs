//! `agent.yaml`: an agent's settings, links and schedules. What it leaves out has its default.

use std::collections::BTreeMap;

use sea_orm::ConnectionTrait;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value, json};

use crate::agents::AgentChange;
use crate::agents::links::{self, Link, LinkTerms};
use crate::automation::schedules::heartbeat::HeartbeatTerms;
use crate::automation::schedules::portable::{self, Routine};
use crate::kernel::access::Grant;
use crate::model::agents::{
    Agent, Delegation, Effort, Fallback, Kind, Limits, MemoryScope, Profile, State,
};
use crate::model::text;
use crate::resources::connections;
use crate::{Error, ErrorKind, Result};

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

fn unless_empty(names: &[impl ToString]) -> Option<Vec<String>> {
    (!names.is_empty()).then(|| names.iter().map(ToString::to_string).collect())
}

/// A key whose items were all deleted is null in YAML. It means none, and not the default of all.
fn listed<'de, D: Deserializer<'de>>(items: D) -> Result<Option<Vec<String>>, D::Error> {
    Option::deserialize(items).map(|items| Some(items.unwrap_or_default()))
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Sheet {
    pub kind: Kind,
    #[serde(default, skip_serializing_if = "is_default")]
    title: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    paused: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    provider: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    model: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    task_models: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    temperature: Option<f64>,
    #[serde(default, skip_serializing_if = "is_default")]
    effort: Option<Effort>,
    #[serde(default, skip_serializing_if = "is_default")]
    max_output_tokens: Option<u64>,
    #[serde(default, skip_serializing_if = "is_default")]
    delegation: Delegation,
    #[serde(default, skip_serializing_if = "is_default")]
    pub profile: Profile,
    #[serde(
        default,
        skip_serializing_if = "is_default",
        deserialize_with = "listed"
    )]
    tools: Option<Vec<String>>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub connections: BTreeMap<String, Vec<String>>,
    #[serde(default, skip_serializing_if = "is_default")]
    repository: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    memory_scope: MemoryScope,
    #[serde(default, skip_serializing_if = "is_default")]
    limits: Map<String, Value>,
    /// Left out, it stays as it is, so that a folder from before this setting does not turn it off.
    #[serde(default, skip_serializing_if = "is_default")]
    requires_checks: Option<bool>,
    #[serde(default, skip_serializing_if = "is_default")]
    fallback: Option<Fallback>,
    /// These three stay as they are too. An empty list takes all away.
    #[serde(
        default,
        skip_serializing_if = "is_default",
        deserialize_with = "listed"
    )]
    pub libraries: Option<Vec<String>>,
    #[serde(
        default,
        skip_serializing_if = "is_default",
        deserialize_with = "listed"
    )]
    pub skills: Option<Vec<String>>,
    #[serde(
        default,
        skip_serializing_if = "is_default",
        deserialize_with = "listed"
    )]
    hosts: Option<Vec<String>>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub heartbeat: Option<HeartbeatTerms>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub schedules: BTreeMap<String, Routine>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub links: BTreeMap<String, LinkSheet>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct LinkSheet {
    capability: String,
    #[serde(default, skip_serializing_if = "is_default")]
    examples: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    shares_directory: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    node_label: Option<String>,
}

impl From<Link> for LinkSheet {
    fn from(
        Link {
            capability,
            examples,
            shares_directory,
            node_label,
            ..
        }: Link,
    ) -> Self {
        Self {
            capability,
            examples,
            shares_directory,
            node_label: node_label.map(|label| label.to_string()),
        }
    }
}

impl LinkSheet {
    /// As it will be stored, so that a block scalar's last line break is no difference.
    fn trimmed(mut self) -> Self {
        self.examples
            .iter_mut()
            .chain([&mut self.capability])
            .for_each(|text| *text = text.trim().to_owned());
        self
    }

    pub fn terms(self) -> LinkTerms {
        let Self {
            capability,
            examples,
            shares_directory,
            node_label,
        } = self;
        let examples = Some(examples);
        let shares_directory = Some(shares_directory);
        LinkTerms {
            capability,
            examples,
            shares_directory,
            node_label: node_label.into(),
            grant_connections: false,
        }
    }
}

impl Sheet {
    /// As it would be exported once it was applied.
    pub fn of_agent(mut self, name: &str) -> Self {
        self.title.get_or_insert_with(|| name.to_owned());
        let usual = json!(Limits::default());
        self.limits
            .retain(|name, value| usual.get(name) != Some(value));
        self.links = self
            .links
            .into_iter()
            .map(|(name, link)| (name, link.trimmed()))
            .collect();
        self
    }

    /// Whether applying it over the stored one would change nothing.
    pub fn is_met_by(&self, mut stored: Self, prune: bool) -> Result<bool> {
        stored.requires_checks = self
            .requires_checks
            .map(|_| stored.requires_checks.is_some());
        for (wanted, stored) in [
            (&self.libraries, &mut stored.libraries),
            (&self.skills, &mut stored.skills),
            (&self.hosts, &mut stored.hosts),
        ] {
            *stored = wanted.as_ref().map(|_| stored.take().unwrap_or_default());
        }
        if !prune {
            stored.links.retain(|name, _| self.links.contains_key(name));
            stored
                .schedules
                .retain(|name, _| self.schedules.contains_key(name));
            stored.heartbeat.take_if(|_| self.heartbeat.is_none());
        }
        Ok(self.written()? == stored.written()?)
    }

    pub fn written(&self) -> Result<String> {
        serde_saphyr::to_string(self).map_err(Error::internal)
    }
    pub async fn of(database: &impl ConnectionTrait, grant: &Grant, agent: &Agent) -> Result<Self> {
        let (usual, mut limits) = (
            json!(Limits::default()),
            serde_json::from_value::<Map<_, _>>(json!(agent.limits))?,
        );
        limits.retain(|name, value| usual[name] != *value);
        let links = links::with_subagents(database, agent).await?.into_iter();
        let links = links.filter(|linked| linked.subagent.state != State::Archived);
        Ok(Self {
            kind: agent.kind,
            title: Some(agent.title.clone()),
            paused: agent.state == State::Paused,
            provider: agent.provider.as_ref().map(ToString::to_string),
            model: agent.model.clone(),
            task_models: agent.task_models.clone(),
            temperature: agent.tuning.temperature,
            effort: agent.tuning.effort,
            max_output_tokens: agent.tuning.max_output_tokens,
            delegation: agent.delegation,
            profile: agent.profile,
            tools: agent.tools.clone(),
            connections: connections::living_grants(database, agent).await?,
            repository: agent.repository.as_ref().map(ToString::to_string),
            memory_scope: agent.memory_scope,
            requires_checks: agent.requires_checks.then_some(true),
            libraries: unless_empty(&agent.libraries),
            skills: unless_empty(&agent.skills),
            hosts: unless_empty(&agent.hosts),
            fallback: agent.fallback.clone(),
            limits,
            heartbeat: portable::pulse(database, grant).await?,
            schedules: portable::routines(database, grant).await?,
            links: links
                .map(|linked| (linked.subagent.name.to_string(), linked.link.into()))
                .collect(),
        })
    }

    /// What makes an agent's settings these.
    pub fn change(&self, agent: &Agent) -> Result<AgentChange> {
        let mut limits = json!(Limits::default());
        self.limits
            .iter()
            .for_each(|(name, value)| limits[name] = value.clone());
        let limits = serde_path_to_error::deserialize(limits)
            .map_err(|error| Error::invalid("limits", format!("limits.{error}.")))?;
        let unpaused = if agent.state == State::Bootstrapping {
            agent.state
        } else {
            State::Active
        };
        Ok(AgentChange {
            title: self.title.clone(),
            state: Some(if self.paused { State::Paused } else { unpaused }),
            provider: self.provider.clone().into(),
            model: self.model.clone().into(),
            task_models: Some(self.task_models.clone()),
            temperature: self.temperature.into(),
            effort: self.effort.into(),
            max_output_tokens: self.max_output_tokens.into(),
            delegation: Some(self.delegation),
            profile: Some(self.profile),
            tools: self.tools.clone().into(),
            limits: Some(limits),
            memory_scope: Some(self.memory_scope),
            connections: Some(self.connections.clone()),
            repository: self.repository.clone().into(),
            libraries: self.libraries.clone(),
            skills: self.skills.clone(),
            hosts: self.hosts.clone(),
            fallback: self.fallback.clone().into(),
            network: None,
            owners: None,
            approvers: None,
            requires_checks: self.requires_checks,
        })
    }
}

/// A refusal quotes the line that is at fault.
pub(super) fn read_yaml<T: serde::de::DeserializeOwned>(content: &str) -> Result<T> {
    serde_saphyr::from_str(content).map_err(|error| {
        let line = error
            .location()
            .and_then(|place| content.lines().nth((place.line() as usize).checked_sub(1)?));
        let cause = error.without_snippet().to_string();
        let line = text::clip(line.unwrap_or_default(), 120);
        Error::invalid("files", format!("{}: {line:?}", text::clip(&cause, 400)))
    })
}

/// Names the file in a refusal. What a file names and the team lacks is the file's fault, and not a missing route.
pub(super) fn within(path: &str) -> impl Fn(Error) -> Error {
    move |error| match error.kind {
        _ if error.is_ours() => error,
        ErrorKind::NotFound => {
            Error::invalid("files", format!("{}: {error}", text::clip(path, 200)))
        }
        _ => Error {
            detail: format!("{}: {error}", text::clip(path, 200)),
            ..error.on("files")
        },
    }
}
