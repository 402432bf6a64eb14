#!/usr/bin/env bash
# Runs the command $1 with its errors in its output. Programs that are not found are also named on standard error,
# because in `kubectl get pods | grep Crash` the exit status would hide that nothing was looked at.
exec 217>&2 2>&1
command_not_found_handle() {
  echo "$1" >&217
  echo "bash: $1: command not found" >&2
  return 127
}
__command=$1
shift
eval "$__command"
