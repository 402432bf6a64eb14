//! Capability lines that a parent's model will find hard to choose by. It sees those lines and never the examples.

use std::collections::BTreeSet;

use serde::Serialize;
use utoipa::ToSchema;

use super::lineup::{Candidate, Lineup, rival};
use crate::model::columns::words;
use crate::model::keywords::Stems;
use crate::model::text::Name;

/// Two lines overlap when their headings' cosine, or the share of their stems that both have, reaches these.
const SAME_MEANING: f32 = 0.7;
const SAME_WORDS: f32 = 0.6;

words! {
    pub enum WarningKind as "lowercase" { Overlap, Vague }
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct RoutingWarning {
    pub kind: WarningKind,
    /// Two for an overlap, and one for a vague line.
    pub subagents: Vec<Name>,
    pub detail: String,
}

/// `headings` is the same lineup without its examples. Which cosine means "much the same" is known only for the
/// built-in model.
pub(super) fn of(
    lineup: &Lineup,
    headings: &Lineup,
    by_meaning: bool,
    is_built_in: bool,
) -> Vec<RoutingWarning> {
    let vague = lineup
        .members
        .iter()
        .enumerate()
        .filter_map(|(own, member)| vague(headings, own, member, by_meaning));
    overlaps(&lineup.members, by_meaning && is_built_in)
        .chain(vague)
        .collect()
}

/// Each line is paired with its closest only, so that many copies of one line give as many warnings and no more.
fn overlaps(members: &[Candidate], by_meaning: bool) -> impl Iterator<Item = RoutingWarning> {
    let stems: Vec<_> = members
        .iter()
        .map(|member| Stems::of(&member.capability))
        .collect();
    let vector = |member: usize| members[member].heading.vector.get().filter(|_| by_meaning);
    let likeness = |one: usize, other: usize| {
        let cosine = vector(one)
            .zip(vector(other))
            .map_or(0.0, |(one, other)| one.cosine(other));
        (cosine / SAME_MEANING).max(stems[one].overlap(&stems[other]) / SAME_WORDS)
    };
    let closest = |one: usize| {
        let others = (0..members.len())
            .filter(|other| *other != one)
            .map(|other| (likeness(one, other), other));
        let (likeness, other) = others.max_by(|one, other| one.0.total_cmp(&other.0))?;
        (likeness >= 1.0).then_some((one.min(other), one.max(other)))
    };
    let pairs: BTreeSet<_> = (0..members.len()).filter_map(closest).collect();
    pairs.into_iter().map(|(one, other)| {
        let one = &members[one].name;
        let other = &members[other].name;
        let detail = format!(
            "The capability lines of {one} and {other} say much the same. Say what sets them apart."
        );
        RoutingWarning {
            kind: WarningKind::Overlap,
            subagents: vec![one.clone(), other.clone()],
            detail,
        }
    })
}

fn vague(
    headings: &Lineup,
    own: usize,
    member: &Candidate,
    by_meaning: bool,
) -> Option<RoutingWarning> {
    let wins = member.examples.iter().filter(|example| {
        let scores = headings.scores(&example.stems, example.vector.get().filter(|_| by_meaning));
        rival(&scores, own).is_none()
    });
    let wins = wins.count();
    let examples = member.examples.len();
    let name = &member.name;
    (wins * 2 < examples).then(|| RoutingWarning {
        kind: WarningKind::Vague,
        subagents: vec![name.clone()],
        detail: format!(
            "By itself, the capability line of {name} wins too few of its examples ({wins} of {examples}). Name the work that they ask for."
        ),
    })
}
