//! Trying a policy on past calls, whose arguments are read as the gate reads them.

use delegant_platform::agents::snapshot::Snapshot;
use delegant_platform::model::reply::ToolCall;
use delegant_platform::work::policy_trials::{self, ParsedCall, PolicyTrial, PolicyTrialRequest};
use delegant_platform::{Access, Result};

use crate::calling::arguments;
use crate::reports::target;
use crate::{Runtime, tools};

impl Runtime {
    pub async fn try_policy(
        &self,
        access: &Access,
        request: PolicyTrialRequest,
    ) -> Result<PolicyTrial> {
        policy_trials::run(access, request, read).await
    }
}

fn read(snapshot: &Snapshot, call: &ToolCall) -> ParsedCall {
    let arguments = match (call.name.parse(), snapshot.outside_tool(&call.name)) {
        (Ok(tool), _) => tools::read(tool, &call.arguments),
        (_, Some(outside)) => arguments::read(&call.arguments, &outside.tool.definition.parameters),
        _ => arguments::members(&call.arguments),
    };
    ParsedCall {
        arguments: arguments.unwrap_or_default().into(),
        target: target::audited(call),
    }
}
