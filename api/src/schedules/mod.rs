//! Work that starts by itself, and where its results go.

mod timed;

use std::future::{Ready, ready};

use actix_web::dev::Payload;
use actix_web::{FromRequest, HttpRequest};
use delegant_platform::Error;

use crate::http::description::Described;
use crate::http::problem::Problem;
use crate::http::table::Table;

pub fn routes(table: Table) -> Table {
    table
        .section("Schedules")
        .get("/schedules", timed::list, "List the schedules of all agents")
        .get("/agents/{agent}/schedules", timed::list, "List an agent's schedules")
        .post("/agents/{agent}/schedules", timed::create, "Make a schedule")
        .get("/agents/{agent}/schedules/{schedule}", timed::get, "Read a schedule")
        .patch("/agents/{agent}/schedules/{schedule}", timed::update, "Change, pause or resume a schedule")
        .delete("/agents/{agent}/schedules/{schedule}", timed::delete, "Delete a schedule")
        .post("/agents/{agent}/schedules/{schedule}/run", timed::run_now, "Start a schedule's run now")
}

/// The last `{parameter}` of a path, which is an id or a name.
pub struct Named(String);

impl FromRequest for Named {
    type Error = Problem;
    type Future = Ready<Result<Self, Problem>>;

    fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
        let last = request.match_info().load::<Vec<String>>().map(|mut all| Self(all.pop().unwrap_or_default()));
        ready(last.map_err(|error| Error::internal(error).into()))
    }
}

impl Described for Named {}
