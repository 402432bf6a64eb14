//! Making a team match its files. The changes are made in one commit, and the diff is read from what that would leave,
//! so a preview has passed every check and shows just what will be stored.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use similar::TextDiff;
use utoipa::ToSchema;

use super::sheet::{LinkSheet, Sheet, within};
use super::skills::SkillChanges;
use super::wanted::{Wanted, is_same};
use super::{Files, SHEET, lists, render_agent, render_policies};
use crate::agents::workspace;
use crate::agents::{self, AgentChange, NewAgent, links};
use crate::automation::schedules::{self, heartbeat, portable};
use crate::kernel::access::{Action, Grant};
use crate::kernel::commit::Commit;
use crate::model::agents::{Agent, State};
use crate::model::audit::Event;
use crate::model::files::FileName;
use crate::model::text;
use crate::resources::policies;
use crate::{Access, Error, ErrorKind, Result, lifecycle};

#[derive(Clone, Debug, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ApplyRequest {
    /// Contents by path, as an export gives them.
    pub files: BTreeMap<String, String>,
    /// Shows the changes, and makes none.
    #[serde(default)]
    pub dry_run: bool,
    /// Archives the agents, and deletes the links, schedules and policies, that the files do not have. It also deletes
    /// what one of the lists lacks, if that list is among the files, and other skills, if the files have one.
    #[serde(default)]
    pub prune: bool,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Applied {
    pub changes: Vec<FileChange>,
    /// Whether anything was saved.
    pub applied: bool,
    /// What is left for a person to do, since the files hold no secret.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct FileChange {
    pub path: String,
    /// In the unified format.
    pub diff: String,
}

pub async fn apply(access: &Access, request: ApplyRequest) -> Result<Applied> {
    let grant = access.on_team(Action::ManageTeam)?;
    let mut wanted = Wanted::read(&request.files)?;
    let touched = wanted.narrow(&grant, request.prune).await?;
    let Wanted {
        sheets,
        mut files,
        policies: rules,
        mut lists,
    } = wanted;
    let mut skills = SkillChanges::find(access, &grant, &request.files, request.prune).await?;
    let mut commit = Commit::begin(&grant).await?;
    let mut before = render(&commit, &grant, &touched.all, &request.files).await?;
    let mut warnings = Vec::new();
    skills.apply(&mut commit, &grant, &mut warnings).await?;
    lists
        .apply_libraries(&mut commit, &grant, request.prune, &mut warnings)
        .await?;
    lists
        .apply_connections(&mut commit, access, &grant, request.prune, &mut warnings)
        .await?;
    let mut placed = Vec::new();
    for (name, sheet) in &sheets {
        let agent = settle(
            &mut commit,
            &grant,
            name,
            sheet,
            files.remove(name).unwrap_or_default(),
        )
        .await;
        placed.push(agent.map_err(within(&format!("agents/{name}")))?);
    }
    for name in &touched.archived {
        let agent = agents::find(&commit, grant.team(), name).await?;
        let archived = AgentChange {
            state: Some(State::Archived),
            ..AgentChange::default()
        };
        lifecycle::agents::amend(&mut commit, &grant.about(agent.id), &agent.name, archived)
            .await?;
    }
    for (agent, sheet) in placed.iter().zip(sheets.into_values()) {
        let connected = connect(
            &mut commit,
            access,
            &grant.about(agent.id),
            agent,
            sheet,
            request.prune,
        )
        .await;
        connected.map_err(within(&format!("agents/{}/{SHEET}", agent.name)))?;
    }
    for policy in policies::in_force(&commit, grant.team()).await? {
        if request.prune && !rules.contains_key(&*policy.name) {
            policies::repeal(&mut commit, &grant, &policy.name).await?;
        }
    }
    for (name, source) in rules {
        let path = format!("policies/{name}.cedar");
        if !before
            .get(&path)
            .is_some_and(|stored| is_same(stored, source))
        {
            policies::enact(&mut commit, &grant, name, source.to_owned())
                .await
                .map_err(within(&path))?;
        }
    }

    lists
        .apply_the_rest(&mut commit, access, &grant, request.prune, &mut warnings)
        .await?;
    let mut after = render(&commit, &grant, &touched.all, &request.files).await?;
    before.append(&mut skills.before);
    after.append(&mut skills.after);
    let files = changed_paths(&before, &after).len();
    let applied = !request.dry_run && files > 0;
    if applied {
        commit
            .finish(
                &grant,
                Event::TeamApplied {
                    files,
                    prune: request.prune,
                },
            )
            .await?;
    } else {
        drop(commit);
    }
    let changes = tokio::task::spawn_blocking(move || differences(&before, &after)).await;
    Ok(Applied {
        changes: changes.map_err(Error::internal)?,
        warnings,
        applied,
    })
}

/// The files of the policies, of the lists that were given, and of those of these agents that are not archived.
async fn render(commit: &Commit, grant: &Grant, names: &[String], given: &Files) -> Result<Files> {
    let mut files = render_policies(commit, grant).await?;
    files.extend(lists::render(commit, grant, |path| given.contains_key(path)).await?);
    for name in names {
        match agents::find(commit, grant.team(), name).await {
            Ok(agent) if agent.state != State::Archived => {
                files.extend(render_agent(commit, grant, &agent).await?)
            }
            Err(error) if error.is_ours() => return Err(error),
            _ => {}
        }
    }
    Ok(files)
}

/// Makes the agent, or gives it these settings and files.
async fn settle(
    commit: &mut Commit,
    grant: &Grant,
    name: &str,
    sheet: &Sheet,
    files: Vec<(FileName, String)>,
) -> Result<Agent> {
    files
        .iter()
        .try_for_each(|(_, content)| text::document("content", content, workspace::MAX_BYTES))?;
    let agent = match agents::find(commit, grant.team(), name).await {
        Err(absent) if absent.kind == ErrorKind::NotFound => {
            let new = NewAgent {
                profile: Some(sheet.profile),
                files: files.clone(),
                ..NewAgent::named(name, sheet.kind)
            };
            agents::establish(commit, grant, new).await?.agent
        }
        found => found?,
    };
    if agent.kind != sheet.kind {
        return Err(Error::invalid(
            "kind",
            format!("Its kind is {}, and a kind never changes.", agent.kind),
        ));
    }
    let grant = grant.about(agent.id);
    let present = workspace::current(commit, grant.team(), agent.id).await?;
    for (file, content) in files {
        if !present
            .iter()
            .any(|stored| stored.name == file && is_same(&stored.content, &content))
        {
            workspace::overwrite(commit, &grant, file, content).await?;
        }
    }
    lifecycle::agents::amend(commit, &grant, name, sheet.change(&agent)?).await
}

/// Gives the agent its links, schedules and heartbeat.
async fn connect(
    commit: &mut Commit,
    access: &Access,
    grant: &Grant,
    agent: &Agent,
    sheet: Sheet,
    prune: bool,
) -> Result<()> {
    let mut present: BTreeMap<_, _> = links::with_subagents(commit, agent)
        .await?
        .into_iter()
        .map(|linked| (linked.subagent.name.to_string(), linked))
        .collect();
    for (name, link) in sheet.links {
        if present
            .remove(&name)
            .map(|linked| LinkSheet::from(linked.link))
            .as_ref()
            != Some(&link)
        {
            let subagent = agents::find(commit, grant.team(), &name).await?;
            links::join(commit, grant, agent, &subagent, link.terms()).await?;
        }
    }
    for linked in present.into_values().filter(|_| prune) {
        lifecycle::links::sever(commit, grant, agent, &linked.subagent).await?;
    }
    if sheet.heartbeat.is_some_and(|terms| terms.may_delegate)
        || sheet.schedules.values().any(|routine| routine.may_delegate)
    {
        schedules::allow_delegation(access, agent)?;
    }
    if sheet.heartbeat != portable::pulse(commit, grant).await?
        && (prune || sheet.heartbeat.is_some())
    {
        heartbeat::set(
            commit,
            grant,
            agent,
            access.caller().id(),
            sheet.heartbeat.unwrap_or_default(),
        )
        .await?;
    }
    portable::set(
        commit,
        grant,
        agent,
        access.caller().id(),
        sheet.schedules,
        prune,
    )
    .await
}

fn changed_paths<'a>(before: &'a Files, after: &'a Files) -> BTreeSet<&'a String> {
    let all = before.keys().chain(after.keys());
    all.filter(|path| before.get(*path) != after.get(*path))
        .collect()
}

fn differences(before: &Files, after: &Files) -> Vec<FileChange> {
    // Past this, a diff is still right but no longer the shortest.
    let deadline = Instant::now() + Duration::from_secs(1);
    let change = |path: &String| {
        let [(old_name, old), (new_name, new)] = [before, after].map(|files| {
            files
                .get(path)
                .map_or(("/dev/null", ""), |text| (path.as_str(), text.as_str()))
        });
        let diff = TextDiff::configure()
            .deadline(deadline)
            .diff_lines(old, new);
        FileChange {
            path: path.clone(),
            diff: diff.unified_diff().header(old_name, new_name).to_string(),
        }
    };
    changed_paths(before, after)
        .into_iter()
        .map(change)
        .collect()
}
