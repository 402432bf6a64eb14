//! Running the real binary.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};

use super::{Client, Database, OPERATOR, PASSWORD};

/// The command, in the data folder, with none of the variables of whoever runs the tests.
pub fn delegant(database: &Database, words: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_delegant"));
    command
        .args(words.split_whitespace())
        .current_dir(database.folder())
        .env_clear();
    command
        .env("DELEGANT_DATA_DIR", database.folder())
        .env("DELEGANT_LISTEN", "127.0.0.1:0");
    command.env("DELEGANT_NO_SHELL", "true");
    command.envs(
        database
            .postgres_url()
            .map(|url| ("DELEGANT_DATABASE_URL", url)),
    );
    command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    command
}

/// What it printed on success, or else its complaint.
pub fn outcome(command: &mut Command, input: &str) -> Result<String, String> {
    let mut child = command.spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).ok();
    let output = child.wait_with_output().unwrap();
    let printed = |bytes| String::from_utf8(bytes).unwrap();
    if output.status.success() {
        Ok(printed(output.stdout))
    } else {
        Err(printed(output.stderr))
    }
}

#[track_caller]
pub fn must_fail(command: &mut Command, cause: &str) -> String {
    let complaint = outcome(command, PASSWORD).unwrap_err();
    assert!(
        complaint.contains(cause) && complaint.lines().count() == 1,
        "{complaint}"
    );
    complaint
}

pub fn add_operator(database: &Database) -> Command {
    delegant(
        database,
        &format!("user add --email {OPERATOR} --operator --password-stdin"),
    )
}

pub struct Serving {
    pub process: Child,
    /// What it printed before the line that says where it listens.
    pub greeting: String,
    pub api: Client,
}

impl Serving {
    pub fn start(command: &mut Command) -> Self {
        Self::logging_to(Stdio::inherit(), command)
    }

    pub fn logging_to(log: impl Into<Stdio>, command: &mut Command) -> Self {
        let mut process = command.stderr(log).spawn().unwrap();
        let (mut lines, mut greeting) = (
            BufReader::new(process.stdout.take().unwrap()).lines(),
            String::new(),
        );
        loop {
            let line = lines.next().expect("the server ended").unwrap();
            match line.strip_prefix("Delegant is listening on ") {
                Some(origin) => {
                    return Self {
                        process,
                        greeting,
                        api: Client::at(origin).under("/api/v1"),
                    };
                }
                None => greeting += &line,
            }
        }
    }
}

impl Drop for Serving {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }
}
