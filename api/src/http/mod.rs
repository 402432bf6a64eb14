//! What every route shares: who is let in, how requests are read, and how answers and errors are written.

pub mod admission;
pub mod answer;
pub mod challenge;
pub mod description;
mod editions;
pub mod observe;
pub mod path;
mod private;
pub mod problem;
pub mod request;
pub mod table;
pub mod transfer;
pub mod unsent;

pub use admission::{InTeam, SignedIn};
pub use answer::{Answer, Done, List, Made, One};
pub use private::ForPerson;
pub use request::{Body, Query};
