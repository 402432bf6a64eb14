//! Matching, memory by meaning, import, and a team as files.
