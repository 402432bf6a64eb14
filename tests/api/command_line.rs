//! The real binary, as an operator and an auditor use it.

use std::process::Command;

use reqwest::Method;
use serde_json::json;

use crate::harness::binary::{Serving, add_operator, delegant, must_fail, outcome};
use crate::harness::{
    Database, Events, Hold, Model, OPERATOR, PASSWORD, Team, TestApp, say, text, until,
};

const OTHER_KEY: &str = "a secret key that is long enough but is not the one";

#[tokio::test]
async fn with_no_arguments_it_serves_and_prints_a_setup_link_until_there_is_an_operator() {
    let database = Database::empty().await;
    let first = Serving::start(
        delegant(&database, "").env("DELEGANT_PUBLIC_URL", "https://agents.example.com"),
    );
    let (_, token) = first
        .greeting
        .split_once("https://agents.example.com/setup?token=")
        .unwrap();
    first
        .api
        .post(
            "/setup",
            json!({"token": token, "email": OPERATOR, "password": PASSWORD}),
        )
        .await
        .ok();
    drop(first);

    let second = Serving::start(&mut delegant(&database, "serve"));
    assert_eq!(second.greeting, "");
    second.api.under("").get("/readyz").await.ok();
}

#[tokio::test]
async fn a_password_on_standard_input_loses_only_its_line_ending() {
    let database = Database::empty().await;
    let server = Serving::start(&mut delegant(&database, "serve --sample"));

    assert!(
        outcome(&mut add_operator(&database), "short\n")
            .unwrap_err()
            .contains("8 to 1024 characters")
    );
    outcome(&mut add_operator(&database), " spaces count \r\n").unwrap();
    must_fail(&mut add_operator(&database), "already has an account");
    let operator = server.api.sign_in(OPERATOR, " spaces count ").await;
    assert_eq!(operator.get("/teams/sample").await.ok()["role"], "admin");
}

#[tokio::test]
async fn a_missing_or_wrong_secret_key_stops_the_start_and_is_never_made_anew() {
    let database = Database::empty().await;
    outcome(&mut add_operator(&database), PASSWORD).unwrap();
    let file = database.folder().join("secret.key");
    let key = std::fs::read_to_string(&file).unwrap();
    #[cfg(unix)]
    assert_eq!(
        std::os::unix::fs::MetadataExt::mode(&file.metadata().unwrap()) & 0o777,
        0o600
    );
    assert!(!database.holds(key.trim()).await);

    must_fail(
        delegant(&database, "serve").env("DELEGANT_SECRET_KEY", OTHER_KEY),
        "not the one",
    );
    must_fail(
        delegant(&database, "serve").env("DELEGANT_SECRET_KEY", "short"),
        "shorter than 32",
    );
    std::fs::remove_file(&file).unwrap();
    must_fail(&mut delegant(&database, "serve"), "secret key is missing");
    assert!(!file.exists());

    let server = Serving::start(delegant(&database, "serve").env("DELEGANT_SECRET_KEY", key));
    server.api.sign_in(OPERATOR, PASSWORD).await;
}

#[tokio::test]
async fn a_taken_port_or_an_unreachable_database_is_named_in_one_line() {
    let database = Database::empty().await;
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let deaf = tokio::net::TcpSocket::new_v4().unwrap();
    deaf.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let (taken, deaf) = (taken.local_addr().unwrap(), deaf.local_addr().unwrap());

    must_fail(
        &mut delegant(&database, &format!("serve --listen {taken}")),
        &format!("Can't listen on {taken}"),
    );
    let unreachable = format!("serve --database-url postgres://delegant:hunter2@{deaf}/delegant");
    let complaint = must_fail(
        &mut delegant(&database, &unreachable),
        &format!("PostgreSQL at {deaf}"),
    );
    assert!(
        complaint.contains("refused") && !complaint.contains("hunter2"),
        "{complaint}"
    );
}

#[tokio::test]
async fn help_names_the_variables_and_not_their_secrets() {
    let database = Database::empty().await;
    let secrets = [
        ("DELEGANT_SECRET_KEY", OTHER_KEY),
        ("DELEGANT_DATABASE_URL", "postgres://me:hunter2@db.invalid"),
    ];

    let help = outcome(delegant(&database, "--help").envs(secrets), "").unwrap();
    assert!(
        secrets
            .iter()
            .all(|(name, secret)| help.contains(name) && !help.contains(secret)),
        "{help}"
    );
}

#[cfg(unix)]
#[tokio::test]
async fn sigterm_ends_the_server_despite_an_open_stream_and_its_run_resumes_at_the_next_start() {
    let (database, model, hold) = (Database::empty().await, Model::start(), Hold::new());
    outcome(&mut add_operator(&database), PASSWORD).unwrap();
    let serve = || {
        Serving::start(&mut delegant(
            &database,
            "serve --allow-hosts 127.0.0.1 --lease-seconds 3600",
        ))
    };
    let mut server = serve();
    let team = Team::found(&server.api.sign_in(OPERATOR, PASSWORD).await, "ops", &model).await;
    team.agent("lead", json!({})).await;
    let run = team
        .start("lead", model.script([say("Done.").held(&hold)]))
        .await;
    let _stream = Events::open(team.request(Method::GET, &Team::run_path(&run, "/events"))).await;
    hold.reached().await;

    Command::new("sh")
        .arg("-c")
        .arg(format!("kill -TERM {}", server.process.id()))
        .status()
        .unwrap();
    assert!(
        until("the server to end", async || server
            .process
            .try_wait()
            .unwrap())
        .await
        .success()
    );
    hold.release();
    let server = serve();
    let admin = server
        .api
        .sign_in(&team.email, PASSWORD)
        .await
        .under("/api/v1/teams/ops");
    let path = Team::run_path(&run, "");
    until("the run to complete", async || {
        (admin.get(&path).await.ok()["output"] == "Done.").then_some(())
    })
    .await;
}

/// A server whose keys are saved as `keys.json`, beside which exports can be saved and verified.
struct Auditor {
    app: TestApp,
    team: Team,
}

impl Auditor {
    async fn new() -> Self {
        let (app, team) = TestApp::with_team().await;
        team.put(
            "/agents/lead/links/dba",
            json!({"capability": "Größe, 数据 and 🐘"}),
        )
        .await
        .ok();
        let auditor = Self { app, team };
        auditor.save(
            "keys.json",
            auditor
                .app
                .nobody
                .under("")
                .get("/.well-known/jwks.json")
                .await
                .text,
        );
        auditor
    }

    async fn export(&self) -> String {
        self.team.get("/agents/dba/audit/export").await.text
    }

    fn save(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::write(self.app.database.folder().join(name), content).unwrap();
    }

    fn verify(&self, export: impl AsRef<[u8]>, more: &str) -> Command {
        self.save("export", export);
        delegant(
            &self.app.database,
            &format!("audit verify export --keys keys.json {more}"),
        )
    }
}

#[tokio::test]
async fn an_export_verifies_however_it_was_saved() {
    let auditor = Auditor::new().await;
    let export = auditor.export().await;
    let windows = format!("\u{feff}{}", export.replace('\n', "\r\n"));
    let powershell: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();

    for saved in [
        export.as_bytes(),
        export.trim_end().as_bytes(),
        windows.as_bytes(),
        &powershell,
    ] {
        assert!(
            outcome(&mut auditor.verify(saved, ""), "")
                .unwrap()
                .contains("is whole: entries 1 to 4")
        );
    }
}

#[tokio::test]
async fn verify_names_the_first_fault() {
    let auditor = Auditor::new().await;
    let export = auditor.export().await;
    let lines: Vec<_> = export.lines().collect();
    let only = |kept: &[usize]| {
        kept.iter()
            .map(|index| lines[*index])
            .collect::<Vec<_>>()
            .join("\n")
    };
    let token = json!({"checkpoint": auditor.team.as_agent("dba").await.token});

    for (file, cause) in [
        (export.replace("Größe", "Grösse"), "Entry 3 was changed"),
        (
            export.replace(r#""action":"link.u"#, r#""action":"x","action":"link.u"#),
            "a name occurs twice",
        ),
        (only(&[0, 2, 3, 4]), "Entry 2 is missing"),
        (only(&[0, 2, 1, 3, 4]), "Entry 2 is missing"),
        (only(&[0, 1, 2, 4]), "Entry 4 is missing"),
        (only(&[0, 1, 2, 3]), "no checkpoint after entry 4"),
        (only(&[0, 1, 2, 3, 4, 3]), "goes on after its checkpoint"),
        (
            format!("{}\n{token}", only(&[0, 1, 2, 3])),
            "its typ is not checkpoint",
        ),
        (
            auditor
                .team
                .get("/agents/dba/audit/export?format=csv")
                .await
                .text,
            "CSV",
        ),
        (
            auditor.team.get("/agents/absent/audit/export").await.text,
            "There is no agent",
        ),
        (String::new(), "empty"),
    ] {
        must_fail(&mut auditor.verify(file, ""), cause);
    }
    must_fail(
        &mut auditor.verify(&export, "--against absent.jsonl"),
        "Can't open absent.jsonl",
    );
    auditor.save(
        "keys.json",
        TestApp::start()
            .await
            .nobody
            .under("")
            .get("/.well-known/jwks.json")
            .await
            .text,
    );
    must_fail(&mut auditor.verify(&export, ""), "not in the key set");
}

#[tokio::test]
async fn an_export_must_extend_the_checkpoint_that_it_is_held_against() {
    let auditor = Auditor::new().await;
    let (earlier, later) = (auditor.export().await, auditor.export().await);
    let checkpoint: serde_json::Value =
        serde_json::from_str(earlier.lines().last().unwrap()).unwrap();
    auditor.save("earlier", &earlier);
    auditor.save("later", &later);
    auditor.save(
        "leads",
        auditor.team.get("/agents/lead/audit/export").await.text,
    );

    for against in ["earlier", text(&checkpoint["checkpoint"])] {
        assert!(
            outcome(
                &mut auditor.verify(&later, &format!("--against {against}")),
                ""
            )
            .unwrap()
            .contains("extends")
        );
    }
    must_fail(
        &mut auditor.verify(&earlier, "--against later"),
        "Entry 5 is missing",
    );
    must_fail(
        &mut auditor.verify(&later, "--against leads"),
        "another chain",
    );
}
