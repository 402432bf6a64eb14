//! Files as the bodies of requests and answers. They pass through in pieces, and are never whole in memory.

use std::future::{Ready, ready};

use actix_web::dev::Payload;
use actix_web::web::Bytes;
use actix_web::{FromRequest, HttpMessage, HttpRequest, HttpResponse};
use delegant_platform::Error;
use delegant_platform::kernel::upload::Upload;
use delegant_platform::resources::contents::Download;
use futures_util::TryStreamExt;

use super::answer::streamed;
use super::description::{Described, Description};
use super::problem::Problem;

const BYTES: &str = "application/octet-stream";

/// The body, for a route that [takes a file](super::table::Intake::File).
pub struct FileBody(pub Upload);

/// The same, for a SKILL.md or a zip.
pub struct SkillBody(pub Upload);

fn received(request: &HttpRequest) -> Result<Upload, Problem> {
    let upload = request.extensions().get::<Upload>().cloned();
    Ok(upload.ok_or_else(|| Error::internal("the route is not listed as taking a file"))?)
}

impl FromRequest for FileBody {
    type Error = Problem;
    type Future = Ready<Result<Self, Problem>>;

    fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
        ready(received(request).map(Self))
    }
}

impl FromRequest for SkillBody {
    type Error = Problem;
    type Future = Ready<Result<Self, Problem>>;

    fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
        ready(received(request).map(Self))
    }
}

impl Described for FileBody {
    fn describe(description: &mut Description) {
        description.body(BYTES, None, "FileBody");
    }
}

impl Described for SkillBody {
    fn describe(description: &mut Description) {
        description.body("text/markdown", None, "SkillBody");
    }
}

streamed!(Attachment as BYTES);

impl From<Download> for Attachment {
    fn from(download: Download) -> Self {
        let mut answer = HttpResponse::Ok();
        for header in download.headers() {
            answer.insert_header(header);
        }
        Self(answer.streaming(download.content.pieces().map_ok(Bytes::from)))
    }
}
