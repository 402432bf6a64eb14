//! Delegant's JSON API.
