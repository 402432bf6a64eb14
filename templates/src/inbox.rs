//! The inbox, and one proposal's page.

use askama::Template;
use delegant_platform::approvals::Approval;
use delegant_platform::inbox::Notice;
use delegant_platform::members::Role;
use delegant_platform::page::Page;
use delegant_platform::workspace::File;
use delegant_platform::workspace::proposals::{Proposal, ProposalStatus};

use crate::{Frame, People, files, markdown, show};

#[derive(Template)]
#[template(path = "team/inbox.html")]
pub struct Inbox {
    pub frame: Frame,
    pub approvals: Vec<Approval>,
    pub proposals: Vec<Proposal>,
    pub notices: Page<Notice>,
    pub people: People,
}

impl Inbox {
    fn may_mark(&self) -> bool {
        !self.frame.query.has("read")
            && self.frame.access.as_ref().is_some_and(|access| access.role != Some(Role::Auditor))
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
