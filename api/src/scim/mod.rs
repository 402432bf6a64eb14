//! SCIM 2.0 (RFC 7643 and 7644), by which a directory keeps users and groups up to date. It has its own formats, and so
//! is no part of the API's description.

mod attributes;
mod discovery;
mod patch;
mod query;

use actix_web::http::header::{self, HeaderValue};
use actix_web::http::{Method, StatusCode};
use actix_web::web::{self, Data, Payload};
use actix_web::{HttpRequest, HttpResponse, ResponseError, Scope};
use delegant_platform::kernel::body;
use delegant_platform::lifecycle::directory as changes;
use delegant_platform::people::directory::{self, Directory, StoredGroup, StoredUser};
use delegant_platform::{Error, ErrorKind, Result};
use delegant_runtime::Runtime;
use serde_json::{Value, json};

use self::attributes::Kind;
use self::patch::Patch;
use self::query::Query;
use crate::http::admission::bearer;
use crate::http::problem::Problem;
use crate::http::request::origin;

const ROOT: &str = "/scim/v2";
const MEDIA_TYPE: &str = "application/scim+json";

pub fn scope() -> Scope {
    web::scope(ROOT).default_service(web::to(async |runtime, request, payload| {
        serve(runtime, request, payload)
            .await
            .unwrap_or_else(refusal)
    }))
}

/// An error with one of SCIM's own words as its code.
fn bad(scim_type: &'static str, detail: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Malformed, scim_type, detail)
}

fn refusal(error: Error) -> HttpResponse {
    let scim_type = match (error.kind, error.code) {
        (ErrorKind::Invalid, _) => Some("invalidValue"),
        (ErrorKind::Malformed, "malformed") => Some("invalidSyntax"),
        (ErrorKind::Malformed, scim_type) => Some(scim_type),
        (_, "name_taken" | "email_taken") => Some("uniqueness"),
        _ => None,
    };
    let is_invalid = error.kind == ErrorKind::Invalid;
    let problem = Problem::from(error);
    let status = if is_invalid {
        StatusCode::BAD_REQUEST
    } else {
        problem.status_code()
    };
    let mut response = error_answer(status, scim_type, &problem.detail);
    if status == StatusCode::UNAUTHORIZED {
        response
            .headers_mut()
            .insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
    }
    response
}

fn error_answer(status: StatusCode, scim_type: Option<&str>, detail: &str) -> HttpResponse {
    let schemas = ["urn:ietf:params:scim:api:messages:2.0:Error"];
    answer(
        status,
        json!({"schemas": schemas, "status": status.as_str(), "scimType": scim_type, "detail": detail}),
    )
}

fn answer(status: StatusCode, body: Value) -> HttpResponse {
    HttpResponse::build(status)
        .content_type(MEDIA_TYPE)
        .json(attributes::without_nulls(body))
}

fn list(resources: Vec<Value>, start: u64, total: u64) -> Value {
    json!({
        "schemas": ["urn:ietf:params:scim:api:messages:2.0:ListResponse"],
        "totalResults": total,
        "startIndex": start,
        "itemsPerPage": resources.len(),
        "Resources": resources,
    })
}

struct Call {
    directory: Directory,
    /// The address under which all of this is.
    root: String,
    query: Query,
    body: Vec<u8>,
}

async fn serve(
    runtime: Data<Runtime>,
    request: HttpRequest,
    payload: Payload,
) -> Result<HttpResponse> {
    let platform = runtime.platform();
    let directory = Directory::admit(platform, bearer(&request))?;
    let declared = request
        .headers()
        .get(header::CONTENT_LENGTH)
        .map(HeaderValue::as_bytes);
    let (body, _holding) = body::receive(
        platform,
        &platform.strangers_share(),
        body::MAX_BYTES,
        declared,
        payload,
    )
    .await?;
    let mut call = Call {
        directory,
        root: format!("{}{ROOT}", origin(platform, &request)),
        query: Query::of_url(request.query_string())?,
        body,
    };

    let path = request.match_info().unprocessed().trim_matches('/');
    let (endpoint, id) = path.split_once('/').unwrap_or((path, ""));
    let method = request.method();
    let kinds = match endpoint {
        "Users" => vec![Kind::User],
        "Groups" => vec![Kind::Group],
        ".search" => vec![Kind::User, Kind::Group],
        _ => {
            let found = discovery::find(&call.root, endpoint, id)
                .ok_or_else(|| Error::not_found("endpoint", path))?;
            return Ok(if method == Method::GET {
                answer(StatusCode::OK, found)
            } else {
                wrong_method()
            });
        }
    };
    let is_search = path.ends_with(".search");
    match (method.as_str(), &kinds[..], id) {
        ("POST", ..) if is_search => {
            call.query = Query::of_body(call.json()?)?;
            call.search(&kinds).await
        }
        _ if is_search => Ok(wrong_method()),
        ("GET", _, "") => call.search(&kinds).await,
        ("POST", &[kind], "") => call.add(kind).await,
        (_, _, "") => Ok(wrong_method()),
        ("GET", &[kind], _) => call.get(kind, id).await,
        ("PUT", &[kind], _) => call.replace(kind, id).await,
        ("PATCH", &[kind], _) => call.patch(kind, id).await,
        ("DELETE", &[kind], _) => call.remove(kind, id).await,
        _ => Ok(wrong_method()),
    }
}

fn wrong_method() -> HttpResponse {
    error_answer(
        StatusCode::METHOD_NOT_ALLOWED,
        None,
        "This endpoint does not take that method.",
    )
}

impl Call {
    fn json(&self) -> Result<Value> {
        serde_json::from_slice(&self.body)
            .map_err(|error| Error::malformed(format!("The body is not JSON: {error}.")))
    }

    fn user(&self, user: StoredUser) -> Value {
        self.query.narrow(attributes::resource(
            Kind::User,
            &self.root,
            &user,
            json!(user.content),
        ))
    }

    fn group(&self, group: StoredGroup) -> Value {
        let content = attributes::of_group(&self.root, &group.content);
        self.query.narrow(attributes::resource(
            Kind::Group,
            &self.root,
            &group,
            content,
        ))
    }

    async fn search(&self, kinds: &[Kind]) -> Result<HttpResponse> {
        let mut resources = Vec::new();
        let mut total = 0;
        for &kind in kinds {
            let mut search = self.query.search(kind)?;
            search.skip = search.skip.saturating_sub(total);
            search.most -= resources.len() as u64;
            total += match kind {
                Kind::User => {
                    let (users, total) = self.directory.users(&search).await?;
                    resources.extend(users.into_iter().map(|user| self.user(user)));
                    total
                }
                Kind::Group => {
                    let (groups, total) = self.directory.groups(&search).await?;
                    resources.extend(groups.into_iter().map(|group| self.group(group)));
                    total
                }
            };
        }
        Ok(answer(
            StatusCode::OK,
            list(resources, self.query.start(), total),
        ))
    }

    async fn get(&self, kind: Kind, id: &str) -> Result<HttpResponse> {
        let resource = match kind {
            Kind::User => self.user(self.directory.user(id.parse()?).await?),
            Kind::Group => self.group(
                self.directory
                    .group(id.parse()?, self.query.wants("members"))
                    .await?,
            ),
        };
        Ok(answer(StatusCode::OK, resource))
    }

    async fn add(&self, kind: Kind) -> Result<HttpResponse> {
        let given = self.json()?;
        let resource = match kind {
            Kind::User => {
                self.user(changes::add_user(&self.directory, attributes::to_profile(given)?).await?)
            }
            Kind::Group => {
                self.group(changes::add_group(&self.directory, attributes::to_group(given)?).await?)
            }
        };
        let location = kind.location(&self.root, resource["id"].as_str().unwrap_or_default());
        let mut response = answer(StatusCode::CREATED, resource);
        response.headers_mut().insert(
            header::LOCATION,
            location.parse().map_err(Error::malformed)?,
        );
        Ok(response)
    }

    async fn change(
        &self,
        kind: Kind,
        id: &str,
        change: impl FnOnce(Value) -> Result<Value>,
    ) -> Result<Value> {
        Ok(match kind {
            Kind::User => {
                let change = |profile| attributes::to_profile(change(json!(profile))?);
                self.user(changes::change_user(&self.directory, id.parse()?, change).await?)
            }
            Kind::Group => {
                let change =
                    |group| attributes::to_group(change(attributes::of_group(&self.root, &group))?);
                self.group(changes::change_group(&self.directory, id.parse()?, change).await?)
            }
        })
    }

    async fn replace(&self, kind: Kind, id: &str) -> Result<HttpResponse> {
        let given = self.json()?;
        Ok(answer(
            StatusCode::OK,
            self.change(kind, id, |_| Ok(given)).await?,
        ))
    }

    async fn patch(&self, kind: Kind, id: &str) -> Result<HttpResponse> {
        let patch = Patch::read(self.json()?)?;
        let resource = match self
            .change(kind, id, |resource| patch.apply(resource))
            .await
        {
            Err(removed) if removed.code == directory::MISSING => {
                return Err(bad("mutability", removed));
            }
            changed => changed?,
        };
        // A group may have thousands of members, and is changed one at a time.
        Ok(match kind {
            Kind::User => answer(StatusCode::OK, resource),
            Kind::Group => HttpResponse::NoContent().finish(),
        })
    }

    async fn remove(&self, kind: Kind, id: &str) -> Result<HttpResponse> {
        match kind {
            Kind::User => changes::remove_user(&self.directory, id.parse()?).await?,
            Kind::Group => changes::remove_group(&self.directory, id.parse()?).await?,
        }
        Ok(HttpResponse::NoContent().finish())
    }
}
