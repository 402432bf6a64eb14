@reason("History is never rewritten.")
forbid (principal, action == Action::"useTool", resource == Tool::"Shell")
when {
  context.arguments.hasTag("command") &&
  context.arguments.getTag("command") like "*push*--force*"
};
