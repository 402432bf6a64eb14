//! `delegant user`: accounts made without a running server.

use anyhow::Result;
use clap::Subcommand;
use clap::builder::BoolishValueParser;
use delegant_platform::Platform;
use delegant_platform::people::accounts::NewUser;
use delegant_platform::people::users;

use super::Installation;

#[derive(Subcommand)]
pub enum Command {
    /// Add a user
    Add(Add),
}

#[derive(clap::Args)]
pub struct Add {
    /// The address with which they sign in
    #[arg(long, env = "DELEGANT_EMAIL")]
    email: String,
    /// Let them add users and teams
    #[arg(long, env = "DELEGANT_OPERATOR", value_parser = BoolishValueParser::new())]
    operator: bool,
    /// Read the password from standard input, which keeps it out of the process list
    #[arg(long, env = "DELEGANT_PASSWORD_STDIN", value_parser = BoolishValueParser::new(), required = true)]
    password_stdin: bool,
    #[command(flatten)]
    installation: Installation,
}

impl Command {
    pub async fn run(self) -> Result<()> {
        let Self::Add(add) = self;
        let password = super::secret_from_stdin()?.into();
        let platform = Platform::open(add.installation.into()).await?;
        let new = NewUser {
            email: add.email,
            password,
            operator: add.operator,
        };
        let user = users::create(&platform.system(), new).await?;
        println!(
            "Added the {} {}.",
            if user.operator { "operator" } else { "user" },
            user.email
        );
        Ok(())
    }
}
