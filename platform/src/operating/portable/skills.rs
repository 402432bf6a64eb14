//! Skills as `skills/NAME/PATH`. A file that is not UTF-8 text has `.base64` after its name, and is written so.
//!
//! A folder with no skill says nothing of skills, so applying it leaves them alone, even with `prune`.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD as BASE64, Engine};

use super::Files;
use super::sheet::within;
use crate::kernel::access::Grant;
use crate::kernel::commit::Commit;
use crate::kernel::share::Holding;
use crate::kernel::upload::Upload;
use crate::model::attachments;
use crate::model::text::Name;
use crate::resources::skills::{self, Folder, Skill};
use crate::{Access, Error, Result, lifecycle};

pub const FOLDER: &str = "skills/";
const ENCODED: &str = ".base64";

/// A skill's file as a team's files have it: its path, and its content.
pub fn as_text(path: String, bytes: Vec<u8>) -> (String, String) {
    match String::from_utf8(bytes) {
        Ok(text) if !text.contains('\0') && !path.ends_with(ENCODED) => (path, text),
        Ok(text) => (path + ENCODED, BASE64.encode(text)),
        Err(other) => (path + ENCODED, BASE64.encode(other.into_bytes())),
    }
}

/// The reverse.
pub fn as_bytes<'a>(path: &'a str, content: &str) -> Result<(&'a str, Vec<u8>)> {
    match path
        .strip_suffix(ENCODED)
        .filter(|_| path.starts_with(FOLDER))
    {
        Some(path) => Ok((
            path,
            BASE64
                .decode(content.trim())
                .map_err(|error| Error::invalid("files", format!("It is not base64: {error}")))?,
        )),
        None => Ok((path, content.into())),
    }
}

/// `holding` counts them.
pub(super) async fn render(
    grant: &Grant,
    skills: impl IntoIterator<Item = &Skill>,
    holding: &mut Holding,
) -> Result<Files> {
    let all = Vec::from_iter(skills);
    holding.ask_for(
        all.iter()
            .flat_map(|skill| &skill.files)
            .map(|file| file.bytes as usize)
            .sum(),
    )?;
    let mut files = Files::new();
    for skill in all {
        for file in &skill.files {
            let bytes = file.content(grant.platform(), grant.team()).whole().await?;
            files.extend([as_text(
                format!("{FOLDER}{}/{}", skill.name, file.path),
                bytes,
            )]);
        }
    }
    Ok(files)
}

/// The skills of the files that differ from the team's, and the team's that are to go.
#[derive(Default)]
pub(super) struct SkillChanges {
    saved: Vec<(Name, Folder)>,
    removed: Vec<String>,
    /// Their files, for the diff.
    pub before: Files,
    pub after: Files,
}

impl SkillChanges {
    /// It is found before the commit, which then reads no content.
    pub async fn find(access: &Access, grant: &Grant, given: &Files, prune: bool) -> Result<Self> {
        let mut wanted = BTreeMap::<&str, Files>::new();
        for (path, content) in given {
            if let Some((name, _)) = path
                .strip_prefix(FOLDER)
                .and_then(|inner| inner.split_once('/'))
            {
                wanted
                    .entry(name)
                    .or_default()
                    .insert(path.clone(), content.clone());
            }
        }
        let mut changes = Self::default();
        if wanted.is_empty() {
            return Ok(changes);
        }
        let mut holding = access.share().holding();
        let stored = skills::all(grant.db(), grant.team()).await?;
        let gone = Vec::from_iter(
            stored
                .iter()
                .filter(|skill| prune && !wanted.contains_key(&*skill.name)),
        );
        changes.removed = gone.iter().map(|skill| skill.name.clone()).collect();
        changes.before = render(grant, gone, &mut holding).await?;
        for (name, files) in wanted {
            let before = render(
                grant,
                stored.iter().find(|skill| skill.name == name),
                &mut holding,
            )
            .await?;
            let is_same = before.keys().eq(files.keys())
                && before
                    .values()
                    .zip(files.values())
                    .all(|(one, other)| super::wanted::is_same(one, other));
            if !is_same {
                let read =
                    Name::new(name).and_then(|name| Ok((folder(access, &name, &files)?, name)));
                let (folder, name) = read.map_err(within(&format!("{FOLDER}{name}")))?;
                changes.saved.push((name, folder));
                changes.before.extend(before);
                changes.after.extend(files);
            }
        }
        Ok(changes)
    }

    pub async fn apply(
        &mut self,
        commit: &mut Commit,
        grant: &Grant,
        warnings: &mut Vec<String>,
    ) -> Result<()> {
        for name in &self.removed {
            lifecycle::skills::remove(commit, grant, name).await?;
        }
        for (name, folder) in self.saved.drain(..) {
            let place = format!("{FOLDER}{name}");
            let saved = skills::set(commit, grant, &name, folder)
                .await
                .map_err(within(&place))?;
            warnings.extend(
                saved
                    .warnings
                    .iter()
                    .map(|warning| format!("{place}: {warning}")),
            );
        }
        Ok(())
    }
}

fn folder(access: &Access, name: &Name, files: &Files) -> Result<Folder> {
    let mut uploads = BTreeMap::new();
    for (path, content) in files.iter().take(skills::MAX_FILES + 1) {
        let (path, bytes) = as_bytes(path, content)?;
        let inner = attachments::inner_path(
            "files",
            path.strip_prefix(&format!("{FOLDER}{name}/"))
                .unwrap_or_default(),
        )?;
        uploads.insert(
            inner,
            Upload::of_bytes(access.platform(), &access.share(), &bytes)?,
        );
    }
    Folder::of(uploads)
}
