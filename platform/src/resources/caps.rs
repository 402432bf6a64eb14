//! All the caps that bear on one team: its own, its agents', its people's and the operator's.

use std::collections::HashMap;

use sea_orm::{ColumnTrait, ConnectionTrait, EntityTrait, QueryFilter};
use uuid::Uuid;

use crate::Result;
use crate::model::ids::{AgentId, TeamId, UserId};
use crate::model::money::{Caps, Payer};
use crate::model::tables::{budgets, operator_budgets};

pub(crate) struct TeamCaps {
    team: TeamId,
    /// By the id of the team, an agent or a person. [`UserId::EVERYBODY`] has those for each person.
    own: HashMap<Uuid, Caps>,
    operators: HashMap<TeamId, Caps>,
}

impl TeamCaps {
    pub async fn load(database: &impl ConnectionTrait, team: TeamId) -> Result<Self> {
        let own = budgets::Entity::find().filter(budgets::Column::TeamId.eq(team));
        let operators = operator_budgets::Entity::find()
            .filter(operator_budgets::Column::TeamId.is_in([team, TeamId::INSTALLATION]));
        let caps = |daily_usd, monthly_usd| Caps {
            daily_usd,
            monthly_usd,
        };
        Ok(Self {
            team,
            own: own
                .all(database)
                .await?
                .into_iter()
                .map(|row| (row.holder_id, caps(row.daily, row.monthly)))
                .collect(),
            operators: operators
                .all(database)
                .await?
                .into_iter()
                .map(|row| (row.team_id, caps(row.daily, row.monthly)))
                .collect(),
        })
    }

    /// Those that were set for the payer. A person may have others, by [`Self::binding`].
    pub fn set_for(&self, payer: Payer) -> Caps {
        let found = match payer {
            Payer::Installation => self.operators.get(&TeamId::INSTALLATION),
            Payer::Operator => self.operators.get(&self.team),
            Payer::Team => self.own.get(&self.team.0),
            Payer::Agent(AgentId(id)) | Payer::Person(UserId(id)) => self.own.get(&id),
        };
        found.copied().unwrap_or_default()
    }

    /// Those that the payer is held to.
    pub fn binding(&self, payer: Payer) -> Caps {
        match payer {
            Payer::Person(_) => self
                .set_for(payer)
                .or(self.set_for(Payer::Person(UserId::EVERYBODY))),
            _ => self.set_for(payer),
        }
    }
}

/// Those who pay for every call of a run for this person, whichever its agent.
pub(crate) fn payers_above_agents(person: Option<UserId>) -> impl Iterator<Item = Payer> {
    [Payer::Team, Payer::Operator, Payer::Installation]
        .into_iter()
        .chain(person.map(Payer::Person))
}
