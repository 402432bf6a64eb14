//! Plain data with no I/O: ids, names, time, money, states, tables, audit events and transcript items.

pub mod addresses;
pub mod agents;
pub mod audit;
pub(crate) mod columns;
pub mod endpoint;
pub(crate) mod error;
pub mod files;
pub mod ids;
pub mod json;
pub mod keywords;
pub mod money;
pub mod page;
pub mod patch;
pub mod people;
pub mod reply;
pub mod report;
pub mod run_state;
pub mod runs;
pub(crate) mod tables;
pub mod text;
pub mod time;
pub(crate) mod timing;
pub mod tools;
pub mod transcript;
pub mod zones;
