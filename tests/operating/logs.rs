//! The log, and the ids that tie its lines to requests and runs.

use std::collections::HashSet;
use std::fs::File;

use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::binary::{Serving, add_operator, delegant, must_fail, outcome};
use crate::harness::{
    Database, Model, OPERATOR, PASSWORD, PROVIDER_KEY, Response, Team, TestApp, text, until,
};

struct Logged {
    _server: Serving,
    team: Team,
    _model: Model,
    database: Database,
}

impl Logged {
    async fn start(flags: &str) -> Self {
        let (database, model) = (Database::empty().await, Model::start());
        outcome(&mut add_operator(&database), PASSWORD).unwrap();
        let mut serve = delegant(
            &database,
            &format!("serve --allow-hosts 127.0.0.1 --log-format json {flags}"),
        );
        let server = Serving::logging_to(
            File::create(database.folder().join("log")).unwrap(),
            &mut serve,
        );
        let team = Team::found(&server.api.sign_in(OPERATOR, PASSWORD).await, "ops", &model).await;
        team.agent("lead", json!({})).await;
        Self {
            _server: server,
            team,
            _model: model,
            database,
        }
    }

    fn text(&self) -> String {
        std::fs::read_to_string(self.database.folder().join("log")).unwrap()
    }

    async fn line(&self, wanted: impl Fn(&Value) -> bool) -> Value {
        let find = |log: String| {
            let whole = log
                .split_inclusive('\n')
                .filter(|line| line.ends_with('\n'));
            whole
                .map(|line| serde_json::from_str(line).unwrap())
                .find(&wanted)
        };
        until("a line in the log", async || find(self.text())).await
    }
}

fn request_id(response: &Response) -> String {
    response.headers["x-request-id"]
        .to_str()
        .unwrap()
        .to_owned()
}

#[tokio::test]
async fn every_answer_has_an_id_of_its_own() {
    let (app, team) = TestApp::with_team().await;
    let site = app.nobody.under("");
    let answers = [
        team.get("/agents").await,
        team.get("/agents?colour=red").await,
        team.get("/absent").await,
        team.delete("/agents").await,
        team.post("/agents", json!([])).await,
        app.nobody.get("/me").await,
        site.get("/sign-in").await,
        site.get("/absent").await,
        Response::to(
            site.request(Method::GET, "/healthz")
                .header("delegant-subagent", "1"),
        )
        .await,
    ];

    assert_eq!(
        answers.iter().map(request_id).collect::<HashSet<_>>().len(),
        answers.len()
    );
}

#[tokio::test]
async fn by_default_a_failure_is_logged_with_its_request_and_its_run() {
    let logged = Logged::start("").await;
    let refuse = "CREATE UNIQUE INDEX refuse ON audit_entries (outcome) WHERE action IN ('run.started', 'run.finished')";
    logged.database.execute(refuse).await;
    let accepted = logged
        .team
        .post("/agents/lead/runs", json!({"input": "Hello"}))
        .await;
    let line = logged
        .line(|line| line["run_id"] == accepted.json["id"])
        .await;
    assert_eq!(
        (text(&line["level"]), text(&line["request_id"])),
        ("ERROR", request_id(&accepted).as_str())
    );

    logged
        .database
        .execute("ALTER TABLE audit_entries RENAME TO out_of_reach")
        .await;
    let failed = logged.team.get("/audit").await;
    let id = request_id(&failed);
    assert_eq!(failed.refused(500, "log")["request_id"], id);
    assert!(
        text(&logged.line(|line| line["request_id"] == id).await["error"])
            .contains("audit_entries")
    );
    assert!(!logged.text().contains("answered"));
}

#[tokio::test]
async fn at_info_each_request_has_a_line_and_at_any_level_no_secret_does() {
    let logged = Logged::start("--log debug").await;
    let invitation = logged
        .team
        .post(
            "/invitations",
            json!({"email": "new@example.com", "role": "member"}),
        )
        .await
        .ok();
    logged.team.run("lead", "Hello").await;
    let id = request_id(
        &logged
            .team
            .outside()
            .get(&format!("/invitations/{}", text(&invitation["token"])))
            .await,
    );

    let line = logged
        .line(|line| line["request_id"] == id && line["message"] == "answered")
        .await;
    assert_eq!(
        json!([line["method"], line["route"], line["status"]]),
        json!(["GET", "/api/v1/invitations/{token}", 200])
    );
    for secret in [
        text(&invitation["token"]),
        logged.team.token.as_deref().unwrap(),
        PASSWORD,
        PROVIDER_KEY,
    ] {
        assert!(!logged.text().contains(secret));
    }
}

#[tokio::test]
async fn a_start_that_fails_says_why_in_the_logs_format() {
    let database = Database::empty().await;

    let complaint = must_fail(
        &mut delegant(&database, "--log-format json --secret-key short"),
        "shorter than 32",
    );
    assert_eq!(
        serde_json::from_str::<Value>(&complaint).unwrap()["level"],
        "ERROR"
    );
    assert!(
        outcome(&mut delegant(&database, "--log delegant=loud"), "")
            .unwrap_err()
            .contains("--log")
    );
}
