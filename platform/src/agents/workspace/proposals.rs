//! Changes that an agent made to its own character for somebody who is not an admin. They wait for one.

use sea_orm::sea_query::Expr;
use sea_orm::{ColumnTrait, Condition, ConnectionTrait, EntityTrait, QueryFilter, Select};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::{Edit, Writing};
use crate::agents::agent;
use crate::kernel::access::Action;
use crate::kernel::commit::Commit;
use crate::kernel::effect::PendingWrite;
use crate::model::audit::Event;
use crate::model::columns::words;
use crate::model::files::{FileName, ProposalStatus};
use crate::model::ids::{ProposalId, RunId, TeamId, UserId};
use crate::model::page::{Page, Paging};
use crate::model::tables::proposals::{self, Column};
use crate::model::text::Name;
use crate::model::time::Time;
use crate::{Access, Error, Result};

words! {
    pub enum ProposalDecision as "lowercase" { Accept, Reject }
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Proposal {
    pub id: ProposalId,
    pub agent: Name,
    pub file: FileName,
    /// The version of the file when the change was proposed.
    pub version: i64,
    pub content: String,
    pub run_id: Option<RunId>,
    pub on_behalf_of: Option<UserId>,
    pub status: ProposalStatus,
    pub created_at: Time,
}

impl From<proposals::Model> for Proposal {
    fn from(row: proposals::Model) -> Self {
        let proposals::Model {
            id,
            agent,
            file,
            version,
            content,
            run_id,
            person_id,
            status,
            created_at,
            ..
        } = row;
        Self {
            id,
            agent,
            file,
            version,
            content,
            run_id,
            on_behalf_of: person_id,
            status,
            created_at,
        }
    }
}

#[derive(Clone, Debug, Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct ProposalFilter {
    pub agent: Option<String>,
    #[serde(default)]
    #[param(inline)]
    pub status: ProposalStatus,
}

#[derive(Clone, Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Review {
    pub decision: ProposalDecision,
    /// The version of the file that was compared with the proposal. Without it, the one that the proposal names.
    pub version: Option<i64>,
}

pub async fn list(
    access: &Access,
    filter: &ProposalFilter,
    paging: &Paging,
) -> Result<Page<Proposal>> {
    let grant = access.on_team(Action::InspectTeam)?;
    let mut wanted = Condition::all().add(Column::Status.eq(filter.status));
    if let Some(name) = &filter.agent {
        wanted =
            wanted.add(Column::AgentId.eq(agent::find(grant.db(), grant.team(), name).await?.id));
    }
    let rows = paging
        .fetch(
            grant.db(),
            of_team(grant.team()).filter(wanted),
            Column::Id,
            |row| row.id,
        )
        .await?;
    Ok(rows.map(Proposal::from))
}

pub async fn get(access: &Access, id: ProposalId) -> Result<Proposal> {
    let grant = access.on_team(Action::InspectTeam)?;
    Ok(find(grant.db(), grant.team(), id).await?.into())
}

/// Accepting writes the file in the admin's name, unless it has changed since they saw it.
pub async fn review(access: &Access, id: ProposalId, review: Review) -> Result<Proposal> {
    let (grant, agent) = access
        .on_agent(Action::ConfigureAgent, &get(access, id).await?.agent)
        .await?;
    let mut commit = Commit::begin(&grant).await?;
    let mut row = find(&commit, grant.team(), id).await?;
    if row.status != ProposalStatus::Pending {
        return Err(Error::conflict(
            "already_decided",
            format!("The proposal was already {}.", row.status),
        ));
    }
    if review.decision == ProposalDecision::Accept {
        agent.must_not_be_archived()?;
        row.status = ProposalStatus::Accepted;
        commit.record(
            &grant,
            Event::ProposalAccepted {
                proposal_id: id,
                file: row.file,
            },
        );
        let edit = Edit {
            content: row.content.clone(),
            version: review.version.or(Some(row.version)),
        };
        Writing::new(&grant, row.file, edit)?
            .apply(&mut commit)
            .await?;
    } else {
        row.status = ProposalStatus::Rejected;
        commit.record(
            &grant,
            Event::ProposalRejected {
                proposal_id: id,
                file: row.file,
            },
        );
    }
    commit.save(row.clone()).await?;
    commit.finish_if_recorded().await?;
    Ok(row.into())
}

/// An edit that is checked and waits for the commit that will propose it.
#[derive(Clone)]
pub(crate) struct Proposing(pub(super) Writing);

impl PendingWrite for Proposing {
    async fn write(self, commit: &mut Commit) -> Result<()> {
        let Writing { grant, file, edit } = self.0;
        let row = proposals::Model {
            id: ProposalId::generate(),
            team_id: grant.team(),
            agent_id: grant.agent()?,
            agent: grant
                .author
                .actor
                .name
                .clone()
                .ok_or_else(|| Error::internal("only agents propose"))?,
            file,
            version: edit
                .version
                .unwrap_or(super::revision(commit, &grant, file, None).await?.version),
            content: edit.content,
            run_id: grant.author.run,
            person_id: grant.author.on_behalf_of,
            status: ProposalStatus::Pending,
            created_at: commit.now,
        };
        proposals::Entity::update_many()
            .col_expr(Column::Status, Expr::value(ProposalStatus::Replaced))
            .filter(Column::TeamId.eq(row.team_id))
            .filter(Column::Status.eq(ProposalStatus::Pending))
            .filter(Column::AgentId.eq(row.agent_id))
            .filter(Column::File.eq(file))
            .filter(Column::PersonId.eq(row.person_id))
            .exec(commit)
            .await?;
        let event = Event::ProposalCreated {
            proposal_id: row.id,
            file,
            digest: grant.digest(&row.content),
        };
        commit.record(&grant, event);
        commit.insert(row).await
    }
}

fn of_team(team: TeamId) -> Select<proposals::Entity> {
    proposals::Entity::find().filter(Column::TeamId.eq(team))
}

async fn find(
    database: &impl ConnectionTrait,
    team: TeamId,
    id: ProposalId,
) -> Result<proposals::Model> {
    of_team(team)
        .filter(Column::Id.eq(id))
        .one(database)
        .await?
        .ok_or_else(|| Error::not_found("proposal", id))
}
