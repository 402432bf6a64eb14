//! Reading a request's body, query and headers, with errors that name the input at fault.

use std::future::{Ready, ready};

use actix_web::dev::Payload;
use actix_web::web::Bytes;
use actix_web::{FromRequest, HttpRequest};
use delegant_platform::Error;
use delegant_platform::model::json;
use futures_util::future::LocalBoxFuture;
use serde::de::{DeserializeOwned, IgnoredAny};

use super::problem::Problem;

/// A JSON object. The content type is not looked at: no cookie opens a route, so a form from elsewhere gains nothing.
pub struct Body<T>(pub T);

impl<T: DeserializeOwned> FromRequest for Body<T> {
    type Error = Problem;
    type Future = LocalBoxFuture<'static, Result<Self, Problem>>;

    fn from_request(request: &HttpRequest, payload: &mut Payload) -> Self::Future {
        let bytes = Bytes::from_request(request, payload);
        Box::pin(async { parse(&bytes.await.map_err(unreadable)?).map(Self) })
    }
}

/// Declares an extractor for a body that the operation reads for itself. `examples.json` has one under its name.
macro_rules! raw_body {
    ($extractor:ident as $media_type:literal) => {
        pub struct $extractor(actix_web::web::Bytes);

        impl actix_web::FromRequest for $extractor {
            type Error = $crate::http::problem::Problem;
            type Future = futures_util::future::LocalBoxFuture<'static, Result<Self, Self::Error>>;

            fn from_request(
                request: &actix_web::HttpRequest,
                payload: &mut actix_web::dev::Payload,
            ) -> Self::Future {
                let bytes = actix_web::web::Bytes::from_request(request, payload);
                Box::pin(async {
                    Ok(Self(
                        bytes.await.map_err($crate::http::request::unreadable)?,
                    ))
                })
            }
        }

        impl $crate::http::description::Described for $extractor {
            fn describe(description: &mut $crate::http::description::Description) {
                description.body($media_type, None, stringify!($extractor));
            }
        }
    };
}
pub(crate) use raw_body;

pub fn unreadable(error: actix_web::Error) -> Error {
    Error::malformed(format!("The body can't be read: {error}."))
}

pub fn parse<T: DeserializeOwned>(body: &[u8]) -> Result<T, Problem> {
    let text = str::from_utf8(body)
        .map_err(|error| Error::malformed(format!("The body is not UTF-8: {error}.")))?;
    let text = text.trim_start_matches('\u{feff}');
    let not_json =
        |error: &serde_json::Error| Error::malformed(format!("The body is not JSON: {error}."));
    // Broken syntax is reported as such even when a wrong field comes before it.
    serde_json::from_str::<IgnoredAny>(text).map_err(|error| not_json(&error))?;
    json::must_be_modest(body)?;
    // serde would fill a struct from an array, by position.
    if !text.trim_start().starts_with('{') {
        return Err(Problem::invalid("body", "expected a JSON object"));
    }
    serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(text)).map_err(
        |error| match error.inner() {
            inner if !inner.is_data() => not_json(inner).into(),
            inner if error.path().iter().next().is_none() => Problem::invalid("body", inner),
            inner => Problem::invalid(&error.path().to_string(), inner),
        },
    )
}

/// Some of the query's parameters. A handler may take several of these.
pub struct Query<T>(pub T);

impl<T: DeserializeOwned> FromRequest for Query<T> {
    type Error = Problem;
    type Future = Ready<Result<Self, Problem>>;

    fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
        let pairs = serde_urlencoded::Deserializer::new(query_pairs(request));
        ready(
            serde_path_to_error::deserialize(pairs)
                .map(Self)
                .map_err(|error| match error.path().iter().next() {
                    Some(name) => Problem::invalid(&name.to_string(), error.inner()),
                    None => Problem::invalid("query", error.inner()),
                }),
        )
    }
}

/// A misspelt filter would otherwise widen a list without a word.
pub(super) fn refuse_unknown_parameters(
    request: &HttpRequest,
    known: &[String],
) -> Result<(), Problem> {
    match query_pairs(request).find(|(name, _)| !known.iter().any(|known| known == name)) {
        None => Ok(()),
        Some((name, _)) if known.is_empty() => {
            Err(Problem::invalid(&name, "this route takes no parameters"))
        }
        Some((name, _)) => Err(Problem::invalid(
            &name,
            format!("unknown parameter, expected {}", known.join(", ")),
        )),
    }
}

fn query_pairs(request: &HttpRequest) -> url::form_urlencoded::Parse<'_> {
    url::form_urlencoded::parse(request.query_string().as_bytes())
}

/// Declares an extractor for a header that may be absent.
macro_rules! optional_header {
    ($extractor:ident($value:ty) = $name:literal, $description:literal) => {
        pub struct $extractor(Option<$value>);

        impl actix_web::FromRequest for $extractor {
            type Error = $crate::http::problem::Problem;
            type Future = std::future::Ready<Result<Self, Self::Error>>;

            fn from_request(
                request: &actix_web::HttpRequest,
                _: &mut actix_web::dev::Payload,
            ) -> Self::Future {
                std::future::ready($crate::http::request::header(request, $name).map(Self))
            }
        }

        impl $crate::http::description::Described for $extractor {
            fn describe(description: &mut $crate::http::description::Description) {
                description.header($name, $description);
            }
        }
    };
}
pub(crate) use optional_header;

pub fn header<T: std::str::FromStr<Err: ToString>>(
    request: &HttpRequest,
    name: &str,
) -> Result<Option<T>, Problem> {
    let parse = |value: &actix_web::http::header::HeaderValue| {
        let text = value
            .to_str()
            .map_err(|_| Problem::invalid(name, "expected ASCII"))?;
        text.parse().map_err(|error| Problem::invalid(name, error))
    };
    request.headers().get(name).map(parse).transpose()
}

/// This server's, for links that lead back to it.
pub fn origin(platform: &delegant_platform::Platform, request: &HttpRequest) -> String {
    let connection = request.connection_info();
    platform.origin(|| format!("{}://{}", connection.scheme(), connection.host()))
}
