//! The `delegant` binary.

fn main() {}
