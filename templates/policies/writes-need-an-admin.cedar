@reason("Only a run for an admin may change other systems.")
forbid (principal, action == Action::"useTool", resource)
when { resource.connection != "" && resource.writes }
unless { context has person && context.person.role == "admin" };
