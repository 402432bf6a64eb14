@reason("Agents do not read the cluster's secrets.")
forbid (principal, action == Action::"useTool", resource)
when {
  resource.connection == "kubernetes" &&
  context.arguments.hasTag("path") &&
  context.arguments.getTag("path") like "*secrets*"
};
