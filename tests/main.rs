//! Tests through the public surface.

#![allow(clippy::unwrap_used)]

mod providers;
