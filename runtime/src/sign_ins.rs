//! A person's sign-in to a connection that uses OAuth, from the link to the stored tokens.

use std::sync::Arc;
use std::time::Duration;

use delegant_platform::kernel::access::Action;
use delegant_platform::model::text::{Name, headline};
use delegant_platform::resources::connections::Reach;
use delegant_platform::resources::connections::tokens::{self, Keyring};
use delegant_platform::{Access, Caller, Error, Result, lifecycle};
use secrecy::ExposeSecret;
use url::Url;

use crate::Runtime;
use crate::connections::Contact;
use crate::connections::oauth::{self, Issuer, Returned};

/// The console's page to which an issuer sends the browser back.
pub const CALLBACK: &str = "/oauth/callback";
const PATIENCE: Duration = Duration::from_secs(60);

fn failed(why: impl std::fmt::Display) -> Error {
    Error::conflict(
        "connection_failed",
        format!("The sign-in failed. {}", headline(&why.to_string(), 500)),
    )
}

impl Runtime {
    /// Gives the link. `origin` is this server's, as the person's browser reaches it.
    pub async fn begin_sign_in(
        &self,
        access: &Access,
        connection: &str,
        origin: &str,
    ) -> Result<Url> {
        let (reach, keyring) = tokens::open(access, connection).await?;
        let reach = Arc::new(reach);
        let issuer = self.issuer(access, &reach, &keyring)?;
        let terms = reach
            .connection
            .oauth
            .as_ref()
            .ok_or_else(|| Error::internal("the connection has no OAuth"))?;
        let redirect_uri = Url::parse(&format!("{origin}{CALLBACK}")).map_err(Error::malformed)?;
        let beginning = tokio::time::timeout(
            PATIENCE,
            Box::pin(oauth::begin(&issuer, &reach, terms, &redirect_uri)),
        );
        let (link, state, begun) = beginning
            .await
            .map_err(failed)?
            .map_err(|error| failed(with_cause(&error)))?;
        keyring
            .begin_sign_in(&state, &serde_json::to_string(&begun)?.into())
            .await?;
        Ok(link)
    }

    /// Gives the person in the connection's team, and the connection.
    pub async fn end_sign_in(
        &self,
        caller: &Caller,
        returned: Returned<'_>,
    ) -> Result<(Access, Name)> {
        let (access, reach, keyring, begun) = tokens::resume(caller, returned.state).await?;
        let issuer = self.issuer(&access, &Arc::new(reach), &keyring)?;
        let granted = issuer
            .redeem(serde_json::from_str(begun.expose_secret())?, &returned)
            .await
            .map_err(failed)?;
        lifecycle::connections::keep_tokens(&keyring, &granted).await?;
        if access.can(Action::ManageTeam) {
            self.list_tools(&access, &keyring.connection).await?;
        }
        Ok((access, keyring.connection))
    }

    fn issuer(&self, access: &Access, reach: &Arc<Reach>, keyring: &Keyring) -> Result<Issuer> {
        let outbound = self.worker.engine.outbound.drawing_on(access.share());
        let contact = Contact::new(
            self.platform(),
            outbound,
            reach.clone(),
            Some(keyring.clone()),
        )
        .map_err(failed)?;
        Ok(contact
            .oauth
            .ok_or_else(|| Error::internal("the connection has no address"))?
            .0)
    }
}

fn with_cause(error: &dyn std::error::Error) -> String {
    error
        .source()
        .map_or_else(|| format!("{error}."), |cause| format!("{error}: {cause}."))
}
