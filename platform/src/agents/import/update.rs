//! Importing a file over the subagent that has its name. What the file does not mention stays as it is.

use serde::Serialize;
use serde_json::Value;
use utoipa::ToSchema;

use crate::Result;
use crate::agents::creation::NewAgent;
use crate::agents::settings::{self, AgentChange, settings};
use crate::agents::workspace;
use crate::agents::{links, parts};
use crate::kernel::access::{Grant, agent_row};
use crate::kernel::commit::Commit;
use crate::model::agents::{Agent, LimitsChange};
use crate::model::columns::AsJson;
use crate::model::patch::Patch;
use crate::model::tables::agents;

/// One thing that an import changes.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Difference {
    /// A setting, a file, `capability` or `examples`.
    pub part: String,
    pub before: String,
    pub after: String,
}

/// Gives the subagent as it then is, and all that changed in it and in its link to `parent`.
pub(super) async fn apply(
    commit: &mut Commit,
    grant: &Grant,
    agent: &Agent,
    parent: Option<&Agent>,
    new: NewAgent,
) -> Result<(Agent, Vec<Difference>)> {
    let grant = grant.about(agent.id);
    let mut differences = Vec::new();
    let mut compare = |part: &str, before: &str, after: &str| {
        let differs = before != after;
        differences.extend(differs.then(|| Difference {
            part: part.to_owned(),
            before: before.to_owned(),
            after: after.to_owned(),
        }));
        differs
    };

    let before = settings(&agent_row(commit, grant.team(), &agent.name).await?);
    settings::amend(commit, &grant, &agent.name, change(agent, &new)).await?;
    let row = agent_row(commit, grant.team(), &agent.name).await?;
    for (name, after) in &settings(&row) {
        compare(name, &in_words(&before[name]), &in_words(after));
    }

    for (file, content) in new.files {
        let present = workspace::revision(commit, &grant, file, None).await?;
        if compare(file.title(), &present.content, &content) {
            workspace::overwrite(commit, &grant, file, content).await?;
        }
    }

    let link = match parent {
        Some(parent) => links::between(commit, parent, agent).await?,
        None => None,
    };
    let (old_capability, old_examples) = match (link, parent) {
        (Some(link), _) => (link.capability, link.examples.0),
        (None, Some(_)) => Default::default(),
        (None, None) => (
            agent.proposed_capability.clone().unwrap_or_default(),
            agent.proposed_examples.clone(),
        ),
    };
    let capability = new.proposed_capability.unwrap_or_default();
    let mut examples = old_examples.clone();
    examples.extend(
        new.proposed_examples
            .into_iter()
            .filter(|example| !old_examples.contains(example)),
    );
    examples.truncate(links::MAX_EXAMPLES);
    let has_new_capability = compare("capability", &old_capability, &capability);
    let has_new_examples = compare("examples", &old_examples.join("\n"), &examples.join("\n"));
    let mut row = row;
    match parent {
        _ if !has_new_capability && !has_new_examples => {}
        Some(parent) => {
            let terms = links::LinkTerms {
                capability,
                examples: Some(examples),
                ..Default::default()
            };
            links::join(commit, &grant, parent, agent, terms).await?;
        }
        None => {
            row = agents::Model {
                proposed_capability: Some(capability),
                proposed_examples: AsJson(examples),
                ..row
            };
            commit.save(row.clone()).await?;
        }
    }
    Ok((row.into(), differences))
}

/// An approval that an admin has asked for is never taken away.
fn change(agent: &Agent, new: &NewAgent) -> AgentChange {
    fn if_given<T>(value: Option<T>) -> Patch<T> {
        value.map_or(Patch::Keep, Patch::Set)
    }
    let limits = new.limits.clone().unwrap_or_default();
    let ask_before = [
        agent.limits.ask_before.clone(),
        limits.ask_before.over(None).unwrap_or_default(),
    ]
    .concat();
    AgentChange {
        title: new.title.clone(),
        profile: new.profile,
        provider: if_given(new.provider.clone()),
        model: if_given(new.model.clone()),
        tools: if_given(new.tools.clone()),
        skills: new.skills.clone(),
        limits: Some(LimitsChange {
            max_steps: if_given(limits.max_steps.over(None)),
            ask_before: Patch::Set(ask_before),
            ..LimitsChange::default()
        }),
        ..AgentChange::default()
    }
}

fn in_words(value: &Value) -> String {
    match value {
        Value::Null => "(the default)".to_owned(),
        other => parts::as_text(other),
    }
}
