//! An agent's draft: new values for some of its parts, which only trials and its editors' own runs see.
//!
//! Each part remembers the value that it was drafted over, so that publishing undoes no edit that was made since.

use std::collections::BTreeMap;

use sea_orm::{ConnectionTrait, EntityTrait};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use self::drafts::{Entity, Model};
use crate::agents::parts::{self, PartChange, Parts, SettingsByName, Texts};
use crate::agents::settings::AgentChange;
use crate::agents::workspace::{self, File};
use crate::kernel::access::{Action, Grant, agent_row};
use crate::kernel::commit::Commit;
use crate::kernel::keys;
use crate::model::agents::Agent;
use crate::model::audit::{Actor, Event};
use crate::model::columns::{AsJson, table};
use crate::model::files::FileName;
use crate::model::ids::{AgentId, TeamId, TrialId};
use crate::model::tables::agents;
use crate::model::text;
use crate::model::time::Time;
use crate::{Access, Error, Result};

table!(drafts "drafts" { agent_id: AgentId } {
    pub team_id: TeamId,
    pub parts: AsJson<Parts>,
    pub bases: AsJson<BTreeMap<String, String>>,
    pub author: AsJson<Actor>,
    pub updated_at: Time,
});

table!(frozen_drafts "frozen_drafts" { trial_id: TrialId } {
    pub team_id: TeamId,
    pub parts: AsJson<Parts>,
});

#[derive(Clone, Debug, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct DraftContent {
    /// As for `PATCH` of the agent, without `state` and `requires_checks`.
    #[serde(default)]
    #[schema(value_type = Object)]
    pub settings: SettingsByName,
    /// Contents by name.
    #[serde(default)]
    #[schema(value_type = HashMap<String, String>)]
    pub files: Texts,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct AgentDraft {
    #[schema(value_type = Object)]
    pub settings: SettingsByName,
    #[schema(value_type = HashMap<String, String>)]
    pub files: Texts,
    /// What publishing would do to the agent as it is now.
    pub changes: Vec<PartChange>,
    /// The parts that have changed since they were drafted. While there is one, the draft can't be published.
    pub conflicts: Vec<String>,
    /// Why its settings no longer fit the team, as when their provider was deleted.
    pub error: Option<String>,
    pub author: Actor,
    pub updated_at: Time,
}

/// An agent with its shared files.
#[derive(Clone)]
pub struct Whole {
    pub agent: Agent,
    pub files: Vec<File>,
    row: agents::Model,
}

impl Whole {
    pub(crate) async fn of(database: &impl ConnectionTrait, row: agents::Model) -> Result<Self> {
        let files = workspace::current(database, row.team_id, row.id).await?;
        Ok(Self {
            agent: row.clone().into(),
            files,
            row,
        })
    }

    pub(crate) async fn named(
        database: &impl ConnectionTrait,
        grant: &Grant,
        name: &str,
    ) -> Result<Self> {
        Self::of(database, agent_row(database, grant.team(), name).await?).await
    }

    fn parts(&self) -> Parts {
        parts::of_agent(&self.agent, &self.files)
    }

    /// As it would be with these parts. Nothing is stored.
    pub(crate) async fn with(
        &self,
        database: &impl ConnectionTrait,
        parts: &Parts,
    ) -> Result<Self> {
        let (settings, texts) = parts::split(parts);
        self.changed(database, parts::change_to(&settings)?, texts)
            .await
    }

    async fn changed(
        &self,
        database: &impl ConnectionTrait,
        change: AgentChange,
        mut texts: Texts,
    ) -> Result<Self> {
        let row = change.apply(database, self.row.clone()).await?;
        let mut files = self.files.clone();
        for file in &mut files {
            if let Some(content) = texts.remove(&file.name) {
                text::document("content", &content, workspace::MAX_BYTES)?;
                file.content = content;
            }
        }
        Ok(Self {
            agent: row.clone().into(),
            files,
            row,
        })
    }
}

pub async fn get(access: &Access, agent: &str) -> Result<Option<AgentDraft>> {
    let (grant, _) = access.on_agent(Action::ReadAudit, agent).await?;
    let Some(row) = find(grant.db(), grant.agent()?).await? else {
        return Ok(None);
    };
    let live = Whole::named(grant.db(), &grant, agent).await?;
    Ok(Some(row.over(grant.db(), &live).await?))
}

pub fn absent(agent: &str) -> Error {
    Error::not_found("draft of", agent)
}

/// For what can't be done without a draft.
pub(crate) fn lacking(agent: &str) -> Error {
    Error::conflict(
        "no_draft",
        format!("{agent} has no draft. It may have been published or discarded."),
    )
}

/// The agent as its draft would make it, for the editors. Settings that no longer fit the team are left out.
pub async fn drafted(access: &Access, agent: &str) -> Result<Whole> {
    let (grant, _) = access.on_agent(Action::ReadAudit, agent).await?;
    let live = Whole::named(grant.db(), &grant, agent).await?;
    as_far_as_fits(
        grant.db(),
        &live,
        &parts_of(grant.db(), grant.agent()?).await?,
    )
    .await
}

async fn as_far_as_fits(
    database: &impl ConnectionTrait,
    live: &Whole,
    parts: &Parts,
) -> Result<Whole> {
    match live.with(database, parts).await {
        Err(unfit) if !unfit.is_ours() => {
            live.changed(database, AgentChange::default(), parts::split(parts).1)
                .await
        }
        whole => whole,
    }
}

/// Replaces the draft.
pub async fn put(access: &Access, agent: &str, content: DraftContent) -> Result<AgentDraft> {
    let (grant, _) = access.on_agent(Action::TuneAgent, agent).await?;
    let change = parts::change_to(&content.settings)?;
    let mut commit = Commit::begin(&grant).await?;
    let live = Whole::named(&commit, &grant, agent).await?;
    change.must_be_for(access, &live.agent)?;
    let wanted = parts::join(content.settings, content.files);
    must_be_theirs(
        access,
        &live.agent,
        &parts_of(&commit, live.agent.id).await?,
        &wanted,
    )?;
    let row = keep(&mut commit, &grant, &live, wanted).await?;
    let draft = row.over(&commit, &live).await?;
    commit.finish_if_recorded().await?;
    Ok(draft)
}

/// Adds to the draft, or begins one. A part that this makes the same as the live one leaves the draft.
pub async fn amend(access: &Access, agent: &str, change: AgentChange, files: Texts) -> Result<()> {
    let (grant, _) = access.on_agent(Action::TuneAgent, agent).await?;
    let mut commit = Commit::begin(&grant).await?;
    let live = Whole::named(&commit, &grant, agent).await?;
    let mut drafted = parts_of(&commit, live.agent.id).await?;
    let before = as_far_as_fits(&commit, &live, &drafted).await?;
    change.must_be_for(access, &before.agent)?;
    let after = before.changed(&commit, change, files).await?;
    let (before, present) = (before.parts(), live.parts());
    drafted.extend(
        after
            .parts()
            .into_iter()
            .filter(|(part, value)| before.get(part) != Some(value)),
    );
    drafted.retain(|part, value| present.get(part) != Some(value));
    must_be_theirs(
        access,
        &live.agent,
        &parts_of(&commit, live.agent.id).await?,
        &drafted,
    )?;
    keep_unless_empty(&mut commit, &grant, &live, drafted).await?;
    commit.finish_if_recorded().await
}

/// Ends a conflict: either the draft's value is to replace the present one after all, or it leaves the draft.
pub async fn settle(access: &Access, agent: &str, part: &str, keeps_drafted: bool) -> Result<()> {
    let (grant, _) = access.on_agent(Action::TuneAgent, agent).await?;
    let mut commit = Commit::begin(&grant).await?;
    let live = Whole::named(&commit, &grant, agent).await?;
    let mut row = find(&commit, live.agent.id)
        .await?
        .ok_or_else(|| lacking(agent))?;
    must_be_theirs(
        access,
        &live.agent,
        &Parts::new(),
        &Parts::from([(part.to_owned(), Value::Null)]),
    )?;
    row.bases.0.remove(part);
    if !keeps_drafted {
        row.parts.0.remove(part);
    }
    commit.save(row.clone()).await?;
    if row.parts.0.is_empty() {
        remove(&mut commit, &grant).await?;
        commit.record(&grant, Event::DraftDiscarded {});
    } else {
        store(&mut commit, &grant, &live, row.parts.0).await?;
    }
    commit.finish_if_recorded().await
}

/// Whether an owner may draft this part. The others decide what the agent reaches or spends.
pub(crate) fn is_an_owners(part: &str) -> bool {
    part.starts_with("files.") || ["title", "temperature"].contains(&part)
}

/// Refuses an owner who would take a part that is not theirs from `before` to `after`.
fn must_be_theirs(access: &Access, agent: &Agent, before: &Parts, after: &Parts) -> Result<()> {
    let mut changed = before
        .keys()
        .chain(after.keys())
        .filter(|part| before.get(*part) != after.get(*part));
    match changed.find(|part| !is_an_owners(part)) {
        Some(part) if !access.can_on(Action::ConfigureAgent, agent) => Err(Error::forbidden(
            format!("Only an admin may draft, try, publish or discard a change of {part}."),
        )),
        _ => Ok(()),
    }
}

/// For trying, publishing or discarding a draft with these parts.
pub(crate) fn must_be_all_theirs(access: &Access, agent: &Agent, parts: &Parts) -> Result<()> {
    must_be_theirs(access, agent, &Parts::new(), parts)
}

pub async fn discard(access: &Access, agent: &str) -> Result<()> {
    let (grant, live) = access.on_agent(Action::TuneAgent, agent).await?;
    let mut commit = Commit::begin(&grant).await?;
    must_be_all_theirs(access, &live, &parts_of(&commit, live.id).await?)?;
    if !remove(&mut commit, &grant).await? {
        return Err(absent(agent));
    }
    commit.finish(&grant, Event::DraftDiscarded {}).await
}

async fn keep_unless_empty(
    commit: &mut Commit,
    grant: &Grant,
    live: &Whole,
    parts: Parts,
) -> Result<()> {
    if !parts.is_empty() {
        keep(commit, grant, live, parts).await?;
    } else if remove(commit, grant).await? {
        commit.record(grant, Event::DraftDiscarded {});
    }
    Ok(())
}

/// Stores these parts as the draft, if they fit the team.
pub(crate) async fn keep(
    commit: &mut Commit,
    grant: &Grant,
    live: &Whole,
    parts: Parts,
) -> Result<Model> {
    live.with(commit, &parts).await?;
    store(commit, grant, live, parts).await
}

async fn store(commit: &mut Commit, grant: &Grant, live: &Whole, parts: Parts) -> Result<Model> {
    live.agent.must_not_be_archived()?;
    let mut bases = find(commit, live.agent.id)
        .await?
        .map(|row| row.bases.0)
        .unwrap_or_default();
    bases.retain(|part, _| parts.contains_key(part));
    for (part, value) in live
        .parts()
        .into_iter()
        .filter(|(part, _)| parts.contains_key(part))
    {
        bases.entry(part).or_insert_with(|| base(&value));
    }
    let row = Model {
        agent_id: live.agent.id,
        team_id: grant.team(),
        parts: AsJson(parts),
        bases: AsJson(bases),
        author: AsJson(grant.author.actor.clone()),
        updated_at: commit.now,
    };
    commit.record(
        grant,
        Event::DraftSaved {
            parts: row.part_names(),
            digest: digest(grant, &row.parts.0),
        },
    );
    commit.revise(grant.team())?;
    commit.save(row.clone()).await?;
    Ok(row)
}

/// Says whether there was one.
pub(crate) async fn remove(commit: &mut Commit, grant: &Grant) -> Result<bool> {
    commit.revise(grant.team())?;
    Ok(Entity::delete_by_id(grant.agent()?)
        .exec(commit)
        .await?
        .rows_affected
        > 0)
}

fn base(value: &Value) -> String {
    keys::sha256(value.to_string().as_bytes())
}

pub(crate) fn digest(grant: &Grant, parts: &Parts) -> String {
    grant.digest(&serde_json::json!(parts).to_string())
}

pub(crate) async fn find(database: &impl ConnectionTrait, agent: AgentId) -> Result<Option<Model>> {
    Ok(Entity::find_by_id(agent).one(database).await?)
}

/// Without a draft there are none.
pub(crate) async fn parts_of(database: &impl ConnectionTrait, agent: AgentId) -> Result<Parts> {
    Ok(find(database, agent)
        .await?
        .map(|row| row.parts.0)
        .unwrap_or_default())
}

pub(crate) async fn frozen_parts(database: &impl ConnectionTrait, trial: TrialId) -> Result<Parts> {
    let row = frozen_drafts::Entity::find_by_id(trial)
        .one(database)
        .await?;
    Ok(row.map(|row| row.parts.0).unwrap_or_default())
}

pub(crate) fn files_in(parts: &Parts) -> Vec<FileName> {
    let is_drafted = |name: &FileName| parts.contains_key(&parts::of_file(*name));
    FileName::ALL.iter().copied().filter(is_drafted).collect()
}

impl Model {
    pub(crate) fn part_names(&self) -> Vec<&str> {
        self.parts.0.keys().map(String::as_str).collect()
    }

    pub(crate) async fn over(
        &self,
        database: &impl ConnectionTrait,
        live: &Whole,
    ) -> Result<AgentDraft> {
        let present = live.parts();
        let (wanted, error) = match live.with(database, &self.parts.0).await {
            Ok(whole) => (whole.parts(), None),
            Err(error) if error.is_ours() => return Err(error),
            Err(unfit) => (
                present
                    .clone()
                    .into_iter()
                    .chain(self.parts.0.clone())
                    .collect(),
                Some(unfit.detail),
            ),
        };
        let changes = parts::changes(&present, &wanted);
        let has_moved =
            |part: &String| self.bases.0.get(part) != present.get(part).map(base).as_ref();
        let conflicts = changes
            .iter()
            .map(|change| change.part.clone())
            .filter(has_moved)
            .collect();
        let (settings, files) = parts::split(&self.parts.0);
        Ok(AgentDraft {
            settings,
            files,
            changes,
            conflicts,
            error,
            author: self.author.0.clone(),
            updated_at: self.updated_at,
        })
    }
}
