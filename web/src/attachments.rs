//! Files: taking them from a form, showing them, and sending them to the browser.

use actix_web::HttpResponse;
use actix_web::web::Bytes;
use delegant_platform::kernel::upload::Upload;
use delegant_platform::kernel::watch::EDITED_MEANWHILE;
use delegant_platform::model::ids::FileId;
use delegant_platform::model::transcript::Recorded;
use delegant_platform::resources::contents::Download;
use delegant_platform::work::files::{self, MAX_IN_MESSAGE};
use delegant_platform::work::runs::Run;
use delegant_platform::{Access, Error, Result};
use delegant_templates::attachments::{Note, Previews, Uploaded};
use futures_util::TryStreamExt;

use crate::dispatch::Answer;
use crate::visitors::InTeam;

/// A page shows more files than this by their names alone.
const MAX_PREVIEWS: usize = 60;

/// Stores the form's files. If one is refused, no message goes without it.
pub async fn upload_all(visit: &InTeam, ids: &mut Vec<FileId>) -> Result<()> {
    if visit.uploads.len() > MAX_IN_MESSAGE {
        return Err(Error::invalid(
            "input",
            format!("A message has at most {MAX_IN_MESSAGE} files."),
        ));
    }
    for (name, upload) in &visit.uploads {
        let stored = async {
            visit
                .runtime
                .upload_file(&visit.access, name, upload.clone()?)
                .await
        };
        let naming = |error: Error| {
            Error {
                detail: format!("{name}: {error} Attach the files again."),
                ..error
            }
            .on("input")
        };
        ids.push(stored.await.map_err(naming)?.id);
    }
    Ok(())
}

/// A file that is refused does not cost the others. `store` gives what there is to say of one that was kept.
pub async fn store_each(
    visit: &InTeam,
    store: impl AsyncFn(&str, Upload) -> Result<Vec<String>>,
) -> Result<Uploaded> {
    if visit.uploads.is_empty() {
        return Err(Error::invalid("files", "Choose one or more files."));
    }
    let mut uploaded = Uploaded::default();
    for (name, upload) in &visit.uploads {
        match async { store(name, upload.clone()?).await }.await {
            Err(error) if error.is_ours() || error.code == EDITED_MEANWHILE => return Err(error),
            Err(refusal) => uploaded.notes.push(Note {
                file: name.clone(),
                was_kept: false,
                text: refusal.detail,
            }),
            Ok(notes) => {
                uploaded.kept += 1;
                uploaded.notes.extend(notes.into_iter().map(|text| Note {
                    file: name.clone(),
                    was_kept: true,
                    text,
                }));
            }
        }
    }
    Ok(uploaded)
}

/// Of the files in a transcript, and of those that some runs have shared.
pub async fn previews<'a>(
    access: &Access,
    transcript: &[Recorded],
    runs: impl IntoIterator<Item = &'a Run>,
) -> Result<Previews> {
    let mut ids = Vec::from_iter(
        runs.into_iter()
            .flat_map(|run| &run.files)
            .map(|file| file.id),
    );
    ids.extend(
        transcript
            .iter()
            .flat_map(|recorded| recorded.item.shown_files())
            .map(|file| file.id),
    );
    let unshown = ids.split_off(ids.len().min(MAX_PREVIEWS));
    Ok(Previews {
        shown: files::previews(access, ids).await?,
        unshown,
    })
}

pub fn send(download: Download) -> Answer {
    let mut answer = HttpResponse::Ok();
    for header in download.headers() {
        answer.insert_header(header);
    }
    Ok(answer.streaming(download.content.pieces().map_ok(Bytes::from)))
}

pub async fn download(visit: &InTeam) -> Answer {
    send(
        files::open(&visit.access, visit.part("file").parse()?)
            .await?
            .download(),
    )
}

pub async fn picture(visit: &InTeam) -> Answer {
    send(
        files::open(&visit.access, visit.part("file").parse()?)
            .await?
            .picture()?,
    )
}
