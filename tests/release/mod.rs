//! What later versions must keep: stored data, routes and flags. And no input may be answered with a 500.

mod floors;
mod format_2;
mod frozen;
mod fuzzing;
mod manual;
mod surface;
