//! Running a program within limits on its time, memory, processes, disk and output.

use std::collections::{HashMap, VecDeque};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use delegant_platform::Result;
use delegant_platform::model::text;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::Command;
use tokio::task::spawn_blocking;

use super::{Job, MIB, SandboxLimits, failure};
use crate::calling::answer::{ToolError, ToolResult};

const LOOK_EVERY: Duration = Duration::from_millis(200);
const LOOKS_PER_DISK_WALK: u32 = 5;
const MAX_WRITTEN_BYTES: usize = 256 << 20;
/// What even an empty file takes.
const BLOCK_BYTES: u64 = 4096;

pub struct Finished {
    pub stdout: Kept,
    pub stderr: Kept,
    /// Or the limit at which it was stopped.
    pub exit: Result<i32, String>,
}

impl Finished {
    /// For a job whose failure says that the model asked wrongly, as for a file that is not there.
    pub fn output_or_slip(self) -> ToolResult<Kept> {
        let has_exited = self.exit.is_ok();
        self.output().map_err(|error| {
            if has_exited {
                ToolError::slip(error)
            } else {
                error
            }
        })
    }

    /// For a job that must succeed.
    pub fn output(self) -> ToolResult<Kept> {
        match self.exit {
            Ok(0) => Ok(self.stdout),
            Ok(status) if self.stderr.total == 0 => {
                Err(failure(format!("It exited with status {status}.")))
            }
            Ok(_) => Err(failure(text::headline(&self.stderr.text(), 1000))),
            Err(limit) => Err(failure(limit)),
        }
    }
}

/// The start and the end of some output.
pub struct Kept {
    pub start: Vec<u8>,
    end: VecDeque<u8>,
    total: usize,
    most: usize,
}

impl Kept {
    fn at_most(most: usize) -> Self {
        Self {
            start: Vec::new(),
            end: VecDeque::new(),
            total: 0,
            most,
        }
    }

    pub fn is_cut(&self) -> bool {
        self.total > self.most
    }

    pub fn text(&self) -> String {
        if !self.is_cut() {
            return String::from_utf8_lossy(&self.start).into_owned();
        }
        let start = &self.start[..self.most - self.end.len()];
        let end = Vec::from(self.end.clone());
        let left_out = self.total - self.most;
        format!(
            "{}\n[{left_out} bytes are left out.]\n{}",
            String::from_utf8_lossy(start),
            String::from_utf8_lossy(&end)
        )
    }

    async fn fill(&mut self, from: Option<impl AsyncRead + Unpin>) -> Result<(), String> {
        let (Some(mut from), mut buffer) = (from, vec![0; 16 * 1024]) else {
            return Ok(());
        };
        while let Ok(read @ 1..) = from.read(&mut buffer).await {
            self.start
                .extend(&buffer[..read.min(self.most - self.start.len())]);
            self.end.extend(&buffer[..read]);
            self.end
                .drain(..self.end.len().saturating_sub(self.most / 3));
            self.total += read;
            if self.total > MAX_WRITTEN_BYTES {
                return Err(format!(
                    "It was stopped for writing over {} MiB of output.",
                    MAX_WRITTEN_BYTES >> 20
                ));
            }
        }
        Ok(())
    }
}

/// Dropping the future ends the program.
pub(super) async fn watch(
    mut command: Command,
    job: Job,
    limits: SandboxLimits,
    folder: Option<&Path>,
) -> ToolResult<Finished> {
    command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .kill_on_drop(true);
    let mut child = command
        .spawn()
        .map_err(|error| failure(format!("The command can't be started: {error}.")))?;
    let mut stdout = Kept::at_most(job.max_output);
    let mut stderr = Kept::at_most(4096);
    let id = child.id().unwrap_or_default();
    let stdin = child.stdin.take();
    let out = child.stdout.take();
    let err = child.stderr.take();
    let feed = async {
        if let Some(mut stdin) = stdin {
            // A program need not read its input.
            stdin.write_all(&job.input).await.ok();
        }
        Ok(())
    };
    let ended = async {
        let waited = async { child.wait().await.map_err(|error| error.to_string()) };
        let (status, ..) = tokio::try_join!(waited, feed, stdout.fill(out), stderr.fill(err))?;
        status.code().ok_or_else(|| "It was killed.".to_owned())
    };
    let exit = tokio::select! {
        exit = ended => exit,
        () = tokio::time::sleep(job.patience) => Err(format!("It was stopped after {} seconds.", job.patience.as_secs())),
        excess = excess(id, limits, folder.map(Path::to_owned)) => Err(excess?),
    };
    child.kill().await.ok();
    Ok(Finished {
        stdout,
        stderr,
        exit,
    })
}

/// Resolves when the program and all that it started are over a limit.
async fn excess(id: u32, limits: SandboxLimits, folder: Option<PathBuf>) -> ToolResult<String> {
    // A directory that is over its limit already must be allowed to shrink.
    let mut most_bytes = None;
    for look in 0_u32.. {
        tokio::time::sleep(LOOK_EVERY).await;
        let folder = folder.clone().filter(|_| look % LOOKS_PER_DISK_WALK == 0);
        let measured = spawn_blocking(move || (family(id), folder.map(|folder| size_of(&folder))));
        let ((processes, memory), size) = measured.await.map_err(ToolError::ours)?;
        if processes > limits.processes {
            return Ok(format!(
                "It was stopped for having over {} processes.",
                limits.processes
            ));
        }
        if memory > limits.memory_mib * MIB {
            return Ok(format!(
                "It was stopped for using over {} MiB of memory.",
                limits.memory_mib
            ));
        }
        if size
            .is_some_and(|size| size > *most_bytes.get_or_insert(size.max(limits.disk_mib * MIB)))
        {
            return Ok(format!(
                "It was stopped for filling over {} MiB of disk.",
                limits.disk_mib
            ));
        }
    }
    std::future::pending().await
}

/// How many processes descend from one, and how many bytes of memory they hold.
fn family(root: u32) -> (u64, u64) {
    let mut children = HashMap::<u32, Vec<u32>>::new();
    let parentage = |entry: std::fs::DirEntry| {
        let id = entry.file_name().to_str()?.parse().ok()?;
        // The name comes first, and a process can put anything in it.
        let stat =
            String::from_utf8_lossy(&std::fs::read(entry.path().join("stat")).ok()?).into_owned();
        Some((
            stat.rsplit_once(") ")?.1.split(' ').nth(1)?.parse().ok()?,
            id,
        ))
    };
    for (parent, id) in std::fs::read_dir("/proc")
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(parentage)
    {
        children.entry(parent).or_default().push(id);
    }
    let mut unvisited = vec![root];
    let mut count = 0;
    let mut kib = 0;
    while let Some(id) = unvisited.pop() {
        let status = std::fs::read(format!("/proc/{id}/status")).unwrap_or_default();
        let held = |line: &str| {
            line.strip_prefix("RssAnon:")
                .or(line.strip_prefix("RssShmem:"))?
                .trim_end_matches("kB")
                .trim()
                .parse::<u64>()
                .ok()
        };
        (count, kib) = (
            count + 1,
            kib + String::from_utf8_lossy(&status)
                .lines()
                .filter_map(held)
                .sum::<u64>(),
        );
        unvisited.extend(children.remove(&id).unwrap_or_default());
    }
    (count, kib * 1024)
}

/// Follows no link. A folder that can't be listed could hide anything, so it counts as too large.
pub(super) fn size_of(folder: &Path) -> u64 {
    let mut unvisited = vec![folder.to_owned()];
    let mut bytes = 0_u64;
    while let Some(folder) = unvisited.pop() {
        let entries = match std::fs::read_dir(folder) {
            Err(error) if error.kind() == std::io::ErrorKind::PermissionDenied => return u64::MAX,
            entries => entries.into_iter().flatten().flatten(),
        };
        for (entry, metadata) in
            entries.filter_map(|entry| Some((entry.path(), entry.metadata().ok()?)))
        {
            bytes = bytes.saturating_add(metadata.len().max(BLOCK_BYTES));
            unvisited.extend(metadata.is_dir().then_some(entry));
        }
    }
    bytes
}
