//! Everything outside the agent loop, through the JSON API and the command line.

mod accounts;
mod agents;
mod audit;
mod bad_input;
mod command_line;
mod conversations;
mod editions;
mod every_route;
mod links;
mod lists;
mod memory;
mod money;
mod providers;
mod roles;
mod tampering;
mod teams;
mod transcripts;
mod workspace;
