//! What later versions must keep: stored data, routes and flags. And no input may be answered with a 500.

mod floors;
mod frozen;
mod fuzzing;
mod manual;
mod surface;
