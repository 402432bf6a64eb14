//! The sandbox. A command sees the system's programs and its run's directory, and nothing else of the machine.
//!
//! Whatever touches a directory's contents is such a command, the platform's own too, so no link, hook or setting that
//! was written inside is ever followed outside.

mod checkout;
mod directory;
mod git;
mod proxy;
mod supplies;
mod watch;

use std::path::{Path, PathBuf};
use std::time::Duration;

use delegant_platform::work::runs::leases::Node;
use delegant_platform::{Result, make_private_folder, random_text};
pub use directory::{Directory, sweep_forever};
pub use git::{Blob, Git};
pub use proxy::{PROXY_PORT, PROXY_SOCKET, Proxy};
pub use supplies::Supplies;
use tokio::process::Command;
pub use watch::Finished;

use crate::calling::answer::{MAX_OUTPUT_BYTES, ToolError, ToolResult};
use crate::places::{Place, Places};

const PATH: &str = "/usr/local/bin:/usr/bin:/bin:/usr/local/sbin:/usr/sbin:/sbin";
const SYSTEM: &str =
    "/usr /bin /sbin /lib /lib32 /lib64 /etc/alternatives /etc/ld.so.cache /etc/ssl/certs";
const FOR_NETWORK: &str = "/etc/resolv.conf /etc/hosts /etc/nsswitch.conf";
const ISOLATION: &str = "--unshare-all --unshare-user --disable-userns --cap-drop ALL --die-with-parent --new-session \
                         --hostname sandbox --proc /proc --dev /dev --size 67108864 --tmpfs /dev/shm --remount-ro /dev";
const ENVIRONMENT: [(&str, &str); 7] = [
    ("PATH", PATH),
    ("HOME", "/tmp"),
    ("LANG", "C.UTF-8"),
    ("GIT_AUTHOR_NAME", "Agent"),
    ("GIT_AUTHOR_EMAIL", "agent@delegant.invalid"),
    ("GIT_COMMITTER_NAME", "Agent"),
    ("GIT_COMMITTER_EMAIL", "agent@delegant.invalid"),
];
const MIB: u64 = 1 << 20;
const PLACES: usize = 32;
const MAX_KNOWN_NOTES: usize = 256;
/// Where a command that has a proxy sees this program.
const RELAY: &str = "/run/delegant/delegant";

/// What one command, with all that it starts, may take.
#[derive(Clone, Copy, Debug)]
pub struct SandboxLimits {
    pub memory_mib: u64,
    pub processes: u64,
    /// Of a run's directory and its `/tmp` together.
    pub disk_mib: u64,
}

impl Default for SandboxLimits {
    fn default() -> Self {
        Self {
            memory_mib: 2048,
            processes: 256,
            disk_mib: 2048,
        }
    }
}

pub struct Sandbox {
    pub node: Node,
    /// Or why there is no sandbox.
    bubblewrap: Result<PathBuf, String>,
    /// Holds a folder for each run that has a directory.
    folder: PathBuf,
    limits: SandboxLimits,
    places: Places,
    /// This program.
    relay: PathBuf,
    known_notes: checkout::KnownNotes,
}

/// A bash script, to be run in `/work`.
pub struct Job {
    pub script: &'static str,
    pub arguments: Vec<String>,
    pub input: Vec<u8>,
    pub writes: bool,
    /// The host's whole network.
    pub network: bool,
    pub proxy: Option<proxy::Route>,
    pub patience: Duration,
    /// Of longer output, the start and the end are kept.
    pub max_output: usize,
}

impl Job {
    pub fn new(
        script: &'static str,
        arguments: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        let arguments = arguments.into_iter().map(Into::into).collect();
        let patience = Duration::from_secs(120);
        let max_output = MAX_OUTPUT_BYTES;
        Self {
            script,
            arguments,
            input: Vec::new(),
            writes: false,
            network: false,
            proxy: None,
            patience,
            max_output,
        }
    }
}

/// A folder of the host, where the sandbox sees it, and whether it may write there.
type Mount = (PathBuf, &'static str, bool);

impl Sandbox {
    /// Tries a command, so that the tools are offered only where they work.
    pub async fn open(
        data_dir: &Path,
        limits: Option<SandboxLimits>,
        labels: Vec<String>,
        program: &Path,
    ) -> ToolResult<Self> {
        let folder = std::path::absolute(data_dir.join("runs")).map_err(ToolError::ours)?;
        make_private_folder(&folder)?;
        let (folder, id_file) = (
            folder.canonicalize().map_err(ToolError::ours)?,
            folder.join("node"),
        );
        if !id_file.exists() {
            std::fs::write(&id_file, random_text()?).map_err(ToolError::ours)?;
        }
        let node = Node {
            id: std::fs::read_to_string(id_file).map_err(ToolError::ours)?,
            labels,
        };
        let bubblewrap = match (limits, on_path(Path::new("bwrap"))) {
            (None, _) => Err("The operator has turned it off.".to_owned()),
            (_, None) => Err("bubblewrap is not installed.".to_owned()),
            (_, Some(program)) => Ok(program),
        };
        let mut sandbox = Self {
            node,
            bubblewrap,
            folder,
            limits: limits.unwrap_or_default(),
            places: Places::new(PLACES),
            relay: on_path(program).unwrap_or_else(|| program.to_owned()),
            known_notes: checkout::KnownNotes::new(MAX_KNOWN_NOTES),
        };
        let trial = async {
            sandbox
                .run(
                    sandbox.places.take(None).await,
                    Job::new("true", [""]),
                    &[],
                    None,
                )
                .await?
                .output()
        };
        if let (Err(error), true) = (trial.await, sandbox.bubblewrap.is_ok()) {
            sandbox.bubblewrap = Err(cause_of(&error.to_string(), is_restricted_by_apparmor()));
        }
        Ok(sandbox)
    }

    /// Why there is none.
    pub fn problem(&self) -> Option<&str> {
        self.bubblewrap.as_ref().err().map(String::as_str)
    }

    /// `room` is the folder whose size counts, and how many bytes one file may have.
    #[expect(clippy::disallowed_methods, reason = "this is the sandbox")]
    async fn run(
        &self,
        _place: Place<'_>,
        job: Job,
        mounts: &[Mount],
        room: Option<(&Path, u64)>,
    ) -> ToolResult<Finished> {
        let program = self
            .bubblewrap
            .as_ref()
            .map_err(|why| ToolError::denied(format!("There is no sandbox. {why}")))?;
        if job
            .arguments
            .iter()
            .any(|argument| argument.contains('\0') || argument.len() > 100_000)
        {
            return Err(ToolError::slip(
                "A command or path has no NUL, and at most 100,000 bytes.",
            ));
        }
        let mut command = Command::new(program);
        command
            .env_clear()
            .envs(ENVIRONMENT)
            .args(ISOLATION.split_whitespace());
        for path in SYSTEM
            .split(' ')
            .chain(FOR_NETWORK.split(' ').filter(|_| job.network))
        {
            command.args(["--ro-bind-try", path, path]);
        }
        if let Some(data_dir) = self
            .folder
            .parent()
            .filter(|data_dir| SYSTEM.split(' ').any(|path| data_dir.starts_with(path)))
        {
            command
                .arg("--tmpfs")
                .arg(data_dir)
                .arg("--remount-ro")
                .arg(data_dir);
        }
        command
            .args(job.network.then_some("--share-net"))
            .args(["--dir", "/work"]);
        for (folder, place, writes) in mounts {
            command
                .arg(if *writes { "--bind" } else { "--ro-bind" })
                .arg(folder)
                .arg(place);
        }
        // The kernel holds these for one process, at once. The watch holds the sums, a moment later.
        let SandboxLimits {
            memory_mib,
            processes,
            ..
        } = self.limits;
        let memory_kib = memory_mib * 1024;
        let threads = processes * 8;
        let file_kib = room.map_or(0, |(_, bytes)| bytes / 1024);
        let limited = format!(
            "ulimit -c 0 -d {memory_kib} -u {threads} -f {file_kib} || exit\n{}",
            job.script
        );
        if let Some(route) = &job.proxy {
            command.arg("--ro-bind").arg(&self.relay).arg(RELAY);
            command
                .arg("--ro-bind")
                .arg(&route.socket)
                .arg(PROXY_SOCKET);
            command.envs(route.variables.clone());
        }
        command.args(["--remount-ro", "/", "--chdir", "/work", "--"]);
        command.args(job.proxy.iter().flat_map(|_| [RELAY, "relay", "--"]));
        command
            .args(["bash", "-c", &limited, "bash"])
            .args(&job.arguments);
        watch::watch(command, job, self.limits, room.map(|(folder, _)| folder)).await
    }
}

fn on_path(program: &Path) -> Option<PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_else(|| PATH.into());
    std::env::split_paths(&path)
        .map(|folder| folder.join(program))
        .find(|program| program.is_file())
}

/// For what goes wrong with a command. It costs the call, and not the run.
fn failure(detail: impl std::fmt::Display) -> ToolError {
    ToolError::no_answer(detail)
}

fn is_restricted_by_apparmor() -> bool {
    let setting = std::fs::read_to_string("/proc/sys/kernel/apparmor_restrict_unprivileged_userns");
    setting.is_ok_and(|value| value.trim() == "1")
}

/// bubblewrap's own complaint does not mention AppArmor, which is the usual cause on Ubuntu.
fn cause_of(complaint: &str, is_restricted: bool) -> String {
    let is_about_namespaces = ["uid map", "RTM_NEWADDR", "namespace"]
        .iter()
        .any(|words| complaint.contains(words));
    if is_restricted && is_about_namespaces {
        format!(
            "AppArmor keeps bubblewrap from using a user namespace, as it does on Ubuntu 24.04. An operator can load the \
             profile bwrap-userns-restrict, as docs/install.md shows. bubblewrap said: {complaint}"
        )
    } else {
        format!("bubblewrap can't start a command here: {complaint}")
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn apparmor_is_blamed_only_where_it_restricts_namespaces_and_those_failed() {
        let blames = |complaint, is_restricted| {
            super::cause_of(complaint, is_restricted).contains("AppArmor")
        };
        assert!(blames("bwrap: setting up uid map: Permission denied", true));
        assert!(blames(
            "bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted",
            true
        ));
        assert!(!blames(
            "bwrap: setting up uid map: Permission denied",
            false
        ));
        assert!(!blames("bwrap: Unknown option --disable-userns", true));
    }
}
