//! `delegant relay`, which runs a command in the sandbox and leads its connections to the server's proxy.

use std::ffi::OsString;
use std::net::Ipv4Addr;
use std::os::unix::process::ExitStatusExt;

use anyhow::Result;
use clap::Args;
use delegant_runtime::{PROXY_PORT, PROXY_SOCKET};
use tokio::net::{TcpListener, TcpStream, UnixStream};
use tokio::process::Command;

#[derive(Args)]
pub struct Relay {
    program: OsString,
    arguments: Vec<OsString>,
}

impl Relay {
    /// It exits as the command does.
    #[expect(clippy::disallowed_methods, reason = "it is in the sandbox already")]
    pub async fn run(self) -> Result<()> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, PROXY_PORT)).await?;
        tokio::spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                tokio::spawn(lead_on(client));
            }
        });
        let status = Command::new(self.program)
            .args(self.arguments)
            .status()
            .await?;
        // A shell gives a signal as 128 and its number.
        std::process::exit(
            status
                .code()
                .unwrap_or(128 + status.signal().unwrap_or_default()),
        )
    }
}

async fn lead_on(mut client: TcpStream) -> std::io::Result<()> {
    let mut proxy = UnixStream::connect(PROXY_SOCKET).await?;
    tokio::io::copy_bidirectional(&mut client, &mut proxy)
        .await
        .map(drop)
}
