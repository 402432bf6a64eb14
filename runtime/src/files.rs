//! Taking in a person's file, for a run or for a library. It is read before it is stored.

use delegant_platform::kernel::upload::Upload;
use delegant_platform::model::ids::FileId;
use delegant_platform::resources::documents::{self, Document};
use delegant_platform::work::files::{self, StoredFile};
use delegant_platform::work::runs::Run;
use delegant_platform::{Access, Error, Result};

use crate::{RunRequest, Runtime};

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

    /// Starts a run with files that came with its message, which `upload` stores and lists as it goes. If one of them
    /// or the run is refused, or the message was sent before, none is left behind.
    pub async fn start_run_with_uploads<E: From<Error>>(
        &self,
        access: &Access,
        agent: &str,
        mut request: RunRequest,
        idempotency_key: Option<String>,
        upload: impl AsyncFnOnce(&mut Vec<FileId>) -> Result<(), E>,
    ) -> Result<Run, E> {
        let mut uploaded = Vec::new();
        let started = match upload(&mut uploaded).await {
            Ok(()) => {
                request.files.extend(&uploaded);
                self.start_run(access, agent, request, idempotency_key)
                    .await
                    .map_err(E::from)
            }
            Err(refusal) => Err(refusal),
        };
        files::erase_if_unused(access, &uploaded).await?;
        started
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
