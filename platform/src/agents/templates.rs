//! Agents to start from. Each is one text file, in which a line `=== name` begins a section.

use serde::Serialize;
use utoipa::ToSchema;

use crate::model::agents::{Kind, Profile};
use crate::model::files::FileName;
use crate::model::text;
use crate::{Error, Result};

#[derive(Clone, Copy, Debug, Serialize, ToSchema)]
pub struct Template {
    pub name: &'static str,
    pub title: &'static str,
    pub kind: Kind,
    pub profile: Profile,
    /// For a subagent, the line to link it by. For a parent, what it is for.
    pub capability: &'static str,
    #[serde(skip)]
    text: &'static str,
}

macro_rules! template {
    ($name:literal, $title:literal, $kind:ident, $profile:ident, $capability:literal) => {
        Template {
            name: $name,
            title: $title,
            kind: Kind::$kind,
            profile: Profile::$profile,
            capability: $capability,
            text: include_str!(concat!("templates/", $name, ".md")),
        }
    };
}

pub const ALL: &[Template] = &[
    template!(
        "platform-lead",
        "Platform lead",
        Agent,
        Full,
        "Takes a team's questions and hands them to its specialists"
    ),
    template!(
        "security-auditor",
        "Security auditor",
        Subagent,
        Verify,
        "Security reviews: vulnerabilities, IAM roles and permissions, exposed secrets, public buckets, TLS certificates"
    ),
    template!(
        "database-specialist",
        "Database specialist",
        Subagent,
        Full,
        "Databases: slow queries, indexes, schema migrations, replication lag, backups and restores in PostgreSQL"
    ),
    template!(
        "cost-analyst",
        "Cost analyst",
        Subagent,
        Explore,
        "Cloud costs: the monthly bill, what makes spend rise, idle resources, savings, budgets and forecasts"
    ),
    template!(
        "terraform-expert",
        "Terraform expert",
        Subagent,
        Plan,
        "Terraform: modules, plans, state and its locks, drift, provider upgrades, importing infrastructure"
    ),
    template!(
        "documentation-writer",
        "Documentation writer",
        Subagent,
        Execute,
        "Documentation: writing and editing runbooks, guides, postmortems and release notes in the house style"
    ),
];

pub fn find(name: &str) -> Result<&'static Template> {
    ALL.iter()
        .find(|template| template.name == name)
        .ok_or_else(|| {
            let known: Vec<_> = ALL.iter().map(|template| template.name).collect();
            Error::invalid(
                "template",
                format!(
                    "{:?} is no template. Choose from {}.",
                    text::clip(name, 80),
                    known.join(", ")
                ),
            )
        })
}

impl Template {
    pub(super) fn file(&self, file: FileName) -> Option<&'static str> {
        self.section(file.as_str())
    }

    /// What the agent knows in the sample team, whose systems are made up.
    pub(crate) fn sample_memories(&self) -> impl Iterator<Item = &'static str> {
        self.section("sample memories").unwrap_or_default().lines()
    }

    fn section(&self, name: &str) -> Option<&'static str> {
        let sections = self
            .text
            .split("=== ")
            .filter_map(|section| section.split_once('\n'));
        sections
            .into_iter()
            .find(|(heading, _)| heading.trim() == name)
            .map(|(_, body)| body.trim())
    }
}
