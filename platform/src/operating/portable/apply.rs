//! Making a team match its files. The changes are made in one commit, and the diff is read from what that would leave,
//! so a preview has passed every check and shows just what will be stored.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use similar::TextDiff;
use utoipa::ToSchema;

use super::sheet::{LinkSheet, Sheet};
use super::{SHEET, living, render};
use crate::agents::workspace::{self, Edit, Writing};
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
    /// Archives the agents, and deletes the links, schedules and policies, that the files do not have.
    #[serde(default)]
    pub prune: bool,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Applied {
    pub changes: Vec<FileChange>,
    /// Whether anything was saved.
    pub applied: bool,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct FileChange {
    pub path: String,
    /// In the unified format.
    pub diff: String,
}

#[derive(Default)]
struct Wanted<'a> {
    sheets: BTreeMap<&'a str, Sheet>,
    files: BTreeMap<&'a str, Vec<(FileName, String)>>,
    policies: BTreeMap<&'a str, &'a str>,
}

pub async fn apply(access: &Access, request: ApplyRequest) -> Result<Applied> {
    let grant = access.on_team(Action::ManageTeam)?;
    let Wanted {
        sheets,
        mut files,
        policies: rules,
    } = Wanted::read(&request.files)?;
    let mut commit = Commit::begin(&grant).await?;
    let before = render(&commit, &grant).await?;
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
    for agent in living(&commit, &grant)
        .await?
        .iter()
        .filter(|agent| request.prune && !sheets.contains_key(&*agent.name))
    {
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

    let changes = differences(&before, &render(&commit, &grant).await?);
    let applied = !request.dry_run && !changes.is_empty();
    if applied {
        commit.record(
            &grant,
            Event::TeamApplied {
                files: changes.len(),
                prune: request.prune,
            },
        );
        commit.finish_if_recorded().await?;
    }
    Ok(Applied { changes, applied })
}

/// Names the file in a refusal. What a file names and the team lacks is the file's fault, and not a missing route.
fn within(path: &str) -> impl Fn(Error) -> Error {
    move |error| match error.kind {
        _ if error.is_ours() => error,
        ErrorKind::NotFound => {
            Error::invalid("files", format!("{}: {error}", text::clip(path, 200)))
        }
        _ => Error {
            detail: format!("{}: {error}", text::clip(path, 200)),
            ..error.on("files")
        },
    }
}

/// Git rewrites line ends on some systems, which is no edit.
fn is_same(stored: &str, given: &str) -> bool {
    let plain = |text: &str| {
        text.trim_start_matches('\u{feff}')
            .replace("\r\n", "\n")
            .replace('\r', "\n")
    };
    plain(stored) == plain(given)
}

impl<'a> Wanted<'a> {
    fn read(files: &'a BTreeMap<String, String>) -> Result<Self> {
        let mut wanted = Self::default();
        for (path, content) in files {
            wanted.add(path, content).map_err(within(path))?;
        }
        match wanted
            .files
            .keys()
            .find(|name| !wanted.sheets.contains_key(*name))
        {
            Some(name) => Err(Error::invalid(
                "files",
                format!("agents/{} has no {SHEET}.", text::clip(name, 80)),
            )),
            None => Ok(wanted),
        }
    }

    fn add(&mut self, path: &'a str, content: &'a str) -> Result<()> {
        match path.split('/').collect::<Vec<_>>()[..] {
            ["agents", name, SHEET] => {
                let unreadable = |error: serde_saphyr::Error| {
                    let line = error.location().and_then(|place| {
                        content.lines().nth((place.line() as usize).checked_sub(1)?)
                    });
                    let cause = error.without_snippet().to_string();
                    let line = text::clip(line.unwrap_or_default(), 120);
                    Error::invalid("files", format!("{}: {line:?}", text::clip(&cause, 400)))
                };
                self.sheets
                    .insert(name, serde_saphyr::from_str(content).map_err(unreadable)?);
            }
            ["agents", name, file] if file.ends_with(".md") => {
                let file = FileName::named(file.trim_end_matches(".md"))?;
                self.files
                    .entry(name)
                    .or_default()
                    .push((file, content.to_owned()));
            }
            ["policies", file] if file.ends_with(".cedar") => {
                self.policies
                    .insert(file.trim_end_matches(".cedar"), content);
            }
            _ => {
                return Err(Error::invalid(
                    "files",
                    format!(
                        "Expected agents/NAME/{SHEET}, agents/NAME/FILE.md or policies/NAME.cedar."
                    ),
                ));
            }
        }
        Ok(())
    }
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
            Writing::new(
                &grant,
                file,
                Edit {
                    content,
                    version: None,
                },
            )?
            .apply(commit)
            .await?;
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
        let link = link.trimmed();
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

fn differences(
    before: &BTreeMap<String, String>,
    after: &BTreeMap<String, String>,
) -> Vec<FileChange> {
    let paths: BTreeSet<_> = before
        .keys()
        .chain(after.keys())
        .filter(|path| before.get(*path) != after.get(*path))
        .collect();
    let change = |path: &String| {
        let [(old_name, old), (new_name, new)] = [before, after].map(|files| {
            files
                .get(path)
                .map_or(("/dev/null", ""), |text| (path.as_str(), text.as_str()))
        });
        let diff = TextDiff::configure()
            .timeout(Duration::from_millis(200))
            .diff_lines(old, new);
        FileChange {
            path: path.clone(),
            diff: diff.unified_diff().header(old_name, new_name).to_string(),
        }
    };
    paths.into_iter().map(change).collect()
}
