//! The model's files: where they come from, what they must hash to, and the bookkeeping of their download.

use std::io::{ErrorKind, Write};
use std::path::Path;

use aws_lc_rs::digest::{SHA256, digest};
use url::Url;

use super::{Embeddings, Encoder, ModelState, off_thread};
use crate::{Error, Result};

const HUB: &str = "https://huggingface.co/Xenova/all-MiniLM-L6-v2/resolve/main";

pub struct ModelFile {
    /// In the model's repository, in a mirror of it and in our folder alike.
    pub path: &'static str,
    pub bytes: u64,
    sha256: &'static str,
}

const VOCABULARY: ModelFile = ModelFile {
    path: "vocab.txt",
    bytes: 231_508,
    sha256: "07eced375cec144d27c900241f3e339478dec958f92fddbc551f295c992038a3",
};
const WEIGHTS: ModelFile = ModelFile {
    path: "onnx/model_quantized.onnx",
    bytes: 22_972_370,
    sha256: "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
};

pub(super) fn total_bytes() -> u64 {
    VOCABULARY.bytes + WEIGHTS.bytes
}

/// `None` if a file is absent or damaged.
pub(super) fn load(folder: &Path) -> Result<Option<Encoder>> {
    let Some((vocabulary, weights)) = VOCABULARY.read(folder)?.zip(WEIGHTS.read(folder)?) else {
        return Ok(None);
    };
    Encoder::new(
        str::from_utf8(&vocabulary).map_err(Error::internal)?,
        weights,
    )
    .map(Some)
}

impl ModelFile {
    fn is(&self, content: &[u8]) -> bool {
        hex::encode(digest(&SHA256, content)) == self.sha256
    }

    fn read(&self, folder: &Path) -> Result<Option<Vec<u8>>> {
        let path = folder.join(self.path);
        match std::fs::read(&path) {
            Ok(content) if self.is(&content) => Ok(Some(content)),
            Ok(_) => {
                tracing::warn!(path = %path.display(), "a file of the embedding model has the wrong checksum");
                Ok(None)
            }
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Err(error) => Err(Error::internal(format!("{}: {error}", path.display()))),
        }
    }

    /// Nodes may share the folder, so the file appears whole or not at all.
    fn write(&self, folder: &Path, content: &[u8]) -> std::io::Result<()> {
        let path = folder.join(self.path);
        std::fs::create_dir_all(path.parent().unwrap_or(folder))?;
        let mut draft = tempfile::NamedTempFile::new_in(folder)?;
        draft.write_all(content)?;
        Ok(draft.persist(path).map(drop)?)
    }
}

/// A need for the files, which the runtime meets because it has the outbound client.
pub struct Download<'a> {
    embeddings: &'a Embeddings,
    pub folder: &'a Path,
}

impl Embeddings {
    /// Resolves when the files are needed and not there, or to `None` if they never will be.
    pub async fn download_wanted(&self) -> Option<Download<'_>> {
        let folder = self.folder.as_deref()?;
        self.status
            .subscribe()
            .wait_for(|status| status.state == ModelState::Downloading)
            .await
            .ok()?;
        Some(Download {
            embeddings: self,
            folder,
        })
    }
}

impl Download<'_> {
    pub const FILES: &'static [ModelFile] = &[VOCABULARY, WEIGHTS];

    pub fn url(&self, file: &ModelFile) -> Result<Url, url::ParseError> {
        let source = self.embeddings.mirror.as_ref().map_or(HUB, Url::as_str);
        format!("{}/{}", source.trim_end_matches('/'), file.path).parse()
    }

    /// Counts bytes that have arrived, and gives the percentage of all files that has.
    pub fn received(&self, bytes: usize) -> u64 {
        self.embeddings
            .status
            .send_modify(|status| status.received_bytes += bytes as u64);
        self.embeddings.status.borrow().percent()
    }

    /// The error is fit for any team to read.
    pub async fn keep(&self, file: &'static ModelFile, content: Vec<u8>) -> Result<(), String> {
        let folder = self.folder.to_owned();
        let check_and_write = move || match file.is(&content) {
            true => file
                .write(&folder, &content)
                .map_err(|error| format!("it can't be saved ({})", error.kind())),
            false => Err(format!("{} arrived with the wrong checksum", file.path)),
        };
        off_thread(check_and_write)
            .await
            .map_err(|error| error.detail)?
    }

    /// Searches say why, and ask for no new download, until [`Self::end`].
    pub fn fail(&self, cause: &str) {
        self.embeddings
            .fail(format!("Its download failed: {cause}."));
    }

    /// The next search looks in the folder again.
    pub fn end(self) {
        self.embeddings.enter(ModelState::Idle);
    }
}
