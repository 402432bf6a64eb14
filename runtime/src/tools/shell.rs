//! `Shell`: a command in the sandbox.

use std::time::Duration;

use delegant_platform::runs::ToolPermit;
use delegant_platform::{Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Advance, Answer, Body, Scene, Subject};
use crate::sandbox::Job;

pub const DESCRIPTION: &str = "Runs a bash command in your directory, /work, inside a sandbox. Only that and /tmp can be \
                               written, and only files last from one command to the next.";

const USUAL_SECONDS: u64 = 120;
const MAX_SECONDS: u64 = 1800;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Shell {
    command: String,
    /// 120 unless given.
    timeout_seconds: Option<u64>,
}

impl Body for Shell {
    fn subject(&self) -> Option<Subject> {
        Some(Subject::Directory)
    }

    fn advance(&self, scene: &Scene<'_>, permit: &ToolPermit) -> Result<Advance> {
        let job = Job {
            writes: !scene.is_read_only,
            // Over the network, a read-only run could change anything.
            network: scene.snapshot.agent.network && !scene.is_read_only,
            patience: Duration::from_secs(self.timeout_seconds.unwrap_or(USUAL_SECONDS).clamp(1, MAX_SECONDS)),
            ..Job::new(r#"exec bash -c "$1" 2>&1"#, [&self.command])
        };
        Ok(Advance::Act(scene.in_directory(permit, async |directory, permit| {
            let finished = directory.run(&permit, job).await?;
            let (output, cut) = (finished.stdout.text(), finished.stdout.is_cut());
            match finished.exit {
                Ok(0) if output.is_empty() => Ok("It wrote nothing, and exited with status 0.".to_owned().into()),
                Ok(0) => Ok(Answer { cut, ..output.into() }),
                Ok(status) => Ok(Answer {
                    cut,
                    exit: Some(status),
                    ..format!("It exited with status {status}.\n{output}").into()
                }),
                Err(limit) => Err(Error::conflict("command_stopped", format!("{limit}\n{output}"))),
            }
        })))
    }
}
