//! All that is wrong with a delegation, said at once. A model that is told one fault at a time spends a step on each.

use crate::calling::answer::{ToolError, ToolFailure, ToolResult};

#[derive(Default)]
pub struct Problems {
    told: Vec<String>,
    /// The whole is a denial if any part is.
    is_denial: bool,
}

impl Problems {
    pub fn add(&mut self, problem: impl std::fmt::Display) {
        let told = problem.to_string();
        if !self.told.contains(&told) {
            self.told.push(told);
        }
    }

    pub fn note(&mut self, problem: impl Into<ToolError>) {
        let problem = problem.into();
        self.is_denial |= matches!(problem, ToolError::Failed(ToolFailure::Denied, _));
        self.add(problem);
    }

    pub fn into_result(self) -> ToolResult<()> {
        if self.told.is_empty() {
            return Ok(());
        }
        let failure = if self.is_denial {
            ToolFailure::Denied
        } else {
            ToolFailure::Slip
        };
        Err(ToolError::Failed(failure, self.told.join(" ")))
    }
}
