// What no permit can override. Each `reason` is shown to whoever is refused.

@id("teams-are-sealed")
@reason("It belongs to another team.")
forbid (principal, action, resource)
unless {
  principal is System || resource is Installation || resource is Tool ||
  (principal has team && resource in principal.team)
};

@id("subagents-have-no-delegation-tools")
@reason("A subagent can't delegate. Do what you can, and name the rest in your report.")
forbid (principal is Agent, action == Action::"useTool", resource is Tool)
when { principal.subagent && resource.delegates };

@id("delegation-is-flat")
@reason("Only a parent delegates, and only to a subagent.")
forbid (principal is Agent, action == Action::"delegate", resource is Agent)
when { principal.subagent || !resource.subagent };

@id("nobody-delegates-as-a-subagent")
@reason("A subagent can't delegate.")
forbid (principal, action == Action::"delegateAs", resource is Agent)
when { resource.subagent };

@id("only-people-write-the-guide")
@reason("Only people write the agent guide.")
forbid (principal is Agent, action == Action::"writeGuide", resource);

@id("read-only-runs")
@reason("This run is read-only, and the tool makes changes.")
forbid (principal, action == Action::"useTool", resource is Tool)
when { context.readOnly && resource.writes };
