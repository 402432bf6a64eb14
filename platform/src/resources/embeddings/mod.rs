//! Text as vectors, for finding things by meaning.
//!
//! A team uses the built-in model unless it has chosen one of a provider's.
//! Nothing is read or downloaded until a search or a match first needs the model. Until it is there, and where it can't
//! be had, they use keywords and say so.

pub(crate) mod cache;
pub mod choice;
mod embedder;
mod encoder;
mod files;
mod hosted;
mod vector;

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

pub(crate) use embedder::Embedder;
use encoder::Encoder;
pub use files::{Download, ModelFile};
pub(crate) use hosted::Hosted;
pub use hosted::{HostedModel, Providers};
use serde::Serialize;
use tokio::sync::{Mutex, watch};
use url::Url;
use utoipa::ToSchema;
pub(crate) use vector::Vector;

use crate::kernel::access::Action;
use crate::kernel::platform::PerNode;
use crate::model::columns::words;
use crate::{Access, Error, Platform, Result, Settings};

pub const MODEL: &str = "all-MiniLM-L6-v2";
/// Of its vectors.
pub(crate) const DIMENSIONS: usize = 384;
/// So many texts are embedded at a time. A provider gets them in one call.
pub(crate) const BATCH: usize = 64;

const STILL_EMBEDDING: &str = "The texts are still being embedded.";

/// How long a search waits for texts that have no vector yet, before it makes do with keywords.
pub(crate) const PATIENCE: Duration = Duration::from_millis(500);

words! {
    /// `semantic` ranks by meaning and keywords together.
    pub enum Method as "lowercase" { Semantic, Keywords }
}

words! {
    /// `idle` means that nothing has needed the model yet.
    pub enum ModelState as "lowercase" { Off, Idle, Downloading, Ready, Failed }
}

/// What a ranking was made by.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Basis {
    pub method: Method,
    /// Why only keywords were used.
    pub note: Option<String>,
    /// Whether asking again soon may give a ranking by meaning.
    pub improving: bool,
}

impl Basis {
    pub(crate) const SEMANTIC: Self = Self {
        method: Method::Semantic,
        note: None,
        improving: false,
    };
    /// For a ranking of nothing, which is no reason to load the model.
    pub(crate) const UNNEEDED: Self = Self {
        method: Method::Keywords,
        note: None,
        improving: false,
    };
}

/// The embedding model on the node that answers.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct ModelStatus {
    pub model: &'static str,
    pub state: ModelState,
    /// Of a download that is under way.
    pub received_bytes: u64,
    pub total_bytes: u64,
    pub error: Option<String>,
}

impl ModelStatus {
    fn of(state: ModelState) -> Self {
        Self {
            model: MODEL,
            state,
            received_bytes: 0,
            total_bytes: files::total_bytes(),
            error: None,
        }
    }

    pub fn percent(&self) -> u64 {
        self.received_bytes * 100 / self.total_bytes
    }
}

pub fn status(access: &Access) -> Result<ModelStatus> {
    let grant = access.on_team(Action::ViewTeam)?;
    Ok(Embeddings::of(grant.platform()).status.borrow().clone())
}

pub struct Embeddings {
    folder: Option<PathBuf>,
    mirror: Option<Url>,
    status: watch::Sender<ModelStatus>,
    loading: Mutex<()>,
    encoder: OnceLock<Arc<Encoder>>,
    providers: OnceLock<Arc<dyn Providers>>,
}

impl PerNode for Embeddings {
    fn new(settings: &Settings) -> Self {
        let folder = settings.model_dir.as_ref().map(|folder| folder.join(MODEL));
        let state = if folder.is_some() {
            ModelState::Idle
        } else {
            ModelState::Off
        };
        Self {
            folder,
            mirror: settings.model_url.clone(),
            status: watch::Sender::new(ModelStatus::of(state)),
            loading: Mutex::default(),
            encoder: OnceLock::new(),
            providers: OnceLock::new(),
        }
    }
}

impl Embeddings {
    pub fn of(platform: &Platform) -> Arc<Self> {
        platform.per_node()
    }

    /// The platform makes no outbound call, so the runtime gives it the means.
    pub fn call_providers_by(&self, providers: Arc<dyn Providers>) {
        self.providers.get_or_init(|| providers);
    }

    /// The model, if it is loaded or its files are in the folder. If they are not, this asks for their download.
    async fn encoder(&self) -> Option<Arc<Encoder>> {
        let folder = self.folder.clone()?;
        let _turn = self.loading.lock().await;
        if self.status.borrow().state == ModelState::Idle {
            match off_thread(move || files::load(&folder)).await.flatten() {
                Ok(Some(encoder)) => {
                    self.encoder.get_or_init(|| Arc::new(encoder));
                    self.enter(ModelState::Ready);
                }
                Ok(None) => self.enter(ModelState::Downloading),
                Err(error) => {
                    tracing::error!(%error, "the embedding model can't be loaded, so searches use keywords");
                    self.fail("It can't be loaded. The server's log has the cause.".to_owned());
                }
            }
        }
        self.encoder.get().cloned()
    }

    /// The basis of a ranking that had to do without vectors.
    fn keywords_only(&self) -> Basis {
        let status = self.status.borrow();
        let note = match status.state {
            ModelState::Off => "This server has no folder for the embedding model.".to_owned(),
            ModelState::Downloading => {
                format!("The embedding model is downloading: {}%.", status.percent())
            }
            ModelState::Idle | ModelState::Ready => STILL_EMBEDDING.to_owned(),
            ModelState::Failed => {
                format!(
                    "The embedding model is unavailable. {}",
                    status.error.as_deref().unwrap_or_default()
                )
            }
        };
        let improving = !matches!(status.state, ModelState::Off | ModelState::Failed);
        Basis {
            method: Method::Keywords,
            note: Some(note),
            improving,
        }
    }

    fn enter(&self, state: ModelState) {
        self.status.send_replace(ModelStatus::of(state));
    }

    fn fail(&self, error: String) {
        self.status.send_replace(ModelStatus {
            error: Some(error),
            ..ModelStatus::of(ModelState::Failed)
        });
    }
}

/// Does work that would hold up the other requests of this thread.
pub(crate) async fn off_thread<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T> {
    tokio::task::spawn_blocking(work)
        .await
        .map_err(Error::internal)
}

/// Waits a while for embedding that goes on whether or not anybody still waits for it.
pub(crate) async fn in_background(
    patience: Duration,
    work: impl Future<Output = Result<()>> + Send + 'static,
) {
    let logged = async {
        work.await
            .unwrap_or_else(|error| tracing::warn!(%error, "texts could not be embedded"))
    };
    let _ = tokio::time::timeout(patience, tokio::spawn(logged)).await;
}
