//! An entry's hash: the SHA-256 of the rest of it in RFC 8785 form.

use serde::ser::Error;
use serde::{Serialize, Serializer};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::Result;
use crate::kernel::keys;
use crate::model::audit::{Actor, Entry, Outcome};
use crate::model::ids::{AgentId, RunId, TeamId, UserId};
use crate::model::time::Time;

/// Up to this, an integer is written alike in RFC 8785 and by serde_json.
const EXACT_INTEGER: u64 = 1 << 53;

/// For verifying. It shares no code with [`Entry::seal`], so a fault in that would show.
pub(crate) fn hash_of(entry_without_hash: &impl Serialize) -> Result<String> {
    Ok(keys::sha256(&serde_json_canonicalizer::to_vec(entry_without_hash)?))
}

/// An entry without its hash, with its fields in the order of RFC 8785.
#[derive(Serialize)]
struct Canonical<'a> {
    action: &'a str,
    actor: &'a Actor,
    agent_id: Option<AgentId>,
    detail: Sorted<'a>,
    on_behalf_of: Option<UserId>,
    outcome: Outcome,
    parent_run_id: Option<RunId>,
    prev_hash: &'a str,
    run_id: Option<RunId>,
    seq: i64,
    team_id: TeamId,
    time: Time,
    v: u8,
}

/// Has serde_json write RFC 8785, because the library parses and copies each member. Unusual numbers are left to it.
struct Sorted<'a>(&'a Value);

impl Serialize for Sorted<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Value::Object(members) => {
                let mut members: Vec<_> = members.iter().map(|(name, value)| (name, Sorted(value))).collect();
                members.sort_unstable_by(|one, other| one.0.encode_utf16().cmp(other.0.encode_utf16()));
                serializer.collect_map(members)
            }
            Value::Array(items) => serializer.collect_seq(items.iter().map(Sorted)),
            Value::Number(number) if number.as_i64().is_none_or(|whole| whole.unsigned_abs() > EXACT_INTEGER) => {
                let written = serde_json_canonicalizer::to_string(number).and_then(RawValue::from_string);
                written.map_err(S::Error::custom)?.serialize(serializer)
            }
            plain => plain.serialize(serializer),
        }
    }
}

impl Entry {
    /// Gives the entry its hash, and returns the line that is stored: the text that was hashed, with the hash added.
    pub(crate) fn seal(&mut self) -> Result<String> {
        let Self { v, seq, team_id, agent_id, time, on_behalf_of, outcome, run_id, parent_run_id, .. } = *self;
        let (action, actor, prev_hash, detail) = (&self.action, &self.actor, &self.prev_hash, Sorted(&self.detail));
        let canonical = Canonical {
            action,
            actor,
            agent_id,
            detail,
            on_behalf_of,
            outcome,
            parent_run_id,
            prev_hash,
            run_id,
            seq,
            team_id,
            time,
            v,
        };
        let mut line = Vec::with_capacity(1024);
        serde_json::to_writer(&mut line, &canonical)?;
        self.hash = keys::sha256(&line);
        line.pop();
        [r#","hash":""#, &self.hash, r#""}"#].iter().for_each(|part| line.extend(part.as_bytes()));
        String::from_utf8(line).map_err(crate::Error::internal)
    }
}
