//! What a team's files ask for, and which agents that touches.

use std::collections::BTreeMap;

use super::lists::{LISTS, Lists};
use super::sheet::{Sheet, read_yaml, within};
use super::{Files, SHEET, living};
use crate::agents::workspace::{self, File};
use crate::kernel::access::Grant;
use crate::model::agents::Kind;
use crate::model::files::FileName;
use crate::model::text;
use crate::{Error, Result};

const MAX_AGENTS: usize = 5000;
/// The changes are made in one commit, for which every other writer on SQLite waits.
const MAX_CHANGED_AGENTS: usize = 250;
const MAX_PARTS: usize = 1000;
const MAX_LISTED: usize = 2000;
/// Their files are read twice in that commit, for the diff.
const MAX_STORED_MIB: usize = 16;

#[derive(Default)]
pub(super) struct Wanted<'a> {
    pub sheets: BTreeMap<&'a str, Sheet>,
    pub files: BTreeMap<&'a str, Vec<(FileName, String)>>,
    pub policies: BTreeMap<&'a str, &'a str>,
    pub lists: Lists,
}

/// Names of agents.
pub(super) struct Touched {
    pub all: Vec<String>,
    pub archived: Vec<String>,
}

impl<'a> Wanted<'a> {
    pub fn read(files: &'a Files) -> Result<Self> {
        let agents = files
            .keys()
            .filter(|path| path.starts_with("agents/") && path.ends_with(SHEET))
            .count();
        at_most(MAX_AGENTS, agents, "agents")?;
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
                let sheet: Sheet = read_yaml(content)?;
                self.sheets.insert(name, sheet.of_agent(name));
            }
            ["agents", name, file] if file.ends_with(".md") => {
                let file = FileName::named(file.trim_end_matches(".md"))?;
                self.files
                    .entry(name)
                    .or_default()
                    .push((file, content.to_owned()));
            }
            ["skills", _, _, ..] => {}
            [list] if LISTS.contains(&list) => self.lists.read(list, content)?,
            ["policies", file] if file.ends_with(".cedar") => {
                self.policies
                    .insert(file.trim_end_matches(".cedar"), content);
            }
            _ => {
                return Err(Error::invalid(
                    "files",
                    format!(
                        "Expected agents/NAME/{SHEET}, agents/NAME/FILE.md, policies/NAME.cedar or skills/NAME/FILE, or one of {}.",
                        LISTS.join(", ")
                    ),
                ));
            }
        }
        Ok(())
    }

    /// Leaves out the agents that already are as wanted, and names the rest along with those to be archived. This is
    /// found before the commit, which then takes only as long as the changes do.
    pub async fn narrow(&mut self, grant: &Grant, prune: bool) -> Result<Touched> {
        at_most(
            MAX_LISTED,
            self.lists.size(),
            "connections, budgets and checks",
        )?;
        for (agent, sheet) in self.sheets.iter().filter(|_| prune) {
            if let Some(gone) = sheet
                .connections
                .keys()
                .find(|name| self.lists.prunes_connection(name))
            {
                let why = format!(
                    "It is granted {:?}, which connections.yaml lacks.",
                    text::clip(gone, 80)
                );
                return Err(within(&format!("agents/{agent}/{SHEET}"))(Error::invalid(
                    "files", why,
                )));
            }
        }
        let living = living(grant.db(), grant).await?;
        let is_pruned = |name: &str| prune && !self.sheets.contains_key(name);
        // A sheet leaves out links to archived agents, which come back to life with them.
        let may_revive = prune
            && self
                .sheets
                .keys()
                .any(|name| living.iter().all(|agent| *agent.name != **name));
        let mut archived = Vec::new();
        let mut settled = Vec::new();
        let mut stored_bytes = 0;
        let mut stored_parts = 0;
        for agent in living
            .iter()
            .filter(|agent| prune || self.sheets.contains_key(&*agent.name))
        {
            let stored = Sheet::of(grant.db(), &grant.about(agent.id), agent).await?;
            let files = workspace::current(grant.db(), grant.team(), agent.id).await?;
            let parts = stored.links.len() + stored.schedules.len();
            match self.sheets.get(&*agent.name) {
                None => archived.push(agent.name.to_string()),
                Some(sheet)
                    if (may_revive && agent.kind == Kind::Agent)
                        || sheet.links.keys().any(|subagent| is_pruned(subagent)) => {}
                Some(sheet)
                    if sheet.is_met_by(stored, prune)?
                        && self.has_same_files(&agent.name, &files) =>
                {
                    settled.push(&*agent.name);
                    continue;
                }
                Some(_) => {}
            }
            stored_parts += parts;
            stored_bytes += files.iter().map(|file| file.content.len()).sum::<usize>();
            at_most(
                MAX_STORED_MIB,
                stored_bytes.div_ceil(1 << 20),
                "MiB of files in the agents that change",
            )?;
        }
        for name in settled {
            self.sheets.remove(name);
        }
        let changed = self.sheets.keys().map(|name| name.to_string());
        let all = Vec::from_iter(changed.chain(archived.clone()));
        at_most(
            MAX_CHANGED_AGENTS,
            all.len(),
            "agents that are new, changed or archived",
        )?;
        let parts = self
            .sheets
            .values()
            .map(|sheet| sheet.links.len() + sheet.schedules.len());
        at_most(
            MAX_PARTS,
            stored_parts.max(parts.sum()),
            "links and schedules in the agents that change",
        )?;
        Ok(Touched { all, archived })
    }

    fn has_same_files(&self, agent: &str, stored: &[File]) -> bool {
        let is_stored = |(name, content): &(FileName, String)| {
            stored
                .iter()
                .any(|file| file.name == *name && is_same(&file.content, content))
        };
        self.files.get(agent).into_iter().flatten().all(is_stored)
    }
}

fn at_most(most: usize, count: usize, things: &str) -> Result<()> {
    if count <= most {
        return Ok(());
    }
    let detail = format!(
        "There are {count} {things}, and at most {most} can be applied at once. Apply the files in parts."
    );
    Err(Error::invalid("files", detail))
}

/// Git rewrites line ends on some systems, which is no edit.
pub fn is_same(stored: &str, given: &str) -> bool {
    let plain = |text: &str| {
        text.trim_start_matches('\u{feff}')
            .replace("\r\n", "\n")
            .replace('\r', "\n")
    };
    plain(stored) == plain(given)
}
