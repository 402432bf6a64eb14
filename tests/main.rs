//! Tests through the public surface.

#![allow(clippy::unwrap_used)]

mod api;
mod browser;
mod console;
pub mod harness;
mod lives;
mod nodes;
mod operating;
mod providers;
mod routing;
mod runs;
mod schedules;
