//! Work that starts by itself, and where its results go.
