//! All that is wrong with a delegation, said at once. A model that is told one fault at a time spends a step on each.

use delegant_platform::{Error, ErrorKind, Result};

#[derive(Default)]
pub struct Problems(Vec<Error>);

impl Problems {
    pub fn add(&mut self, problem: impl std::fmt::Display) {
        self.note(Error::invalid("arguments", problem));
    }

    pub fn note(&mut self, problem: Error) {
        if self.0.iter().all(|known| known.detail != problem.detail) {
            self.0.push(problem);
        }
    }

    /// The whole is a denial if any part is.
    pub fn into_result(self) -> Result<()> {
        let details: Vec<_> = self.0.iter().map(|problem| problem.detail.as_str()).collect();
        let detail = details.join(" ");
        let gravest = self.0.into_iter().min_by_key(|problem| problem.kind != ErrorKind::Forbidden);
        gravest.map_or(Ok(()), |gravest| Err(Error { detail, ..gravest }))
    }
}
