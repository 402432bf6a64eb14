//! Scoring texts by the words that they share with a query: BM25 over English stems, without stop words. In scripts
//! that put no space between words, pairs of characters stand in for them.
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
        let spaced = text.replace(is_unspaced, " ");
        for stem in Tokenizer::tokenize(&*TOKENIZER, &spaced)
            .into_iter()
            .chain(pieces(text))
        {
            *stems.0.entry(stem).or_default() += 1;
        }
        stems
    }

    /// The share of the two texts' stems that both have.
    pub fn overlap(&self, other: &Self) -> f32 {
        let shared = self
            .0
            .keys()
            .filter(|stem| other.0.contains_key(*stem))
            .count();
        shared as f32 / (self.0.len() + other.0.len() - shared).max(1) as f32
    }

    fn length(&self) -> u32 {
        self.0.values().sum()
    }
}

/// Chinese characters, each of which can be a word.
fn is_ideograph(character: char) -> bool {
    matches!(character, '\u{3400}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{3ffff}')
}

/// Korean has spaces, but joins its particles to the word before them.
fn is_unspaced(character: char) -> bool {
    let is_thai_lao_or_tibetan = matches!(character, '\u{0e00}'..='\u{0fff}');
    let is_burmese_or_khmer =
        matches!(character, '\u{1000}'..='\u{109f}' | '\u{1780}'..='\u{17ff}');
    let is_kana =
        matches!(character, '\u{3005}' | '\u{3040}'..='\u{30ff}' | '\u{ff66}'..='\u{ff9f}');
    let is_hangul = matches!(character, '\u{ac00}'..='\u{d7af}');
    is_ideograph(character) || is_thai_lao_or_tibetan || is_burmese_or_khmer || is_kana || is_hangul
}

/// Each pair of neighbours in those scripts, and each character that can be a word or stands alone.
fn pieces(text: &str) -> Vec<String> {
    let mut pieces = Vec::new();
    for run in text
        .split(|character| !is_unspaced(character))
        .filter(|run| !run.is_empty())
    {
        let characters: Vec<char> = run.chars().collect();
        pieces.extend(characters.windows(2).map(String::from_iter));
        let is_word = |character: &&char| characters.len() == 1 || is_ideograph(**character);
        pieces.extend(characters.iter().filter(is_word).map(char::to_string));
    }
    pieces
}

/// Whether most of a text's letters are in those scripts, of which the English embedding model knows next to nothing.
pub(crate) fn is_mostly_unspaced(text: &str) -> bool {
    let unspaced = text
        .chars()
        .filter(|character| is_unspaced(*character))
        .count();
    unspaced * 2
        > text
            .chars()
            .filter(|character| character.is_alphabetic())
            .count()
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
        let document = self.lengths.len() as u32;
        let mut length = 0;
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
        let mut numbers = Vec::with_capacity(kept.len());
        let mut lengths = Vec::new();
        for (&is_kept, &length) in kept.iter().zip(&self.lengths) {
            numbers.push(lengths.len() as u32);
            lengths.extend(is_kept.then_some(length));
        }
        self.lengths = lengths;
        self.postings.retain(|_, postings| {
            postings.retain(|posting| kept[posting.document as usize]);
            postings
                .iter_mut()
                .for_each(|posting| posting.document = numbers[posting.document as usize]);
            !postings.is_empty()
        });
    }

    /// A score for each document. If the query is itself a part of one, `part_of` names it, and that part is left out.
    pub fn scores(&self, query: &Stems, part_of: Option<usize>) -> Vec<f32> {
        let left_out =
            |document: usize, count: u32| if part_of == Some(document) { count } else { 0 };
        let documents = self.lengths.len() as f32;
        let query_length = query.length();
        let length =
            |document: usize| (self.lengths[document] - left_out(document, query_length)) as f32;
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
                let damping = SATURATION
                    * (1.0 - LENGTH_PENALTY + LENGTH_PENALTY * length(document) / mean_length);
                scores[document] +=
                    rarity * count as f32 * (SATURATION + 1.0) / (count as f32 + damping);
            }
        }
        scores
    }
}
