//! Backups, copies, keys, metrics and logs.
