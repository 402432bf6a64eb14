//! A team's own policies. They can only forbid, and are asked after the built-in ones have allowed a call.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use cedar_policy::{
    Context, Effect, Entities, Entity, EntityUid, PolicyId, PolicySet, Request,
    RestrictedExpression, Schema, ValidationMode, Validator,
};
use serde_json::Value;

use crate::Fault;
use crate::facts::{Attribute, Type, flag, reference};

pub const TEAM_SCHEMA: &str = include_str!("../cedar/team.cedarschema");

/// Cedar's parser recurses at each of these and has no limit of its own.
const MAX_OPENINGS: usize = 100;
const PARSER_STACK_BYTES: usize = 64 << 20;

#[derive(Clone, Copy)]
pub struct Party<'a> {
    pub name: &'a str,
    pub subagent: bool,
    pub profile: &'a str,
}

/// Who is acting, and for whom.
#[derive(Clone, Copy)]
pub struct Occasion<'a> {
    pub agent: Party<'a>,
    pub parent: Option<Party<'a>>,
    /// An email and a role.
    pub person: Option<(&'a str, &'a str)>,
    /// A schedule, a heartbeat or a webhook started the run.
    pub unattended: bool,
}

pub enum Attempt<'a> {
    UseTool {
        name: &'a str,
        writes: bool,
        connection: &'a str,
        arguments: &'a Value,
    },
    Delegate(Party<'a>),
}

/// The policy that forbade a call, and what to tell whoever made it.
#[derive(Debug)]
pub struct Prohibition {
    pub policy: String,
    pub message: String,
}

#[derive(Default)]
pub struct Names {
    pub tools: std::collections::BTreeSet<String>,
    pub agents: std::collections::BTreeSet<String>,
}

#[derive(Default)]
pub struct TeamPolicies {
    set: PolicySet,
    /// One that can't be read forbids everything.
    unreadable: Option<String>,
}

impl TeamPolicies {
    /// From names and sources.
    pub fn new<'a>(policies: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        let mut all = Self::default();
        for (name, source) in policies {
            if all.add(name, source).is_err() {
                all.unreadable = Some(name.to_owned());
            }
        }
        all
    }

    /// Says what is wrong with a source, if anything is.
    pub fn validate(source: &str) -> Result<(), String> {
        Self::default()
            .add("", source)
            .map_err(|fault| fault.to_string())
    }

    /// The tools and the agents that a valid source names.
    pub fn names_in(source: &str) -> Names {
        let mut all = Self::default();
        let mut names = Names::default();
        // A source that can't be read names nothing.
        all.add("", source).ok();
        for entity in all
            .set
            .policies()
            .flat_map(|policy| policy.entity_literals())
        {
            let name = entity.id().unescaped().to_owned();
            match entity.type_name().basename() {
                "Tool" => names.tools.insert(name),
                "Agent" => names.agents.insert(name),
                _ => false,
            };
        }
        names
    }

    pub fn is_empty(&self) -> bool {
        self.set.is_empty() && self.unreadable.is_none()
    }

    fn add(&mut self, name: &str, source: &str) -> Result<(), Fault> {
        let ifs = source
            .split(|c: char| !c.is_ascii_alphabetic())
            .filter(|word| *word == "if")
            .count();
        if source.matches(['(', '[', '{']).count() + ifs > MAX_OPENINGS {
            return Err(format!(
                "it has more than {MAX_OPENINGS} opening brackets and ifs; split it"
            )
            .into());
        }
        for (number, policy) in stacker::grow(PARSER_STACK_BYTES, || checked(source))?
            .policies()
            .enumerate()
        {
            self.set
                .add(policy.new_id(PolicyId::new(format!("{name} {number}"))))?;
        }
        Ok(())
    }

    pub fn check(&self, occasion: &Occasion<'_>, attempt: &Attempt<'_>) -> Result<(), Prohibition> {
        let failed = |policy: &str, why: &dyn std::fmt::Display| Prohibition {
            policy: policy.to_owned(),
            message: format!("Denied, because the team policy {policy:?} failed: {why}"),
        };
        if let Some(name) = &self.unreadable {
            return Err(failed(name, &"it can't be read"));
        }
        let (request, entities) =
            describe(occasion, attempt).map_err(|fault| failed("", &fault))?;
        let response =
            cedar_policy::Authorizer::new().is_authorized(&request, &self.set, &entities);
        if let Some(cedar_policy::AuthorizationError::PolicyEvaluationError(error)) =
            response.diagnostics().errors().next()
        {
            return Err(failed(name_of(error.policy_id()), error.inner()));
        }
        // Nothing here permits, so the reasons are exactly the policies that forbid.
        let Some(id) = response
            .diagnostics()
            .reason()
            .min_by_key(|id| id.to_string())
        else {
            return Ok(());
        };
        let policy = name_of(id).to_owned();
        let reason = self.set.annotation(id, "reason").unwrap_or_default();
        Err(Prohibition {
            message: format!("Denied by the team policy {policy:?}. {reason}")
                .trim()
                .to_owned(),
            policy,
        })
    }
}

fn name_of(id: &PolicyId) -> &str {
    AsRef::<str>::as_ref(id)
        .split(' ')
        .next()
        .unwrap_or_default()
}

fn checked(source: &str) -> Result<PolicySet, Fault> {
    static VALIDATOR: LazyLock<Validator> = LazyLock::new(|| {
        Validator::new(
            Schema::from_cedarschema_str(TEAM_SCHEMA)
                .expect("the schema is part of the program")
                .0,
        )
    });
    let set: PolicySet = source.parse()?;
    if set.templates().next().is_some() {
        return Err("a template with ?principal or ?resource can't be used here".into());
    }
    if set.is_empty()
        || set
            .policies()
            .any(|policy| policy.effect() != Effect::Forbid)
    {
        return Err("a team policy holds one or more `forbid` statements, and no `permit`".into());
    }
    let result = VALIDATOR.validate(&set, ValidationMode::Strict);
    let fault = result.validation_errors().next().map(ToString::to_string);
    fault.map_or(Ok(set), |fault| Err(fault.into()))
}

fn text(name: &str, value: &str) -> Attribute {
    (
        name.to_owned(),
        RestrictedExpression::new_string(value.to_owned()),
    )
}

fn describe(occasion: &Occasion<'_>, attempt: &Attempt<'_>) -> Result<(Request, Entities), Fault> {
    let mut entities = BTreeMap::new();
    let mut add = |uid: EntityUid, attributes: Vec<Attribute>, tags: Vec<Attribute>| {
        entities.insert(
            uid.clone(),
            Entity::new_with_tags(uid.clone(), attributes, [], tags)?,
        );
        Ok::<_, Fault>(uid)
    };
    let traits = |party: Party<'_>| {
        vec![
            flag("subagent", party.subagent),
            text("profile", party.profile),
        ]
    };
    let principal = add(
        Type::Agent.uid(occasion.agent.name),
        traits(occasion.agent),
        vec![],
    )?;
    let mut context = vec![flag("unattended", occasion.unattended)];
    if let Some((email, role)) = occasion.person {
        let person = RestrictedExpression::new_record([text("email", email), text("role", role)])?;
        context.push(("person".to_owned(), person));
    }
    if let Some(parent) = occasion.parent {
        context.push(reference(
            "parent",
            add(Type::Agent.uid(parent.name), traits(parent), vec![])?,
        ));
    }
    let (action, resource) = match *attempt {
        Attempt::Delegate(subagent) => (
            "delegate",
            add(Type::Agent.uid(subagent.name), traits(subagent), vec![])?,
        ),
        Attempt::UseTool {
            name,
            writes,
            connection,
            arguments,
        } => {
            let mut tags = BTreeMap::new();
            flatten("", arguments, &mut tags)?;
            let tags = tags.iter().map(|(path, value)| text(path, value)).collect();
            context.push(reference(
                "arguments",
                add(Type::Arguments.uid("arguments"), vec![], tags)?,
            ));
            context.push(text("argumentsJson", &arguments.to_string()));
            (
                "useTool",
                add(
                    Type::Tool.uid(name),
                    vec![flag("writes", writes), text("connection", connection)],
                    vec![],
                )?,
            )
        }
    };
    let request = Request::new(
        principal,
        Type::Action.uid(action),
        resource,
        Context::from_pairs(context)?,
        None,
    )?;
    Ok((
        request,
        Entities::from_entities(entities.into_values(), None)?,
    ))
}

/// A name with a dot in it could stand in for a nested value, so two values under one path are an error.
fn flatten(path: &str, value: &Value, tags: &mut BTreeMap<String, String>) -> Result<(), Fault> {
    let text = match value {
        Value::Null => return Ok(()),
        Value::Object(members) => {
            let prefix = if path.is_empty() {
                String::new()
            } else {
                format!("{path}.")
            };
            return members
                .iter()
                .try_for_each(|(name, member)| flatten(&format!("{prefix}{name}"), member, tags));
        }
        Value::String(text) => text.clone(),
        other => other.to_string(),
    };
    if path.len() > 1024 || tags.insert(path.to_owned(), text).is_some() {
        return Err("the arguments' names are too long, or name one value twice".into());
    }
    Ok(())
}
