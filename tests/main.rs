//! Tests through the public surface.

#![allow(clippy::unwrap_used)]

mod api;
mod browser;
mod console;
pub mod harness;
mod nodes;
mod operating;
mod providers;
mod routing;
mod runs;
mod schedules;
