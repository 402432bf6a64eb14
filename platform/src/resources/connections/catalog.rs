//! A connection's tools. A definition goes into models' prompts, so one that changes waits until an admin has read it.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use utoipa::ToSchema;

use super::connections::Model;
use super::{Connection, Reach};
use crate::kernel::access::{Action, Grant};
use crate::kernel::commit::Commit;
use crate::kernel::keys;
use crate::kernel::permit::ToolPermit;
use crate::model::audit::Event;
use crate::model::text;
use crate::{Access, Error, Result};

const MAX_TOOLS: usize = 500;
const MAX_DEFINITION_BYTES: usize = 64 * 1024;
const METHODS: [&str; 6] = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Definition {
    pub description: String,
    /// A JSON Schema.
    #[schema(value_type = Object)]
    pub parameters: Value,
    pub digest: String,
}

impl Definition {
    pub fn new(description: String, parameters: Value) -> Self {
        let canonical =
            serde_json_canonicalizer::to_vec(&(&description, &parameters)).unwrap_or_default();
        Self {
            digest: keys::sha256(&canonical),
            description,
            parameters,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ConnectionTool {
    pub name: String,
    #[serde(flatten)]
    pub definition: Definition,
    /// An admin's word, never the server's.
    pub read_only: bool,
    /// What the server says of it now, if that differs. No agent has the tool until an admin accepts this.
    pub changed: Option<Definition>,
    /// The connection no longer offers it.
    pub gone: bool,
}

/// What an MCP server offers.
pub struct Listing {
    pub tools: Vec<(String, Definition)>,
    /// It speaks a revision that begins with `initialize`.
    pub shakes_hands: bool,
}

impl Listing {
    pub(super) fn fault(&self) -> Option<String> {
        let is_unfit = |(name, definition): &&(String, Definition)| {
            let bytes = definition.description.len() + definition.parameters.to_string().len();
            !(1..=128).contains(&name.len())
                || name.contains(char::is_control)
                || bytes > MAX_DEFINITION_BYTES
        };
        if self.tools.len() > MAX_TOOLS {
            return Some(format!("It offers more than {MAX_TOOLS} tools."));
        }
        let (name, _) = self.tools.iter().find(is_unfit)?;
        Some(format!(
            "Its tool {:?} has a bad name, or a definition over 64 KiB.",
            text::clip(name, 80)
        ))
    }
}

pub async fn begin_listing(access: &Access, name: &str) -> Result<Reach> {
    let grant = access.on_team(Action::ManageTeam)?;
    Reach::new(
        grant.platform(),
        super::find(grant.db(), grant.team(), name).await?,
    )
}

/// Takes in the tools that a server offered, or why it offered none.
pub async fn record_listing(
    access: &Access,
    name: &str,
    listing: Result<Listing, String>,
) -> Result<Connection> {
    let grant = access.on_team(Action::ManageTeam)?;
    let mut commit = Commit::begin(&grant).await?;
    let mut row = super::find(&commit, grant.team(), name).await?;
    match listing.and_then(|listing| listing.fault().map_or(Ok(listing), Err)) {
        Ok(listing) => {
            (row.error, row.shakes_hands) = (None, listing.shakes_hands);
            merge(&mut row.tools.0, listing.tools);
        }
        Err(why) => row.error = Some(text::headline(&why, 500)),
    }
    let changed: Vec<_> = row
        .tools
        .0
        .iter()
        .filter(|tool| tool.changed.is_some())
        .map(|tool| tool.name.as_str())
        .collect();
    let event = Event::ConnectionListed {
        name: &row.name,
        tools: row.tools.0.len(),
        changed,
        error: row.error.as_deref(),
    };
    save(&mut commit, &grant, event, row.clone()).await?;
    commit.finish_if_recorded().await?;
    Ok(row.into())
}

/// A tool that is gone stays in the list, so that it can't come back as a new one under its old grants.
fn merge(known: &mut Vec<ConnectionTool>, offered: Vec<(String, Definition)>) {
    known.iter_mut().for_each(|tool| tool.gone = true);
    for (name, definition) in offered {
        match known.iter_mut().find(|tool| tool.name == name) {
            Some(tool) => {
                (tool.gone, tool.changed) = (
                    false,
                    Some(definition).filter(|new| new.digest != tool.definition.digest),
                )
            }
            None => known.push(ConnectionTool {
                name,
                definition,
                read_only: false,
                changed: None,
                gone: false,
            }),
        }
    }
}

impl ToolPermit {
    /// Holds back a tool that a call found to have changed.
    pub async fn report_change(
        &self,
        connection: &str,
        tool: &str,
        definition: Definition,
    ) -> Result<()> {
        let listing = Listing {
            tools: vec![(tool.to_owned(), definition.clone())],
            shakes_hands: false,
        };
        if let Some(fault) = listing.fault() {
            return Err(Error::conflict("tool_changed", fault));
        }
        let mut commit = self.begin().await?;
        let mut row = super::find(&commit, self.grant.team(), connection).await?;
        let known = row
            .tools
            .0
            .iter_mut()
            .find(|known| known.name == tool && known.definition != definition);
        let Some(known) = known else { return Ok(()) };
        known.changed = Some(definition.clone());
        let event = Event::ConnectionToolChanged {
            name: connection,
            tool,
            digest: &definition.digest,
        };
        save(
            &mut commit,
            &self.grant.within(self.grant.team()),
            event,
            row,
        )
        .await?;
        commit.finish_if_recorded().await
    }
}

#[derive(Clone, Debug, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ToolReview {
    pub read_only: Option<bool>,
    /// The digest of the changed definition that was read. The tool then counts as writing unless `read_only` is given.
    pub accept: Option<String>,
}

pub async fn review(
    access: &Access,
    connection: &str,
    tool: &str,
    review: ToolReview,
) -> Result<Connection> {
    let grant = access.on_team(Action::ManageTeam)?;
    let mut commit = Commit::begin(&grant).await?;
    let mut row = super::find(&commit, grant.team(), connection).await?;
    let known = row
        .tools
        .0
        .iter_mut()
        .find(|known| known.name == tool)
        .ok_or_else(|| Error::not_found("tool", tool))?;
    if let Some(digest) = &review.accept {
        let stale = || {
            Error::conflict(
                "stale_version",
                "That is not the definition that waits. Read it again.",
            )
        };
        known.definition = known
            .changed
            .take()
            .filter(|changed| changed.digest == *digest)
            .ok_or_else(stale)?;
        known.read_only = false;
    }
    known.read_only = review.read_only.unwrap_or(known.read_only);
    let known = known.clone();
    let event = Event::ConnectionToolReviewed {
        name: connection,
        tool,
        read_only: known.read_only,
        digest: &known.definition.digest,
    };
    save(&mut commit, &grant, event, row.clone()).await?;
    commit.finish_if_recorded().await?;
    Ok(row.into())
}

async fn save(commit: &mut Commit, grant: &Grant, event: Event<'_>, row: Model) -> Result<()> {
    commit.record(grant, event);
    commit.revise(grant.team())?;
    commit.save(row).await
}

/// An HTTP API has a tool for each method that it may be called with.
pub(super) fn allow_methods(
    tools: &mut Vec<ConnectionTool>,
    methods: Option<&[String]>,
    base: &str,
    about: &str,
) -> Result<()> {
    let wanted = methods.map_or(vec!["GET".to_owned()], |typed| {
        typed.iter().map(|one| one.trim().to_uppercase()).collect()
    });
    if wanted.is_empty()
        || wanted
            .iter()
            .any(|method| !METHODS.contains(&method.as_str()))
    {
        return Err(Error::invalid(
            "methods",
            format!("Choose one or more of {}.", METHODS.join(", ")),
        ));
    }
    tools.iter_mut().for_each(|tool| tool.gone = true);
    for method in METHODS
        .into_iter()
        .filter(|method| wanted.iter().any(|wanted| wanted == method))
    {
        let name = method.to_lowercase();
        let is_safe = matches!(method, "GET" | "HEAD");
        let mut properties = json!({
            "path": {"type": "string", "description": "Under the base URL, without a query."},
            "query": {"type": "object", "description": "Names and values."},
        });
        if !is_safe {
            properties["body"] = json!({"description": "JSON, or a string that is sent as it is."});
            properties["content_type"] =
                json!({"type": "string", "description": "application/json unless given."});
        }
        let parameters = json!({"type": "object", "properties": properties, "required": ["path"]});
        let definition = Definition::new(
            format!("Sends {method} to the API at {base}. {about}")
                .trim()
                .to_owned(),
            parameters,
        );
        match tools.iter_mut().find(|tool| tool.name == name) {
            Some(tool) => (tool.gone, tool.definition) = (false, definition),
            None => tools.push(ConnectionTool {
                name,
                definition,
                read_only: is_safe,
                changed: None,
                gone: false,
            }),
        }
    }
    Ok(())
}
