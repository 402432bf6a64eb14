//! `delegant import`, `export` and `apply`.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;
use clap::builder::BoolishValueParser;
use delegant_platform::operating::portable::{self, skills};
use reqwest::Method;
use serde_json::json;

use super::client::{self, Refusal, Target};
use super::{each, print, say, text};

/// The files at and under a path, in order. Links to folders are not followed.
fn files_under(path: &Path) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let mut files = Vec::new();
    for entry in
        std::fs::read_dir(path).with_context(|| format!("Can't read {}", path.display()))?
    {
        let entry = entry?;
        let is_clutter = [".git", "node_modules"]
            .iter()
            .any(|name| entry.file_name() == *name)
            || entry.file_name().to_string_lossy().starts_with("._");
        if !is_clutter && (entry.file_type()?.is_dir() || entry.path().is_file()) {
            files.extend(files_under(&entry.path())?);
        }
    }
    files.sort();
    Ok(files)
}

fn bytes_of(file: &Path) -> Result<Vec<u8>> {
    std::fs::read(file).with_context(|| format!("Can't read {}", file.display()))
}

#[derive(Args)]
pub struct Import {
    /// Agent files, or folders that hold some
    #[arg(required = true)]
    paths: Vec<PathBuf>,
    /// Link them to this parent
    #[arg(long, env = "DELEGANT_PARENT", value_name = "NAME")]
    parent: Option<String>,
    /// Change the subagents that have these files' names already
    #[arg(long, env = "DELEGANT_UPDATE", value_parser = BoolishValueParser::new())]
    update: bool,
    /// Show what would be made, and make nothing
    #[arg(long, env = "DELEGANT_DRY_RUN", value_parser = BoolishValueParser::new())]
    dry_run: bool,
    #[command(flatten)]
    target: Target,
}

impl Import {
    pub async fn run(self) -> Result<()> {
        let client = self.target.connect().await?;
        let mut made = 0;
        let mut refused = 0;
        if let Some(parent) = &self.parent {
            client.get(&["agents", parent], &[]).await?;
        }
        let is_wanted = |file: &PathBuf| {
            self.paths.contains(file)
                || file
                    .extension()
                    .is_some_and(|ending| ending.eq_ignore_ascii_case("md"))
        };
        let found = self
            .paths
            .iter()
            .map(|path| files_under(path))
            .collect::<Result<Vec<_>>>()?;
        for file in found.into_iter().flatten().filter(is_wanted) {
            let name = file.file_name().unwrap_or_default().to_string_lossy();
            let shown = file.display();
            let query = [
                ("parent", self.parent.as_deref().unwrap_or_default()),
                ("filename", &name),
                ("preview", &self.dry_run.to_string()),
                ("update", &self.update.to_string()),
            ];
            let request = client
                .request(Method::POST, &["agents", "import"], &query)
                .header("content-type", "text/markdown");
            let (mut record, line) = match client::json(request.body(bytes_of(&file)?))
                .await
                .map_err(anyhow::Error::downcast::<Refusal>)
            {
                Ok(imported) => {
                    made += 1;
                    let warnings: String = each(&imported["warnings"])
                        .iter()
                        .map(|warning| format!("\n  {}", text(warning)))
                        .collect();
                    let changes: String = each(&imported["changes"])
                        .iter()
                        .map(|change| format!("\n  Changes {}.", text(&change["part"])))
                        .collect();
                    let agent = text(&imported["agent"]["name"]);
                    let line = format!("{shown}: {agent}{changes}{warnings}");
                    (imported, line)
                }
                Err(Ok(Refusal { code, detail }))
                    if code == "not_an_agent" && !self.paths.contains(&file) =>
                {
                    (
                        json!({"skipped": detail}),
                        format!("{shown}: skipped. {detail}"),
                    )
                }
                Err(Ok(refusal))
                    if ["unauthenticated", "forbidden"].contains(&refusal.code.as_str()) =>
                {
                    return Err(refusal.into());
                }
                Err(Ok(Refusal { detail, .. })) => {
                    refused += 1;
                    (
                        json!({"error": detail}),
                        format!("{shown}: refused. {detail}"),
                    )
                }
                Err(Err(error)) => return Err(error),
            };
            record["file"] = json!(shown.to_string());
            if self.target.json {
                say(record)
            } else {
                say(line)
            }?;
        }
        let verb = if self.dry_run {
            "Would import"
        } else {
            "Imported"
        };
        ensure!(
            refused == 0 && made > 0,
            "{verb} {made}, and refused {refused}"
        );
        if self.target.json {
            Ok(())
        } else {
            say(format!("{verb} {made}."))
        }
    }
}

/// The files of a folder that are the team's, by their paths in it. Anything else there is the user's own.
fn team_files(folder: &Path) -> Result<BTreeMap<String, PathBuf>> {
    let lists = portable::LISTS.map(|list| (list.to_owned(), folder.join(list)));
    let mut files = BTreeMap::from_iter(lists.into_iter().filter(|(_, file)| file.is_file()));
    for part in ["agents", "policies", "skills"]
        .map(|part| folder.join(part))
        .iter()
        .filter(|part| part.is_dir())
    {
        for file in files_under(part)? {
            let path = file
                .strip_prefix(folder)?
                .iter()
                .map(|part| part.to_string_lossy())
                .collect::<Vec<_>>()
                .join("/");
            // One whose ending an editor has changed is taken too, so that it is refused and not overlooked.
            let meant = path.to_lowercase().trim_end_matches(".txt").to_owned();
            let is_setting = [".md", ".yaml", ".yml", ".cedar"]
                .iter()
                .any(|ending| meant.ends_with(ending))
                && !meant.ends_with("readme.md");
            let is_of_skill = path.split('/').count() > 2 && !path.ends_with("/.DS_Store");
            let is_the_teams = if path.starts_with(skills::FOLDER) {
                is_of_skill
            } else {
                is_setting
            };
            if is_the_teams {
                files.insert(path, file);
            }
        }
    }
    Ok(files)
}

#[derive(Args)]
pub struct Export {
    folder: PathBuf,
    /// Delete the files of agents, policies and skills that the team no longer has
    #[arg(long, env = "DELEGANT_PRUNE", value_parser = BoolishValueParser::new())]
    prune: bool,
    #[command(flatten)]
    target: Target,
}

impl Export {
    pub async fn run(self) -> Result<()> {
        let exported = self.target.connect().await?.get(&["export"], &[]).await?;
        let texts: BTreeMap<String, String> = serde_json::from_value(exported["files"].clone())?;
        let files = texts
            .iter()
            .map(|(path, content)| skills::as_bytes(path, content));
        let files = files.collect::<Result<BTreeMap<_, _>, _>>()?;
        let mut overwritten = Vec::<&str>::new();
        for (path, content) in &files {
            ensure!(
                Path::new(path)
                    .components()
                    .all(|part| matches!(part, Component::Normal(_))),
                "The server sent the path {path:?}"
            );
            let file = self.folder.join(path);
            overwritten.extend(
                std::fs::read(&file)
                    .is_ok_and(|old| old != *content)
                    .then_some(path),
            );
            let written = file
                .parent()
                .map_or(Ok(()), std::fs::create_dir_all)
                .and_then(|()| std::fs::write(&file, content));
            written.with_context(|| format!("Can't write {}", file.display()))?;
        }
        let mut stale = team_files(&self.folder)?;
        stale.retain(|path, _| !files.contains_key(path.as_str()));
        stale
            .values()
            .filter(|_| self.prune)
            .try_for_each(std::fs::remove_file)?;
        let fate = if self.prune {
            "was deleted"
        } else {
            "is not the team's. --prune deletes it"
        };
        if self.target.json {
            return say(
                json!({"files": Vec::from_iter(files.keys()), "overwritten": overwritten, "stale": Vec::from_iter(stale.keys())}),
            );
        }
        overwritten
            .iter()
            .try_for_each(|path| say(format!("{path} differed, and was overwritten.")))?;
        stale
            .keys()
            .try_for_each(|path| say(format!("{path} {fate}.")))?;
        say(format!(
            "Wrote {} files to {}.",
            files.len(),
            self.folder.display()
        ))
    }
}

#[derive(Args)]
pub struct Apply {
    folder: PathBuf,
    /// Show the changes, and make none
    #[arg(long, env = "DELEGANT_DRY_RUN", value_parser = BoolishValueParser::new())]
    dry_run: bool,
    /// Archive the agents, and delete the rest, that the folder does not have. A kind whose list it lacks is left alone
    #[arg(long, env = "DELEGANT_PRUNE", value_parser = BoolishValueParser::new())]
    prune: bool,
    #[command(flatten)]
    target: Target,
}

impl Apply {
    pub async fn run(self) -> Result<()> {
        let read = |(path, file): (String, PathBuf)| {
            if path.starts_with(skills::FOLDER) {
                return Ok(skills::as_text(path, bytes_of(&file)?));
            }
            Ok((
                path,
                delegant_platform::model::text::decode(&bytes_of(&file)?)
                    .with_context(|| file.display().to_string())?,
            ))
        };
        let files = team_files(&self.folder)?
            .into_iter()
            .map(read)
            .collect::<Result<BTreeMap<_, _>>>()?;
        ensure!(
            !files.is_empty(),
            "{} has no agents or policies. `delegant export` writes such a folder",
            self.folder.display()
        );
        let request = json!({"files": files, "dry_run": self.dry_run, "prune": self.prune});
        let outcome = self
            .target
            .connect()
            .await?
            .post(&["apply"], &request)
            .await?;
        if self.target.json {
            return say(outcome);
        }
        each(&outcome["changes"])
            .iter()
            .try_for_each(|change| print(text(&change["diff"])))?;
        each(&outcome["warnings"])
            .iter()
            .try_for_each(|warning| say(format!("warning: {}", text(warning))))?;
        say(match each(&outcome["changes"]).len() {
            0 => "The team already matches.".to_owned(),
            count if self.dry_run => {
                format!("Files that would change: {count}. Nothing was saved.")
            }
            count => format!("Files changed: {count}."),
        })
    }
}
