//! Tests through the public surface.

#![allow(
    clippy::disallowed_methods,
    reason = "tests stand outside the server, with clients and programs of their own"
)]
#![allow(clippy::unwrap_used)]

mod api;
mod browser;
mod company;
mod console;
mod ecosystem;
mod files;
pub mod harness;
mod keeping;
mod lives;
mod neighbours;
mod nodes;
mod operating;
mod providers;
mod release;
mod routing;
mod runs;
mod schedules;
mod tools;
mod trying;
