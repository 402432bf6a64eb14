//! Reading a file in a process of its own, because a parser that overflows its stack or its memory ends its process.
//!
//! `delegant read-file NAME` takes the file on its standard input. It writes a line of JSON that says what it found,
//! and then the text or the image that a model is to be shown.

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use delegant_platform::kernel::upload::{Spool, Upload};
use delegant_platform::model::attachments::Reading;
use delegant_platform::model::ids::TeamId;
use delegant_platform::resources::contents::ReadFile;
use delegant_platform::{Error, Platform, Result};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::process::{Child, Command};

use crate::places::Places;

const PATIENCE: Duration = Duration::from_secs(60);
/// One team gets two of them.
const PLACES: usize = 4;
/// More than the process ever writes.
const MAX_OUTPUT_BYTES: u64 = 64 << 20;

pub struct Reader {
    platform: Platform,
    program: PathBuf,
    places: Places,
}

impl Reader {
    pub fn new(platform: &Platform, program: &Path) -> Self {
        Self {
            platform: platform.clone(),
            program: program.to_owned(),
            places: Places::new(PLACES),
        }
    }

    pub async fn read_bytes(&self, team: TeamId, name: String, bytes: Vec<u8>) -> Result<ReadFile> {
        let original = Upload::of_bytes(&self.platform, &self.platform.share_of(team), &bytes)?;
        drop(bytes);
        self.read(team, name, original).await
    }

    /// A file that can't be read is no error. Its reading says why.
    #[expect(
        clippy::disallowed_methods,
        reason = "it is this program, which limits its own memory"
    )]
    pub async fn read(&self, team: TeamId, name: String, original: Upload) -> Result<ReadFile> {
        let _place = self.places.take(Some(team)).await;
        let mut command = Command::new(&self.program);
        command
            .args(["read-file", "--", &name])
            .env_clear()
            .envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        // The allocator would otherwise reserve a gibibyte at once, all of which counts against the limit.
        command.env("MIMALLOC_ARENA_RESERVE", "32MiB");
        command
            .stdin(original.open()?)
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .kill_on_drop(true);
        let unstarted = |error| {
            Error::internal(format!(
                "{} can't be started to read a file: {error}",
                self.program.display()
            ))
        };
        let child = command.spawn().map_err(unstarted)?;
        let unread = |why: String| {
            let media_type = "application/octet-stream".to_owned();
            (
                Reading {
                    media_type,
                    shown: None,
                    problem: Some(why),
                },
                None,
            )
        };
        let (reading, shown) = match tokio::time::timeout(PATIENCE, self.output_of(child, team))
            .await
        {
            Ok(output) => output?.unwrap_or_else(|| {
                unread("It is broken, or reading it takes more memory than a file may.".to_owned())
            }),
            Err(_) => unread(format!(
                "Reading it took over {} seconds. Split it into smaller files.",
                PATIENCE.as_secs()
            )),
        };
        Ok(ReadFile {
            name,
            original,
            reading,
            shown,
        })
    }

    /// `None` if the process ended badly.
    async fn output_of(
        &self,
        mut child: Child,
        team: TeamId,
    ) -> Result<Option<(Reading, Option<Upload>)>> {
        let stdout = child
            .stdout
            .take()
            .ok_or_else(|| Error::internal("the reader has no output"))?;
        let mut output = BufReader::with_capacity(64 << 10, stdout.take(MAX_OUTPUT_BYTES));
        let mut heading = Vec::new();
        output
            .read_until(b'\n', &mut heading)
            .await
            .map_err(Error::internal)?;
        let mut spool = Spool::new(&self.platform, &self.platform.share_of(team))?;
        while let piece @ [_, ..] = output.fill_buf().await.map_err(Error::internal)? {
            spool.add(piece)?;
            let taken = piece.len();
            output.consume(taken);
        }
        drop(output);
        let has_succeeded = child.wait().await.map_err(Error::internal)?.success();
        let reading = serde_json::from_slice::<Reading>(&heading)
            .ok()
            .filter(|_| has_succeeded);
        Ok(reading.map(|reading| {
            let shown = reading.shown.is_some().then(|| spool.finish());
            (reading, shown)
        }))
    }
}
