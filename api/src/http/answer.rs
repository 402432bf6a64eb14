//! The shapes that a successful answer can have.

use actix_web::body::BoxBody;
use actix_web::http::StatusCode;
use actix_web::http::header::ContentDisposition;
use actix_web::{HttpRequest, HttpResponse, Responder};
use delegant_platform::model::page::Page;
use futures_util::{Stream, TryStreamExt};
use serde::Serialize;

use super::problem::Problem;

pub type Answer<T> = Result<T, Problem>;

/// 200 with an object.
pub struct One<T>(pub T);

/// 201 with what was made.
pub struct Made<T>(pub T);

/// 200 with `{items, next_cursor}`.
pub struct List<T>(pub Page<T>);

/// 204.
pub struct Done;

impl<T: Serialize> Responder for One<T> {
    type Body = BoxBody;

    fn respond_to(self, _: &HttpRequest) -> HttpResponse {
        HttpResponse::Ok().json(self.0)
    }
}

impl<T: Serialize> Responder for Made<T> {
    type Body = BoxBody;

    fn respond_to(self, _: &HttpRequest) -> HttpResponse {
        HttpResponse::Created().json(self.0)
    }
}

impl<T: Serialize> Responder for List<T> {
    type Body = BoxBody;

    fn respond_to(self, request: &HttpRequest) -> HttpResponse {
        One(self.0).respond_to(request)
    }
}

impl Responder for Done {
    type Body = BoxBody;

    fn respond_to(self, _: &HttpRequest) -> HttpResponse {
        HttpResponse::new(StatusCode::NO_CONTENT)
    }
}

/// A file that is sent while it is written.
pub fn download(
    file: String,
    media_type: &'static str,
    pieces: impl Stream<Item = delegant_platform::Result<Vec<u8>>> + 'static,
) -> HttpResponse {
    HttpResponse::Ok()
        .content_type(media_type)
        .insert_header(ContentDisposition::attachment(file))
        .streaming(pieces.map_ok(Into::into).map_err(Problem::from))
}

/// Declares an answer that is written as it is read, in one of some media types.
macro_rules! streamed {
    ($answer:ident as $($media_type:expr),+) => {
        pub struct $answer(actix_web::HttpResponse);

        impl actix_web::Responder for $answer {
            type Body = actix_web::body::BoxBody;

            fn respond_to(self, _: &actix_web::HttpRequest) -> actix_web::HttpResponse {
                self.0
            }
        }

        impl $crate::http::description::Described for $answer {
            fn describe(description: &mut $crate::http::description::Description) {
                description.stream(&[$($media_type),+]);
            }
        }
    };
}
pub(crate) use streamed;
