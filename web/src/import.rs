//! Importing agent files: a preview of all of them, and then the same again for good.

use delegant_platform::Error;
use delegant_platform::agents::import::{self, ImportOptions};
use delegant_platform::kernel::body;
use delegant_platform::model::agents::Kind;
use delegant_platform::model::text;
use delegant_templates::import::{Import, Outcome, Stage};

use crate::dispatch::Answer;
use crate::visitors::InTeam;

pub async fn show(visit: &InTeam) -> Answer {
    show_with(visit, Vec::new(), Stage::Preview).await
}

async fn show_with(visit: &InTeam, outcomes: Vec<Outcome>, stage: Stage) -> Answer {
    visit.must_manage()?;
    let mut parents = visit.agents().await?;
    parents.retain(|agent| agent.kind == Kind::Agent);
    let parent = visit
        .form
        .given("parent")
        .or_else(|| visit.query.given("parent"));
    visit.render(Import {
        frame: visit.frame().await?,
        parents,
        parent,
        outcomes,
        stage,
    })
}

/// The first post has the files. The second has their texts, and the edition of the preview that the admin saw.
pub async fn act(visit: &InTeam) -> Answer {
    let form = &visit.form;
    let mut contents = Vec::new();
    let mut bytes = 0;
    for (name, upload) in &visit.uploads {
        let upload = upload.clone()?;
        bytes += upload.bytes();
        body::must_fit(bytes, body::MAX_BYTES)?;
        contents.push((name, upload.read(0, upload.bytes())?));
    }
    let mut holding = visit.access.share().holding();
    holding.set(bytes);
    let uploaded = contents
        .iter()
        .map(|(name, content)| (name.as_str(), content.as_slice()));
    let previewed = form
        .all("filename")
        .zip(form.all("content").map(str::as_bytes));
    let files = Vec::from_iter(uploaded.chain(previewed));
    if files.is_empty() {
        return Err(Error::invalid("files", "Choose one or more files."));
    }
    let outcomes = async |preview| {
        let options = ImportOptions {
            parent: form.given("parent"),
            update: true,
            preview,
            ..ImportOptions::default()
        };
        let imported = import::many(&visit.access, &options, files.iter().copied()).await?;
        let outcomes = files
            .iter()
            .zip(imported)
            .map(|((filename, content), imported)| Outcome {
                filename: (*filename).to_owned(),
                content: text::decode(content).unwrap_or_default(),
                imported,
            });
        Ok::<_, Error>(Vec::from_iter(outcomes))
    };
    let preview = outcomes(true).await?;
    match form.given("edition") {
        None => show_with(visit, preview, Stage::Preview).await,
        Some(seen) if seen != Outcome::edition_of(&preview, &visit.access) => {
            show_with(visit, preview, Stage::PreviewAgain).await
        }
        Some(_) => show_with(visit, outcomes(false).await?, Stage::Saved).await,
    }
}
