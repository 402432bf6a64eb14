//! Tests through the public surface.

#![allow(clippy::unwrap_used)]

mod api;
mod browser;
mod console;
pub mod harness;
mod operating;
mod providers;
mod routing;
mod runs;
mod schedules;
