//! Texts that are kept beside an entry and not in it, so that they can be erased while the chain stays whole. The entry
//! has the digest of each, which vouches for the text for as long as that is there.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::Value;

use crate::kernel::keys::Keys;
use crate::model::audit::{Draft, Entry};
use crate::model::ids::UserId;
use crate::model::tables::audit_entries;

#[derive(Default)]
pub(crate) struct Beside {
    /// What a tool call was about.
    pub target: Option<String>,
    /// By the JSON pointer of the place in the detail where each would stand.
    pub texts: BTreeMap<String, String>,
    /// The person with whom those are erased, if not only with the entry's run.
    pub texts_of: Option<UserId>,
}

fn digest_place(place: &str) -> String {
    format!("{place}_digest")
}

impl Beside {
    /// Unless the team has `audit_text` on, each private text of the draft gives way to `null` and its digest.
    pub fn take_from(draft: &mut Draft, keys: &Keys, audit_text: bool) -> Self {
        let mut texts = BTreeMap::new();
        for &place in draft.kind.private_texts().iter().filter(|_| !audit_text) {
            let Some((holder, name)) = place.rsplit_once('/') else {
                continue;
            };
            let holder = Arc::make_mut(&mut draft.detail).pointer_mut(holder);
            if let Some(Value::Object(holder)) = holder
                && let Some(Value::String(text)) = holder.get_mut(name).map(Value::take)
            {
                holder.insert(digest_place(name), keys.digest(&text).into());
                texts.insert(place.to_owned(), text);
            }
        }
        Self {
            target: draft.target.take(),
            texts_of: draft.texts_of.filter(|_| !texts.is_empty()),
            texts,
        }
    }

    /// What a row has beside its entry, without whatever the entry does not vouch for.
    pub fn vouched_for(row: &audit_entries::Model, entry: &Entry, keys: &Keys) -> Self {
        let is_vouched_for = |place: &str, text: &str| {
            entry
                .detail
                .pointer(&digest_place(place))
                .is_some_and(|digest| *digest == keys.digest(text))
        };
        let mut texts = row.texts.clone().map(|texts| texts.0).unwrap_or_default();
        texts.retain(|place, text| is_vouched_for(place, text));
        Self {
            target: row
                .target
                .clone()
                .filter(|target| is_vouched_for("/target", target)),
            texts,
            texts_of: row.texts_of,
        }
    }
}
