//! An embedding model of one of a team's providers.

use std::time::Duration;

use futures_util::future::BoxFuture;
use parking_lot::Mutex;

use super::{Embeddings, Vector};
use crate::kernel::keys;
use crate::kernel::share::Share;
use crate::model::endpoint::Endpoint;
use crate::model::ids::TeamId;
use crate::model::time::Time;
use crate::{Error, Platform, Result};

/// After a failure, searches go by keywords for this long, and do not each wait for the provider.
const REST: Duration = Duration::from_secs(30);

pub struct HostedModel {
    pub endpoint: Endpoint,
    pub model: String,
    pub dimensions: Option<i64>,
}

pub trait Providers: Send + Sync {
    /// One list of coordinates for each text, or why there are none.
    fn embed<'a>(
        &'a self,
        model: &'a HostedModel,
        texts: &'a [&'a str],
        share: Share,
    ) -> BoxFuture<'a, Result<Vec<Vec<f32>>, String>>;
}

pub(crate) struct Hosted {
    model: HostedModel,
    /// Vectors can be compared only if this is the same.
    pub(super) space: String,
    /// The latest one, and until when it holds.
    failure: Mutex<Option<(String, Time)>>,
}

impl Hosted {
    pub(super) fn new(model: HostedModel) -> Self {
        let identity = format!(
            "{} {} {:?}",
            model.endpoint.base_url, model.model, model.dimensions
        );
        let mut space = keys::sha256(identity.as_bytes());
        space.truncate(16);
        Self {
            model,
            space,
            failure: Mutex::default(),
        }
    }

    pub(super) fn failure(&self, now: Time) -> Option<String> {
        let latest = self.failure.lock().clone();
        latest.filter(|(_, until)| now < *until).map(|(why, _)| why)
    }

    pub(super) async fn embed(
        &self,
        platform: &Platform,
        team: TeamId,
        texts: &[&str],
        patience: Duration,
    ) -> Result<Vec<Vector>> {
        let providers = Embeddings::of(platform).providers.get().cloned();
        let providers =
            providers.ok_or_else(|| Error::internal("this process calls no provider"))?;
        let calling = providers.embed(&self.model, texts, platform.share_of(team));
        let answer = tokio::time::timeout(patience, calling).await;
        match answer.unwrap_or_else(|_| {
            Err(format!(
                "it did not answer within {} seconds",
                patience.as_secs()
            ))
        }) {
            Ok(all) => Ok(all
                .iter()
                .map(|coordinates| Vector::blend([(1.0, &coordinates[..])]))
                .collect()),
            Err(why) => {
                let why = format!(
                    "{} gave no embeddings: {}.",
                    self.model.model,
                    why.trim_end_matches('.')
                );
                *self.failure.lock() = Some((why.clone(), platform.clock.now() + REST));
                Err(Error::invalid("model", why))
            }
        }
    }
}
