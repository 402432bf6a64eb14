#!/usr/bin/env bash
# Makes /work/files lead to the run's files, and fails if the directory has something else of that name.
set -euo pipefail
if [[ $(readlink files) == /files ]]; then exit; fi
ln --symbolic --no-target-directory /files files
if [[ -d .git ]]; then
  mkdir -p .git/info
  echo /files >>.git/info/exclude
fi
