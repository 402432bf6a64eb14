//! The model that embeds one team's texts, whichever that is.

use std::sync::Arc;
use std::time::Duration;

use super::{Basis, Embeddings, Encoder, Hosted, Method, STILL_EMBEDDING, Vector};
use crate::model::ids::TeamId;
use crate::model::keywords;
use crate::{Error, Platform, Result};

const QUERY_PATIENCE: Duration = Duration::from_secs(5);
pub(super) const BATCH_PATIENCE: Duration = Duration::from_secs(120);

#[derive(Clone)]
pub(crate) struct Embedder {
    platform: Platform,
    team: TeamId,
    /// Without it, the built-in model.
    hosted: Option<Arc<Hosted>>,
}

impl Embedder {
    pub fn new(platform: &Platform, team: TeamId, hosted: Option<Arc<Hosted>>) -> Self {
        Self {
            platform: platform.clone(),
            team,
            hosted,
        }
    }

    /// Vectors can be compared only if this is the same.
    pub fn space(&self) -> &str {
        self.hosted.as_ref().map_or("", |hosted| &hosted.space)
    }

    pub fn is_built_in(&self) -> bool {
        self.hosted.is_none()
    }

    /// The built-in model knows next to nothing of some scripts.
    pub fn understands(&self, text: &str) -> bool {
        !self.is_built_in() || !keywords::is_mostly_unspaced(text)
    }

    /// Asking is what has the built-in model loaded or downloaded.
    pub async fn is_ready(&self) -> bool {
        match &self.hosted {
            Some(hosted) => hosted.failure(self.platform.clock.now()).is_none(),
            None => self.encoder().await.is_ok(),
        }
    }

    async fn encoder(&self) -> Result<Arc<Encoder>> {
        Embeddings::of(&self.platform)
            .encoder()
            .await
            .ok_or_else(|| Error::internal("the embedding model is not loaded"))
    }

    /// For a text that somebody is waiting on. Where the model fails, they make do with keywords.
    pub async fn query(&self, text: &str) -> Option<Vector> {
        let vector = async {
            match &self.hosted {
                Some(hosted) => Ok(hosted
                    .embed(&self.platform, self.team, &[text], QUERY_PATIENCE)
                    .await?
                    .pop()),
                None => self.encoder().await?.query(text).await.map(Some),
            }
        };
        vector
            .await
            .inspect_err(|error| tracing::warn!(%error, "no embedding"))
            .ok()?
    }

    /// For texts that will be searched.
    pub async fn passages(&self, texts: &[&str]) -> Result<Vec<Vector>> {
        if let Some(hosted) = self.hosted.as_ref().filter(|_| !texts.is_empty()) {
            return hosted
                .embed(&self.platform, self.team, texts, BATCH_PATIENCE)
                .await;
        }
        let mut vectors = Vec::new();
        for text in texts {
            vectors.push(self.encoder().await?.passage(text).await?);
        }
        Ok(vectors)
    }

    /// The basis of a ranking that had to do without vectors.
    pub fn keywords_only(&self) -> Basis {
        let Some(hosted) = &self.hosted else {
            return Embeddings::of(&self.platform).keywords_only();
        };
        let failure = hosted.failure(self.platform.clock.now());
        Basis {
            method: Method::Keywords,
            improving: failure.is_none(),
            note: Some(failure.unwrap_or_else(|| STILL_EMBEDDING.to_owned())),
        }
    }
}
