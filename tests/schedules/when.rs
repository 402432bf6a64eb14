//! What people type for `when` and `timezone`, and clock changes.

use serde_json::json;

use super::{SCHEDULES, app_at, come_due, path, schedule};
use crate::harness::text;

/// A Wednesday, and 10:00 in New York.
const NOW: &str = "2075-01-16T15:00:00Z";

#[tokio::test]
async fn each_way_of_saying_when_gives_the_time_that_is_meant() {
    let (_app, team) = app_at(NOW).await;
    // The first run in UTC, which is five hours ahead of New York.
    let cases = [
        (
            "01-16T15:20",
            "in 20 minutes|In 20 mins.|in 20m|20 minutes from now|\"after 20 min\"|every 20 minutes",
        ),
        (
            "01-16T16:00",
            "in an hour|hourly|every hour|once an hour|0 * * * *|@hourly|in 3600 seconds",
        ),
        (
            "01-16T16:30",
            "in 1h30m|in 1.5 hours|in 1 hour and 30 minutes",
        ),
        (
            "01-16T15:30",
            "in half an hour|*/30 * * * *|0/30  *  * * *|every half hour",
        ),
        (
            "01-16T17:00",
            "every 2 hours|every two hours|every other hour|at noon|at 12pm|12 noon",
        ),
        (
            "01-16T20:00",
            "at 3pm|3 PM|at 3 p.m.|15:00|today at 3pm|this afternoon at 3|2075-01-16 15:00",
        ),
        (
            "01-16T20:00",
            "2075-01-16T15:00:00|2075-01-16T21:00:00+01:00|at 3pm New York time|at 3pm (America/New_York)",
        ),
        (
            "01-17T05:00",
            "at midnight|at 12am|@daily|every night at 12",
        ),
        (
            "01-17T11:25",
            "every day at 6:25am|25 6 * * *|daily at 06:25|6.25am every day|every morning at 6:25",
        ),
        (
            "01-17T14:00",
            "tomorrow at 9am|at 9am|every weekday at 9am|mon-fri at 9:00|0 9 * * MON-FRI",
        ),
        (
            "01-16T22:30",
            "every day at 9am and 5:30pm|Mon, Wed and Fri at 5:30 pm",
        ),
        (
            "01-18T15:00",
            "in 2 days|every 2 days|on Friday at 10am|Fridays at 10am|in 2 days at 10am",
        ),
        (
            "01-19T14:00",
            "weekends at 9am|every other Saturday at 9am|every week on sat at 9am",
        ),
        (
            "01-16T19:30",
            "every day at 2:30 and 14:30|every day at 2:30pm and 4:30pm|this afternoon at 2:30",
        ),
        ("01-17T08:30", "at 03:30|at 3:30am|tonight at 3:30"),
        ("01-16T16:30", "at 11:30"),
        ("01-23T20:00", "next Wednesday at 3pm"),
        ("01-31T22:00", "on the last day of every month at 5pm"),
        (
            "02-01T14:00",
            "every month on the 1st at 9am|monthly on the first at 9am|Feb 1 at 9am|1 February 2075 9am",
        ),
    ];
    for (expected, whens) in cases {
        for when in whens.split('|') {
            let made = schedule(
                &team,
                when,
                "Look.",
                json!({"timezone": "America/New_York"}),
            )
            .await;
            assert_eq!(&text(&made["next_run_at"])[5..16], expected, "{when}");
            team.delete(&path(&made)).await.ok();
        }
    }
}

#[tokio::test]
async fn what_is_unreadable_ambiguous_or_never_due_is_refused_with_the_cause_and_an_example() {
    let (_app, team) = app_at(NOW).await;
    let cases = [
        ("", "empty"),
        ("whenever", "\"whenever\" is not understood"),
        ("at 9am on Christmas", "\"christmas\" is not understood"),
        ("at 3", "3am or 3pm"),
        ("at 25:00", "not a time of day"),
        ("20 minutes", "neither"),
        ("every 0 minutes", "at least a second"),
        ("in 99999999999999999999 days", "ten years"),
        ("every second day", "more than one span"),
        ("every 2nd day at 9am", "do not go together"),
        ("every hour on weekdays", "do not go together"),
        ("every monday", "no time of day"),
        ("in 2 months", "count in days"),
        ("today at 9am", "has passed"),
        ("February 30 at 9am", "no such date"),
        ("0 0 30 2 *", "never fire"),
        ("0 0 9 * * *", "five fields"),
        ("61 * * * *", "can't be read"),
        ("at 三点", "not understood"),
        ("*/90 * * * *", "can't step by 90"),
        ("0 */36 * * *", "can't step by 36"),
        (
            "every Monday at 5pm and Wednesday at 9am",
            "a schedule for each",
        ),
        (
            "at 9am on weekdays, 10am on weekends",
            "a schedule for each",
        ),
        ("every day at 9am and Friday at 5pm", "a schedule for each"),
        ("this weekend at 9am", "once or again and again"),
        ("next weekday at 9am", "once or again and again"),
        ("this Monday and Tuesday at 9am", "once or again and again"),
        ("on the weekend at 9am", "once or again and again"),
        ("every day at 2:30 and 4:30pm", "2:30am or 2:30pm"),
        ("every day at 9:30 and 10:30pm", "9:30am or 9:30pm"),
        ("at 3:30", "3:30am or 3:30pm"),
        ("at 7:30", "7:30am or 7:30pm"),
        ("tomorrow at 2:15", "2:15am or 2:15pm"),
        ("tonight at 5", "5am or 5pm"),
        ("this morning at 9", "has passed"),
        ("every hour in the morning", "no time of day"),
        ("Friday night at 1am", "next day"),
        ("every day at 17h", "17:00"),
    ];
    for (when, cause) in cases {
        let new = json!({"name": "bad", "when": when, "instruction": "Look."});
        let problem = team.post(SCHEDULES, new).await.refused(422, cause);
        assert!(
            problem["field"] == "when" && text(&problem["detail"]).contains("every day at 6:25am"),
            "{problem}"
        );
    }
    let long = json!({"name": "bad", "when": "at 3pm", "instruction": "x".repeat(17_000)});
    team.post(SCHEDULES, long).await.refused(413, "16 KiB");
    assert!(team.items(SCHEDULES).await.is_empty());
}

#[tokio::test]
async fn a_new_schedule_answers_with_the_zone_that_it_resolved_to() {
    let (_app, team) = app_at(NOW).await;
    let zones = [
        (json!(null), "UTC"),
        (json!(" america/new york "), "America/New_York"),
        (json!("Berlin"), "Europe/Berlin"),
    ];
    for (typed, resolved) in zones {
        let made = schedule(
            &team,
            "at 3pm",
            "Look.",
            json!({"name": resolved, "timezone": typed}),
        )
        .await;
        assert_eq!(made["timezone"], resolved);
    }
    assert_eq!(
        schedule(&team, "every day at 9am in Tokyo", "Look.", json!({})).await["timezone"],
        "Asia/Tokyo"
    );

    let in_utc = schedule(
        &team,
        "every day at 9am UTC",
        "Look.",
        json!({"timezone": "Etc/UTC"}),
    )
    .await;
    assert_eq!(in_utc["next_run_at"], "2075-01-17T09:00:00.000Z");

    let refusals = [
        ("at 3pm", "Mars/Olympus", "such as America/New_York"),
        ("at 3pm", "GMT+2", "no time zone"),
        ("at 3pm", "PST", "America/Los_Angeles"),
        ("at 3pm UTC", "Europe/Berlin", "names UTC"),
    ];
    for (when, zone, cause) in refusals {
        let new = json!({"name": "bad", "when": when, "timezone": zone, "instruction": "Look."});
        team.post(SCHEDULES, new).await.refused(422, cause);
    }
}

#[tokio::test]
async fn a_stored_schedule_whose_wording_would_now_be_refused_keeps_firing_and_can_be_applied() {
    let (app, team) = app_at(NOW).await;
    let hourly = path(&schedule(&team, "0 * * * *", "Look.", json!({"name": "old"})).await);
    app.database
        .execute(
            r#"UPDATE schedules SET typed = '*/90 * * * *', timing = '{"cron":["*/90 * * * *"]}'"#,
        )
        .await;

    let applied = team
        .post(
            "/apply",
            json!({"files": team.get("/export").await.ok()["files"]}),
        )
        .await
        .ok();

    assert_eq!(applied["changes"], json!([]));
    assert_eq!(
        come_due(&app, &team, &hourly).await["next_run_at"],
        "2075-01-16T17:00:00.000Z"
    );
}

/// New York's clocks go forward on 10 March 2075, and back on 3 November.
#[tokio::test]
async fn a_daily_schedule_edited_at_night_fires_the_next_morning_after_a_restart_and_across_a_clock_change()
 {
    let (mut app, team) = app_at("2075-03-09T03:37:00Z").await;
    let daily = path(
        &schedule(
            &team,
            "25 6 * * *",
            "Look.",
            json!({"timezone": "America/New_York"}),
        )
        .await,
    );

    for edit in [
        json!({"instruction": "Look again."}),
        json!({"when": "every day at 6:25am"}),
    ] {
        assert_eq!(
            team.patch(&daily, edit).await.ok()["next_run_at"],
            "2075-03-09T11:25:00.000Z"
        );
    }
    app.restart().await;

    let fired = come_due(&app, &team, &daily).await;
    assert!(text(&fired["last_run_at"]).starts_with("2075-03-09T11:25"));
    assert_eq!(fired["next_run_at"], "2075-03-10T10:25:00.000Z");
}

#[tokio::test]
async fn a_time_that_the_clocks_skip_or_repeat_fires_once() {
    let cases = [
        (
            "2075-03-09T12:00:00Z",
            "every day at 2:30am",
            ["03-10T07:00", "03-11T06:30"],
        ),
        (
            "2075-03-09T12:00:00Z",
            "every 2 days at 2:30am",
            ["03-10T07:00", "03-12T06:30"],
        ),
        (
            "2075-11-02T12:00:00Z",
            "every day at 1:30am",
            ["11-03T05:30", "11-04T06:30"],
        ),
        (
            "2075-11-02T12:00:00Z",
            "30 1,13 3 * *",
            ["11-03T05:30", "11-03T18:30"],
        ),
        (
            "2075-11-03T03:30:00Z",
            "every 2 hours",
            ["11-03T05:30", "11-03T07:30"],
        ),
    ];
    for (now, when, expected) in cases {
        let (app, team) = app_at(now).await;
        let made = schedule(
            &team,
            when,
            "Look.",
            json!({"timezone": "America/New_York"}),
        )
        .await;
        let fired = come_due(&app, &team, &path(&made)).await;
        assert_eq!(
            [&made, &fired].map(|schedule| &text(&schedule["next_run_at"])[5..16]),
            expected,
            "{when}"
        );
    }
}
