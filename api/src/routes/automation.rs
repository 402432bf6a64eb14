//! A team's routes for schedules, the inbox, webhooks and Slack.

use crate::http::table::Table;
use crate::{inbox, schedules, slack, webhooks};

pub fn add(table: Table) -> Table {
    table
        .section("Schedules")
        .get(
            "/schedules",
            schedules::list,
            "List the schedules of all agents",
        )
        .get(
            "/agents/{agent}/schedules",
            schedules::list,
            "List an agent's schedules",
        )
        .post(
            "/agents/{agent}/schedules",
            schedules::create,
            "Make a schedule",
        )
        .get(
            "/agents/{agent}/schedules/{schedule}",
            schedules::get,
            "Read a schedule",
        )
        .patch(
            "/agents/{agent}/schedules/{schedule}",
            schedules::update,
            "Change, pause or resume a schedule",
        )
        .delete(
            "/agents/{agent}/schedules/{schedule}",
            schedules::delete,
            "Delete a schedule",
        )
        .post(
            "/agents/{agent}/schedules/{schedule}/run",
            schedules::run_now,
            "Start a schedule's run now",
        )
        .get(
            "/agents/{agent}/heartbeat",
            schedules::heartbeat,
            "Read an agent's heartbeat",
        )
        .put(
            "/agents/{agent}/heartbeat",
            schedules::set_heartbeat,
            "Set an agent's heartbeat, or turn it off",
        )
        .post(
            "/agents/{agent}/heartbeat/run",
            schedules::beat_now,
            "Beat once now",
        )
        .section("Inbox")
        .get(
            "/inbox",
            inbox::notices,
            "List the results of runs that nobody watched",
        )
        .get("/inbox/{notice}", inbox::notice, "Read a notice")
        .patch(
            "/inbox/{notice}",
            inbox::mark,
            "Mark a notice as read or unread",
        )
        .get(
            "/approvals",
            inbox::approvals,
            "List the calls that wait for an admin",
        )
        .get(
            "/approvals/{approval}",
            inbox::approval,
            "Read a request for approval",
        )
        .post(
            "/approvals/{approval}",
            inbox::decide,
            "Approve or deny a call",
        )
        .section("Webhooks")
        .get("/webhooks", webhooks::list, "List webhooks")
        .get("/webhooks/{webhook}", webhooks::get, "Read a webhook")
        .put(
            "/webhooks/{webhook}",
            webhooks::put,
            "Add or change a webhook",
        )
        .delete("/webhooks/{webhook}", webhooks::delete, "Delete a webhook")
        .get(
            "/webhooks/{webhook}/deliveries",
            webhooks::deliveries,
            "List a webhook's messages",
        )
        .post(
            "/webhooks/{webhook}/deliveries/{delivery}/resend",
            webhooks::resend,
            "Send a message that has not arrived again",
        )
        .post(
            "/webhooks/{webhook}/test",
            webhooks::test,
            "Send a webhook a test message",
        )
        .get(
            "/agents/{agent}/webhook",
            webhooks::inbound,
            "Read an agent's inbound webhook",
        )
        .put(
            "/agents/{agent}/webhook",
            webhooks::set_inbound,
            "Make or change an agent's inbound webhook",
        )
        .delete(
            "/agents/{agent}/webhook",
            webhooks::delete_inbound,
            "Delete an agent's inbound webhook",
        )
        .get(
            "/agents/{agent}/webhooks",
            webhooks::all_inbound,
            "List an agent's inbound webhooks",
        )
        .get(
            "/agents/{agent}/webhooks/{webhook}",
            webhooks::inbound,
            "Read an inbound webhook by its name",
        )
        .put(
            "/agents/{agent}/webhooks/{webhook}",
            webhooks::set_inbound,
            "Make or change an inbound webhook by its name",
        )
        .delete(
            "/agents/{agent}/webhooks/{webhook}",
            webhooks::delete_inbound,
            "Delete an inbound webhook by its name",
        )
        .section("Slack")
        .get("/slack", slack::get, "Read the team's Slack app")
        .put("/slack", slack::put, "Set up the team's Slack app")
        .delete("/slack", slack::delete, "Remove the team's Slack app")
        .get(
            "/slack/channels",
            slack::channels,
            "List the channels in which agents answer",
        )
        .get(
            "/slack/channels/{channel}",
            slack::channel,
            "Read which agent answers in a channel",
        )
        .put(
            "/slack/channels/{channel}",
            slack::put_channel,
            "Choose the agent that answers in a channel",
        )
        .delete(
            "/slack/channels/{channel}",
            slack::delete_channel,
            "Stop answering in a channel",
        )
}
