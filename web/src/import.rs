//! Importing agent files: a preview of all of them, and then the same again for good.

use delegant_platform::Error;
use delegant_platform::agents::import;
use delegant_platform::model::agents::Kind;
use delegant_templates::import::{Import, Outcome};

use crate::routing::{Answer, no_such_form};
use crate::visitors::InTeam;

pub async fn show(visit: &InTeam) -> Answer {
    show_with(visit, Vec::new(), false).await
}

async fn show_with(visit: &InTeam, outcomes: Vec<Outcome>, is_saved: bool) -> Answer {
    visit.must_manage()?;
    let parents = visit
        .agents()
        .await?
        .into_iter()
        .filter(|agent| agent.kind == Kind::Agent)
        .collect();
    let parent = visit
        .form
        .given("parent")
        .or_else(|| visit.query.given("parent"));
    visit.render(Import {
        frame: visit.frame().await?,
        parents,
        parent,
        outcomes,
        is_saved,
    })
}

pub async fn act(visit: &InTeam) -> Answer {
    let form = &visit.form;
    let (files, is_saved): (Vec<(&str, &[u8])>, _) = match visit.action() {
        "preview" => (
            visit
                .uploads
                .iter()
                .map(|(name, content)| (name.as_str(), content.as_slice()))
                .collect(),
            false,
        ),
        "import" => (
            form.all("filename")
                .zip(form.all("content").map(str::as_bytes))
                .collect(),
            true,
        ),
        _ => return Err(no_such_form()),
    };
    if files.is_empty() {
        return Err(Error::invalid("files", "Choose one or more files."));
    }
    let imported = import::many(
        &visit.access,
        form.given("parent").as_deref(),
        files.iter().copied(),
        !is_saved,
    )
    .await?;
    let outcomes = files
        .into_iter()
        .zip(imported)
        .map(|((filename, content), imported)| Outcome {
            filename: filename.to_owned(),
            content: import::decode(content).unwrap_or_default(),
            imported,
        });
    show_with(visit, outcomes.collect(), is_saved).await
}
