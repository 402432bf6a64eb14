//! Playing a script in Chromium against a test's server.
//!
//! ```ignore
//! let browser = Browser::of(&app, &team);
//! browser.inspect(["/t/team-1/agents", "/t/team-1/runs"]).await;
//! browser.play("tests/browser/linking.js", json!({"parent": "lead"})).await;
//! ```
//!
//! A script's default export gets the `Stage` that `play.js` describes. With `DELEGANT_TEST_SCREENSHOTS` set to a
//! folder, every page that is inspected is also saved there, in both themes and at both widths.

use std::fmt::Display;
use std::process::Stdio;

use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::Command;
use tokio::sync::Mutex;

use crate::harness::{PASSWORD, Team, TestApp};

/// Browsers that share a small machine make each other time out.
static ONE_AT_A_TIME: Mutex<()> = Mutex::const_new(());

pub struct Browser {
    origin: String,
    start: String,
    login: Option<String>,
    scripts: bool,
}

impl Browser {
    /// Signed in as the team's caller, and on the team's home page.
    pub fn of(app: &TestApp, team: &Team) -> Self {
        Self {
            start: format!("/t/{}", team.name),
            login: team.token.clone(),
            ..Self::of_guest(app)
        }
    }

    pub fn of_operator(app: &TestApp) -> Self {
        Self {
            login: app.operator.token.clone(),
            ..Self::of_guest(app)
        }
    }

    pub fn of_guest(app: &TestApp) -> Self {
        Self {
            origin: app.url(""),
            start: "/".to_owned(),
            login: None,
            scripts: true,
        }
    }

    /// Pages can't be inspected in it, since axe is a script.
    pub fn without_scripts(self) -> Self {
        Self {
            scripts: false,
            ..self
        }
    }

    /// Opens each page, and fails on a console error, a serious violation that axe finds in either theme, or
    /// anything that sticks out at 390 px.
    pub async fn inspect(&self, paths: impl IntoIterator<Item = impl Display>) {
        let paths: Vec<_> = paths.into_iter().map(|path| path.to_string()).collect();
        self.play("tests/browser/tour.js", json!({"paths": paths}))
            .await;
    }

    /// `script` is a path from the project's root. It fails on any console error too.
    pub async fn play(&self, script: &str, given: Value) {
        self.play_with_cues(script, given, async |cue| {
            panic!("nobody waits for the cue {cue:?}")
        })
        .await;
    }

    /// The script's `cue(name)` waits until `on_cue` has done the test's part, such as releasing the model.
    pub async fn play_with_cues(
        &self,
        script: &str,
        given: Value,
        mut on_cue: impl AsyncFnMut(&str),
    ) {
        let _alone = ONE_AT_A_TIME.lock().await;
        let setting = json!({
            "origin": self.origin, "start": self.start, "login": self.login, "scripts": self.scripts,
            "test": std::thread::current().name(), "password": PASSWORD, "given": given,
        });
        let mut command = Command::new("node");
        command.current_dir(env!("CARGO_MANIFEST_DIR")).args([
            "tests/browser/play.js",
            script,
            &setting.to_string(),
        ]);
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .kill_on_drop(true);
        let mut node = command
            .spawn()
            .expect("browser tests need Node.js, `npm ci` and Chromium");

        let (mut answers, mut errors) = (node.stdin.take().unwrap(), node.stderr.take().unwrap());
        let mut lines = BufReader::new(node.stdout.take().unwrap()).lines();
        let answering = async move {
            while let Some(line) = lines.next_line().await.unwrap() {
                let Some(cue) = line.strip_prefix("cue ") else {
                    println!("{line}");
                    continue;
                };
                on_cue(cue).await;
                answers.write_all(b"\n").await.unwrap();
            }
        };
        let mut complaints = String::new();
        tokio::join!(answering, errors.read_to_string(&mut complaints))
            .1
            .unwrap();
        assert!(
            node.wait().await.unwrap().success(),
            "{script} failed:\n{complaints}"
        );
    }
}
