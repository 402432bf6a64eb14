//! Text as vectors, for finding things by meaning.

use std::path::PathBuf;

pub struct Embeddings {
    pub folder: Option<PathBuf>,
    pub mirror: Option<url::Url>,
}

impl Embeddings {
    pub(crate) fn new(folder: Option<PathBuf>, mirror: Option<url::Url>) -> Self {
        Self { folder, mirror }
    }
}
