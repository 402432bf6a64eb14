//! A team's routes for versions, trials and links.

use crate::http::table::Table;
use crate::{links, trials, versions};

pub fn add(table: Table) -> Table {
    table
        .section("Versions")
        .get(
            "/agents/{agent}/versions",
            versions::list,
            "List an agent's versions",
        )
        .get(
            "/agents/{agent}/versions/{version}",
            versions::get,
            "Read a version",
        )
        .get(
            "/agents/{agent}/versions/{version}/changes",
            versions::compare,
            "Compare a version with another",
        )
        .post(
            "/agents/{agent}/versions/{version}/restore",
            versions::restore,
            "Make a new version equal to this one",
        )
        .get(
            "/agents/{agent}/version-outcomes",
            versions::outcomes,
            "How its runs ended under each version, and their cost",
        )
        .get(
            "/agents/{agent}/draft",
            versions::draft,
            "Read an agent's draft",
        )
        .put(
            "/agents/{agent}/draft",
            versions::put_draft,
            "Replace the draft",
        )
        .delete(
            "/agents/{agent}/draft",
            versions::discard_draft,
            "Discard the draft",
        )
        .post(
            "/agents/{agent}/draft/publish",
            versions::publish,
            "Make the draft one new version",
        )
        .section("Trials")
        .get(
            "/agents/{agent}/replays",
            trials::replays,
            "List an agent's replays",
        )
        .post(
            "/agents/{agent}/replays",
            trials::start_replay,
            "Play past runs again under the draft",
        )
        .get(
            "/agents/{agent}/replay-estimate",
            trials::estimate,
            "What a replay would probably cost",
        )
        .get(
            "/replays/{replay}",
            trials::replay,
            "Read a replay, with its verdict",
        )
        .post(
            "/replays/{replay}/cancel",
            trials::cancel_replay,
            "Stop a replay",
        )
        .get(
            "/agents/{agent}/checks",
            trials::checks,
            "List an agent's checks",
        )
        .get(
            "/agents/{agent}/checks/{check}",
            trials::check,
            "Read a check",
        )
        .put(
            "/agents/{agent}/checks/{check}",
            trials::put_check,
            "Make or change a check",
        )
        .delete(
            "/agents/{agent}/checks/{check}",
            trials::delete_check,
            "Delete a check",
        )
        .post(
            "/runs/{run}/check",
            trials::check_from_run,
            "Make a check of a past run",
        )
        .get(
            "/agents/{agent}/check-runs",
            trials::check_runs,
            "List the runs of an agent's checks",
        )
        .post(
            "/agents/{agent}/check-runs",
            trials::start_check_run,
            "Run an agent's checks",
        )
        .get(
            "/check-runs/{check_run}",
            trials::check_run,
            "Read a run of checks",
        )
        .post(
            "/check-runs/{check_run}/cancel",
            trials::cancel_check_run,
            "Stop a run of checks",
        )
        .get("/judge", trials::judge, "Read which model judges rubrics")
        .put(
            "/judge",
            trials::put_judge,
            "Choose the model that judges rubrics",
        )
        .section("Links")
        .get(
            "/agents/{agent}/links",
            links::list,
            "List a parent's links",
        )
        .get(
            "/agents/{agent}/links/{subagent}",
            links::get,
            "Read a link",
        )
        .put(
            "/agents/{agent}/links/{subagent}",
            links::put,
            "Link a subagent, or change its capability",
        )
        .delete(
            "/agents/{agent}/links/{subagent}",
            links::remove,
            "Unlink a subagent",
        )
        .get(
            "/agents/{agent}/roster",
            links::roster,
            "Read the roster that a parent's model gets",
        )
        .get(
            "/agents/{agent}/parents",
            links::list_all,
            "List the links that lead to a subagent",
        )
        .get("/links", links::list_all, "List the team's links")
        .get(
            "/link-outcomes",
            links::outcomes,
            "Whether delegating over each link pays",
        )
}
