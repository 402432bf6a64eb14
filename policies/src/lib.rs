//! The one authorizer: Cedar's schema, the built-in policies, and the proof that a decision was made.

mod facts;
pub mod team;

use cedar_policy::{
    Decision, Entities, PolicyId, PolicySet, Request, Schema, ValidationMode, Validator,
};
pub use facts::{Action, AgentFacts, Principal, Resource};
use quick_cache::sync::Cache;

const SCHEMA: &str = include_str!("../cedar/schema.cedarschema");
const BUILT_IN: &str = concat!(
    include_str!("../cedar/promises.cedar"),
    include_str!("../cedar/people.cedar"),
    include_str!("../cedar/agents.cedar"),
);

const MOST_REMEMBERED: usize = 4096;

type Question = (Principal, Action, (Resource<'static>, String));
type Fault = Box<dyn std::error::Error + Send + Sync>;

/// Proof that the authorizer allowed a request. Nothing else can construct one.
#[derive(Clone, Debug)]
pub struct Permit(());

#[derive(Debug)]
pub struct Denial {
    /// The words of the policy that forbade it, or `None` when it is merely that nothing permits it.
    pub reason: Option<String>,
}

pub struct Authorizer {
    policies: PolicySet,
    /// The policies never change and a question holds every fact that they see, so an answer can't go stale.
    allowed: Cache<Question, ()>,
}

impl Authorizer {
    /// They are part of the program, so it is the tests that check them against the schema.
    pub fn built_in() -> Result<Self, Fault> {
        let authorizer = Self::unchecked(BUILT_IN)?;
        if cfg!(debug_assertions) {
            let (schema, _warnings) = Schema::from_cedarschema_str(SCHEMA)?;
            let checked =
                Validator::new(schema).validate(&authorizer.policies, ValidationMode::Strict);
            checked
                .validation_errors()
                .next()
                .map_or(Ok(()), |error| Err(error.to_string()))?;
        }
        Ok(authorizer)
    }

    /// Policies that were not validated against the schema, and so may fail while deciding.
    pub fn unchecked(source: &str) -> Result<Self, Fault> {
        Ok(Self {
            policies: source.parse()?,
            allowed: Cache::new(MOST_REMEMBERED),
        })
    }

    pub fn decide(
        &self,
        principal: &Principal,
        action: Action,
        resource: &Resource<'_>,
    ) -> Result<Permit, Denial> {
        let question = (*principal, action, resource.owned());
        if self.allowed.get(&question).is_none() {
            self.evaluate(principal, action, resource)?;
            self.allowed.insert(question, ());
        }
        Ok(Permit(()))
    }

    fn evaluate(
        &self,
        principal: &Principal,
        action: Action,
        resource: &Resource<'_>,
    ) -> Result<(), Denial> {
        let failed = |fault: &dyn std::fmt::Display| Denial {
            reason: Some(format!("A policy failed: {fault}")),
        };
        let (request, entities): (Request, Entities) =
            facts::describe(principal, action, resource).map_err(|fault| failed(&fault))?;
        let response =
            cedar_policy::Authorizer::new().is_authorized(&request, &self.policies, &entities);
        // Cedar skips a policy that errors, which would let a broken `forbid` allow.
        if let Some(error) = response.diagnostics().errors().next() {
            return Err(failed(error));
        }
        match response.decision() {
            Decision::Allow => Ok(()),
            Decision::Deny => Err(Denial {
                reason: response
                    .diagnostics()
                    .reason()
                    .find_map(|id| self.reason(id)),
            }),
        }
    }

    fn reason(&self, policy: &PolicyId) -> Option<String> {
        self.policies
            .annotation(policy, "reason")
            .map(str::to_owned)
    }
}
