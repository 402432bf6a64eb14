//! A document's text in passages that are short enough to embed whole. Together they are the text, without gaps.

use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, Select};
use uuid::Uuid;

use self::passages::{Column, Entity, Model};
use crate::Result;
use crate::kernel::commit::Commit;
use crate::kernel::store::{self, SameKey};
use crate::model::attachments::PAGE_BREAK;
use crate::model::columns::table;
use crate::model::ids::TeamId;
use crate::model::text::clip;
use crate::resources::search::Collection;

/// About the 256 tokens that the built-in model reads.
const MAX_CHARS: usize = 1000;
/// Where a passage is best ended, best first.
const ENDINGS: [&str; 6] = ["\n\n", "\n", ". ", "。", ", ", " "];

table!(passages "passages" { id: Uuid } {
    pub team_id: TeamId,
    pub library_id: Uuid,
    pub document_id: Uuid,
    pub serial: i64,
    pub page: Option<i64>,
    pub start: i64,
    pub content: String,
});

table!(passage_vectors "passage_vectors" { passage_id: Uuid } {
    pub team_id: TeamId,
    pub space: String,
    pub vector: Vec<u8>,
});

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct InLibrary {
    pub team: TeamId,
    pub library: Uuid,
}

impl Collection for InLibrary {
    type Texts = Entity;
    type Vectors = passage_vectors::Entity;
    const KEY: &str = "passage_id";

    fn team(self) -> TeamId {
        self.team
    }

    fn texts(self) -> Select<Entity> {
        Entity::find().filter(Column::LibraryId.eq(self.library))
    }

    fn vector_row(self, id: Uuid, space: String, vector: Vec<u8>) -> passage_vectors::Model {
        passage_vectors::Model {
            passage_id: id,
            team_id: self.team,
            space,
            vector,
        }
    }
}

/// Each passage with its page. None spans two pages.
pub(super) fn split(text: &str, has_pages: bool) -> Vec<(Option<i64>, String)> {
    if !has_pages {
        return parts(text).map(|part| (None, part.to_owned())).collect();
    }
    let pages = text.split(PAGE_BREAK).zip(1..).flat_map(|(page, number)| {
        let (_heading, body) = page.split_once('\n').unwrap_or_default();
        parts(body)
            .filter(|part| !part.trim().is_empty())
            .map(move |part| (Some(number), part.to_owned()))
    });
    pages.collect()
}

fn parts(mut rest: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let most = clip(rest, MAX_CHARS);
        let in_second_half = |place: &usize| *place > most.len() / 2;
        let before_heading = most.rfind("\n#").map(|place| place + 1);
        let after_endings = ENDINGS
            .iter()
            .filter_map(|ending| Some(most.rfind(ending)? + ending.len()));
        let best = before_heading
            .into_iter()
            .chain(after_endings)
            .find(in_second_half);
        let end = best
            .filter(|_| most.len() < rest.len())
            .unwrap_or(most.len());
        let part;
        (part, rest) = rest.split_at(end);
        Some(part).filter(|part| !part.is_empty())
    })
}

pub(super) async fn insert(
    commit: &mut Commit,
    library: InLibrary,
    document: Uuid,
    parts: Vec<(Option<i64>, String)>,
) -> Result<()> {
    let serial = commit.serial(library.team)?;
    let mut rows = Vec::with_capacity(parts.len());
    let mut start = 0;
    for (page, content) in parts {
        let chars = content.chars().count() as i64;
        rows.push(Model {
            id: Uuid::now_v7(),
            team_id: library.team,
            library_id: library.library,
            document_id: document,
            serial,
            page,
            start,
            content,
        });
        start += chars;
    }
    store::insert(commit, rows, SameKey::Fail).await
}

/// Says how many there were.
pub(super) async fn delete(commit: &Commit, document: Uuid) -> Result<i64> {
    let deleted = Entity::delete_many()
        .filter(Column::DocumentId.eq(document))
        .exec(commit)
        .await?;
    Ok(deleted.rows_affected.cast_signed())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn passages_are_the_whole_text_and_end_where_its_parts_do() {
        let section = |name: &str| {
            format!(
                "# {name}\n\n{}\n\n",
                "A sentence of some words. ".repeat(25)
            )
        };
        let text = [section("One"), section("Two"), "é".repeat(2500)].concat();
        let parts = Vec::from_iter(parts(&text));
        assert_eq!(parts.concat(), text);
        assert_eq!(parts[..2], [section("One"), section("Two")]);
        assert_eq!(
            Vec::from_iter(parts[2..].iter().map(|part| part.chars().count())),
            [1000, 1000, 500]
        );
    }

    #[test]
    fn a_page_without_text_keeps_its_number() {
        let pages = split(
            "[Page 1]\nOne\n\u{c}[Page 2]\n\n\u{c}[Page 3]\nThree\n",
            true,
        );
        assert_eq!(
            pages,
            [
                (Some(1), "One\n".to_owned()),
                (Some(3), "Three\n".to_owned())
            ]
        );
    }
}
