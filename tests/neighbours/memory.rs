//! The one budget for memory that outsiders can make a node hold.

use std::time::Duration;

use reqwest::Method;
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use super::megabytes;
use crate::console::Tab;
use crate::harness::*;
use crate::runs::{read, until_status};

/// A team alone may then hold 16 MiB, and strangers 2 MiB, with each text counted three times.
async fn with_small_budget() -> (TestApp, Team) {
    let app = TestApp::with(|settings| settings.platform.memory_budget = Some(32 << 20));
    app.await.staffed().await
}

/// Follows the run in the console, which keeps its transcript, until the team's share has no room for another tab.
async fn crowd_of_followers(app: &TestApp, team: &Team, run: &serde_json::Value) -> Vec<Events> {
    let tab = Tab::of(app, team);
    let mut followers = Vec::new();
    loop {
        let path = format!("runs/{}/events", text(&run["id"]));
        let mut events = Events::open(tab.request(Method::GET, &path)).await;
        if events.next().await.is_none() {
            return followers;
        }
        followers.push(events);
        assert!(followers.len() < 50, "no follower was refused");
    }
}

#[tokio::test]
async fn a_strangers_unfinished_body_crowds_out_only_strangers_large_ones_and_not_for_long() {
    let (app, team) = with_small_budget().await;
    let mut link = TcpStream::connect(app.url("").trim_start_matches("http://"))
        .await
        .unwrap();
    let head = "POST /api/v1/auth/login HTTP/1.1\r\nhost: x\r\ncontent-length: 700000\r\n\r\n";
    link.write_all(format!("{head}{}", " ".repeat(600_000)).as_bytes())
        .await
        .unwrap();
    let large = async || {
        app.nobody
            .try_sign_in("nobody@example.com", &"x".repeat(300_000))
            .await
    };
    until("the body to be counted", async || {
        (app.platform()
            .strangers_share()
            .holding()
            .ask_for(300_000)
            .is_err())
        .then_some(())
    })
    .await;

    assert_eq!(
        large().await.refused(429, "not signed in")["code"],
        "too_much_at_once"
    );
    app.nobody.try_sign_in(OPERATOR, PASSWORD).await.ok();
    assert_eq!(
        team.run("lead", megabytes(1.0)).await["status"],
        "completed"
    );
    let content = megabytes(0.25);
    let tab = Tab::of(&app, &team);
    tab.submit("agents/dba/files/vision", "save", &[("content", &content)])
        .await
        .with_status(200);

    app.clock.advance(Duration::from_secs(61));
    let mut status = [0; 12];
    link.read_exact(&mut status).await.unwrap();
    assert_eq!(&status, b"HTTP/1.1 408");
    large().await.refused(401, "wrong");
}

#[tokio::test]
async fn a_team_whose_followers_hold_its_share_waits_alone_and_loses_nothing() {
    let (app, team) = with_small_budget().await;
    let neighbour = app.staffed_team().await;
    let hold = Hold::new();
    let script = app
        .model
        .script([calls([read("vision")]).held(&hold), say("Done.")]);
    let large = team
        .start("lead", format!("{script} {}", megabytes(0.25)))
        .await;
    hold.reached().await;
    let last_hold = Hold::new();
    let small = team
        .start("lead", app.model.script([say("Done.").held(&last_hold)]))
        .await;
    last_hold.reached().await;
    let followers = crowd_of_followers(&app, &team, &large).await;

    let another = team
        .request(Method::POST, "/agents/lead/runs")
        .json(&json!({"input": megabytes(0.7)}));
    Response::to(another)
        .await
        .refused(429, "share of the server's memory");
    let later = team.start("lead", "Hello").await;
    until_status(&team, &later, "queued").await;
    assert_eq!(
        neighbour.run("lead", megabytes(0.3)).await["status"],
        "completed"
    );

    hold.release();
    until("the large run to give way", async || {
        (app.runtime().runs_held() == 1).then_some(())
    })
    .await;
    assert_eq!(script.requests().len(), 1);

    last_hold.release();
    assert_eq!(team.finished(&small).await["output"], "Done.");
    assert_eq!(team.finished(&later).await["status"], "completed");
    app.clock.advance(Duration::from_secs(20));
    assert_eq!(team.finished(&large).await["output"], "Done.");
    assert_eq!(script.requests().len(), 2);
    drop(followers);
}

#[tokio::test]
async fn short_json_that_would_swell_is_refused_from_people_and_from_models() {
    let (app, team) = TestApp::with_team().await;
    let arguments = json!({"content": vec![0; 100_000]});
    let question = json!({"agent": "dba", "tool": "MemorySave", "arguments": arguments});
    team.post("/policy-questions", question)
        .await
        .refused(413, "100,000 values");
    let commas = json!({"agent": "dba", "tool": "MemorySave", "arguments": {"content": "0,".repeat(200_000)}});
    team.post("/policy-questions", commas).await.ok();

    let script = app
        .model
        .script([calls([call("MemorySave", arguments)]), say("Done.")]);
    team.run("lead", &script).await;
    assert_told(&script.last_request().results(), &["100,000 values"]);

    let guest = Tab::of_guest(&app);
    let fields = guest.post("/sign-in", &vec![("a", ""); 20_001]);
    guest
        .send(fields)
        .await
        .with_status(413)
        .says("20,000 fields");
}
