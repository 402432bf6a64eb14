//! The console, over HTTP and without scripts.

mod busy;
mod chat;
mod configuring;
mod entrance;
mod governing;
mod page;
mod people;
mod reviewing;
mod roles;
mod spending;
mod tab;
mod text;

pub use busy::{Busy, HOSTILE};
pub use page::Page;
pub use tab::Tab;
