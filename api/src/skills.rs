//! A team's skills.

use delegant_platform::lifecycle;
use delegant_platform::model::page::Paging;
use delegant_platform::resources::skills::{self, SavedSkill, Skill};

use crate::http::transfer::{Attachment, SkillBody};
use crate::http::{Answer, Done, InTeam, List, One, Query, path};

pub async fn list(InTeam(access): InTeam, Query(paging): Query<Paging>) -> Answer<List<Skill>> {
    Ok(List(skills::list(&access, &paging).await?))
}

pub async fn get(InTeam(access): InTeam, path::Skill(name): path::Skill) -> Answer<One<Skill>> {
    Ok(One(skills::get(&access, &name).await?))
}

pub async fn put(
    InTeam(access): InTeam,
    path::Skill(name): path::Skill,
    SkillBody(upload): SkillBody,
) -> Answer<One<SavedSkill>> {
    Ok(One(skills::put(&access, Some(&name), upload).await?))
}

pub async fn delete(InTeam(access): InTeam, path::Skill(name): path::Skill) -> Answer<Done> {
    lifecycle::skills::delete(&access, &name).await?;
    Ok(Done)
}

pub async fn file(
    InTeam(access): InTeam,
    path::Skill(name): path::Skill,
    path::SkillPath(path): path::SkillPath,
) -> Answer<Attachment> {
    Ok(skills::download(&access, &name, &path).await?.into())
}
