//! Scoring texts by the words that they share with a query: BM25 over English stems, without stop words.
//!
//! The bm25 crate supplies the stems. Its own index fixes the mean length when it is built and can't leave a part of a
//! text out, which a growing memory and the routing tests need.

use std::collections::{BTreeMap, HashMap};
use std::sync::LazyLock;

use bm25::{DefaultTokenizer, Tokenizer};

/// BM25's `k1` and `b`, at their usual values.
const SATURATION: f32 = 1.2;
const LENGTH_PENALTY: f32 = 0.75;

static TOKENIZER: LazyLock<DefaultTokenizer> = LazyLock::new(DefaultTokenizer::default);

/// How often each stem occurs in a text.
#[derive(Clone, Default)]
pub(crate) struct Stems(BTreeMap<String, u32>);

impl Stems {
    pub fn of(text: &str) -> Self {
        let mut stems = Self::default();
        for stem in Tokenizer::tokenize(&*TOKENIZER, text) {
            *stems.0.entry(stem).or_default() += 1;
        }
        stems
    }

    /// The share of the two texts' stems that both have.
    pub fn overlap(&self, other: &Self) -> f32 {
        let shared = self.0.keys().filter(|stem| other.0.contains_key(*stem)).count();
        shared as f32 / (self.0.len() + other.0.len() - shared).max(1) as f32
    }

    fn length(&self) -> u32 {
        self.0.values().sum()
    }
}

/// Documents are numbered from 0, in the order in which they were added.
#[derive(Default)]
pub(crate) struct Index {
    lengths: Vec<u32>,
    postings: HashMap<String, Vec<Posting>>,
}

struct Posting {
    document: u32,
    count: u32,
}

impl Index {
    /// Adds one document, made of the given parts.
    pub fn push<'a>(&mut self, parts: impl IntoIterator<Item = &'a Stems>) {
        let (document, mut length) = (self.lengths.len() as u32, 0);
        for (stem, &count) in parts.into_iter().flat_map(|part| &part.0) {
            let postings = self.postings.entry(stem.clone()).or_default();
            match postings.last_mut().filter(|last| last.document == document) {
                Some(last) => last.count += count,
                None => postings.push(Posting { document, count }),
            }
            length += count;
        }
        self.lengths.push(length);
    }

    /// Keeps the documents that are marked, and closes the gaps in their numbers.
    pub fn retain(&mut self, kept: &[bool]) {
        let (mut numbers, mut lengths) = (Vec::with_capacity(kept.len()), Vec::new());
        for (&is_kept, &length) in kept.iter().zip(&self.lengths) {
            numbers.push(lengths.len() as u32);
            lengths.extend(is_kept.then_some(length));
        }
        self.lengths = lengths;
        self.postings.retain(|_, postings| {
            postings.retain(|posting| kept[posting.document as usize]);
            postings.iter_mut().for_each(|posting| posting.document = numbers[posting.document as usize]);
            !postings.is_empty()
        });
    }

    /// A score for each document. If the query is itself a part of one, `part_of` names it, and that part is left out.
    pub fn scores(&self, query: &Stems, part_of: Option<usize>) -> Vec<f32> {
        let left_out = |document: usize, count: u32| if part_of == Some(document) { count } else { 0 };
        let (documents, query_length) = (self.lengths.len() as f32, query.length());
        let length = |document: usize| (self.lengths[document] - left_out(document, query_length)) as f32;
        let mean_length = (0..self.lengths.len()).map(length).sum::<f32>() / documents;

        let mut scores = vec![0.0; self.lengths.len()];
        for (stem, &in_query) in &query.0 {
            let postings = self.postings.get(stem).into_iter().flatten();
            let counts = postings
                .map(|posting| (posting.document as usize, posting.count))
                .map(|(document, count)| (document, count - left_out(document, in_query)))
                .filter(|(_, count)| *count > 0);
            let holders = counts.clone().count() as f32;
            let rarity = (1.0 + (documents - holders + 0.5) / (holders + 0.5)).ln();
            for (document, count) in counts {
                let damping = SATURATION * (1.0 - LENGTH_PENALTY + LENGTH_PENALTY * length(document) / mean_length);
                scores[document] += rarity * count as f32 * (SATURATION + 1.0) / (count as f32 + damping);
            }
        }
        scores
    }
}
