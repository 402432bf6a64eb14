//! The console's pages: a view struct and an Askama template for each, the components that they share, and the
//! stylesheet and scripts. Nothing here reads the database or knows of HTTP.

pub mod agents;
pub mod assets;
pub mod audit;
pub mod chart;
pub mod chat;
mod choices;
pub mod connections;
pub mod entrance;
mod fields;
pub mod files;
mod form;
mod frame;
pub mod home;
mod icons;
pub mod import;
pub mod inbox;
mod map;
pub mod markdown;
pub mod operator;
pub mod policies;
pub mod providers;
pub mod reference;
mod report;
pub mod runs;
pub mod schedules;
mod sentence;
mod show;
pub mod team;
pub mod turn;
pub mod usage;
pub mod webhooks;

pub use fields::Fields;
pub use frame::{Frame, Posted};
pub use show::{Html, People};

use icons::icon;
