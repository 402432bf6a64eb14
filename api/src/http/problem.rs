//! Errors as RFC 9457 problem documents.

use actix_web::http::{Method, StatusCode, header};
use actix_web::{HttpRequest, HttpResponse, ResponseError};
use delegant_platform::model::text::clip;
use delegant_platform::operating::request_id;
use delegant_platform::{Error, ErrorKind};
use serde::Serialize;
use utoipa::ToSchema;
use uuid::Uuid;

pub const MEDIA_TYPE: &str = "application/problem+json";

#[derive(Debug, Serialize, ToSchema, thiserror::Error)]
#[error("{detail}")]
pub struct Problem {
    status: u16,
    title: &'static str,
    /// Stable, for programs.
    pub code: &'static str,
    /// The cause, for people.
    pub detail: String,
    /// The input that is at fault.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub field: Option<String>,
    /// For a failure of the server's: the id under which its log has the cause.
    #[serde(skip_serializing_if = "Option::is_none")]
    request_id: Option<Uuid>,
}

impl Problem {
    fn new(status: StatusCode, code: &'static str, detail: String) -> Self {
        let title = status.canonical_reason().unwrap_or_default();
        let request_id = request_id::current().filter(|_| status.is_server_error());
        Self {
            status: status.as_u16(),
            title,
            code,
            detail,
            field: None,
            request_id,
        }
    }

    pub(super) fn example(status: u16, code: &'static str, detail: &str) -> serde_json::Value {
        let problem = Self::new(
            StatusCode::from_u16(status).unwrap_or_default(),
            code,
            detail.to_owned(),
        );
        serde_json::json!(Self {
            request_id: (status >= 500).then(Uuid::nil),
            ..problem
        })
    }

    pub fn run_failed(detail: String) -> Self {
        Self::new(StatusCode::BAD_GATEWAY, "run_failed", detail)
    }

    /// A field or parameter that can't be accepted. A parser's complaint may quote any amount of input, so it is cut.
    pub fn invalid(field: &str, complaint: impl ToString) -> Self {
        let field = clip(field, 200);
        let detail = format!("{field}: {}.", clip(&complaint.to_string(), 500));
        Self {
            field: Some(field.to_owned()),
            ..Error::new(ErrorKind::Invalid, "invalid", detail).into()
        }
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        if error.is_ours() {
            tracing::error!(%error, "a request failed");
        }
        let status =
            StatusCode::from_u16(error.http_status()).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        Self {
            field: error.field.map(str::to_owned),
            ..Self::new(status, error.code, error.public_detail().into())
        }
    }
}

impl ResponseError for Problem {
    fn status_code(&self) -> StatusCode {
        StatusCode::from_u16(self.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR)
    }

    fn error_response(&self) -> HttpResponse {
        let mut response = HttpResponse::build(self.status_code());
        if self.status_code() == StatusCode::UNAUTHORIZED {
            response.insert_header((header::WWW_AUTHENTICATE, "Bearer"));
        }
        response.content_type(MEDIA_TYPE).json(self)
    }
}

pub async fn no_such_route(request: HttpRequest) -> HttpResponse {
    let detail = format!(
        "There is no route {}. /api/v1/openapi.json lists them.",
        clip(request.path(), 200)
    );
    Problem::new(StatusCode::NOT_FOUND, "no_such_route", detail).error_response()
}

pub fn wrong_method(allowed: &[Method]) -> HttpResponse {
    let allow = header::Allow(allowed.to_vec());
    let detail = format!("This route takes {allow}.");
    let problem = Problem::new(StatusCode::METHOD_NOT_ALLOWED, "wrong_method", detail);
    HttpResponse::MethodNotAllowed()
        .insert_header(allow)
        .content_type(MEDIA_TYPE)
        .json(problem)
}
