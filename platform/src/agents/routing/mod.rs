//! Which of a parent's subagents suits a task.

mod checkup;
mod lineup;
mod warnings;

use std::sync::Arc;

pub use checkup::{Checkup, RoutingTest, TestChange, check};
pub(crate) use lineup::Lineup;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
pub use warnings::{RoutingWarning, WarningKind};

use crate::agents::snapshot::Snapshot;
use crate::kernel::access::{Action, Grant};
use crate::kernel::permit::ToolPermit;
use crate::model::agents::Kind;
use crate::model::keywords::Stems;
use crate::model::runs::Variant;
use crate::model::text::{self, Name};
use crate::resources::embeddings::{Basis, PATIENCE};
use crate::{Access, Error, Platform, Result};

/// How much of a task is looked at.
const MAX_TASK_CHARS: usize = 16_000;
/// Unrelated texts score below this.
const PLAUSIBLE_SCORE: f32 = 0.15;

#[derive(Clone, Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct MatchRequest {
    pub task: String,
    /// Without it, every subagent is listed.
    pub limit: Option<usize>,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Ranking {
    /// Best first.
    pub items: Vec<Ranked>,
    #[serde(flatten)]
    pub basis: Basis,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Ranked {
    pub subagent: Name,
    pub capability: String,
    pub score: f32,
    /// Whether the task has anything to do with the link at all.
    pub plausible: bool,
}

pub async fn match_task(access: &Access, parent: &str, request: &MatchRequest) -> Result<Ranking> {
    let (grant, snapshot) = on_parent(access, parent).await?;
    text::message("task", &request.task, usize::MAX)?;
    if request.limit == Some(0) {
        return Err(Error::invalid("limit", "The limit is at least 1."));
    }
    let mut ranking = rank(grant.platform(), &snapshot, &request.task).await;
    ranking.items.truncate(request.limit.unwrap_or(usize::MAX));
    Ok(ranking)
}

/// All the subagents on a parent's roster, by how well each suits the task. Where the model fails, keywords decide.
pub async fn rank(platform: &Platform, snapshot: &Snapshot, task: &str) -> Ranking {
    let lineup = Lineup::of(platform, snapshot).await;
    let task = text::clip(task, MAX_TASK_CHARS);
    let embedder = snapshot.team.embedder(platform);
    let meaning = match lineup.embed(&embedder, PATIENCE).await {
        true => embedder.query(task).await,
        false => None,
    };
    let scores = lineup.scores(&Stems::of(task), meaning.as_ref());
    let least = if meaning.is_some() {
        PLAUSIBLE_SCORE
    } else {
        0.0
    };
    let ranked = lineup
        .members
        .iter()
        .zip(scores)
        .map(|(member, score)| Ranked {
            subagent: member.name.clone(),
            capability: member.capability.clone(),
            score,
            plausible: score > least,
        });
    let mut items: Vec<_> = ranked.collect();
    items.sort_by(|one, other| other.score.total_cmp(&one.score));
    Ranking {
        items,
        basis: meaning.map_or_else(|| embedder.keywords_only(), |_| Basis::SEMANTIC),
    }
}

pub async fn rank_own(permit: &ToolPermit, task: &str) -> Result<Ranking> {
    let grant = &permit.grant;
    let snapshot = grant
        .platform()
        .snapshot(grant.team(), grant.agent()?, Variant::Live, grant.revision)
        .await?;
    Ok(rank(grant.platform(), &snapshot, task).await)
}

/// The subagents on the roster that a message names, in any case and with spaces for hyphens.
pub fn named<'a>(
    snapshot: &'a Snapshot,
    message: &str,
) -> impl Iterator<Item = &'a Name> + use<'a> {
    let words = |text: &str| {
        format!(
            " {} ",
            text.to_lowercase()
                .replace(|c: char| !c.is_alphanumeric(), " ")
        )
    };
    let asked = words(text::clip(message, MAX_TASK_CHARS));
    // Most names fail on their first word, and are not spelt out.
    let may_occur = |asked: &str, name: &str| {
        name.split(|c: char| !c.is_alphanumeric())
            .take(1)
            .all(|first| asked.contains(first))
    };
    let names = snapshot.roster().map(|linked| &linked.subagent.name);
    names.filter(move |name| may_occur(&asked, name) && asked.contains(&words(name)))
}

async fn on_parent(access: &Access, name: &str) -> Result<(Grant, Arc<Snapshot>)> {
    let (grant, snapshot) = access.on_snapshot(Action::ViewAgent, name).await?;
    if snapshot.agent.kind != Kind::Agent {
        return Err(Error::invalid(
            "parent",
            format!("{name} is a subagent, and a subagent can't delegate."),
        ));
    }
    Ok((grant, snapshot))
}

pub async fn must_be_parent(access: &Access, name: &str) -> Result<()> {
    on_parent(access, name).await.map(drop)
}
