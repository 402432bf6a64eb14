//! What waits for people: results to read, and calls to approve.

use delegant_platform::automation::inbox::{self, Notice, NoticeFilter};
use delegant_platform::model::page::Paging;
use delegant_platform::work::approvals::{self, Approval, ApprovalFilter, Ruling};
use serde::Deserialize;
use utoipa::ToSchema;

use crate::http::{Answer, Body, InTeam, List, One, Query, path};

pub async fn notices(
    InTeam(access): InTeam,
    Query(filter): Query<NoticeFilter>,
    Query(paging): Query<Paging>,
) -> Answer<List<Notice>> {
    Ok(List(inbox::list(&access, &filter, &paging).await?))
}

pub async fn notice(InTeam(access): InTeam, path::Notice(id): path::Notice) -> Answer<One<Notice>> {
    Ok(One(inbox::get(&access, id).await?))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Mark {
    read: bool,
}

pub async fn mark(
    InTeam(access): InTeam,
    path::Notice(id): path::Notice,
    Body(mark): Body<Mark>,
) -> Answer<One<Notice>> {
    Ok(One(inbox::mark(&access, id, mark.read).await?))
}

pub async fn approvals(
    InTeam(access): InTeam,
    Query(filter): Query<ApprovalFilter>,
    Query(paging): Query<Paging>,
) -> Answer<List<Approval>> {
    Ok(List(approvals::list(&access, &filter, &paging).await?))
}

pub async fn approval(
    InTeam(access): InTeam,
    path::Approval(id): path::Approval,
) -> Answer<One<Approval>> {
    Ok(One(approvals::get(&access, id).await?))
}

pub async fn decide(
    InTeam(access): InTeam,
    path::Approval(id): path::Approval,
    Body(ruling): Body<Ruling>,
) -> Answer<One<Approval>> {
    Ok(One(approvals::decide(&access, id, ruling).await?))
}
