//! An entry's hash: the SHA-256 of the rest of it in RFC 8785 form.

use serde::Serialize;

use crate::Result;
use crate::kernel::keys;
use crate::model::audit::Entry;

pub(crate) fn hash_of(entry_without_hash: &impl Serialize) -> Result<String> {
    Ok(keys::sha256(&serde_json_canonicalizer::to_vec(
        entry_without_hash,
    )?))
}

/// An entry as it is exported: the text that was hashed, with the hash added.
pub(super) fn line_of(entry: &Entry) -> Result<String> {
    let without_hash = Entry {
        hash: String::new(),
        ..entry.clone()
    };
    let mut line = serde_json_canonicalizer::to_string(&without_hash)?;
    line.pop();
    Ok(format!(r#"{line},"hash":"{}"}}"#, entry.hash))
}
