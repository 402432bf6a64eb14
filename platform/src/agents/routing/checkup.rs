//! The routing tests: each example on a link should lead to that link when it is scored without itself.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use serde::Serialize;
use utoipa::ToSchema;

use super::lineup::{Candidate, Known, Lineup, rival};
use super::warnings::{self, RoutingWarning};
use crate::agents::links::before_edit::{self, links_before_edit};
use crate::model::columns::words;
use crate::model::text::Name;
use crate::resources::embeddings::{Basis, off_thread};
use crate::{Access, Result};

/// Whoever runs the tests would sooner wait than be told how keywords alone do.
const PATIENCE: Duration = Duration::from_secs(3);

words! {
    /// What the latest edit of the parent's links did to a test.
    pub enum TestChange as "lowercase" { New, Fixed, Broken }
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Checkup {
    #[serde(flatten)]
    pub basis: Basis,
    pub passed: usize,
    pub failed: usize,
    /// The subagents whose links the latest edit made, changed or removed.
    pub edited: Vec<Name>,
    pub tests: Vec<RoutingTest>,
    pub warnings: Vec<RoutingWarning>,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct RoutingTest {
    /// Whose example it is.
    pub subagent: Name,
    pub task: String,
    pub passed: bool,
    /// The place that the subagent took, from 1. It comes after any that it tied with.
    pub place: usize,
    /// The first choice, or `null` if the task matches no link at all.
    pub chosen: Option<Name>,
    pub change: Option<TestChange>,
}

pub async fn check(access: &Access, parent: &str) -> Result<Checkup> {
    let (grant, snapshot) = super::on_parent(access, parent).await?;
    let platform = grant.platform();
    let edits = before_edit::of(grant.db(), &snapshot.agent).await?;
    let present = Lineup::of(platform, &snapshot).await;
    let is_off_roster = |name: &Name| {
        snapshot
            .links
            .iter()
            .any(|linked| linked.subagent.name == *name)
            && present.members.iter().all(|member| member.name != *name)
    };
    let earlier = Arc::new(undo(
        &present,
        edits.iter().filter(|edit| !is_off_roster(&edit.subagent)),
    ));
    let headings = present.members.iter().map(|member| Candidate {
        examples: Vec::new(),
        ..member.clone()
    });
    let headings = Arc::new(Lineup::new(headings.collect()));

    let embedder = snapshot.team.embedder(platform);
    let mut by_meaning = !present.members.is_empty();
    for lineup in [&present, &earlier, &headings] {
        by_meaning = by_meaning && lineup.embed(&embedder, PATIENCE).await;
    }
    let basis = match by_meaning {
        true => Basis::SEMANTIC,
        false if present.members.is_empty() => Basis::UNNEEDED,
        false => embedder.keywords_only(),
    };
    let mut edited: Vec<_> = edits.into_iter().map(|edit| edit.subagent).collect();
    edited.sort();
    off_thread(move || {
        let tests = compared(run(&present, by_meaning), &run(&earlier, by_meaning));
        let passed = tests.iter().filter(|test| test.passed).count();
        let warnings = warnings::of(&present, &headings, by_meaning, embedder.is_built_in());
        Checkup {
            basis,
            passed,
            failed: tests.len() - passed,
            edited,
            tests,
            warnings,
        }
    })
    .await
}

/// The lineup as it was before the given changes.
fn undo<'a>(present: &Lineup, edits: impl Iterator<Item = &'a links_before_edit::Model>) -> Lineup {
    let known = Known::from(Some(present));
    let mut members = present.members.clone();
    for edit in edits {
        members.retain(|member| member.name != edit.subagent);
        members.extend(
            edit.capability
                .as_ref()
                .map(|line| known.member(&edit.subagent, line, &edit.examples.0)),
        );
    }
    Lineup::new(members)
}

fn run(lineup: &Lineup, by_meaning: bool) -> Vec<RoutingTest> {
    let mut tests = Vec::new();
    for (own, member) in lineup.members.iter().enumerate() {
        for (number, example) in member.examples.iter().enumerate() {
            let scores = lineup.scores_without(own, number, by_meaning);
            let first = rival(&scores, own).unwrap_or(own);
            tests.push(RoutingTest {
                subagent: member.name.clone(),
                task: example.text.clone(),
                passed: first == own,
                place: scores.iter().filter(|score| **score >= scores[own]).count(),
                chosen: (first == own || scores[first] > 0.0)
                    .then(|| lineup.members[first].name.clone()),
                change: None,
            });
        }
    }
    tests
}

fn compared(mut tests: Vec<RoutingTest>, earlier: &[RoutingTest]) -> Vec<RoutingTest> {
    let earlier: HashMap<_, _> = earlier
        .iter()
        .map(|test| ((&test.subagent, &test.task), test.passed))
        .collect();
    for test in &mut tests {
        test.change = match (
            earlier.get(&(&test.subagent, &test.task)).copied(),
            test.passed,
        ) {
            (None, _) => Some(TestChange::New),
            (Some(false), true) => Some(TestChange::Fixed),
            (Some(true), false) => Some(TestChange::Broken),
            (Some(_), _) => None,
        };
    }
    tests
}
