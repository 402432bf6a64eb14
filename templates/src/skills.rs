//! A team's skills, and one skill's page.

use askama::Template;
use delegant_platform::model::agents::Agent;
use delegant_platform::resources::skills::Skill;

use crate::attachments::Uploaded;
use crate::{Frame, show};

#[derive(Template)]
#[template(path = "team/skills.html")]
pub struct List {
    pub frame: Frame,
    pub skills: Vec<Skill>,
    pub agents: Vec<Agent>,
    pub uploaded: Uploaded,
}

#[derive(Template)]
#[template(path = "team/skill.html")]
pub struct Detail {
    pub frame: Frame,
    pub skill: Skill,
    /// Its SKILL.md.
    pub source: String,
    pub agents: Vec<Agent>,
}

fn holders(agents: &[Agent], skill: &Skill) -> String {
    show::granted_to(
        agents
            .iter()
            .filter(|agent| agent.skills.iter().any(|name| **name == *skill.name)),
    )
}
