//! A team's skills: adding them, and reading and editing one.

use delegant_platform::kernel::upload::Upload;
use delegant_platform::lifecycle;
use delegant_platform::model::text;
use delegant_platform::resources::skills::{self, SKILL_FILE};
use delegant_templates::attachments::Uploaded;
use delegant_templates::skills::{Detail, List};

use crate::attachments;
use crate::dispatch::{Answer, no_such_form};
use crate::visitors::{InTeam, all};

pub async fn list(visit: &InTeam) -> Answer {
    list_with(visit, Uploaded::default()).await
}

async fn list_with(visit: &InTeam, uploaded: Uploaded) -> Answer {
    visit.render(List {
        frame: visit.frame().await?,
        skills: skills::list(&visit.access, &all()).await?.items,
        agents: visit.agents().await?,
        uploaded,
    })
}

pub async fn upload(visit: &InTeam) -> Answer {
    let store =
        async |_: &str, upload| Ok(skills::put(&visit.access, None, upload).await?.warnings);
    match attachments::store_each(visit, store).await? {
        clean if clean.notes.is_empty() => visit.done(&clean.in_words("skill")),
        uploaded => list_with(visit, uploaded).await,
    }
}

pub async fn show(visit: &InTeam) -> Answer {
    let name = visit.part("skill");
    let source = skills::download(&visit.access, name, SKILL_FILE)
        .await?
        .content
        .whole()
        .await?;
    visit.render(Detail {
        frame: visit.frame().await?,
        skill: skills::get(&visit.access, name).await?,
        source: text::decode(&source)?,
        agents: visit.agents().await?,
    })
}

pub async fn act(visit: &InTeam) -> Answer {
    let access = &visit.access;
    let name = visit.part("skill");
    match visit.action() {
        "save" => {
            let source = Upload::of_bytes(
                access.platform(),
                &access.share(),
                visit.form.get("file").as_bytes(),
            )?;
            let warnings = skills::put(access, Some(name), source).await?.warnings;
            visit.done(format!("The skill is saved. {}", warnings.join(" ")).trim_end())
        }
        "delete" => {
            lifecycle::skills::delete(access, name).await?;
            visit.go(&format!("{}/skills", visit.team), "The skill is deleted.")
        }
        _ => Err(no_such_form()),
    }
}

pub async fn download(visit: &InTeam) -> Answer {
    attachments::send(
        skills::download(&visit.access, visit.part("skill"), visit.query.get("path")).await?,
    )
}
