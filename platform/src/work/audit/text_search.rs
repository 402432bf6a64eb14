//! Looking for typed text in audit entries.

use sea_orm::sea_query::{Expr, ExprTrait};
use sea_orm::{ColumnTrait, Condition, ConnectionTrait};
use uuid::Uuid;

use super::people::emails;
use crate::kernel::access::Grant;
use crate::kernel::store::dialect;
use crate::kernel::store::search::{each_word, occurs_in};
use crate::model::audit::{EventKind, Outcome};
use crate::model::tables::audit_entries::Column;
use crate::model::time::Time;
use crate::{Result, agents};

/// Words as they were read on a page, which tells each entry as a sentence.
#[derive(Clone, Debug)]
pub struct Words {
    pub typed: String,
    /// What the page says of any entry with this action and outcome, in lower case.
    pub wording: fn(EventKind, Outcome) -> String,
}

impl Words {
    /// Each word is in the entry, its wording or its target, or in the name of its agent or of one of its people.
    pub(super) async fn condition(&self, grant: &Grant) -> Result<Condition> {
        let (people, agents) = (emails(grant).await?, agents::names_in(grant).await?);
        Ok(each_word(&self.typed, |word| {
            let lower = word.to_lowercase();
            let people = people.iter().filter(|(_, email)| email.contains(&lower));
            let people = Vec::from_iter(people.map(|(id, _)| id.0));
            let agents = agents.iter().filter(|(_, name)| name.contains(&lower));
            let mut anywhere = mentions(grant.db(), word)
                .or(occurs_in(Column::Target, word))
                .or(Column::ChainId.is_in(agents.map(|(id, _)| id.0)))
                .or(Column::ActorId.is_in(people.clone()))
                .or(Column::OnBehalfOf.is_in(people.clone()));
            // Looking inside entries costs a pass for each person.
            if let [only] = people[..] {
                anywhere = anywhere.or(occurs_in(Column::Entry, &only.to_string()));
            }
            Outcome::ALL.iter().fold(anywhere, |anywhere, &outcome| {
                let says_it = |kind: &&EventKind| (self.wording)(**kind, outcome).contains(&lower);
                let actions = EventKind::ALL
                    .iter()
                    .filter(says_it)
                    .map(|kind| kind.as_str());
                anywhere.or(Column::Outcome
                    .eq(outcome)
                    .and(Column::Action.is_in(actions)))
            })
        }))
    }
}

/// An entry's parts are in several columns, so the text is looked for in each that it could be a part of.
pub(super) fn mentions(database: &impl ConnectionTrait, text: &str) -> Expr {
    let quoted = serde_json::Value::from(text).to_string();
    let as_stored = &quoted[1..quoted.len() - 1];
    let lower = text.to_lowercase();
    let actions = EventKind::ALL.iter().map(|kind| kind.as_str());
    let outcomes = Outcome::ALL.iter().copied();
    let mut anywhere = occurs_in(Column::Entry, as_stored)
        .or(occurs_in(Column::Texts, as_stored))
        .or(Column::Action.is_in(actions.filter(|action| action.contains(&lower))))
        .or(Column::Outcome.is_in(outcomes.filter(|outcome| outcome.as_str().contains(&lower))));
    if lower
        .chars()
        .all(|character| character.is_ascii_hexdigit() || character == '-')
    {
        for column in [
            Column::TeamId,
            Column::ChainId,
            Column::ActorId,
            Column::OnBehalfOf,
            Column::RunId,
            Column::ParentRunId,
            Column::Hashes,
        ] {
            let has_it = match lower.parse::<Uuid>() {
                Ok(_) if matches!(column, Column::Hashes) => continue,
                Ok(id) => column.eq(id),
                Err(_) => dialect::has_hex_digits(database, column, &lower.replace('-', "")),
            };
            anywhere = anywhere.or(has_it);
        }
    }
    Time::beginning_with(text)
        .into_iter()
        .fold(anywhere, |anywhere, (first, last)| {
            anywhere.or(Column::Time.between(first, last))
        })
}
