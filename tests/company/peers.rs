//! OAuth and the stand-in for Slack, against code that others wrote.

use std::process::Command;

use delegant_platform::model::addresses::AllowedHosts;

use super::workspace::{APP_TOKEN, BOT_TOKEN, Workspace, click};
use super::*;
use crate::tools::grant;

#[tokio::test]
#[ignore = "needs Python"]
async fn fastmcps_issuer_signs_us_in_and_its_rotating_tokens_last() {
    let ((app, team), port) = (TestApp::with_team().await, free_port());
    let _server = Program::listening_on(
        port,
        Command::new("python3").args(["tests/company/fastmcp_server.py", &port.to_string()]),
    )
    .await;
    let terms = json!({"kind": "mcp", "address": format!("http://127.0.0.1:{port}/mcp"), "oauth": {"credentials": "personal"}});
    team.put("/connections/ops", terms).await.ok();
    let link = team
        .post("/connections/ops/authorization", json!({}))
        .await
        .ok();
    let back = Client::at("").get(text(&link["url"])).await.headers["location"]
        .to_str()
        .unwrap()
        .to_owned();
    Tab::of(&app, &team)
        .open(back.strip_prefix(&app.url("")).unwrap())
        .await
        .says("Signed in to ops");
    grant(&team, "dba", json!({"ops": ["token_number"]})).await;

    for number in 1..=3 {
        let script = delegating(&app, vec![call("ops__token_number", json!({})); 3]);
        team.run("dba", &script).await;

        assert_told(
            &script.last_request().results(),
            &[format!("Token {number}").as_str(); 3],
        );
        app.clock.advance(Duration::from_secs(3600));
    }
}

#[tokio::test]
#[ignore = "needs Node"]
async fn the_conformance_suites_issuers_find_no_fault_with_our_sign_in() {
    let app = TestApp::with(|settings| {
        settings.platform.allowed_hosts = AllowedHosts::new(["127.0.0.1", "localhost"])
    })
    .await;
    let team = app.team().await;
    let scenarios = [
        "metadata-default",
        "metadata-var1",
        "metadata-var2",
        "metadata-var3",
        "scope-from-www-authenticate",
        "scope-from-scopes-supported",
        "scope-omitted-when-undefined",
        "token-endpoint-auth-basic",
        "token-endpoint-auth-post",
        "token-endpoint-auth-none",
        "pre-registration",
        "resource-mismatch",
    ];
    let mut failed = Vec::new();

    for scenario in scenarios {
        let mut suite = tokio::process::Command::new("node_modules/.bin/conformance");
        suite.args([
            "client",
            "--command",
            "python3 tests/company/conformance.py",
            "--scenario",
            &format!("auth/{scenario}"),
        ]);
        suite
            .env("SITE", app.url(""))
            .env("TOKEN", team.token.as_ref().unwrap())
            .env("NO_PROXY", "127.0.0.1,localhost");
        let output = suite.output().await.unwrap();
        failed.extend((!output.status.success()).then(|| {
            format!(
                "{scenario}: {}",
                String::from_utf8_lossy(&[output.stdout, output.stderr].concat())
            )
        }));
    }

    assert!(failed.is_empty(), "{}", failed.join("\n"));
}

#[tokio::test]
#[ignore = "needs Python"]
async fn the_official_client_finds_our_issuer_signs_in_and_delegates() {
    let (app, team) = TestApp::with_team().await;
    let member = team.member("member").await;
    let arguments = task("dba", app.model.script([say("All is well.")])).arguments();
    let given = json!({"url": member.url("/agents/lead/mcp"), "login": member.token, "arguments": arguments});

    let reports = python("tests/company/oauth_client.py", given).await;

    assert_eq!(
        each(reports.as_array().unwrap(), "summary"),
        ["All is well."; 2]
    );
    assert_eq!(member.items("/api-keys").await.len(), 1);
    assert_eq!(
        app.database
            .texts("SELECT agent FROM client_grants WHERE rotations = 1")
            .await,
        ["lead"]
    );
}

#[tokio::test]
#[ignore = "needs Python"]
async fn slacks_own_library_takes_the_stand_in_for_slack() {
    let slack = Workspace::start();
    slack.add_user("U1", "asker@example.com", "T1");
    slack.state().limited = 1;
    let given = json!({"api": format!("{}/", slack.api.url), "bot_token": BOT_TOKEN, "app_token": APP_TOKEN});
    let driving = async {
        let mention = slack.message("C1", "U1", "Hello", json!({}));
        slack.deliver(&mention).await;
        let request = slack.said("Hello, asker@example.com").await;
        assert_eq!(request["thread_ts"], mention["event"]["ts"]);
        slack.drop_socket();
        slack.deliver(&click(&request, "U1", 0)).await;
        slack.send(&slack.message("D1", "U1", "Goodbye", json!({})));
    };

    let (heard, ()) = tokio::join!(python("tests/company/bolt.py", given), driving);

    assert_eq!(heard, json!({"user": "U1", "value": "7"}));
    assert!(slack.with("Approved").len() == 1 && slack.state().files == [b"A file"]);
}
