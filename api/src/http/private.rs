//! Whose part of an agent's files and memory a request means.

use actix_web::dev::Payload;
use actix_web::{FromRequest, HttpRequest};
use delegant_platform::Access;
use futures_util::future::LocalBoxFuture;
use serde::Deserialize;
use utoipa::IntoParams;

use super::description::{Described, Description};
use super::problem::Problem;
use super::{InTeam, Query};

/// A caller in a team, for the person that the query names.
pub struct ForPerson(pub Access);

#[derive(Deserialize, IntoParams)]
struct Whose {
    /// For an agent with personal memory: a member's email, a user's id, or `shared`. Without it, your own.
    person: Option<String>,
}

impl FromRequest for ForPerson {
    type Error = Problem;
    type Future = LocalBoxFuture<'static, Result<Self, Problem>>;

    fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
        let caller = InTeam::extract(request);
        let whose = Query::<Whose>::extract(request);
        Box::pin(async {
            Ok(Self(
                caller
                    .await?
                    .0
                    .for_person(whose.await?.0.person.as_deref())
                    .await?,
            ))
        })
    }
}

impl Described for ForPerson {
    fn describe(description: &mut Description) {
        Query::<Whose>::describe(description);
    }
}
