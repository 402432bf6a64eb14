//! The console, over HTTP and without scripts.

mod busy;

pub use busy::{Busy, HOSTILE};
