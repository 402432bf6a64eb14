//! Reading a posted form, with or without files.

use actix_multipart::Multipart;
use actix_web::web::Bytes;
use actix_web::{HttpMessage, HttpRequest};
use delegant_platform::kernel::body;
use delegant_platform::{Error, ErrorKind, Result};
use delegant_templates::Fields;
use futures_util::{TryStreamExt, stream};

const MAX_PARTS: usize = 1100;

pub type Uploads = Vec<(String, Vec<u8>)>;

pub async fn read(request: &HttpRequest, bytes: Bytes) -> Result<(Fields, Uploads)> {
    let too_large = || {
        Error::new(
            ErrorKind::TooLarge,
            "too_large",
            "A form holds at most 500 files.",
        )
    };
    if request.content_type() != "multipart/form-data" {
        return Ok((Fields::decode(&bytes)?, Vec::new()));
    }
    let mut parts = Multipart::new(request.headers(), stream::iter([Ok(bytes)]));
    let mut pairs = Vec::new();
    let mut uploads = Vec::new();
    while let Some(mut part) = parts.try_next().await.map_err(Error::malformed)? {
        let content = part
            .bytes(body::MAX_BYTES)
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
