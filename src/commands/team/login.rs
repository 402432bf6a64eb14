//! `delegant login`.

use std::io::{IsTerminal, Write};

use anyhow::{Context, Result, ensure};
use clap::Args;
use clap::builder::BoolishValueParser;
use delegant_platform::make_private_folder;
use serde_json::json;

use super::client::{Client, Refusal, Saved, Target};
use super::{say, text};

#[derive(Args)]
pub struct Login {
    /// Your address. With single sign-on, make an API key in the console and give it as DELEGANT_TOKEN instead
    #[arg(long, env = "DELEGANT_EMAIL", required_unless_present = "token")]
    email: Option<String>,
    /// Read the password from standard input, and ask for nothing
    #[arg(long, env = "DELEGANT_PASSWORD_STDIN", value_parser = BoolishValueParser::new())]
    password_stdin: bool,
    /// Your authenticator's code
    #[arg(long, env = "DELEGANT_CODE")]
    code: Option<String>,
    #[command(flatten)]
    target: Target,
}

impl Login {
    pub async fn run(self) -> Result<()> {
        let server = self.target.server()?;
        let file = self.target.login_file()?;
        let token = match &self.email {
            Some(email) => {
                self.token_for(&Client::new(server.clone(), String::new())?, email)
                    .await?
            }
            None => self.target.token.clone().unwrap_or_default(),
        };
        let client = Client::new(server.clone(), token.clone())?;
        let me = client.get(&["me"], &[]).await?;
        let team = match &self.target.team {
            Some(team) => Some(team.clone()),
            None => client.only_team().await?,
        };

        let folder = std::path::absolute(&file)?
            .parent()
            .context("The login file needs a folder")?
            .to_owned();
        make_private_folder(&folder)?;
        // A temporary file is its owner's alone from the start.
        let mut draft = tempfile::NamedTempFile::new_in(folder)?;
        draft.write_all(&serde_json::to_vec(&Saved {
            server: server.clone(),
            team: team.clone(),
            token,
        })?)?;
        draft
            .persist(&file)
            .with_context(|| format!("Can't write {}", file.display()))?;
        match (self.target.json, team) {
            (true, team) => say(json!({"server": server, "name": me["name"], "team": team})),
            (false, Some(team)) => say(format!(
                "Signed in to {server} as {}, in the team {team}.",
                text(&me["name"])
            )),
            (false, None) => say(format!(
                "Signed in to {server} as {}. Name a team with --team.",
                text(&me["name"])
            )),
        }
    }

    async fn token_for(&self, client: &Client, email: &str) -> Result<String> {
        ensure!(
            self.password_stdin || std::io::stdin().is_terminal(),
            "There is no terminal to ask on. Use --password-stdin"
        );
        let password = if self.password_stdin {
            crate::commands::secret_from_stdin()?
        } else {
            rpassword::prompt_password("Password: ")?
        };
        let mut credentials = json!({"email": email, "password": password, "code": self.code});
        let mut login = client.post(&["auth", "login"], &credentials).await;
        let lacks_code = |error: &anyhow::Error| {
            error
                .downcast_ref()
                .is_some_and(|refusal: &Refusal| refusal.code == "code_required")
        };
        if !self.password_stdin && login.as_ref().is_err_and(lacks_code) {
            credentials["code"] = rpassword::prompt_password("Code: ")?.into();
            login = client.post(&["auth", "login"], &credentials).await;
        }
        Ok(text(&login?["token"]).to_owned())
    }
}
