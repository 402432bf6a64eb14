//! An agent's files: the editor, the history, and the difference between two texts.

use std::time::Duration;

use askama::Template;
use askama::filters::HtmlSafe;
use delegant_platform::agents::workspace::File;
use delegant_platform::kernel::access::Action;
use delegant_platform::model::agents::Agent;
use delegant_platform::model::files::FileName;
use delegant_platform::model::page::Page;
use similar::{ChangeTag, TextDiff};

use crate::{Frame, People, agents, markdown, show};

const CONTEXT_LINES: usize = 3;
/// After this the diff is still right, only coarser.
const DIFF_PATIENCE: Duration = Duration::from_millis(300);

#[derive(Template)]
#[template(path = "agents/file.html")]
pub struct Editor {
    pub frame: Frame,
    pub agent: Agent,
    /// The newest revision. In the draft, it has the draft's text.
    pub file: File,
    pub in_draft: bool,
    pub people: People,
}

impl Editor {
    fn is_draft(&self) -> bool {
        self.in_draft
    }
    /// The text that was typed, if its preview was asked for.
    fn preview(&self) -> Option<&str> {
        let posted = self.frame.posted.as_ref()?;
        posted.error.is_none().then(|| posted.fields.get("content"))
    }
}

#[derive(Template)]
#[template(path = "agents/history.html")]
pub struct History {
    pub frame: Frame,
    pub agent: Agent,
    pub revisions: Page<File>,
    pub newest: i64,
    /// The revision that is open, and the text before it.
    pub file: File,
    pub before: String,
    pub people: People,
}

impl History {
    fn is_draft(&self) -> bool {
        false
    }
}

#[derive(Template)]
#[template(path = "parts/diff.html")]
pub(crate) struct Diff {
    hunks: Vec<Vec<Line>>,
}

impl HtmlSafe for Diff {}

struct Line {
    tag: ChangeTag,
    number: usize,
    text: String,
}

pub(crate) fn diff(old: &str, new: &str) -> Diff {
    let (old, new): (Vec<_>, Vec<_>) = (old.lines().collect(), new.lines().collect());
    let diff = TextDiff::configure()
        .timeout(DIFF_PATIENCE)
        .diff_slices(&old, &new);
    let hunks = diff.grouped_ops(CONTEXT_LINES).into_iter().map(|hunk| {
        let lines = hunk
            .iter()
            .flat_map(|step| diff.iter_changes(step))
            .map(|change| Line {
                tag: change.tag(),
                number: change
                    .new_index()
                    .or(change.old_index())
                    .unwrap_or_default()
                    + 1,
                text: change.value().to_owned(),
            });
        lines.collect()
    });
    Diff {
        hunks: hunks.collect(),
    }
}
