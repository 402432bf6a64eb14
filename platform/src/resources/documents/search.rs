//! Finding passages, and reading on from one, for people and for agents.

use std::collections::HashMap;

use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder, QuerySelect};
use serde::Serialize;
use utoipa::ToSchema;
use uuid::Uuid;

use super::documents;
use super::passages::{InLibrary, passages};
use crate::kernel::access::{Action, Grant};
use crate::kernel::permit::ToolPermit;
use crate::model::attachments::PlaceInLibrary;
use crate::model::page::{Page, Paging};
use crate::model::text;
use crate::resources::embeddings::Basis;
use crate::resources::libraries::{self, Catalogued};
use crate::resources::search::{self, Found};
use crate::{Access, Error, Result};

const USUAL_MATCHES: u64 = 20;
/// More than fill the longest tool result.
const PASSAGES_READ: u64 = 120;

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Passage {
    #[serde(flatten)]
    pub place: PlaceInLibrary,
    pub text: String,
}

/// Some passages of one document, in their order.
pub struct Stretch {
    pub passages: Vec<Passage>,
    /// Where the passage after them begins.
    pub next_offset: Option<i64>,
}

/// Best first.
pub async fn search(
    access: &Access,
    library: &str,
    query: &str,
    paging: &Paging,
) -> Result<(Page<Passage>, Basis)> {
    let grant = access.on_team(Action::ViewTeam)?;
    let library = Catalogued::from(libraries::find(grant.db(), grant.team(), library).await?);
    let Found { matches, basis } = find(&grant, &library, query).await?;
    let paging = Paging {
        order: None,
        limit: paging.limit.or(Some(USUAL_MATCHES)),
        cursor: paging.cursor.clone(),
    };
    let Page { items, next_cursor } =
        paging.slice(matches.into_iter().map(|(_, id)| id).collect())?;
    let items = load(&grant, &[library], items).await?;
    Ok((Page { items, next_cursor }, basis))
}

/// The best of all these libraries, and why keywords alone had to do for one, if they did.
pub async fn search_granted(
    permit: &ToolPermit,
    libraries: &[Catalogued],
    query: &str,
    most: usize,
) -> Result<(Vec<Passage>, Option<String>)> {
    text::message("query", query, usize::MAX)?;
    let mut best = Vec::new();
    let mut note = None;
    for library in libraries {
        let Found { matches, basis } = find(&permit.grant, library, query).await?;
        best.extend(matches.into_iter().take(most));
        note = note.or(basis.note);
    }
    best.sort_by(|one, other| other.0.total_cmp(&one.0));
    let ids = best.into_iter().take(most).map(|(_, id)| id).collect();
    Ok((load(&permit.grant, libraries, ids).await?, note))
}

async fn find(grant: &Grant, library: &Catalogued, query: &str) -> Result<Found> {
    if query.trim().is_empty() {
        return Ok(Found {
            matches: Vec::new(),
            basis: Basis::UNNEEDED,
        });
    }
    search::search(
        grant,
        InLibrary {
            team: grant.team(),
            library: library.id,
        },
        query,
    )
    .await
}

/// In the order of their ids. One that was deleted since it was found is left out.
async fn load(grant: &Grant, libraries: &[Catalogued], ids: Vec<Uuid>) -> Result<Vec<Passage>> {
    let rows = passages::Entity::find()
        .filter(passages::Column::Id.is_in(ids.clone()))
        .all(grant.db())
        .await?;
    let names: Vec<(Uuid, String)> = documents::Entity::find()
        .filter(documents::Column::Id.is_in(rows.iter().map(|row| row.document_id)))
        .select_only()
        .columns([documents::Column::Id, documents::Column::Name])
        .into_tuple()
        .all(grant.db())
        .await?;
    let names: HashMap<_, _> = names.into_iter().collect();
    let mut rows: HashMap<_, _> = rows.into_iter().map(|row| (row.id, row)).collect();
    let passage = |id: Uuid| {
        let row = rows.remove(&id)?;
        let library = libraries
            .iter()
            .find(|library| library.id == row.library_id)?;
        let document = names.get(&row.document_id)?;
        Some(row.passage(&library.name, document))
    };
    Ok(ids.into_iter().filter_map(passage).collect())
}

impl passages::Model {
    fn passage(self, library: &str, document: &str) -> Passage {
        let place = PlaceInLibrary {
            library: library.to_owned(),
            document: document.to_owned(),
            page: self.page,
            offset: self.start,
        };
        Passage {
            place,
            text: self.content,
        }
    }
}

/// From the passage that holds the character at `offset`.
pub async fn read(access: &Access, library: &str, document: &str, offset: i64) -> Result<Stretch> {
    let (grant, row) = super::readable(access, library, document).await?;
    stretch(&grant, library, &row, offset).await
}

/// `typed` is a document's name, with or without that of its library before it.
pub async fn read_granted(
    permit: &ToolPermit,
    libraries: &[Catalogued],
    typed: &str,
    offset: i64,
) -> Result<Stretch> {
    let typed = typed.trim();
    let within = |library: &Catalogued| typed.strip_prefix(&*library.name)?.strip_prefix('/');
    let named = libraries
        .iter()
        .filter_map(|library| Some((library, within(library)?)));
    for (library, name) in
        Vec::from_iter(named.chain(libraries.iter().map(|library| (library, typed))))
    {
        if let Some(row) = super::find(permit.grant.db(), library.id, name).await? {
            return stretch(&permit.grant, &library.name, &row, offset).await;
        }
    }
    Err(Error::not_found("document", typed))
}

async fn stretch(
    grant: &Grant,
    library: &str,
    document: &documents::Model,
    offset: i64,
) -> Result<Stretch> {
    use passages::Column::{DocumentId, Start};
    let its = || passages::Entity::find().filter(DocumentId.eq(document.id));
    let first = its()
        .filter(Start.lte(offset))
        .order_by_desc(Start)
        .one(grant.db())
        .await?;
    let rest = its().filter(Start.gte(first.map_or(0, |first| first.start)));
    let mut rows = rest
        .order_by_asc(Start)
        .limit(PASSAGES_READ + 1)
        .all(grant.db())
        .await?;
    let next = if rows.len() as u64 > PASSAGES_READ {
        rows.pop()
    } else {
        None
    };
    Ok(Stretch {
        passages: rows
            .into_iter()
            .map(|row| row.passage(library, &document.name))
            .collect(),
        next_offset: next.map(|next| next.start),
    })
}
