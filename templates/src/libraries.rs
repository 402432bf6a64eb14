//! A team's libraries, one library's page, and a document's text.

use askama::Template;
use delegant_platform::model::agents::Agent;
use delegant_platform::model::attachments::PlaceInLibrary;
use delegant_platform::model::page::Page;
use delegant_platform::resources::contents::Storage;
use delegant_platform::resources::documents::Document;
use delegant_platform::resources::documents::search::{Passage, Stretch};
use delegant_platform::resources::embeddings::Basis;
use delegant_platform::resources::libraries::Library;
use delegant_platform::resources::repositories::Repository;

use crate::attachments::Uploaded;
use crate::{Fields, Frame, choices, show};

#[derive(Template)]
#[template(path = "libraries/list.html")]
pub struct List {
    pub frame: Frame,
    pub libraries: Vec<Library>,
    pub agents: Vec<Agent>,
    pub repositories: Vec<Repository>,
    pub storage: Storage,
}

#[derive(Template)]
#[template(path = "libraries/library.html")]
pub struct Detail {
    pub frame: Frame,
    pub library: Library,
    pub agents: Vec<Agent>,
    pub repositories: Vec<Repository>,
    /// Present for a search, and then there are no `documents`.
    pub found: Option<(Page<Passage>, Basis)>,
    pub documents: Page<Document>,
    pub uploaded: Uploaded,
}

#[derive(Template)]
#[template(path = "libraries/document.html")]
pub struct Reading {
    pub frame: Frame,
    pub library: String,
    pub document: Document,
    pub stretch: Stretch,
}

impl Reading {
    /// The text of each page that it has a part of.
    fn pages(&self) -> Vec<(Option<i64>, String)> {
        let pages = self
            .stretch
            .passages
            .chunk_by(|one, next| one.place.page == next.place.page);
        pages
            .map(|page| {
                (
                    page[0].place.page,
                    page.iter().map(|passage| passage.text.as_str()).collect(),
                )
            })
            .collect()
    }
}

fn holders(agents: &[Agent], library: &Library) -> String {
    show::granted_to(
        agents
            .iter()
            .filter(|agent| agent.libraries.contains(&library.name)),
    )
}

fn about(document: &str) -> String {
    Fields::default().with("document", document).encode()
}

/// Of the page that shows the document from there.
pub(crate) fn address(team: &str, place: &PlaceInLibrary) -> String {
    format!(
        "{team}/libraries/{}/read?{}&offset={}",
        place.library,
        about(&place.document),
        place.offset
    )
}

pub(crate) fn in_words(place: &PlaceInLibrary) -> String {
    place.page.map_or_else(
        || place.document.clone(),
        |page| format!("{}, page {page}", place.document),
    )
}
