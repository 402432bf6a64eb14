//! Forms. A field shows what was typed and its own error, saves only what the person changed, and gives its text back
//! if it can't be saved, so that no page has to remember to.

mod field;
mod fields;
mod form;
mod merge;
mod posted;

pub(crate) use field::Field;
pub use fields::Fields;
pub(crate) use form::Form;
pub use merge::Inquiry;
pub use posted::{Posted, SEALED, Unsent};
