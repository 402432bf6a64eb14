//! Reading a posted form, with or without files.

use actix_multipart::Multipart;
use actix_web::web::Payload;
use actix_web::{HttpMessage, HttpRequest};
use delegant_platform::{Error, ErrorKind, Result};
use delegant_templates::Fields;
use futures_util::{TryStreamExt, stream};

/// Room for the largest file with every byte percent-encoded.
const MAX_FORM_BYTES: usize = 4 * 1024 * 1024;
const MAX_PARTS: usize = 1100;

pub type Uploads = Vec<(String, Vec<u8>)>;

pub async fn read(request: &HttpRequest, body: Payload) -> Result<(Fields, Uploads)> {
    let too_large = || {
        Error::new(
            ErrorKind::TooLarge,
            "too_large",
            "A form holds at most 4 MiB, in at most 500 files.",
        )
    };
    let bytes = body
        .to_bytes_limited(MAX_FORM_BYTES)
        .await
        .map_err(|_| too_large())?
        .map_err(Error::malformed)?;
    if request.content_type() != "multipart/form-data" {
        return Ok((Fields::decode(&bytes)?, Vec::new()));
    }
    let mut parts = Multipart::new(request.headers(), stream::iter([Ok(bytes)]));
    let mut pairs = Vec::new();
    let mut uploads = Vec::new();
    while let Some(mut part) = parts.try_next().await.map_err(Error::malformed)? {
        let content = part
            .bytes(MAX_FORM_BYTES)
            .await
            .map_err(|_| too_large())?
            .map_err(Error::malformed)?;
        match part
            .content_disposition()
            .and_then(|disposition| disposition.get_filename())
        {
            _ if pairs.len() + uploads.len() >= MAX_PARTS => return Err(too_large()),
            None => pairs.push((
                part.name().unwrap_or_default().to_owned(),
                String::from_utf8_lossy(&content).into_owned(),
            )),
            // A browser sends this for a field in which nothing was chosen.
            Some("") => {}
            Some(name) => uploads.push((name.to_owned(), content.to_vec())),
        }
    }
    Ok((Fields::from_iter(pairs), uploads))
}
