//! The inbox, and one proposal's page.

use askama::Template;
use delegant_platform::agents::workspace::File;
use delegant_platform::agents::workspace::proposals::Proposal;
use delegant_platform::automation::budget_warnings::BudgetWarning;
use delegant_platform::automation::inbox::Notice;
use delegant_platform::model::files::ProposalStatus;
use delegant_platform::model::page::Page;
use delegant_platform::model::people::Role;
use delegant_platform::work::approvals::Approval;

use crate::{Frame, People, files, markdown, show};

#[derive(Template)]
#[template(path = "team/inbox.html")]
pub struct Inbox {
    pub frame: Frame,
    pub warnings: Vec<BudgetWarning>,
    pub approvals: Page<Approval>,
    pub proposals: Page<Proposal>,
    pub notices: Page<Notice>,
    pub people: People,
}

impl Inbox {
    fn may_mark(&self) -> bool {
        !self.frame.query.has("show")
            && self
                .frame
                .access
                .as_ref()
                .is_some_and(|access| access.role() != Some(Role::Auditor))
    }
}

#[derive(Template)]
#[template(path = "team/proposal.html")]
pub struct Proposed {
    pub frame: Frame,
    pub proposal: Proposal,
    pub present: File,
    pub people: People,
}

impl Inbox {
    /// An approver sees the request, and not the run.
    fn is_own(&self, approval: &Approval) -> bool {
        self.frame
            .user
            .as_ref()
            .is_some_and(|user| Some(user.id) == approval.on_behalf_of)
    }
}
