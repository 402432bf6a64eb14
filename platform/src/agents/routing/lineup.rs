//! A parent's links, made ready for scoring.
//!
//! A link's score for a task is the cosine between the task and the link's centre, plus a little of BM25 over all the
//! link's text. The centre is the mean of its examples and its heading, which is its name and its capability.

use std::collections::HashMap;
use std::iter::once;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::OnceCell;

use crate::agents::snapshot::Snapshot;
use crate::model::ids::AgentId;
use crate::model::keywords::{self, Stems};
use crate::model::text::Name;
use crate::resources::embeddings::cache::Cache;
use crate::resources::embeddings::{BATCH, Embedder, Vector, in_background};
use crate::{Platform, Result};

const KEYWORD_WEIGHT: f32 = 0.01;
/// Against 1 for an example. The heading describes all of the work, and an example one case of it.
const HEADING_WEIGHT: f32 = 1.5;

pub(crate) struct Lineup {
    pub(super) members: Vec<Candidate>,
    /// The revisions of the links that it was made from.
    revisions: Vec<i64>,
    /// Of the vectors.
    space: String,
    keywords: keywords::Index,
    centres: OnceCell<Vec<Vector>>,
}

#[derive(Clone)]
pub(super) struct Candidate {
    pub name: Name,
    pub capability: String,
    pub heading: Arc<Passage>,
    pub examples: Vec<Arc<Passage>>,
}

/// It is handed on from one lineup to the next, so that an edit embeds only the text that it changed.
pub(super) struct Passage {
    pub text: String,
    pub stems: Stems,
    pub vector: OnceCell<Vector>,
}

/// The passages of an earlier lineup, by their text.
pub(super) struct Known<'a>(HashMap<&'a str, &'a Arc<Passage>>);

impl<'a> Known<'a> {
    pub fn from(lineup: Option<&'a Lineup>) -> Self {
        let passages = lineup
            .into_iter()
            .flat_map(|lineup| &lineup.members)
            .flat_map(Candidate::passages);
        Self(
            passages
                .map(|passage| (passage.text.as_str(), passage))
                .collect(),
        )
    }

    pub fn member(&self, name: &Name, capability: &str, examples: &[String]) -> Candidate {
        let passage = |text: &str| match self.0.get(text) {
            Some(&known) => known.clone(),
            None => Arc::new(Passage {
                text: text.to_owned(),
                stems: Stems::of(text),
                vector: OnceCell::new(),
            }),
        };
        Candidate {
            name: name.clone(),
            capability: capability.to_owned(),
            heading: passage(&format!("{}: {capability}", name.replace('-', " "))),
            examples: examples.iter().map(|example| passage(example)).collect(),
        }
    }
}

impl Candidate {
    fn passages(&self) -> impl Iterator<Item = &Arc<Passage>> {
        once(&self.heading).chain(&self.examples)
    }

    fn centre(&self, without: Option<usize>) -> Vector {
        let examples = self
            .examples
            .iter()
            .enumerate()
            .filter(|(number, _)| Some(*number) != without);
        let weighted = once((HEADING_WEIGHT, &self.heading))
            .chain(examples.map(|(_, example)| (1.0, example)));
        Vector::blend(
            weighted.filter_map(|(weight, passage)| {
                Some((weight, passage.vector.get()?.coordinates()))
            }),
        )
    }
}

impl Lineup {
    pub(super) fn new(members: Vec<Candidate>) -> Self {
        let mut keywords = keywords::Index::default();
        members
            .iter()
            .for_each(|member| keywords.push(member.passages().map(|passage| &passage.stems)));
        Self {
            members,
            revisions: Vec::new(),
            space: String::new(),
            keywords,
            centres: OnceCell::new(),
        }
    }

    pub(super) async fn of(platform: &Platform, snapshot: &Snapshot) -> Arc<Self> {
        let revisions: Vec<_> = snapshot
            .roster()
            .map(|linked| linked.link.revision)
            .collect();
        let by_parent = platform.per_node::<Cache<AgentId, Self>>();
        let space = snapshot.team.embedder(platform).space().to_owned();
        let cached = by_parent
            .get(snapshot.agent.id)
            .filter(|cached| cached.space == space);
        if let Some(same) = cached
            .as_ref()
            .filter(|cached| cached.revisions == revisions)
        {
            return same.clone();
        }
        let known = Known::from(cached.as_deref());
        let mut members = Vec::new();
        for link in snapshot.roster().map(|linked| &linked.link) {
            members.push(known.member(&link.subagent, &link.capability, &link.examples));
            // Stemming a long roster must not hold up this thread's other requests.
            tokio::task::coop::consume_budget().await;
        }
        let texts = members.iter().flat_map(Candidate::passages).count();
        let lineup = Arc::new(Self {
            revisions,
            space,
            ..Self::new(members)
        });
        by_parent.put(snapshot.agent.id, lineup.clone(), texts);
        lineup
    }

    /// Whether all the passages have their vectors, or get them in time.
    pub(super) async fn embed(self: &Arc<Self>, embedder: &Embedder, patience: Duration) -> bool {
        if !embedder.is_ready().await {
            return false;
        }
        if !self.centres.initialized() {
            let lineup = self.clone();
            let embedder = embedder.clone();
            let work = async move {
                lineup
                    .centres
                    .get_or_try_init(|| lineup.find_centres(&embedder))
                    .await
                    .map(drop)
            };
            in_background(patience, work).await;
        }
        self.centres.initialized()
    }

    async fn find_centres(&self, embedder: &Embedder) -> Result<Vec<Vector>> {
        let passages = Vec::from_iter(self.members.iter().flat_map(Candidate::passages));
        for batch in passages.chunks(BATCH) {
            let missing =
                Vec::from_iter(batch.iter().filter(|passage| !passage.vector.initialized()));
            let texts = Vec::from_iter(missing.iter().map(|passage| passage.text.as_str()));
            for (passage, vector) in missing.iter().zip(embedder.passages(&texts).await?) {
                // Another lineup that shares it may have been quicker.
                passage.vector.set(vector).ok();
            }
        }
        Ok(self
            .members
            .iter()
            .map(|member| member.centre(None))
            .collect())
    }

    /// One for each member.
    pub(super) fn scores(&self, task: &Stems, meaning: Option<&Vector>) -> Vec<f32> {
        self.combine(self.keywords.scores(task, None), meaning, None)
    }

    /// The scores for one of a member's examples, as if the member did not have it.
    pub(super) fn scores_without(
        &self,
        member: usize,
        example: usize,
        by_meaning: bool,
    ) -> Vec<f32> {
        let task = &self.members[member].examples[example];
        let centre = self.members[member].centre(Some(example));
        let meaning = task.vector.get().filter(|_| by_meaning);
        self.combine(
            self.keywords.scores(&task.stems, Some(member)),
            meaning,
            Some((member, &centre)),
        )
    }

    fn combine(
        &self,
        by_keywords: Vec<f32>,
        meaning: Option<&Vector>,
        moved: Option<(usize, &Vector)>,
    ) -> Vec<f32> {
        let cosine = |member: usize| {
            let centre = moved
                .filter(|(which, _)| *which == member)
                .map(|(_, centre)| centre);
            Some(meaning?.cosine(centre.or(self.centres.get()?.get(member))?))
        };
        let scored = by_keywords.into_iter().enumerate();
        scored
            .map(|(member, by_keywords)| {
                cosine(member).unwrap_or(0.0) + KEYWORD_WEIGHT * by_keywords
            })
            .collect()
    }
}

/// The member that does best, unless it is `own` and alone in that. A tie is no win.
pub(super) fn rival(scores: &[f32], own: usize) -> Option<usize> {
    let others = scores
        .iter()
        .enumerate()
        .filter(|(member, score)| *member != own && **score >= scores[own]);
    others
        .rev()
        .max_by(|one, other| one.1.total_cmp(other.1))
        .map(|(member, _)| member)
}
