//! The files of a run's messages and results, as its model is shown them. A transcript holds only their ids and names.

use std::collections::HashMap;

use base64::prelude::{BASE64_STANDARD as BASE64, Engine};
use delegant_platform::Result;
use delegant_platform::kernel::share::{Holding, Share};
use delegant_platform::model::attachments::{FileRef, Shown};
use delegant_platform::model::ids::FileId;
use delegant_platform::model::text::clip;
use delegant_platform::work::files::OpenFile;
use delegant_platform::work::runs::{History, Journal};

use crate::model::Image;

/// The newest are sent. Above these, Anthropic refuses a request.
const MAX_IMAGES: usize = 20;
const MAX_IMAGES_BYTES: usize = 20 << 20;
const LEAST_CHARS: usize = 500;

#[derive(Default)]
pub(super) struct Attachments {
    by_id: HashMap<FileId, Attachment>,
    holding: Option<Box<Holding>>,
}

enum Attachment {
    Text {
        start: String,
        total_chars: usize,
        problem: Option<String>,
    },
    Image(Image),
    /// Why nothing of it is shown.
    Note(String),
}

impl Attachments {
    /// Loads those that it lacks. The texts of one message share `room` characters.
    pub async fn load(
        &mut self,
        journal: &Journal,
        history: &History,
        room: usize,
        share: Share,
    ) -> Result<()> {
        let mut shown = Vec::new();
        for recorded in history.items().chain(journal.items()) {
            let files = recorded.item.shown_files();
            let each = (room / files.len().max(1)).max(LEAST_CHARS);
            shown.extend(files.into_iter().map(|file| (file.id, each)));
        }
        let missing = Vec::from_iter(
            shown
                .iter()
                .map(|(id, _)| *id)
                .filter(|id| !self.by_id.contains_key(id)),
        );
        if missing.is_empty() {
            return Ok(());
        }
        let mut open = journal.open_files(missing).await?;
        let mut images = 0;
        let mut image_bytes = 0;
        let mut seen = std::collections::HashSet::new();
        for (id, room) in shown.into_iter().rev().filter(|(id, _)| seen.insert(*id)) {
            let has_room = images < MAX_IMAGES && image_bytes < MAX_IMAGES_BYTES;
            let attachment = match (self.by_id.remove(&id), open.remove(&id)) {
                (Some(Attachment::Image(_)), _)
                | (
                    _,
                    Some(OpenFile {
                        shown: Some((Shown::Image { .. }, _)),
                        ..
                    }),
                ) if !has_room => Attachment::Note("Only the latest images are shown.".to_owned()),
                (Some(loaded), _) => loaded,
                (None, Some(file)) => Attachment::of(file, room).await?,
                (None, None) => Attachment::Note("It was deleted.".to_owned()),
            };
            if let Attachment::Image(image) = &attachment {
                images += 1;
                image_bytes += image.base64.len();
            }
            self.by_id.insert(id, attachment);
        }
        let text_bytes = self.by_id.values().map(|attachment| {
            if let Attachment::Text { start, .. } = attachment {
                start.len()
            } else {
                0
            }
        });
        let bytes = image_bytes + text_bytes.sum::<usize>();
        self.holding
            .get_or_insert_with(|| Box::new(share.holding()))
            .set(bytes);
        Ok(())
    }

    pub fn image(&self, file: &FileRef) -> Option<&Image> {
        match self.by_id.get(&file.id)? {
            Attachment::Image(image) => Some(image),
            _ => None,
        }
    }

    /// What stands for the file in its message.
    pub fn words(&self, FileRef { id, name }: &FileRef) -> String {
        match self.by_id.get(id) {
            Some(Attachment::Text {
                start,
                total_chars,
                problem,
            }) => {
                let chars = start.chars().count();
                let cut = (chars < *total_chars).then(|| {
                    format!("\n[Cut after {chars} of {total_chars} characters. ResultRead with the evidence {name:?} and the offset {chars} reads on, or finds a text.]")
                });
                let problem = problem.as_ref().map(|problem| format!("\n[{problem}]"));
                format!(
                    "<file name={name:?}>\n{start}\n</file>{}{}",
                    cut.unwrap_or_default(),
                    problem.unwrap_or_default()
                )
            }
            Some(Attachment::Note(why)) => format!("[The file {name:?} is not shown here. {why}]"),
            Some(Attachment::Image(_)) | None => format!("[The image {name:?}]"),
        }
    }
}

impl Attachment {
    async fn of(OpenFile { file, shown, .. }: OpenFile, room: usize) -> Result<Self> {
        Ok(match shown {
            Some((Shown::Text { chars, .. }, content)) => {
                let bytes = content.start(room * char::MAX_LEN_UTF8).await?;
                let start = clip(&String::from_utf8_lossy(&bytes), room).to_owned();
                Self::Text {
                    start,
                    total_chars: chars,
                    problem: file.problem,
                }
            }
            Some((Shown::Image { media_type }, content)) => Self::Image(Image {
                media_type,
                base64: BASE64.encode(content.whole().await?),
            }),
            None => Self::Note(file.problem.unwrap_or_default()),
        })
    }
}
