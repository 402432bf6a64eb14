//! Who may reach an agent's own files, memory and schedules.

use delegant_policies::team::Occasion;
use delegant_policies::{Action, Resource};
use serde_json::{Value, json};

use crate::kernel::access::{Access, Grant, Identity};
use crate::model::tools::Tool;
use crate::resources::team_settings::TeamSettings;
use crate::{Error, Result};

impl Access {
    /// An agent's files, memory or schedules. Its own token reaches them only as far as the given tool would.
    pub(crate) async fn on_private(&self, action: Action, name: &str, tool: Tool) -> Result<Grant> {
        self.on_private_with(action, name, tool, json!({})).await
    }

    /// `arguments` are those that the tool would take for the same request, which the team's policies may look at.
    pub(crate) async fn on_private_with(
        &self,
        action: Action,
        name: &str,
        tool: Tool,
        arguments: Value,
    ) -> Result<Grant> {
        let (grant, agent) = self.on_agent(action, name).await?;
        if let Identity::Agent(_) = self.caller().identity() {
            let read_only = agent.profile.is_read_only();
            self.decide(
                Action::UseTool,
                &tool
                    .facts(read_only)
                    .resource(agent.tools().contains(&tool), read_only),
            )
            .map_err(|_| token_limit(format!(", and {name} has no {tool}.")))?;
            self.must_be_free_to_call(tool, arguments).await?;
        }
        if tool.writes() {
            agent.must_not_be_archived()?;
        }
        Ok(grant.kept_for(agent.keeps_for(self.person())))
    }

    /// An agent's token does nothing that the tool for it would need approval for, or that a policy forbids it.
    pub(crate) async fn must_be_free_to_call(&self, tool: Tool, arguments: Value) -> Result<()> {
        let Identity::Agent(agent) = self.caller().identity() else {
            return Ok(());
        };
        if agent.limits.asks_before(tool.as_str()) {
            return Err(token_limit(format!(
                ", and {tool} needs an admin's approval."
            )));
        }
        let occasion = Occasion {
            agent: agent.party(),
            parent: None,
            person: None,
            unattended: false,
        };
        let grant = self.decide(Action::ViewAgent, &Resource::Agent(agent.facts()))?;
        let team = TeamSettings::of(grant.platform(), grant.team(), grant.revision).await?;
        let checked = team.check_call(
            &occasion,
            tool.facts(agent.profile.is_read_only()),
            arguments,
        );
        checked.map_err(|prohibition| token_limit(format!(". {}", prohibition.message)))
    }
}

fn token_limit(why: String) -> Error {
    Error::forbidden(format!("An agent's token has the limits of its tools{why}"))
}
