//! A team's connections and repositories, and one connection's page.

use askama::Template;
use delegant_platform::model::agents::Agent;
use delegant_platform::resources::connections::tokens::SignIn;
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
    /// The viewer's or the team's, if it uses OAuth.
    pub sign_in: Option<SignIn>,
    /// Where an issuer sends people back to.
    pub callback: String,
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
            "credentials" => Vec::from_iter(
                connection
                    .oauth
                    .iter()
                    .map(|oauth| oauth.credentials.to_string()),
            ),
            "client_id" => Vec::from_iter(
                connection
                    .oauth
                    .iter()
                    .filter_map(|oauth| oauth.client_id.clone()),
            ),
            "scopes" => Vec::from_iter(connection.oauth.iter().map(|oauth| oauth.scopes.join(" "))),
            "ca_certificate" => Vec::from_iter(connection.ca_certificate.clone()),
            "value_names" => connection.value_names.clone(),
            "secret_name" => Vec::from_iter(connection.secret_name.clone()),
            _ => Vec::from_iter(show::ticked(connection.sends_identity).map(str::to_owned)),
        }
    }

    fn values_in_words(&self) -> &'static str {
        if self.kind == ConnectionKind::Stdio {
            "Other variables"
        } else {
            "Other headers"
        }
    }

    fn values_hint(&self) -> String {
        match self.stored("value_names").join(", ").as_str() {
            "" => "One a line. They are kept as the secret is.".to_owned(),
            names => {
                format!("Stored: {names}. Leave this empty to keep them, or enter them all anew.")
            }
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
