//! Checking a chain from its entries alone, as someone who does not trust the server would.

use std::io::{BufRead, Read};

use jsonwebtoken::jwk::JwkSet;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use utoipa::ToSchema;

use super::spreadsheet;
use crate::kernel::chain::hashing;
use crate::kernel::keys::signing::{self, Claims};
use crate::model::audit::{Cut, NO_HASH};
use crate::model::ids::{AgentId, TeamId};
use crate::model::text;

/// Far above any entry, so that a file which is no export is refused without being read into memory.
const MAX_LINE_BYTES: u64 = 1 << 20;

/// The server's signed word on where a chain ended.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Checkpoint {
    pub team_id: TeamId,
    pub agent_id: Option<AgentId>,
    pub seq: i64,
    pub hash: String,
    pub iat: i64,
}

impl Claims for Checkpoint {
    const TYP: &str = "checkpoint+jwt";
}

/// The server's signed word on where a chain begins, once its oldest entries have expired.
#[derive(Serialize, Deserialize)]
pub(super) struct Anchor {
    pub team_id: TeamId,
    pub agent_id: Option<AgentId>,
    #[serde(flatten)]
    pub cut: Cut,
}

impl Claims for Anchor {
    const TYP: &str = "anchor+jwt";
}

/// An export that is whole.
#[derive(Debug)]
pub struct Verified {
    pub checkpoint: Checkpoint,
    pub cut: Option<Cut>,
    /// The earlier checkpoint's entry has expired, so its hash could not be compared. Only its time was.
    pub earlier_has_expired: bool,
}

/// The first thing that is wrong with a chain.
#[derive(Clone, Debug, Serialize, ToSchema, thiserror::Error)]
#[error("{detail}")]
pub struct Fault {
    /// The first entry that can't be trusted.
    pub seq: i64,
    pub detail: String,
}

/// Follows a chain one entry at a time, in constant memory.
#[derive(Clone)]
pub(super) struct Walk {
    seq: i64,
    hash: String,
}

impl Walk {
    pub fn after(cut: Option<&Cut>) -> Self {
        let (seq, hash) = cut.map_or((0, NO_HASH), |cut| (cut.seq, &cut.hash));
        Self {
            seq,
            hash: hash.to_owned(),
        }
    }

    pub fn seq(&self) -> i64 {
        self.seq
    }

    pub fn fault(&self, problem: impl std::fmt::Display) -> Fault {
        Fault {
            seq: self.seq + 1,
            detail: format!("Entry {} {problem}.", self.seq + 1),
        }
    }

    pub fn step(&mut self, line: &str) -> Result<(), Fault> {
        let Members(mut entry) = serde_json::from_str(line)
            .map_err(|error| self.fault(format!("can't be read: {error}")))?;
        let Some(Value::String(claimed)) = entry.remove("hash") else {
            return Err(self.fault("has no hash"));
        };
        let seq = entry.get("seq").unwrap_or(&Value::Null);
        if *seq != self.seq + 1 {
            return Err(self.fault(format!("is missing: in its place is seq {seq}")));
        }
        if hashing::hash_of(&entry).ok().as_ref() != Some(&claimed) {
            return Err(self.fault("was changed: it does not match its hash"));
        }
        if entry.get("prev_hash").and_then(Value::as_str) != Some(&self.hash) {
            return Err(
                self.fault("does not follow the entry before it, so one of the two was rewritten")
            );
        }
        (self.seq, self.hash) = (self.seq + 1, claimed);
        Ok(())
    }

    /// Compares the end of the walk with where `authority` says that the chain ends.
    pub fn ends_at(&self, seq: i64, hash: &str, authority: &str) -> Result<(), Fault> {
        if self.seq < seq {
            return Err(self.fault(format!(
                "is missing: {authority} says that the chain goes on to entry {seq}"
            )));
        }
        if self.seq > seq || self.hash != hash {
            let detail = format!(
                "The chain up to entry {} is not the one that {authority} vouches for.",
                self.seq
            );
            return Err(Fault {
                seq: self.seq.min(seq + 1),
                detail,
            });
        }
        Ok(())
    }
}

/// An object in which no name occurs twice at any depth. With a repeated name, the hash would cover one value while
/// a reader might see the other.
struct Members(Map<String, Value>);

impl<'de> Deserialize<'de> for Members {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        use serde::de::{Error, MapAccess, Visitor};
        struct Distinct;

        impl<'de> Visitor<'de> for Distinct {
            type Value = Members;

            fn expecting(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                formatter.write_str("a JSON object")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<Members, A::Error> {
                let mut members = Map::new();
                while let Some((name, value)) = object.next_entry::<String, Nested>()? {
                    if members.insert(name, value.into()).is_some() {
                        return Err(Error::custom("a name occurs twice"));
                    }
                }
                Ok(Members(members))
            }
        }
        deserializer.deserialize_map(Distinct)
    }
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a name occurs twice")]
enum Nested {
    Text(String),
    Number(serde_json::Number),
    Flag(Option<bool>),
    Object(Members),
    List(Vec<Nested>),
}

impl From<Nested> for Value {
    fn from(nested: Nested) -> Self {
        match nested {
            Nested::Text(text) => text.into(),
            Nested::Number(number) => number.into(),
            Nested::Flag(flag) => flag.into(),
            Nested::Object(Members(members)) => members.into(),
            Nested::List(items) => items.into(),
        }
    }
}

/// A line of an export that is no entry. It holds a JWT.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum SignedLine {
    Anchor(String),
    Checkpoint(String),
}

impl SignedLine {
    pub fn written(&self) -> crate::Result<Vec<u8>> {
        Ok(format!("{}\n", serde_json::to_string(self)?).into_bytes())
    }
}

fn unusable(detail: impl Into<String>) -> Fault {
    Fault {
        seq: 0,
        detail: detail.into(),
    }
}

fn open<C: Claims>(which: &str, jwt: &str, keys: &JwkSet) -> Result<C, Fault> {
    signing::verify(jwt, keys).map_err(|why| unusable(format!("{which} is not valid: {why}.")))
}

/// Checks an export against a JWKS, and that it extends an earlier checkpoint: a JWT, or text whose last line holds one.
pub fn verify_export(
    mut export: impl BufRead,
    jwks: &str,
    against: Option<&str>,
) -> Result<Verified, Fault> {
    let keys: JwkSet = serde_json::from_str(jwks)
        .map_err(|error| unusable(format!("The keys are not a JWKS: {error}.")))?;
    let earlier: Option<Checkpoint> = against
        .map(|text| open("The earlier checkpoint", &jwt_in(text), &keys))
        .transpose()?;

    let mut walk = Walk::after(None);
    let mut as_far_as_earlier = walk.clone();
    let mut line = String::new();
    let mut anchor = None::<Anchor>;
    let mut last = None::<Checkpoint>;
    loop {
        line.clear();
        match export.by_ref().take(MAX_LINE_BYTES).read_line(&mut line) {
            Ok(0) => break,
            Ok(_) if line.trim().is_empty() => continue,
            Ok(_) if last.is_some() => {
                return Err(unusable("The export goes on after its checkpoint."));
            }
            Ok(_) => {}
            Err(error) => return Err(walk.fault(format!("can't be read: {error}"))),
        }
        match serde_json::from_str(&line) {
            Ok(SignedLine::Checkpoint(jwt)) => last = Some(open("The checkpoint", &jwt, &keys)?),
            Ok(SignedLine::Anchor(jwt)) if walk.seq == 0 => {
                walk = Walk::after(Some(&anchor.insert(open("The anchor", &jwt, &keys)?).cut));
            }
            _ => walk.step(&line).map_err(|fault| {
                other_file(&line)
                    .filter(|_| walk.seq == 0)
                    .map_or(fault, unusable)
            })?,
        }
        if earlier
            .as_ref()
            .is_some_and(|earlier| walk.seq <= earlier.seq)
        {
            as_far_as_earlier = walk.clone();
        }
    }

    let checkpoint = last.ok_or_else(|| match walk.seq {
        0 => unusable("The export is empty."),
        seq => unusable(format!(
            "The export has no checkpoint after entry {seq}, so it may have been cut short."
        )),
    })?;
    walk.ends_at(checkpoint.seq, &checkpoint.hash, "the checkpoint")?;
    let chain = (checkpoint.team_id, checkpoint.agent_id);
    if anchor
        .as_ref()
        .is_some_and(|anchor| (anchor.team_id, anchor.agent_id) != chain)
    {
        return Err(unusable("The anchor is that of another chain."));
    }
    let cut = anchor.map(|anchor| anchor.cut);
    let mut earlier_has_expired = false;
    if let Some(earlier) = earlier {
        if (earlier.team_id, earlier.agent_id) != chain {
            return Err(unusable("The earlier checkpoint is that of another chain."));
        }
        match cut.as_ref().filter(|cut| cut.seq > earlier.seq) {
            Some(cut) => {
                must_be_before(&earlier, cut)?;
                earlier_has_expired = true;
            }
            None => {
                as_far_as_earlier.ends_at(earlier.seq, &earlier.hash, "the earlier checkpoint")?
            }
        }
    }
    Ok(Verified {
        checkpoint,
        cut,
        earlier_has_expired,
    })
}

/// The entry that follows a checkpoint is younger than the checkpoint, so it can't have expired sooner.
fn must_be_before(earlier: &Checkpoint, cut: &Cut) -> Result<(), Fault> {
    if earlier.iat <= cut.before.utc().timestamp() {
        return Ok(());
    }
    let seq = earlier.seq + 1;
    let detail = format!(
        "Entry {seq} is missing: the anchor says that it was written before {}, and the earlier checkpoint that it was not.",
        cut.before
    );
    Err(Fault { seq, detail })
}

/// What a file is, if its first line shows it to be one that is easily saved in place of an export.
fn other_file(first_line: &str) -> Option<String> {
    if spreadsheet::is_header(first_line) {
        return Some(
            "This is a CSV export, which has no checkpoint. Export the chain as JSON Lines."
                .to_owned(),
        );
    }
    let refusal: Value = serde_json::from_str(first_line).ok()?;
    let detail = text::headline(refusal["detail"].as_str()?, 300);
    Some(format!(
        "This is no export but the server's refusal to make one: {detail}"
    ))
}

fn jwt_in(text: &str) -> String {
    let line = text.trim().lines().next_back().unwrap_or_default();
    match serde_json::from_str(line) {
        Ok(SignedLine::Checkpoint(jwt)) => jwt,
        _ => line.to_owned(),
    }
}
