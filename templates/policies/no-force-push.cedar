// A pattern catches the usual spellings. Only the repository's own rules can rule out every one.
@reason("History is never rewritten.")
forbid (principal, action == Action::"useTool", resource == Tool::"Shell")
when {
  context.arguments.hasTag("command") && (
    context.arguments.getTag("command") like "*push*--force*" ||
    context.arguments.getTag("command") like "*push*--mirror*" ||
    context.arguments.getTag("command") like "*push* -f*" ||
    context.arguments.getTag("command") like "*push* -uf*" ||
    context.arguments.getTag("command") like "*push* +*"
  )
};
