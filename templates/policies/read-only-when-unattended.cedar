@reason("A run that nobody watches only looks.")
forbid (principal, action == Action::"useTool", resource)
when { context.unattended && resource.writes };
