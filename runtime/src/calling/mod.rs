//! What every call of a tool is made of: its arguments, their schema, and its answer.

pub mod answer;
pub mod arguments;
pub mod schema;
