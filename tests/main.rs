//! Tests through the public surface.

#![allow(clippy::unwrap_used)]

mod api;
pub mod harness;
mod providers;
mod runs;
