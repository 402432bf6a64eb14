//! Editing an agent's files, and their history.

use delegant_platform::agents::workspace::{self, Edit, File};
use delegant_platform::agents::{AgentChange, drafts};
use delegant_platform::model::files::FileName;
use delegant_platform::{Error, Result};
use delegant_templates::files::{Editor, History};

use crate::changes::{SAVED_TO_DRAFT, in_draft};
use crate::dispatch::{Answer, no_such_form};
use crate::visitors::{InTeam, person_in};

fn name(visit: &InTeam) -> Result<FileName> {
    FileName::named(visit.part("file"))
}

async fn read(visit: &InTeam, version: Option<i64>) -> Result<File> {
    workspace::read(&visit.access, visit.part("agent"), name(visit)?, version).await
}

async fn write(visit: &InTeam, content: String) -> Answer {
    let edit = Edit {
        content,
        version: None,
    };
    let file = workspace::write(&visit.access, visit.part("agent"), name(visit)?, edit).await?;
    let editor = format!(
        "{}/agents/{}/files/{}",
        visit.team,
        visit.agent().await?.name,
        file.name
    );
    visit.go(&editor, &format!("Saved as version {}.", file.version))
}

async fn write_to_draft(visit: &InTeam, content: String) -> Answer {
    let files = [(name(visit)?, content)].into();
    drafts::amend(
        &visit.access,
        visit.part("agent"),
        AgentChange::default(),
        files,
    )
    .await?;
    visit.done(SAVED_TO_DRAFT)
}

pub async fn editor(visit: &InTeam) -> Answer {
    let mut file = read(visit, None).await?;
    if in_draft(visit) {
        let draft = drafts::get(&visit.access, visit.part("agent")).await?;
        let drafted = draft.and_then(|mut draft| draft.files.remove(&file.name));
        file.content = drafted.unwrap_or(file.content);
    }
    let people = visit.people(person_in(&file.author)).await?;
    visit.render(Editor {
        frame: visit.frame().await?,
        agent: visit.agent().await?,
        in_draft: in_draft(visit),
        file,
        people,
    })
}

pub async fn edit(visit: &InTeam) -> Answer {
    match visit.action() {
        "save" if visit.form.has("preview") => editor(visit).await,
        "save" if in_draft(visit) => write_to_draft(visit, visit.form.text("content")).await,
        "save" => write(visit, visit.form.text("content")).await,
        _ => Err(no_such_form()),
    }
}

pub async fn history(visit: &InTeam) -> Answer {
    let file = read(visit, visit.query.number("version")?).await?;
    let before = if file.version > 1 {
        read(visit, Some(file.version - 1)).await?.content
    } else {
        String::new()
    };
    let revisions = workspace::revisions(
        &visit.access,
        visit.part("agent"),
        file.name,
        &visit.newest(20),
    )
    .await?;
    let people = visit
        .people(
            revisions
                .items
                .iter()
                .chain([&file])
                .filter_map(|file| person_in(&file.author)),
        )
        .await?;
    let newest = read(visit, None).await?.version;
    visit.render(History {
        frame: visit.frame().await?,
        agent: visit.agent().await?,
        revisions,
        newest,
        file,
        before,
        people,
    })
}

/// Adds the old text as a new version, so nothing is lost and nothing needs asking.
pub async fn restore(visit: &InTeam) -> Answer {
    let version = visit
        .subject()
        .parse()
        .map_err(|_| Error::not_found("version", visit.subject()))?;
    write(visit, read(visit, Some(version)).await?.content).await
}
