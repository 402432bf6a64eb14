//! Text as vectors, for finding things by meaning.

use std::path::PathBuf;

pub struct Embeddings {
    pub folder: Option<PathBuf>,
}

impl Embeddings {
    pub(crate) fn new(folder: Option<PathBuf>) -> Self {
        Self { folder }
    }
}
