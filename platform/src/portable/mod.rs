//! Agents and teams as files.
