//! The flags of `serve` that concern how people sign in.

use clap::Args;
use clap::builder::BoolishValueParser;
use delegant_platform::model::people::GroupRole;
use delegant_runtime::single_sign_on::OpenIdSettings;
use secrecy::SecretString;

#[derive(Args)]
#[command(next_help_heading = "Single sign-on")]
pub struct SignIn {
    /// The OpenID provider's issuer, exactly as it writes it
    #[arg(
        long,
        env = "DELEGANT_OIDC_ISSUER",
        requires = "oidc_client_id",
        value_name = "URL"
    )]
    oidc_issuer: Option<String>,
    /// This server's name at the provider
    #[arg(
        long,
        env = "DELEGANT_OIDC_CLIENT_ID",
        requires = "oidc_issuer",
        value_name = "ID"
    )]
    oidc_client_id: Option<String>,
    /// Its secret, unless it is a public client
    #[arg(
        long,
        env = "DELEGANT_OIDC_CLIENT_SECRET",
        hide_env_values = true,
        value_name = "SECRET"
    )]
    oidc_client_secret: Option<SecretString>,
    /// The scopes to ask for beside openid, separated by commas
    #[arg(
        long,
        env = "DELEGANT_OIDC_SCOPES",
        value_delimiter = ',',
        default_value = "email,profile",
        value_name = "SCOPES"
    )]
    oidc_scopes: Vec<String>,
    /// The claim that lists a person's groups
    #[arg(
        long,
        env = "DELEGANT_OIDC_GROUPS_CLAIM",
        default_value = "groups",
        value_name = "NAME"
    )]
    oidc_groups_claim: String,
    /// The role that each group of the provider or of SCIM stands for, separated by semicolons
    #[arg(
        long,
        env = "DELEGANT_OIDC_GROUPS",
        value_delimiter = ';',
        value_name = "GROUP=TEAM:ROLE"
    )]
    pub oidc_groups: Vec<GroupRole>,
    /// Audiences beside the client id that ID tokens may name, separated by commas
    #[arg(
        long,
        env = "DELEGANT_OIDC_AUDIENCES",
        value_delimiter = ',',
        value_name = "IDS"
    )]
    oidc_audiences: Vec<String>,
    /// Take an email as verified when the provider does not say whether it is
    #[arg(long, env = "DELEGANT_OIDC_TRUST_EMAILS", value_parser = BoolishValueParser::new())]
    oidc_trust_emails: bool,
    /// Let people sign in through the provider alone
    #[arg(long, env = "DELEGANT_NO_PASSWORDS", value_parser = BoolishValueParser::new())]
    pub no_passwords: bool,
    /// Let a directory that sends this as a bearer token manage users and groups at /scim/v2
    #[arg(
        long,
        env = "DELEGANT_SCIM_TOKEN",
        hide_env_values = true,
        value_name = "TOKEN"
    )]
    pub scim_token: Option<SecretString>,
}

impl SignIn {
    pub fn openid(&self) -> Option<OpenIdSettings> {
        Some(OpenIdSettings {
            issuer: self.oidc_issuer.clone()?,
            client_id: self.oidc_client_id.clone()?,
            client_secret: self.oidc_client_secret.clone(),
            scopes: self.oidc_scopes.clone(),
            groups_claim: self.oidc_groups_claim.clone(),

            other_audiences: self.oidc_audiences.clone(),
            trusts_emails: self.oidc_trust_emails,
        })
    }
}
