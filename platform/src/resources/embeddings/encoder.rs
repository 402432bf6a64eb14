//! Running the model: BERT's word pieces in, and the mean of the tokens' vectors out.

use std::sync::Arc;

use rten::{Model, ModelOptions, RunOptions, ThreadPool, Value};
use rten_text::models::{Model as _, WordPiece, WordPieceOptions};
use rten_text::normalizers::{self, BertOptions, Normalizer};
use rten_text::pre_tokenizers::{self, PreTokenizer};
use tokio::sync::Semaphore;

use super::{DIMENSIONS, Vector, off_thread};
use crate::model::text;
use crate::{Error, Result};

/// What the model was published to take. The rest of a longer text is found by its keywords only.
const MAX_TOKENS: usize = 256;
/// More than those tokens can cover.
const MAX_CHARS: usize = 4000;
const CLS: i32 = 101;
const SEP: i32 = 102;
const MAX_QUERY_THREADS: usize = 4;

pub(crate) struct Encoder {
    model: Model,
    pieces: WordPiece,
    queries: Lane,
    /// One thread, so that a backlog neither delays queries nor takes the machine.
    backlog: Lane,
}

/// Embeds one text on each of its threads at a time, first come first served.
struct Lane {
    threads: Arc<ThreadPool>,
    turns: Arc<Semaphore>,
}

impl Lane {
    fn new(threads: usize) -> Self {
        Self {
            threads: Arc::new(ThreadPool::with_num_threads(threads)),
            turns: Arc::new(Semaphore::new(threads)),
        }
    }
}

impl Encoder {
    pub(super) fn new(vocabulary: &str, weights: Vec<u8>) -> Result<Self> {
        let model = ModelOptions::with_all_ops()
            .prepack_weights(true)
            .load(weights)
            .map_err(Error::internal)?;
        let ids = vocabulary.lines().map(str::to_owned).zip(0..).collect();
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        Ok(Self {
            model,
            pieces: WordPiece::from_vocab(ids, WordPieceOptions::default()),
            queries: Lane::new((cores / 2).clamp(1, MAX_QUERY_THREADS)),
            backlog: Lane::new(1),
        })
    }

    /// For a text that somebody is waiting on.
    pub async fn query(self: &Arc<Self>, text: &str) -> Result<Vector> {
        self.embed(&self.queries, text).await
    }

    /// For a text that will be searched.
    pub async fn passage(self: &Arc<Self>, text: &str) -> Result<Vector> {
        self.embed(&self.backlog, text).await
    }

    async fn embed(self: &Arc<Self>, lane: &Lane, text: &str) -> Result<Vector> {
        let turn = lane
            .turns
            .clone()
            .acquire_owned()
            .await
            .map_err(Error::internal)?;
        let encoder = self.clone();
        let threads = lane.threads.clone();
        let text = text::clip(text, MAX_CHARS).to_owned();
        off_thread(move || {
            let _turn = turn;
            encoder.run(encoder.tokens(&text)?, threads)
        })
        .await?
    }

    /// rten-text's `Tokenizer` would do these three steps, but it can't be shared between threads.
    fn tokens(&self, text: &str) -> Result<Vec<i32>> {
        let normalizer = normalizers::Bert::new(BertOptions {
            lowercase: true,
            strip_accents: true,
        });
        let (normalized, _) = normalizer.normalize(text).map_err(Error::internal)?;
        let mut tokens = vec![CLS];
        for word in pre_tokenizers::Bert::new()
            .pre_tokenize(&normalized)
            .map_err(Error::internal)?
        {
            let mut add = |_, token: u32| tokens.push(token.cast_signed());
            self.pieces
                .encode_with_offsets(word, &mut add)
                .map_err(Error::internal)?;
        }
        tokens.truncate(MAX_TOKENS - 1);
        tokens.push(SEP);
        Ok(tokens)
    }

    /// Texts are never batched: the model scales its integers by the whole input, so a text's vector would depend on
    /// the texts beside it.
    fn run(&self, tokens: Vec<i32>, threads: Arc<ThreadPool>) -> Result<Vector> {
        let node = |name| self.model.node_id(name).map_err(Error::internal);
        let length = tokens.len();
        let mut inputs = Vec::new();
        for (name, values) in [
            ("input_ids", tokens),
            ("attention_mask", vec![1; length]),
            ("token_type_ids", vec![0; length]),
        ] {
            inputs.push((
                node(name)?,
                Value::from_shape([1, length], values)
                    .map_err(Error::internal)?
                    .into(),
            ));
        }
        let options = RunOptions::default().with_thread_pool(Some(threads));
        let [states] = self
            .model
            .run_n(inputs, [node("last_hidden_state")?], Some(options))
            .map_err(Error::internal)?;
        let (_, states) = states.into_shape_vec::<f32, 3>().map_err(Error::internal)?;
        Ok(Vector::blend(
            states.chunks(DIMENSIONS).map(|token| (1.0, token)),
        ))
    }
}
