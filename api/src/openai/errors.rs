//! Errors as OpenAI's clients read them: the usual problem document, with their `error` object in it.

use actix_web::ResponseError;
use actix_web::body::BoxBody;
use actix_web::dev::{ServiceRequest, ServiceResponse};
use actix_web::http::StatusCode;
use actix_web::http::header::{HeaderName, HeaderValue};
use actix_web::middleware::Next;
use serde_json::{Value, json};

use crate::http::problem::Problem;

pub(super) fn object(problem: &Problem) -> Value {
    let kind = match problem.status_code().as_u16() {
        401 => "authentication_error",
        403 => "permission_error",
        429 => "rate_limit_error",
        500.. => "server_error",
        _ => "invalid_request_error",
    };
    json!({"message": problem.detail, "type": kind, "param": problem.field, "code": problem.code})
}

pub async fn in_its_shape(
    request: ServiceRequest,
    next: Next<BoxBody>,
) -> actix_web::Result<ServiceResponse> {
    let mut answer = next.call(request).await?;
    let problem = answer
        .response()
        .error()
        .and_then(|error| error.as_error::<Problem>());
    let Some(problem) =
        problem.filter(|_| answer.request().path().split('/').nth(5) == Some("openai"))
    else {
        return Ok(answer);
    };
    let mut body = json!(problem);
    body["error"] = object(problem);
    if answer.status() == StatusCode::UNPROCESSABLE_ENTITY {
        *answer.response_mut().status_mut() = StatusCode::BAD_REQUEST;
        (body["status"], body["title"]) = (json!(400), json!("Bad Request"));
    }
    // Those clients would repeat a failed run, with all its effects.
    if ![
        StatusCode::TOO_MANY_REQUESTS,
        StatusCode::SERVICE_UNAVAILABLE,
    ]
    .contains(&answer.status())
    {
        answer.headers_mut().insert(
            HeaderName::from_static("x-should-retry"),
            HeaderValue::from_static("false"),
        );
    }
    Ok(answer.map_body(|_, _| BoxBody::new(body.to_string())))
}
