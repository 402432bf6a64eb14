//! An MCP server that is a program on the host.

use std::process::Stdio;
use std::time::Duration;

use futures_util::StreamExt;
use rmcp::transport::child_process::process_wrap::tokio::{ChildWrapper, CommandWrap, KillOnDrop};
use secrecy::ExposeSecret;
use tokio::io::AsyncRead;
use tokio::process::{ChildStdin, Command};
use tokio_util::io::StreamReader;

use super::lines;
use crate::calling::answer::ToolResult;
use crate::connections::contact::Contact;
use crate::connections::failure;

/// All that a program gets of the server's environment.
const KEPT_VARIABLES: [&str; 2] = ["PATH", "HOME"];
/// How long a program has to tidy up, once its input is closed.
const GRACE: Duration = Duration::from_secs(2);

/// Dropping it ends the program, and all that the program started.
pub struct Program(Option<Box<dyn ChildWrapper>>);

impl Program {
    /// Also gives its output and its input.
    #[expect(
        clippy::disallowed_methods,
        reason = "only an operator adds such a server"
    )]
    pub fn start(
        contact: &Contact,
    ) -> ToolResult<(Self, (impl AsyncRead + Send + Unpin + use<>, ChildStdin))> {
        let connection = &contact.reach.connection;
        let mut command = Command::new(&connection.address);
        command
            .args(&connection.arguments)
            .env_clear()
            .current_dir("/");
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        command.envs(
            KEPT_VARIABLES
                .into_iter()
                .filter_map(|name| Some((name, std::env::var_os(name)?))),
        );
        command.envs(contact.reach.named_secrets());
        command.envs(
            contact
                .identity
                .iter()
                .map(|token| ("DELEGANT_IDENTITY", token.expose_secret())),
        );
        let mut command = CommandWrap::from(command);
        command.wrap(KillOnDrop);
        #[cfg(unix)]
        command.wrap(rmcp::transport::child_process::process_wrap::tokio::ProcessGroup::leader());

        let unstarted = |why: &dyn std::fmt::Display| {
            failure(format!(
                "The program of {} can't be started: {why}.",
                connection.name
            ))
        };
        let mut child = command.spawn().map_err(|error| unstarted(&error))?;
        let (output, input) = child
            .stdout()
            .take()
            .zip(child.stdin().take())
            .ok_or_else(|| unstarted(&"it has no pipes"))?;
        Ok((
            Self(Some(child)),
            (StreamReader::new(lines::read(output).boxed()), input),
        ))
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        let (Some(mut child), Ok(runtime)) = (self.0.take(), tokio::runtime::Handle::try_current())
        else {
            return;
        };
        runtime.spawn(async move {
            // It is not waited for first, so that its id is still its own when its group is ended.
            tokio::time::sleep(GRACE).await;
            Box::into_pin(child.kill()).await.ok();
        });
    }
}
