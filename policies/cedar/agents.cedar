@id("agent-itself")
permit (
  principal is Agent,
  action in [Action::"viewAgent", Action::"readPrivate", Action::"writePrivate", Action::"startRun", Action::"delegateAs"],
  resource is Agent
)
when { principal == resource };

@id("runs-of-a-token")
permit (principal is Agent, action in [Action::"viewRun", Action::"controlRun"], resource is Conversation)
when { resource.ownedByPrincipal };

// A child's transcript holds what it read from its own files and memory, so its parent gets only the report.
@id("transcripts-of-a-token")
permit (principal is Agent, action == Action::"readTranscript", resource is Conversation)
when { resource.ownedByPrincipal && resource.agent == principal };

@id("linked-subagents")
permit (principal is Agent, action == Action::"delegate", resource is Agent)
when { context.linked };

@id("granted-tools")
permit (principal is Agent, action == Action::"useTool", resource is Tool)
when { context.granted };
