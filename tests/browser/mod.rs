//! The console in Chromium. These tests need Node.js, `npm ci`, and `chromium` on PATH.

mod chromium;
mod journeys;
mod pages;

pub use chromium::Browser;
