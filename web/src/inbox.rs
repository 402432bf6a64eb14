//! What waits for people: calls to approve, changes to review and results to read.

use delegant_platform::agents::workspace;
use delegant_platform::agents::workspace::proposals::{
    self, ProposalDecision, ProposalFilter, Review,
};
use delegant_platform::automation::budget_warnings;
use delegant_platform::automation::inbox::{self, NoticeFilter};
use delegant_platform::model::page::Paging;
use delegant_platform::work::approvals::{self, ApprovalFilter, Decision, Ruling};
use delegant_platform::{ErrorKind, Result};
use delegant_templates::inbox::{Inbox, Proposed};

use crate::dispatch::{Answer, no_such_form};
use crate::visitors::{InTeam, all};

const WAITING_PER_PAGE: u64 = 20;

pub async fn show(visit: &InTeam) -> Answer {
    let access = &visit.access;
    let from = |parameter| Paging {
        cursor: visit.query.given(parameter),
        ..Paging::first(WAITING_PER_PAGE)
    };
    let approvals = approvals::list(access, &ApprovalFilter::default(), &from("approvals")).await?;
    let proposals = visit
        .if_inspecting(proposals::list(
            access,
            &ProposalFilter::default(),
            &from("proposals"),
        ))
        .await?;
    let proposals = proposals.unwrap_or_default();
    let filter = match visit.query.get("show") {
        "others" => NoticeFilter {
            read: None,
            mine: Some(false),
        },
        which => NoticeFilter {
            read: Some(which == "read"),
            mine: Some(true),
        },
    };
    let notices = inbox::list(access, &filter, &visit.newest(30)).await?;
    let asked_for = approvals
        .items
        .iter()
        .map(|approval| approval.on_behalf_of)
        .chain(proposals.items.iter().map(|proposal| proposal.on_behalf_of));
    let people = visit.people(asked_for.flatten()).await?;
    visit.render(Inbox {
        frame: visit.frame().await?,
        warnings: budget_warnings::list(access, &all()).await?.items,
        approvals,
        proposals,
        notices,
        people,
    })
}

pub async fn act(visit: &InTeam) -> Answer {
    match visit.action() {
        "decide" => decide(visit).await,
        "read" => inbox::mark(&visit.access, visit.subject().parse()?, true)
            .await
            .and_then(|_| visit.done("Marked as read.")),
        "dismiss" => {
            budget_warnings::dismiss(&visit.access, visit.subject().parse()?).await?;
            visit.done("The warning is dismissed.")
        }
        "read-all" => read_all(visit)
            .await
            .and_then(|()| visit.done("Marked as read.")),
        _ => Err(no_such_form()),
    }
}

/// The form names those that its page showed.
async fn read_all(visit: &InTeam) -> Result<()> {
    for notice in visit.form.all("notice") {
        match inbox::mark(&visit.access, notice.parse()?, true).await {
            Err(deleted) if deleted.kind == ErrorKind::NotFound => {}
            marked => drop(marked?),
        }
    }
    Ok(())
}

/// The button that was pressed has the decision as its name, and the request as its value.
pub async fn decide(visit: &InTeam) -> Answer {
    let decision = if visit.form.has("approve") {
        Decision::Approve
    } else {
        Decision::Deny
    };
    let ruling = Ruling {
        decision,
        reason: visit.form.given("reason"),
    };
    let approval = approvals::decide(
        &visit.access,
        visit.form.get(decision.as_str()).parse()?,
        ruling,
    )
    .await?;
    visit.done(&format!(
        "The call of {} is {}.",
        approval.agent, approval.status
    ))
}

pub async fn proposal(visit: &InTeam) -> Answer {
    let proposal = proposals::get(&visit.access, visit.part("proposal").parse()?).await?;
    let present = workspace::read(&visit.access, &proposal.agent, proposal.file, None).await?;
    visit.render(Proposed {
        frame: visit.frame().await?,
        people: visit.people(proposal.on_behalf_of).await?,
        proposal,
        present,
    })
}

pub async fn review(visit: &InTeam) -> Answer {
    let decision: ProposalDecision = visit.form.chosen("decision")?;
    let review = Review {
        decision,
        version: visit.form.number("version")?,
    };
    let proposal =
        proposals::review(&visit.access, visit.part("proposal").parse()?, review).await?;
    visit.go(
        &format!("{}/inbox", visit.team),
        &format!("The proposal is {}.", proposal.status),
    )
}
