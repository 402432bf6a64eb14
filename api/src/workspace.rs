//! An agent's six files and their revisions.

use delegant_platform::page::Paging;
use delegant_platform::workspace::{self, Edit, File};

use crate::http::path::{self, AgentName, Version};
use crate::http::{Answer, Body, InTeam, List, One, Query};

pub async fn list(
    InTeam(access): InTeam,
    AgentName(agent): AgentName,
    Query(paging): Query<Paging>,
) -> Answer<List<File>> {
    Ok(List(paging.slice(workspace::list(&access, &agent).await?)?))
}

pub async fn read(
    InTeam(access): InTeam,
    AgentName(agent): AgentName,
    path::File(file): path::File,
) -> Answer<One<File>> {
    Ok(One(workspace::read(&access, &agent, file, None).await?))
}

pub async fn write(
    InTeam(access): InTeam,
    AgentName(agent): AgentName,
    path::File(file): path::File,
    Body(edit): Body<Edit>,
) -> Answer<One<File>> {
    Ok(One(workspace::write(&access, &agent, file, edit).await?))
}

pub async fn revisions(
    InTeam(access): InTeam,
    AgentName(agent): AgentName,
    path::File(file): path::File,
    Query(paging): Query<Paging>,
) -> Answer<List<File>> {
    Ok(List(workspace::revisions(&access, &agent, file, &paging).await?))
}

pub async fn revision(
    InTeam(access): InTeam,
    AgentName(agent): AgentName,
    path::File(file): path::File,
    Version(version): Version,
) -> Answer<One<File>> {
    Ok(One(workspace::read(&access, &agent, file, Some(version)).await?))
}
