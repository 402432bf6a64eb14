//! Making a subagent from an agent file of Claude Code, Copilot or OpenCode. Nothing in a file is ever run.

mod description;

mod tools;
mod update;

use std::collections::HashSet;

use sea_orm::{ColumnTrait, QueryFilter};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
pub use update::Difference;
use utoipa::{IntoParams, ToSchema};

use self::description::Description;
use crate::agents::creation::{self, NewAgent, RESERVED_NAMES};
use crate::agents::links::{self, LinkTerms};
use crate::agents::{agent, workspace};
use crate::kernel::access::{Action, Grant};
use crate::kernel::commit::Commit;
use crate::model::agents::{Agent, Kind, LimitsChange, Profile, State};
use crate::model::audit::Event;
use crate::model::files::FileName;
use crate::model::text::{self, Name};
use crate::model::{front_matter, tables};
use crate::people::teams::MAX_TITLE_CHARS;
use crate::resources::{prices, providers, skills};
use crate::{Access, Error, Result};

/// Keys that mean something here, or that only change how another tool looks.
const UNDERSTOOD: &str = "name description model color mode permissionmode maxturns steps maxsteps";

#[derive(Clone, Debug, Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct ImportOptions {
    /// The parent to link it to. Without one, its capability is kept as a proposal.
    pub parent: Option<String>,
    /// Names the subagent if the file does not.
    #[serde(default)]
    pub filename: String,
    /// Answers the same, and saves nothing.
    #[serde(default)]
    pub preview: bool,
    /// Changes the subagent that has the file's name, if there is one. Without it, such a file is refused.
    #[serde(default)]
    pub update: bool,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Imported {
    pub agent: Agent,
    pub capability: String,
    pub examples: Vec<String>,
    /// All that was changed, guessed or left out.
    pub warnings: Vec<String>,
    /// Present if the subagent was there already. It is empty if the file changes nothing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub changes: Option<Vec<Difference>>,
}

pub async fn one(access: &Access, options: ImportOptions, content: &[u8]) -> Result<Imported> {
    let mut outcomes = many(access, &options, [(options.filename.as_str(), content)]).await?;
    outcomes
        .pop()
        .ok_or_else(|| Error::internal("a file had no outcome"))?
}

/// Each file is imported or refused by itself. A preview does the same work and takes it back.
pub async fn many<'a>(
    access: &Access,
    options: &ImportOptions,
    files: impl IntoIterator<Item = (&'a str, &'a [u8])>,
) -> Result<Vec<Result<Imported>>> {
    let grant = access.on_team(Action::ManageTeam)?;
    let mut commit = Commit::begin(&grant).await?;
    let mut linking = None;
    if let Some(name) = &options.parent {
        let parent = agent::find(&commit, grant.team(), name)
            .await
            .map_err(|error| error.on("parent"))?;
        links::must_be_parent(&parent)?;
        linking = Some(parent);
    }
    let mut outcomes = Vec::new();
    let mut names = HashSet::new();
    for (filename, content) in files {
        outcomes.push(match read(&commit, &grant, filename, content).await {
            Ok(draft) => {
                match draft.obstacle(options.update && names.insert(draft.new.name.clone())) {
                    None => Ok(draft.save(&mut commit, &grant, linking.as_ref()).await?),
                    Some(refusal) => Err(refusal),
                }
            }
            Err(error) if error.is_ours() => return Err(error),
            Err(refusal) => Err(refusal),
        });
    }
    if !options.preview {
        commit.finish_if_recorded().await?;
    }
    Ok(outcomes)
}

/// A file that has passed every check.
struct Draft {
    new: NewAgent,
    /// The agent that has its name already.
    namesake: Option<Agent>,
    description: Description,
    warnings: Vec<String>,
}

async fn read(commit: &Commit, grant: &Grant, filename: &str, content: &[u8]) -> Result<Draft> {
    let text = text::decode(content)?;
    let mut warnings = Vec::new();
    text::document("file", &text, workspace::MAX_BYTES)?;
    let (mut keys, body) = front_matter::split(&text, &mut warnings)?;
    let words = |keys: &Map<String, Value>, key: &str| match keys.get(key) {
        Some(Value::String(text)) => {
            Some(text::storable(text.trim())).filter(|text| !text.is_empty())
        }
        Some(Value::Null) | None => None,
        Some(other) => Some(other.to_string()),
    };
    let undescribed = || Error {
        code: "not_an_agent",
        ..Error::invalid(
            "file",
            "The front matter has no description, so this is not an agent file.",
        )
    };
    let whole = words(&keys, "description").ok_or_else(undescribed)?;
    let stem = filename.rsplit(['/', '\\']).next().unwrap_or_default();
    let stem = [".md", ".MD", ".agent", ".chatmode"]
        .iter()
        .fold(stem, |stem, ending| stem.trim_end_matches(ending));
    let title = text::headline(
        &words(&keys, "name").unwrap_or_else(|| stem.to_owned()),
        MAX_TITLE_CHARS,
    );
    let (name, namesake) = name_for(commit, grant, &title, &mut warnings).await?;

    let description = Description::read(&whole, &title, &mut warnings);
    let (tools, ask_before) = tools::read(&mut keys, &mut warnings);
    let turns = ["maxturns", "steps", "maxsteps"]
        .iter()
        .find_map(|key| words(&keys, key));
    let max_steps = turns
        .as_ref()
        .and_then(|turns| turns.parse().ok())
        .filter(|turns| (1..=10_000).contains(turns));
    if turns.is_some() && max_steps.is_none() {
        warnings.push(
            "The turn limit is not a number from 1 to 10,000, so the usual one holds.".to_owned(),
        );
    }
    let mut new = NewAgent {
        title: Some(title),
        profile: (words(&keys, "permissionmode").as_deref() == Some("plan"))
            .then_some(Profile::Plan),
        tools,
        limits: Some(LimitsChange {
            max_steps: max_steps.into(),
            ask_before: Some(ask_before).into(),
            ..LimitsChange::default()
        }),
        ..NewAgent::named(&name, Kind::Subagent)
    };
    if let Some(wanted) = words(&keys, "model").filter(|model| model != "inherit") {
        (new.provider, new.model) = known_model(commit, grant, &wanted).await?;
        if new.provider.is_none() && new.model.is_none() {
            warnings.push(format!(
                "The team has no model like {:?}, so it uses the default.",
                text::clip(&wanted, 80)
            ));
        }
    }
    if let Some(wanted) = keys.remove("skills") {
        new.skills = Some(known_skills(commit, grant, &wanted, &mut warnings).await?);
    }
    keys.retain(|key, _| !UNDERSTOOD.split(' ').any(|known| known == key));
    if keys.remove("hooks").is_some() {
        warnings.push("Its hooks are left out. Nothing from a file is run.".to_owned());
    }
    if !keys.is_empty() {
        let names = keys
            .keys()
            .map(String::as_str)
            .collect::<Vec<_>>()
            .join(", ");
        warnings.push(format!(
            "These settings have no match and are left out: {}.",
            text::headline(&names, 300)
        ));
    }
    new.files.extend(
        (!body.trim().is_empty())
            .then(|| (FileName::Soul, format!("{}\n", body.trim_matches('\n')))),
    );
    new.files.extend(
        description
            .in_full
            .clone()
            .map(|whole| (FileName::Vision, whole)),
    );
    new.files
        .iter()
        .try_for_each(|(_, content)| text::document("file", content, workspace::MAX_BYTES))?;
    new.proposed_capability = Some(description.capability.clone());
    new.proposed_examples.clone_from(&description.examples);
    Ok(Draft {
        new,
        namesake,
        description,
        warnings,
    })
}

/// Two titles that differ only in what a slug drops get two names. The same title again means the same agent.
async fn name_for(
    commit: &Commit,
    grant: &Grant,
    title: &str,
    warnings: &mut Vec<String>,
) -> Result<(String, Option<Agent>)> {
    let spelt = deunicode::deunicode(title)
        .to_lowercase()
        .replace('#', " sharp ")
        .replace("++", " plus plus ");
    let slug = text::slug(&spelt, Name::MAX_CHARS - 4);
    if slug.is_empty() {
        return Err(Error::invalid(
            "file",
            "Neither the front matter nor the file's name gives the agent a name.",
        ));
    }
    for number in 1..1000 {
        let name = if number == 1 {
            slug.clone()
        } else {
            format!("{slug}-{number}")
        };
        let holder = agent::of_team(grant.team())
            .filter(tables::agents::Column::Name.eq(&name))
            .one(commit)
            .await?;
        match holder {
            Some(agent) if agent.title.to_lowercase() == title.to_lowercase() || title == name => {
                return Ok((name, Some(agent.into())));
            }
            None if !RESERVED_NAMES.contains(&name.as_str()) => {
                warnings.extend(
                    (number > 1)
                        .then(|| format!("The name {slug} is taken, so this one is {name}.")),
                );
                return Ok((name, None));
            }
            _ => {}
        }
    }
    Err(Error::conflict(
        "name_taken",
        format!("Too many agents are named like {slug}."),
    ))
}

/// A provider whose default, or else a priced model, fits a name such as `sonnet` or `anthropic/claude-opus-5-6`.
async fn known_model(
    commit: &Commit,
    grant: &Grant,
    wanted: &str,
) -> Result<(Option<String>, Option<String>)> {
    // OpenCode writes a variant after the model, as in `gpt-5#high`.
    let wanted = wanted
        .split_once('#')
        .map_or(wanted, |(model, _)| model)
        .rsplit('/')
        .next()
        .unwrap_or_default()
        .to_lowercase()
        .replace([' ', '.'], "-");
    let fits = |model: &str| {
        !wanted.is_empty() && model.to_lowercase().replace('.', "-").contains(&wanted)
    };
    let all = providers::of_team(grant.team()).all(commit).await?;
    if let Some(provider) = all
        .into_iter()
        .find(|provider| fits(&provider.default_model))
    {
        return Ok((
            Some(provider.name.to_string()),
            Some(provider.default_model),
        ));
    }
    let priced = prices::of_team(grant.team()).all(commit).await?;
    Ok((
        None,
        priced
            .into_iter()
            .map(|price| price.model)
            .filter(|model| fits(model))
            .max(),
    ))
}

/// Those of the file's skills that the team has. A plugin's are written as `plugin:skill`.
async fn known_skills(
    commit: &Commit,
    grant: &Grant,
    wanted: &Value,
    warnings: &mut Vec<String>,
) -> Result<Vec<String>> {
    let listed = wanted
        .as_array()
        .map_or(std::slice::from_ref(wanted), Vec::as_slice);
    let names = listed
        .iter()
        .filter_map(Value::as_str)
        .flat_map(|names| names.split(','));
    let names =
        names.map(|name| text::slug(name.rsplit(':').next().unwrap_or_default(), Name::MAX_CHARS));
    let all = skills::all(commit, grant.team()).await?;
    let (known, unknown): (Vec<_>, Vec<_>) = names
        .filter(|name| !name.is_empty())
        .partition(|name| all.iter().any(|skill| *skill.name == **name));
    if !unknown.is_empty() {
        warnings.push(format!(
            "The team does not have these skills, so they are left out: {}.",
            text::headline(&unknown.join(", "), 300)
        ));
    }
    Ok(known)
}

impl Draft {
    fn obstacle(&self, may_update: bool) -> Option<Error> {
        let agent = self.namesake.as_ref()?;
        let why = match (agent.kind, agent.state) {
            _ if !may_update => "an import never overwrites one unasked",
            (Kind::Agent, _) => "it is a parent",
            (_, State::Archived) => "it is archived",
            _ => return None,
        };
        Some(Error::conflict(
            "name_taken",
            format!("There is already an agent named {}, and {why}.", agent.name),
        ))
    }

    async fn save(
        self,
        commit: &mut Commit,
        grant: &Grant,
        parent: Option<&Agent>,
    ) -> Result<Imported> {
        let Self {
            mut new,
            namesake,
            description,
            warnings,
        } = self;
        let Description {
            capability,
            examples,
            ..
        } = description;
        let (agent, changes) = match namesake {
            Some(present) => {
                let (agent, changes) = update::apply(commit, grant, &present, parent, new).await?;
                (agent, Some(changes))
            }
            None => {
                if parent.is_some() {
                    new.proposed_capability = None;
                    new.proposed_examples.clear();
                }
                (creation::establish(commit, grant, new).await?.agent, None)
            }
        };
        if changes.as_ref().is_none_or(|changes| !changes.is_empty()) {
            let event = Event::AgentImported {
                warnings: warnings.len(),
                update: changes.is_some(),
            };
            commit.record(&grant.about(agent.id), event);
        }
        if let Some(parent) = parent.filter(|_| changes.is_none()) {
            let terms = LinkTerms {
                capability: capability.clone(),
                examples: Some(examples.clone()),
                ..LinkTerms::default()
            };
            links::join(commit, grant, parent, &agent, terms).await?;
        }
        Ok(Imported {
            agent,
            capability,
            examples,
            warnings,
            changes,
        })
    }
}
