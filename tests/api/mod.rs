//! Everything outside the agent loop, through the JSON API and the command line.

mod links;
