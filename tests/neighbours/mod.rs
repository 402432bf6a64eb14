//! No team, stranger or model can take a node down, or hold up the others.

mod crashes;
mod large;
mod memory;
mod sign_ins;

fn megabytes(count: f64) -> String {
    "and so on ".repeat((count * 100_000.0) as usize)
}
