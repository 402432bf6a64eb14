//! A team's connections and repositories, and one connection's page.

use askama::Template;
use delegant_platform::model::agents::Agent;
use delegant_platform::resources::connections::{Connection, ConnectionKind, Definition};
use delegant_platform::resources::repositories::Repository;

use crate::{Frame, choices, files, show};

#[derive(Template)]
#[template(path = "team/connections.html")]
pub struct List {
    pub frame: Frame,
    pub connections: Vec<Connection>,
    pub repositories: Vec<Repository>,
    pub sandbox_problem: Option<String>,
}

#[derive(Template)]
#[template(path = "team/connection.html")]
pub struct Detail {
    pub frame: Frame,
    pub kind: ConnectionKind,
    /// `None` while it is being added.
    pub connection: Option<Connection>,
    /// Those that are granted any of its tools.
    pub agents: Vec<Agent>,
}

impl Detail {
    fn is_operator(&self) -> bool {
        self.frame.user.as_ref().is_some_and(|user| user.operator)
    }

    fn may_edit(&self) -> bool {
        self.frame.manages() && (self.kind != ConnectionKind::Stdio || self.is_operator())
    }

    fn stored(&self, field: &str) -> Vec<String> {
        let Some(connection) = &self.connection else {
            return Vec::from_iter((field == "methods").then(|| "GET".to_owned()));
        };
        match field {
            "address" => vec![connection.address.clone()],
            "arguments" => connection.arguments.clone(),
            "description" => vec![connection.description.clone()],
            "methods" => connection
                .tools
                .iter()
                .filter(|tool| !tool.gone)
                .map(|tool| tool.name.to_uppercase())
                .collect(),
            "secret_name" => Vec::from_iter(connection.secret_name.clone()),
            _ => Vec::from_iter(show::ticked(connection.sends_identity).map(str::to_owned)),
        }
    }

    fn holders(&self, tool: &str) -> String {
        let has_it = |agent: &&Agent| {
            self.connection
                .iter()
                .any(|connection| agent.connections[&connection.name].contains(tool))
        };
        show::granted_to(self.agents.iter().filter(has_it))
    }
}

fn kind_in_words(kind: &ConnectionKind) -> &'static str {
    match kind {
        ConnectionKind::Mcp => "MCP server",
        ConnectionKind::Stdio => "MCP program on the host",
        ConnectionKind::Http => "HTTP API",
    }
}

fn written(definition: &Definition) -> String {
    format!(
        "{}\n\n{}",
        definition.description,
        show::exactly(&definition.parameters)
    )
}
