//! Tests through the public surface.

#![allow(clippy::unwrap_used)]

mod api;
mod browser;
mod console;
pub mod harness;
mod providers;
mod runs;
