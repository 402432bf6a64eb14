//! Property tests whose cases talk to a server. The cases are seeded, and one that fails is shrunk before it is shown.

use std::panic::AssertUnwindSafe;

use futures_util::FutureExt;
use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::TestRunner;

/// Each step of shrinking plays a whole case again.
const MAX_SHRINKS: usize = 200;

pub async fn for_all<S: Strategy>(cases: usize, strategy: S, check: impl AsyncFn(S::Value)) {
    let holds = async |case| AssertUnwindSafe(check(case)).catch_unwind().await.is_ok();
    let mut runner = TestRunner::deterministic();
    for _ in 0..cases {
        let mut tree = strategy.new_tree(&mut runner).unwrap();
        if holds(tree.current()).await {
            continue;
        }
        let mut smallest = tree.current();
        let mut has_moved = tree.simplify();
        for _ in 0..MAX_SHRINKS {
            if !has_moved {
                break;
            }
            has_moved = if holds(tree.current()).await {
                tree.complicate()
            } else {
                smallest = tree.current();
                tree.simplify()
            };
        }
        panic!("the smallest case that fails is {smallest:#?}");
    }
}
