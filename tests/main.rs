//! Tests through the public surface.

#![allow(clippy::unwrap_used)]

mod api;
mod browser;
mod console;
mod ecosystem;
pub mod harness;
mod lives;
mod nodes;
mod operating;
mod providers;
mod release;
mod routing;
mod runs;
mod schedules;
mod tools;
