//! Serving the stylesheet, scripts and icon.

use actix_web::HttpResponse;
use actix_web::http::header::CACHE_CONTROL;
use delegant_platform::Error;
use delegant_templates::assets;

use crate::dispatch::Answer;
use crate::visit::Visit;

pub async fn show(visit: &Visit) -> Answer {
    let (media_type, content) = assets::find(visit.part("name"))
        .ok_or_else(|| Error::not_found("file", visit.part("name")))?;
    // During an upgrade a page from one node may ask another, whose answer must not be kept under that address.
    let caching = if visit.part("version") == *assets::VERSION {
        "public, max-age=31536000, immutable"
    } else {
        "no-store"
    };
    Ok(HttpResponse::Ok()
        .content_type(media_type)
        .insert_header((CACHE_CONTROL, caching))
        .body(content))
}
