//! Looking for typed text in a column.

use sea_orm::sea_query::{Expr, Func, LikeExpr};
use sea_orm::{
    ColumnTrait, Condition, ConnectionTrait, EntityTrait, ExprTrait, QueryFilter, Select,
};

use crate::model::text::{Name, clip, storable};
use crate::{Error, Result};

/// Each word of a search costs a pass over the rows.
const MOST_WORDS: usize = 8;

/// The one of these rows whose name somebody typed. `what` is the word for it in the error.
pub(crate) async fn named<E: EntityTrait>(
    database: &impl ConnectionTrait,
    rows: Select<E>,
    what: &str,
    typed: &str,
) -> Result<E::Model> {
    let found = rows.filter(Expr::col("name").eq(Name::of(what, typed)?));
    found
        .one(database)
        .await?
        .ok_or_else(|| Error::not_found(what, typed))
}

/// Whether a column holds some text, in any case. SQLite folds the case of ASCII only, so other text is also tried as
/// it was typed.
pub(crate) fn occurs_in(column: impl ColumnTrait, typed: &str) -> Expr {
    let text = storable(clip(typed.trim(), 400));
    let folded = Func::lower(Expr::col(column)).like(like("%", &text.to_lowercase(), "%"));
    if text.is_ascii() {
        folded
    } else {
        folded.or(column.like(like("%", &text, "%")))
    }
}

/// Whether a row has all the typed words, in any order. The last of too many is the rest of the text.
pub(crate) fn each_word(typed: &str, has: impl Fn(&str) -> Expr) -> Condition {
    let typed = storable(clip(typed.trim(), 400));
    let words = typed
        .splitn(MOST_WORDS, ' ')
        .filter(|word| !word.is_empty());
    words.map(has).fold(Condition::all(), Condition::add)
}

/// A pattern for `LIKE` in whose middle no character is special.
pub(crate) fn like(before: &str, literal: &str, after: &str) -> LikeExpr {
    let escaped = literal
        .replace('!', "!!")
        .replace('%', "!%")
        .replace('_', "!_");
    LikeExpr::new(format!("{before}{escaped}{after}")).escape('!')
}
