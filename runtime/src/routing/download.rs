//! Fetching the embedding model's files when a search first needs them.

use std::error::Error;
use std::time::Duration;

use delegant_platform::Platform;
use delegant_platform::model::addresses::Destination;
use delegant_platform::model::time::MINUTE;
use delegant_platform::resources::embeddings::{Download, Embeddings, MODEL, ModelFile};
use http::Method;
use url::Url;

use crate::outbound::{Call, Outbound, Response};

const FIRST_REST: Duration = MINUTE;
const LONGEST_REST: Duration = Duration::from_secs(60 * 60);
const PERCENT_PER_LOG_LINE: u64 = 25;

type Outcome<T> = Result<T, Box<dyn Error + Send + Sync>>;

pub(super) async fn on_need(platform: Platform) {
    let mut rest = FIRST_REST;
    while let Some(download) = Embeddings::of(&platform).download_wanted().await {
        tracing::info!(folder = %download.folder.display(), "downloading the embedding model {MODEL}");
        if let Err(error) = fetch_all(&download).await {
            let until = platform.clock.now() + rest;
            tracing::warn!(%error, folder = %download.folder.display(), %until, "no embedding model, so searches use keywords");
            download.fail(&error.to_string());
            platform.clock.sleep_until(until).await;
            rest = LONGEST_REST.min(rest * 2);
        }
        download.end();
    }
}

async fn fetch_all(download: &Download<'_>) -> Outcome<()> {
    let outbound = Outbound::new()?;
    for file in Download::FILES {
        let response = follow(&outbound, download.url(file)?).await?;
        download
            .keep(file, read(download, file, response).await?)
            .await?;
    }
    Ok(())
}

/// The hub serves its files from other hosts. Following it is safe: the request holds no secret, and only the bytes
/// with the pinned checksum are kept.
async fn follow(outbound: &Outbound, url: Url) -> Outcome<Response> {
    let host = url.host_str().unwrap_or_default().to_owned();
    let response = outbound
        .follow(
            Call::to(
                Destination {
                    url,
                    may_be_private: true,
                },
                Method::GET,
            ),
            |_| true,
        )
        .await?;
    if response.status().is_success() {
        Ok(response)
    } else {
        Err(format!("{host} answered {}", response.status()).into())
    }
}

async fn read(
    download: &Download<'_>,
    file: &ModelFile,
    mut response: Response,
) -> Outcome<Vec<u8>> {
    let mut content = Vec::new();
    let mut logged = 0;
    while let Some(chunk) = response.chunk().await? {
        content.extend_from_slice(&chunk);
        if content.len() as u64 > file.bytes {
            return Err(format!("{} is larger than it should be", file.path).into());
        }
        let percent = download.received(chunk.len());
        if percent / PERCENT_PER_LOG_LINE > logged / PERCENT_PER_LOG_LINE {
            tracing::info!("the embedding model is {percent}% downloaded");
            logged = percent;
        }
    }
    Ok(content)
}
