//! The console's pages: a view struct and an Askama template for each, the components that they share, and the
//! stylesheet and scripts. Nothing here reads the database or knows of HTTP.

pub mod agents;
pub mod assets;
pub mod attachments;
pub mod audit;
pub mod changes;
pub mod chart;
pub mod chat;
mod choices;
pub mod connections;
pub mod entrance;
pub mod entries;
pub mod files;
pub mod find;
pub mod forms;
mod frame;
pub mod home;
mod icons;
pub mod import;
pub mod inbox;
pub mod libraries;
mod map;
pub mod markdown;
mod navigation;
pub mod operator;
pub mod policies;
pub mod providers;
pub mod reference;
mod report;
pub mod runs;
pub mod schedules;
pub mod sentence;
pub mod settings;
mod show;
pub mod skills;
pub mod slack;
pub mod team;
pub mod trials;
pub mod turn;
pub mod usage;
pub mod webhooks;

pub use forms::Fields;
pub use frame::Frame;
use icons::icon;
pub use show::{Html, People};
