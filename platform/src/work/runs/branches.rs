//! A person's push of a run's patch to a new branch. The runtime does the pushing, between the two entries made here.

use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use self::branches::{Column, Entity, Model};
use super::patches::patches;
use super::{Run, items};
use crate::kernel::access::{Action, Grant};
use crate::kernel::commit::Commit;
use crate::model::audit::Event;
use crate::model::columns::table;
use crate::model::ids::{RunId, TeamId, UserId};
use crate::model::text::{self, Name};
use crate::model::time::Time;
use crate::model::transcript::Recorded;
use crate::resources::repositories::{self, Remote};
use crate::{Access, Error, Result};

const MAX_TITLE_CHARS: usize = 200;

table!(branches "branches" { run_id: RunId, name: String } {
    pub team_id: TeamId,
    pub commit_id: String,
    pub pull_request_url: Option<String>,
    pub pull_request_error: Option<String>,
    pub pushed_by: UserId,
    pub created_at: Time,
});

#[derive(Clone, Debug, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct BranchRequest {
    pub name: String,
    /// Of the commit and the pull request. Without it, the start of what the run was asked.
    pub title: Option<String>,
    #[serde(default)]
    pub pull_request: bool,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Branch {
    pub name: String,
    pub commit: String,
    pub pull_request_url: Option<String>,
    /// Why the pull request could not be opened. The same request again tries only that.
    pub pull_request_error: Option<String>,
    pub pushed_by: UserId,
    pub created_at: Time,
}

impl From<Model> for Branch {
    fn from(row: Model) -> Self {
        Self {
            name: row.name,
            commit: row.commit_id,
            pull_request_url: row.pull_request_url,
            pull_request_error: row.pull_request_error,
            pushed_by: row.pushed_by,
            created_at: row.created_at,
        }
    }
}

/// A push that is allowed and on the record.
pub struct Push {
    pub run: Run,
    pub transcript: Vec<Recorded>,
    pub remote: Remote,
    pub name: String,
    pub title: String,
    pub wants_pull_request: bool,
    pub author_email: String,
    /// The commit that the run began from. Patches of the first release do not say.
    pub base: Option<String>,
    /// To be applied in this order.
    pub diffs: Vec<Vec<u8>>,
    /// The commit of an earlier push to this branch, whose pull request failed.
    pub pushed_before: Option<String>,
    /// Of the run's page.
    pub link: Option<String>,
    grant: Grant,
    repository: Name,
    person: UserId,
}

pub async fn list(access: &Access, run: RunId) -> Result<Vec<Branch>> {
    let (grant, _) = super::authorize(access, Action::ViewRun, run).await?;
    let rows = Entity::find()
        .filter(Column::RunId.eq(run))
        .order_by_asc(Column::CreatedAt)
        .all(grant.db())
        .await?;
    Ok(rows.into_iter().map(Branch::from).collect())
}

/// Only an admin pushes, because the repository's token is the team's, and a branch can set off its CI.
pub async fn begin(access: &Access, id: RunId, request: BranchRequest) -> Result<Push> {
    let (_, run) = super::authorize(access, Action::ViewRun, id).await?;
    let grant = access.on_team(Action::ManageTeam)?.about(run.agent_id);
    let person = access
        .caller()
        .user()
        .ok_or_else(|| Error::forbidden("Only a person pushes a branch."))?;
    let name = repositories::checked_ref(
        "name",
        request.name.trim().trim_start_matches("refs/heads/"),
    )?;
    let title = request
        .title
        .or_else(|| run.request.clone())
        .unwrap_or_else(|| name.clone());
    let title = text::headline(
        &text::phrase("title", &title, MAX_TITLE_CHARS)?,
        MAX_TITLE_CHARS,
    );
    if run.finished_at.is_none() {
        return Err(Error::conflict(
            "run_active",
            "The run has not ended, so its patch may still change.",
        ));
    }
    let no_patch = || Error::conflict("no_patch", "The run left no changes to a repository.");
    let repository = run.assignment.0.repository.clone().ok_or_else(no_patch)?;
    let earlier = run
        .assignment
        .0
        .task
        .iter()
        .flat_map(|task| &task.starts_from);
    let mut diffs = Vec::new();
    let mut base = None;
    for &each in Vec::from_iter(earlier.chain([&id])) {
        let patch = patches::Entity::find_by_id(each).one(grant.db()).await?;
        let patch = patch
            .filter(|patch| !patch.diff.is_empty())
            .ok_or_else(no_patch)?;
        diffs.push(patch.diff);
        base = patch.base;
    }
    let remote = repositories::remote(grant.platform(), grant.team(), &repository).await?;
    if request.pull_request && remote.destination.is_none() {
        return Err(Error::invalid(
            "pull_request",
            "The repository is a folder of the server, which has no pull requests.",
        ));
    }
    let before = Entity::find_by_id((id, name.clone()))
        .one(grant.db())
        .await?;
    let unfinished =
        before.filter(|before| request.pull_request && before.pull_request_error.is_some());
    let page = format!("t/{}/runs/{id}", access.team_name);
    let push = Push {
        transcript: items::after(grant.db(), grant.team(), id, 0).await?,
        link: grant
            .platform()
            .public_url
            .as_ref()
            .and_then(|site| site.join(&page).ok())
            .map(String::from),
        run: run.into(),
        remote,
        name,
        title,
        wants_pull_request: request.pull_request,
        author_email: person.email.clone(),
        base,
        diffs,
        pushed_before: unfinished.map(|before| before.commit_id),
        repository,
        person: person.id,
        grant,
    };
    let event = Event::BranchRequested {
        repository: &push.repository,
        name: &push.name,
        pull_request: request.pull_request,
    };
    push.record(event, None).await?;
    Ok(push)
}

impl Push {
    /// `pull_request` is its address, or why it has none.
    pub async fn succeeded(
        self,
        commit_id: String,
        pull_request: Option<Result<String, String>>,
    ) -> Result<Branch> {
        let row = Model {
            run_id: self.run.id,
            name: self.name.clone(),
            team_id: self.grant.team(),
            commit_id,
            pull_request_url: pull_request.clone().and_then(Result::ok),
            pull_request_error: pull_request
                .and_then(Result::err)
                .map(|why| text::headline(&why, 500)),
            pushed_by: self.person,
            created_at: self.grant.platform().clock.now(),
        };
        let event = Event::BranchPushed {
            repository: &self.repository,
            name: &row.name,
            commit: &row.commit_id,
            pull_request_url: row.pull_request_url.as_deref(),
            pull_request_error: row.pull_request_error.as_deref(),
        };
        self.record(event, Some(row.clone())).await?;
        Ok(row.into())
    }

    /// Git's own words may name the patch's files, so the entry has only the code.
    pub async fn failed(self, error: &Error) -> Result<()> {
        self.record(
            Event::BranchFailed {
                repository: &self.repository,
                name: &self.name,
                code: error.code,
            },
            None,
        )
        .await
    }

    async fn record(&self, event: Event<'_>, row: Option<Model>) -> Result<()> {
        let mut commit = Commit::begin(&self.grant).await?;
        commit.save_all(row).await?;
        commit.record_all([self
            .grant
            .draft(event)
            .in_run(self.run.id, self.run.parent_run_id)]);
        commit.finish_if_recorded().await
    }
}
