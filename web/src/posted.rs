//! Reading a posted form, with or without files.

use actix_multipart::{Field, Multipart};
use actix_web::http::header::{self, HeaderValue};
use actix_web::web::Payload;
use actix_web::{HttpMessage, HttpRequest};
use delegant_platform::kernel::body;
use delegant_platform::kernel::share::{Holding, Share};
use delegant_platform::kernel::upload::{self, Spool, Upload};
use delegant_platform::{Error, ErrorKind, Platform, Result};
use delegant_templates::Fields;
use futures_util::TryStreamExt;

const MAX_PARTS: usize = 1100;
const MAX_FILES: usize = 500;
const MAX_FILES_MIB: usize = 256;
/// What an open file counts as beside its bytes, so that many empty ones are not free.
const BYTES_FOR_A_FILE: usize = 4096;

/// Each with its name. One that is over the limit is an error, and does not cost the others.
pub type Uploads = Vec<(String, Result<Upload>)>;

pub struct Received {
    pub fields: Fields,
    pub uploads: Uploads,
    /// Counts the form against its sender's share of memory.
    pub holding: Holding,
}

/// `team_share` is absent for a stranger, and for somebody whose login has ended. Their files are not kept.
pub async fn read(
    platform: &Platform,
    team_share: Option<Share>,
    request: &HttpRequest,
    payload: Payload,
) -> Result<Received> {
    let declared = request
        .headers()
        .get(header::CONTENT_LENGTH)
        .map(HeaderValue::as_bytes);
    let share = team_share
        .clone()
        .unwrap_or_else(|| platform.strangers_share());
    if request.content_type() != "multipart/form-data" {
        let (bytes, holding) =
            body::receive(platform, &share, body::MAX_BYTES, declared, payload).await?;
        return Ok(Received {
            fields: Fields::decode(&bytes)?,
            uploads: Vec::new(),
            holding,
        });
    }
    if body::length_in(declared) > (MAX_FILES_MIB << 20) + body::MAX_BYTES {
        return Err(too_much());
    }
    let patience = if team_share.is_some() {
        upload::PATIENCE
    } else {
        body::PATIENCE
    };
    let gathering = Gathering {
        platform,
        team_share,
        holding: share.holding(),
        text_bytes: 0,
        file_bytes: 0,
    };
    body::within(
        platform,
        patience,
        gathering.all(Multipart::new(request.headers(), payload)),
    )
    .await
}

fn too_much() -> Error {
    let detail = format!(
        "A form holds at most {MAX_FILES} files, of {MAX_FILES_MIB} MiB together. Send them in parts."
    );
    Error::new(ErrorKind::TooLarge, "too_large", detail)
}

struct Gathering<'a> {
    platform: &'a Platform,
    team_share: Option<Share>,
    holding: Holding,
    text_bytes: usize,
    file_bytes: usize,
}

impl Gathering<'_> {
    async fn all(mut self, mut parts: Multipart) -> Result<Received> {
        let mut pairs = Vec::new();
        let mut uploads = Vec::new();
        let mut count = 0;
        while let Some(mut part) = parts.try_next().await.map_err(Error::malformed)? {
            count += 1;
            let file_name = part
                .content_disposition()
                .and_then(|disposition| disposition.get_filename());
            // A browser sends a file without a name for a field in which nothing was chosen.
            match file_name.filter(|name| !name.is_empty()).map(str::to_owned) {
                _ if count > MAX_PARTS => return Err(too_much()),
                Some(_) if uploads.len() == MAX_FILES => return Err(too_much()),
                Some(name) => {
                    self.count(name.len() + BYTES_FOR_A_FILE, 0)?;
                    uploads.push((name, self.file(&mut part).await?));
                }
                None => {
                    let name = part.name().unwrap_or_default().to_owned();
                    self.count(name.len(), 0)?;
                    pairs.push((name, self.text(&mut part).await?));
                }
            }
        }
        Ok(Received {
            fields: Fields::from_iter(pairs),
            uploads,
            holding: self.holding,
        })
    }

    fn count(&mut self, text_bytes: usize, file_bytes: usize) -> Result<()> {
        self.text_bytes += text_bytes;
        self.file_bytes += file_bytes;
        body::must_fit(self.text_bytes, body::MAX_BYTES)?;
        if self.file_bytes > MAX_FILES_MIB << 20 {
            return Err(too_much());
        }
        self.holding
            .ask_for(self.text_bytes + self.file_bytes / upload::DISK_DISCOUNT)
    }

    async fn text(&mut self, part: &mut Field) -> Result<String> {
        let mut bytes = Vec::new();
        while let Some(piece) = part.try_next().await.map_err(Error::malformed)? {
            self.count(piece.len(), 0)?;
            bytes.extend_from_slice(&piece);
        }
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    /// A file that is refused is still read to its end, to reach the parts after it.
    async fn file(&mut self, part: &mut Field) -> Result<Result<Upload>> {
        let share = self
            .team_share
            .as_ref()
            .ok_or_else(|| Error::unauthenticated("Sign in first."));
        let mut spool = share.and_then(|share| Spool::new(self.platform, share));
        while let Some(piece) = part.try_next().await.map_err(Error::malformed)? {
            self.count(0, piece.len())?;
            spool = spool.and_then(|mut spool| {
                upload::must_fit(spool.bytes() + piece.len())?;
                spool.add(&piece).map(|()| spool)
            });
        }
        Ok(spool.map(Spool::finish))
    }
}
