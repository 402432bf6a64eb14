//! The platform as other tools reach it.

mod audit_stream;
mod clients;
mod command_line;
mod flatness;
mod sign_in;
mod traces;
