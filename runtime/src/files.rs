//! Taking in a person's file, for a run or for a library. It is read before it is stored.

use delegant_platform::kernel::upload::Upload;
use delegant_platform::resources::documents::{self, Document};
use delegant_platform::work::files::{self, StoredFile};
use delegant_platform::{Access, Result};

use crate::Runtime;

impl Runtime {
    pub async fn upload_file(
        &self,
        access: &Access,
        name: &str,
        upload: Upload,
    ) -> Result<StoredFile> {
        let reader = &self.worker.engine.reader;
        files::upload(access, name, async |team, name| {
            reader.read(team, name, upload).await
        })
        .await
    }

    pub async fn put_document(
        &self,
        access: &Access,
        library: &str,
        name: &str,
        upload: Upload,
    ) -> Result<Document> {
        let reader = &self.worker.engine.reader;
        documents::put(access, library, name, async |team, name| {
            reader.read(team, name, upload).await
        })
        .await
    }
}
