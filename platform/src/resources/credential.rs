//! A stored secret for another system, which is sent only to the host that it was entered for.

use secrecy::{ExposeSecret, SecretString};

use crate::kernel::keys::Keys;
use crate::model::text;
use crate::{Error, Result};

/// What to store after an edit. A blank one clears the secret, and none keeps it. A context names the row and its host,
/// and `stored` is the old secret with the context that it was sealed for.
pub(super) fn sealed(
    keys: &Keys,
    field: &'static str,
    typed: Option<&SecretString>,
    context: &str,
    stored: Option<(String, String)>,
) -> Result<Option<String>> {
    match (typed, stored) {
        (Some(secret), _) if secret.expose_secret().trim().is_empty() => Ok(None),
        (Some(secret), _) => keys
            .encrypt(&text::credential(field, secret)?, context)
            .map(Some),
        (None, Some((_, sealed_for))) if sealed_for != context => Err(Error::invalid(
            field,
            format!("The stored {field} is not sent to another host. Enter one for it."),
        )),
        (None, stored) => Ok(stored.map(|(sealed, _)| sealed)),
    }
}
