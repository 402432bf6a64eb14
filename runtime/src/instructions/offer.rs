//! `Task` and `TaskBatch` as one parent is offered them. Small models fill in every option that they are shown, so the
//! schemas hold only what can work with that parent's links. The options that are left out are still understood.

use std::collections::BTreeSet;

use delegant_platform::agents::links::Linked;
use delegant_platform::model::agents::{Delegation, State};
use delegant_platform::model::runs::Isolation;
use delegant_platform::model::tools::Tool;
use serde_json::{Map, Value, json};

use crate::model::ToolSpec;
use crate::tools;

/// In this order, because a model writes the question into the first text that it is asked for.
const SIMPLE: [&str; 4] = ["subagent_type", "prompt", "description", "files"];

pub struct Offer<'a> {
    pub links: &'a [Linked],
    /// The parent has been shown all its subagents.
    pub is_whole_roster: bool,
    pub has_sandbox: bool,
    pub has_files: bool,
    pub delegation: Delegation,
}

impl Offer<'_> {
    pub fn spec(&self, tool: Tool) -> ToolSpec {
        let usual = tools::spec(tool);
        match tool {
            Tool::Task => usual.taking(self.task(usual.parameters())),
            Tool::TaskBatch => usual.taking(self.batch(usual.parameters())),
            _ => usual.clone(),
        }
    }

    /// Whether a task can leave a patch.
    pub fn has_patches(&self) -> bool {
        self.isolations()
            .iter()
            .any(|isolation| matches!(isolation, Isolation::Worktree | Isolation::Remote))
    }

    fn active(&self) -> impl Iterator<Item = &Linked> {
        self.links
            .iter()
            .filter(|linked| linked.subagent.state == State::Active)
    }

    fn task(&self, mut schema: Value) -> Value {
        if let Some(options) = schema["properties"].as_object_mut() {
            self.narrow(options);
            let mut offered: Map<_, _> = SIMPLE
                .iter()
                .filter_map(|name| options.shift_remove_entry(*name))
                .collect();
            if self.delegation == Delegation::Full {
                offered.append(options);
            }
            *options = offered;
        }
        schema["required"] = json!(["subagent_type", "prompt"]);
        schema
    }

    fn batch(&self, mut schema: Value) -> Value {
        let stage = &mut schema["properties"]["stages"]["items"];
        stage["required"] = json!(["id", "subagent_type", "prompt"]);
        if let Some(options) = stage["properties"].as_object_mut() {
            self.narrow(options);
            options.shift_remove("resume");
            // `Task` has described them.
            let of_task = &tools::spec(Tool::Task).parameters["properties"];
            for (_, option) in options
                .iter_mut()
                .filter(|(name, _)| *name != "input_from" && of_task.get(name).is_some())
            {
                option
                    .as_object_mut()
                    .and_then(|option| option.shift_remove("description"));
            }
        }
        schema
    }

    fn narrow(&self, options: &mut Map<String, Value>) {
        let names: Vec<_> = self.active().map(|linked| &linked.subagent.name).collect();
        if self.is_whole_roster && !names.is_empty() {
            options["subagent_type"]["enum"] = json!(names);
        }
        options["tools"]["minItems"] = json!(1);
        if !self.has_files {
            options.shift_remove("files");
        }

        let models: BTreeSet<_> = self
            .active()
            .flat_map(|linked| &linked.subagent.task_models)
            .collect();
        if models.is_empty() {
            options.shift_remove("model");
        } else if self.is_whole_roster {
            options["model"]["enum"] = json!(models);
        }

        let isolations = self.isolations();
        if isolations.len() < 2 {
            options.shift_remove("isolation");
        } else {
            let meanings: Vec<_> = isolations
                .iter()
                .map(|isolation| meaning(*isolation))
                .collect();
            let description = format!("Its directory. {}", meanings.join(" "));
            options["isolation"] =
                json!({"type": "string", "enum": isolations, "description": description});
        }
    }

    fn isolations(&self) -> Vec<Isolation> {
        let works_for = |isolation: Isolation, Linked { link, subagent }: &Linked| {
            let has_directory = subagent.tools().iter().any(|tool| tool.is_sandboxed());
            match isolation {
                Isolation::Fork => true,
                Isolation::Worktree => {
                    self.has_sandbox && has_directory && !subagent.profile.is_read_only()
                }
                Isolation::Shared => self.has_sandbox && has_directory && link.shares_directory,
                Isolation::Remote => link.node_label.is_some(),
            }
        };
        let all = [
            Isolation::Fork,
            Isolation::Worktree,
            Isolation::Shared,
            Isolation::Remote,
        ];
        all.into_iter()
            .filter(|isolation| self.active().any(|linked| works_for(*isolation, linked)))
            .collect()
    }
}

fn meaning(isolation: Isolation) -> &'static str {
    match isolation {
        Isolation::Fork => "fork (the default): a copy of yours, whose edits are discarded.",
        Isolation::Worktree => "worktree: a copy whose edits come back as a patch.",
        Isolation::Shared => "shared: yours, if its roster line says so.",
        Isolation::Remote => "remote: a clone on another machine, if its roster line says so.",
    }
}
