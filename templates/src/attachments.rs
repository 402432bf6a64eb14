//! Files as pages show them: with a picture or the start of their text, and a link that downloads them.

use std::collections::HashMap;

use askama::Template;
use askama::filters::HtmlSafe;
use delegant_platform::model::attachments::FileRef;
use delegant_platform::model::ids::FileId;
use delegant_platform::work::files::Preview;

use crate::show;

#[derive(Default)]
pub struct Previews {
    pub shown: HashMap<FileId, Preview>,
    /// Those that were not looked up. Any other that `shown` lacks was deleted.
    pub unshown: Vec<FileId>,
}

#[derive(Template)]
#[template(path = "parts/attachments.html")]
pub(crate) struct Attachments<'a> {
    team: &'a str,
    files: Vec<&'a FileRef>,
    previews: &'a Previews,
}

impl HtmlSafe for Attachments<'_> {}

impl Previews {
    pub(crate) fn list<'a>(
        &'a self,
        team: &'a str,
        files: impl IntoIterator<Item = &'a FileRef>,
    ) -> Attachments<'a> {
        Attachments {
            team,
            files: files.into_iter().collect(),
            previews: self,
        }
    }
}

/// What became of a form's files.
#[derive(Default, Template)]
#[template(path = "parts/uploaded.html")]
pub struct Uploaded {
    pub kept: usize,
    pub notes: Vec<Note>,
}

impl HtmlSafe for Uploaded {}

pub struct Note {
    pub file: String,
    pub was_kept: bool,
    pub text: String,
}

impl Uploaded {
    pub fn in_words(&self, noun: &str) -> String {
        format!("Saved {}.", show::counted(self.kept, noun))
    }
}
