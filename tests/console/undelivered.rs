//! Messages that a run did not read or answer, and who sent them.

use serde_json::{Value, json};

use super::{Tab, admin};
use crate::harness::{Hold, Team, each, overflow, say, text, until};

fn chat(run: &Value) -> String {
    format!("chat/{}", text(&run["conversation_id"]))
}

async fn latest_ended(team: &Team) -> Value {
    team.finished(&team.items("/runs").await.pop().unwrap())
        .await
}

#[tokio::test]
async fn steering_shows_at_once_and_a_stop_loses_neither_it_nor_the_reply_so_far() {
    let (app, team, tab) = admin().await;
    let hold = Hold::new();
    let run = team
        .start(
            "lead",
            app.model
                .script([say("Half an answer").held_after_text(&hold)]),
        )
        .await;
    let events = format!("{}/events?once=1", &Team::run_path(&run, "")[1..]);
    until("the text", async || {
        tab.open(&events)
            .await
            .html
            .contains("Half an answer")
            .then_some(())
    })
    .await;
    let steer = [("input", "Only staging"), ("steer", text(&run["id"]))];
    tab.submit(&chat(&run), "send", &steer)
        .await
        .says("to be read before its next stepOnly staging");

    let stopped = tab.submit(&chat(&run), "stop", &[]).await;
    stopped
        .says("Half an answer")
        .says("never read")
        .says("Only staging");
    assert_eq!(
        team.items(&Team::run_path(&run, "/messages")).await[0]["read"],
        false
    );
    hold.release();
    let csrf = stopped.value("resend", "csrf");
    let again = [
        ("csrf", &*csrf),
        ("basis", &stopped.value("resend", "basis")),
        ("message", &format!("{} 1", text(&run["id"]))),
    ];
    for status in [303, 409] {
        tab.send(tab.post(&format!("{}?do=resend", chat(&run)), &again))
            .await
            .with_status(status);
    }
    latest_ended(&team).await;
    assert_eq!(
        each(&team.items("/runs").await, "request")[1..],
        ["Only staging"]
    );
    assert!(
        app.model
            .requests()
            .pop()
            .unwrap()
            .mentions("answered only this: Half an answer")
    );
}

#[tokio::test]
async fn read_only_is_not_promised_to_a_run_that_is_not() {
    let (app, team, tab) = admin().await;
    let hold = Hold::new();
    let run = team
        .start("lead", app.model.script([say("Done.").held(&hold)]))
        .await;
    hold.reached().await;
    let typed = [
        ("input", "Careful now"),
        ("read_only", "on"),
        ("steer", text(&run["id"])),
    ];
    let refused = tab.submit(&chat(&run), "send", &typed).await;
    assert_eq!(
        refused
            .blames("input", "may change things")
            .value("send", "read_only"),
        "on"
    );
    assert!(
        team.items(&Team::run_path(&run, "/messages"))
            .await
            .is_empty()
    );
    hold.release();
}

#[tokio::test]
async fn a_message_whose_run_failed_can_be_retried_and_the_model_sees_it_once() {
    let (app, team, tab) = admin().await;
    let script = app.model.script([say("Here.").failing([401])]);
    let failed = team.run("lead", format!("Find the zebra {script}")).await;
    let page = tab.open(&chat(&failed)).await;
    page.says("An admin can enter a new one under Providers.Retry");
    let again = [
        ("csrf", &*page.value("resend", "csrf")),
        ("basis", &*page.value("resend", "basis")),
        ("message", text(&failed["id"])),
    ];
    let address = format!("{}?do=resend", chat(&failed));
    tab.send(tab.post(&address, &again)).await;
    assert_eq!(latest_ended(&team).await["output"], "Here.");
    let colleague = Tab::of(&app, &team.member("admin").await);
    let csrf = colleague.open(&chat(&failed)).await.value("resend", "csrf");
    let late = colleague.post(&address, &[("csrf", &*csrf), again[1], again[2]]);
    colleague.send(late).await.says("Nothing was changed");
    assert_eq!(script.last_request().said_by("user").len(), 1);
}

#[tokio::test]
async fn the_model_is_shown_a_failed_message_unless_the_provider_would_reject_it_again() {
    let (app, team, _) = admin().await;
    for (failure, is_shown) in [
        (say("").always_failing(500), true),
        (say("").always_failing(400), false),
        (overflow(), false),
    ] {
        let failed = team
            .run(
                "lead",
                format!("Find the zebra {}", app.model.script([failure])),
            )
            .await;
        let next = json!({"wait": true, "conversation_id": failed["conversation_id"]});
        team.start_with("lead", "And now?", next).await;
        let request = app.model.requests().pop().unwrap();
        assert!(request.mentions("And now?"));
        assert_eq!(request.mentions("Find the zebra"), is_shown);
    }
}

#[tokio::test]
async fn an_admins_words_in_a_members_conversation_carry_the_admins_name() {
    let (app, team, _) = admin().await;
    let member = team.member("member").await;
    let first = member.run("lead", "Mine").await;
    let hold = Hold::new();
    let script = app.model.script([say("Wait.").held(&hold), say("Done.")]);
    let second = team
        .start_with(
            "lead",
            format!("Theirs {script}"),
            json!({"conversation_id": first["conversation_id"]}),
        )
        .await;
    hold.reached().await;
    team.post(
        &Team::run_path(&second, "/messages"),
        json!({"message": "And this"}),
    )
    .await
    .ok();
    hold.release();
    team.finished(&second).await;
    let page = Tab::of(&app, &member).open(&chat(&first)).await;
    page.says(&format!("From {}Theirs", team.email))
        .says(&format!("Steering from {}And this", team.email))
        .lacks(&format!("From {}", member.email));
}
