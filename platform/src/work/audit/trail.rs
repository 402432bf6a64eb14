//! Which entries somebody may read.

use crate::kernel::access::{Action, Caller, Grant};
use crate::{Access, Result};

/// The entries of one agent, of a team with all its agents, or of the installation. Where one chain is meant, a team's
/// trail stands for the team's own.
#[derive(Clone)]
pub struct Trail {
    pub(super) grant: Grant,
    /// What a file of its entries is named after.
    pub name: String,
}

impl Trail {
    pub async fn of(access: &Access, agent: Option<&str>) -> Result<Self> {
        let grant = access
            .on_agent_or_team(agent, Action::ReadAudit, Action::InspectTeam)
            .await?;
        let name = agent.unwrap_or(&access.team_name).trim().to_owned();
        Ok(Self { grant, name })
    }

    /// What concerns no team, such as accounts and sign-ins.
    pub fn of_installation(caller: &Caller) -> Result<Self> {
        let grant = caller.on_installation(Action::ManageInstallation)?;
        Ok(Self {
            grant,
            name: "installation".to_owned(),
        })
    }
}
