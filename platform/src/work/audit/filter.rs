//! What to look for in the audit trail, as conditions on entries and on the blocks that may hold them.

use sea_orm::sea_query::{Expr, ExprTrait};
use sea_orm::{ColumnTrait, Condition, Value};
use serde::Deserialize;
use utoipa::IntoParams;
use uuid::Uuid;

use super::text_search::{Words, mentions};
use crate::kernel::access::Grant;
use crate::kernel::chain::blocks::facet;
use crate::kernel::store::search::{like, occurs_in};
use crate::model::audit::{EventKind, Outcome};
use crate::model::ids::RunId;
use crate::model::tables::audit_blocks;
use crate::model::tables::audit_entries::Column;
use crate::model::text::{clip, storable};
use crate::model::time::Time;
use crate::model::tools::SEPARATOR;
use crate::people::accounts;
use crate::{ErrorKind, Result, agents};

#[derive(Clone, Debug, Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Filter {
    /// An action such as `tool.called`, or a family such as `tool`.
    pub action: Option<String>,
    #[param(inline)]
    pub outcome: Option<Outcome>,
    /// An id, an agent's name or a person's email.
    pub actor: Option<String>,
    /// A person's id or email.
    pub on_behalf_of: Option<String>,
    /// A person's id or email, for what they did and what was done for them.
    pub person: Option<String>,
    pub tool: Option<String>,
    /// Calls of its tools, and changes to it.
    pub connection: Option<String>,
    /// Text that occurs in what a tool call was about: a path, a command or its arguments. It is searched like `q`.
    pub target: Option<String>,
    /// Only edits, and tool calls that may have changed something.
    #[serde(default)]
    pub changes: bool,
    /// Only the entries of delegated runs.
    #[serde(default)]
    pub delegated: bool,
    #[param(inline)]
    pub run_id: Option<RunId>,
    #[param(inline)]
    pub parent_run_id: Option<RunId>,
    /// From this time on.
    #[param(inline)]
    pub since: Option<Time>,
    /// Before this time.
    #[param(inline)]
    pub until: Option<Time>,
    /// Text that occurs in the entry. A page searches at most 65,536 entries, so follow `next_cursor` even if it is empty.
    pub q: Option<String>,
    #[serde(skip)]
    #[param(ignore)]
    pub words: Option<Words>,
}

#[derive(Default)]
pub(crate) struct Conditions {
    entries: Vec<Expr>,
    blocks: Vec<Expr>,
    /// There is text to look for, which no index helps with.
    pub is_search: bool,
}

impl Filter {
    pub(super) async fn conditions(&self, grant: &Grant) -> Result<Conditions> {
        let typed = |text: &Option<String>| {
            text.as_deref()
                .map(|text| storable(clip(text.trim(), 400)))
                .filter(|text| !text.is_empty())
        };
        let mut wanted = Conditions::default();
        if let Some(action) = typed(&self.action) {
            wanted.entries.push(
                Column::Action
                    .eq(&action)
                    .or(Column::Action.like(like("", &action, ".%"))),
            );
            wanted.occurs(Column::Action, &action);
        }
        self.outcome
            .into_iter()
            .for_each(|outcome| wanted.equals(Column::Outcome, outcome));
        typed(&self.tool)
            .into_iter()
            .for_each(|tool| wanted.equals(Column::Tool, tool));
        if let Some(name) = typed(&self.connection) {
            wanted.concerns_connection(&name);
        }
        if let Some(target) = typed(&self.target) {
            wanted.entries.push(occurs_in(Column::Target, &target));
            wanted.is_search = true;
        }
        wanted.entries.extend(self.changes.then(is_change));
        wanted
            .entries
            .extend(self.delegated.then(|| Column::ParentRunId.is_not_null()));
        wanted.is_search |= self.changes || self.delegated;
        for (column, who) in [
            (Column::ActorId, &self.actor),
            (Column::OnBehalfOf, &self.on_behalf_of),
        ] {
            if let Some(who) = typed(who) {
                wanted.equals(column, id_of(grant, &who).await?);
            }
        }
        if let Some(who) = typed(&self.person) {
            wanted.concerns_person(id_of(grant, &who).await?);
        }
        wanted
            .entries
            .extend(self.run_id.map(|run| Column::RunId.eq(run)));
        wanted
            .entries
            .extend(self.parent_run_id.map(|run| Column::ParentRunId.eq(run)));
        wanted
            .entries
            .extend(self.since.map(|time| Column::Time.gte(time)));
        wanted.blocks.extend(
            self.since
                .map(|time| audit_blocks::Column::Latest.gte(time)),
        );
        wanted
            .entries
            .extend(self.until.map(|time| Column::Time.lt(time)));
        wanted.blocks.extend(
            self.until
                .map(|time| audit_blocks::Column::Earliest.lt(time)),
        );
        if let Some(text) = typed(&self.q) {
            // An entry names a person by id alone.
            let person = if text.contains('@') {
                Some(id_of(grant, &text).await?)
            } else {
                None
            };
            wanted.entries.push(mentions(
                grant.db(),
                &person
                    .filter(|id| !id.is_max())
                    .map_or(text, |id| id.to_string()),
            ));
            wanted.is_search = true;
        }
        if let Some(words) = &self.words {
            wanted.entries.push(words.condition(grant).await?.into());
            wanted.is_search = true;
        }
        // A run's entries have an index of their own.
        if self.run_id.or(self.parent_run_id).is_some() {
            (wanted.blocks, wanted.is_search) = (Vec::new(), false);
        }
        Ok(wanted)
    }
}

impl Conditions {
    fn equals(&mut self, column: Column, value: impl Into<Value> + std::fmt::Display) {
        self.occurs(column, &value);
        self.entries.push(column.eq(value));
    }

    fn occurs(&mut self, column: Column, value: impl std::fmt::Display) {
        self.blocks.push(in_block(column, value));
    }

    fn concerns_person(&mut self, id: Uuid) {
        let (actor, beneficiary) = (Column::ActorId, Column::OnBehalfOf);
        self.entries.push(actor.eq(id).or(beneficiary.eq(id)));
        self.blocks
            .push(in_block(actor, id).or(in_block(beneficiary, id)));
    }

    fn concerns_connection(&mut self, name: &str) {
        let prefix = format!("{name}{SEPARATOR}");
        let is_call = Column::Tool.like(like("", &prefix, "%"));
        let names_it = Column::Entry.like(like("%", &format!(r#""name":"{name}""#), "%"));
        self.entries
            .push(is_call.or(Column::Action.starts_with("connection.").and(names_it)));
        self.blocks
            .push(in_block(Column::Tool, prefix).or(in_block(Column::Action, "connection.")));
    }

    pub fn on_entries(&self) -> Condition {
        self.entries
            .iter()
            .cloned()
            .fold(Condition::all(), Condition::add)
    }

    /// `None` if any block may hold a match.
    pub fn on_blocks(&self) -> Option<Condition> {
        (!self.blocks.is_empty()).then(|| {
            self.blocks
                .iter()
                .cloned()
                .fold(Condition::all(), Condition::add)
        })
    }
}

/// The id that an id, an agent's name or a person's email stands for. One that names nobody gets an id that nobody has.
async fn id_of(grant: &Grant, who: &str) -> Result<Uuid> {
    if let Ok(id) = who.parse() {
        return Ok(id);
    }
    let found = match who.contains('@') {
        true => accounts::existing(grant.db(), who)
            .await
            .map(|user| user.id.0),
        false => agents::find(grant.db(), grant.team(), &who.to_lowercase())
            .await
            .map(|agent| agent.id.0),
    };
    found.or_else(|error| {
        if error.kind == ErrorKind::NotFound {
            Ok(Uuid::max())
        } else {
            Err(error)
        }
    })
}

/// It also finds values that merely begin so, which costs a look at a block and misses none.
fn in_block(column: Column, value: impl std::fmt::Display) -> Expr {
    audit_blocks::Column::Facets.like(like("%", &facet(column, value), "%"))
}

pub(super) fn is_change() -> Expr {
    // Inside a text these quotes would be escaped, so only the field itself matches.
    let writes = Column::Entry.contains(r#""writes":true"#);
    let is_call = Column::Action.eq(EventKind::ToolCalled.as_str());
    Column::Action
        .is_in(EventKind::edits())
        .or(is_call.and(writes))
}
