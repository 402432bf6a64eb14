//! An agent's six files and their revisions, and the changes that it proposes to them.

use delegant_platform::agents::workspace::proposals::{self, Proposal, ProposalFilter, Review};
use delegant_platform::agents::workspace::{self, Edit, File};
use delegant_platform::model::page::Paging;

use crate::http::path::{self, AgentName, Version};
use crate::http::{Answer, Body, ForPerson, InTeam, List, One, Query};

pub async fn list(
    ForPerson(access): ForPerson,
    AgentName(agent): AgentName,
    Query(paging): Query<Paging>,
) -> Answer<List<File>> {
    Ok(List(paging.slice(workspace::list(&access, &agent).await?)?))
}

pub async fn read(
    ForPerson(access): ForPerson,
    AgentName(agent): AgentName,
    path::File(file): path::File,
) -> Answer<One<File>> {
    Ok(One(workspace::read(&access, &agent, file, None).await?))
}

pub async fn write(
    ForPerson(access): ForPerson,
    AgentName(agent): AgentName,
    path::File(file): path::File,
    Body(edit): Body<Edit>,
) -> Answer<One<File>> {
    Ok(One(workspace::write(&access, &agent, file, edit).await?))
}

pub async fn revisions(
    ForPerson(access): ForPerson,
    AgentName(agent): AgentName,
    path::File(file): path::File,
    Query(paging): Query<Paging>,
) -> Answer<List<File>> {
    Ok(List(
        workspace::revisions(&access, &agent, file, &paging).await?,
    ))
}

pub async fn revision(
    ForPerson(access): ForPerson,
    AgentName(agent): AgentName,
    path::File(file): path::File,
    Version(version): Version,
) -> Answer<One<File>> {
    Ok(One(
        workspace::read(&access, &agent, file, Some(version)).await?
    ))
}

pub async fn proposals(
    InTeam(access): InTeam,
    Query(filter): Query<ProposalFilter>,
    Query(paging): Query<Paging>,
) -> Answer<List<Proposal>> {
    Ok(List(proposals::list(&access, &filter, &paging).await?))
}

pub async fn proposal(
    InTeam(access): InTeam,
    path::Proposal(id): path::Proposal,
) -> Answer<One<Proposal>> {
    Ok(One(proposals::get(&access, id).await?))
}

pub async fn review(
    InTeam(access): InTeam,
    path::Proposal(id): path::Proposal,
    Body(review): Body<Review>,
) -> Answer<One<Proposal>> {
    Ok(One(proposals::review(&access, id, review).await?))
}
