//! How a message, a result or a report refers to a stored file, and what reading a file finds.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::model::ids::FileId;
use crate::model::text;
use crate::{Error, Result};

/// What Linux allows, less room for the number that tells two of one name apart.
const MAX_NAME_BYTES: usize = 240;

/// Stands between the pages of a document's text.
pub const PAGE_BREAK: char = '\u{c}';

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct FileRef {
    pub id: FileId,
    pub name: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reading {
    pub media_type: String,
    /// `None` if a model can be shown nothing of it.
    pub shown: Option<Shown>,
    /// Why nothing can be shown, or what is missing from it.
    pub problem: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Shown {
    /// In UTF-8. If it has pages, each begins with a line that gives its number.
    Text {
        chars: usize,
        pages: Option<u32>,
    },
    Image {
        media_type: String,
    },
}

impl Reading {
    pub fn pages(&self) -> Option<u32> {
        match self.shown {
            Some(Shown::Text { pages, .. }) => pages,
            _ => None,
        }
    }
}

/// A file's name without its folders, fit to be a name in a run's directory.
pub fn file_name(typed: &str) -> Result<String> {
    let name = typed.rsplit(['/', '\\']).next().unwrap_or_default().trim();
    if is_part_of_path(name) {
        return Ok(name.to_owned());
    }
    let typed = text::clip(typed, 80);
    Err(Error::invalid(
        "name",
        format!(
            "{typed:?} is no name for a file. One has 1 to {MAX_NAME_BYTES} bytes, and no control character."
        ),
    ))
}

/// A path that stays inside its folder, with `/` between its parts.
pub fn inner_path(field: &'static str, typed: &str) -> Result<String> {
    let path = typed.replace('\\', "/");
    let path = path.trim_start_matches("./");
    if path.len() <= 1000 && path.split('/').all(is_part_of_path) {
        return Ok(path.to_owned());
    }
    let typed = text::clip(typed, 80);
    Err(Error::invalid(
        field,
        format!(
            "The path {typed:?} leads out of its folder, or has a part that is empty, too long or not printable."
        ),
    ))
}

fn is_part_of_path(name: &str) -> bool {
    !matches!(name, "" | "." | "..")
        && name.len() <= MAX_NAME_BYTES
        && !name.contains(char::is_control)
}

/// Numbers a name that one of `others` has, as in `image (2).png`.
pub(crate) fn name_apart(name: &str, others: &[FileRef]) -> String {
    let (stem, ending) =
        name.split_at(name.rfind('.').filter(|dot| *dot > 0).unwrap_or(name.len()));
    let numbered = (2..).map(|number| format!("{stem} ({number}){ending}"));
    let mut names = std::iter::once(name.to_owned()).chain(numbered);
    names
        .find(|name| others.iter().all(|other| other.name != *name))
        .unwrap_or_default()
}

/// Of several files with one name, the last.
pub fn latest_by_name<'a>(files: impl DoubleEndedIterator<Item = &'a FileRef>) -> Vec<&'a FileRef> {
    let mut names = std::collections::HashSet::new();
    let mut latest = Vec::from_iter(files.rev().filter(|file| names.insert(&file.name)));
    latest.reverse();
    latest
}

/// Where in a library a passage stands.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct PlaceInLibrary {
    pub library: String,
    pub document: String,
    /// `null` for a document that has no pages.
    pub page: Option<i64>,
    /// In characters, from the document's start.
    pub offset: i64,
}
