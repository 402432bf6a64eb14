//! Ranking texts by the words that they share with a query: BM25 over English stems, without stop words.

use bm25::{Document, Language, SearchEngineBuilder};

/// The indexes and scores of the texts that share a word with the query, best first.
pub fn rank(query: &str, texts: impl IntoIterator<Item = String>) -> Vec<(usize, f32)> {
    let documents = texts.into_iter().enumerate().map(|(index, text)| Document::new(index, text));
    let engine = SearchEngineBuilder::<usize>::with_documents(Language::English, documents).build();
    let mut ranked: Vec<_> = engine.search(query, None).iter().map(|hit| (hit.document.id, hit.score)).collect();
    // The engine leaves equal scores in no fixed order.
    ranked.sort_by(|one, other| other.1.total_cmp(&one.1).then(one.0.cmp(&other.0)));
    ranked
}
