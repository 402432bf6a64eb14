#!/usr/bin/env bash
# Fills a new directory. $1 is clone, fork, worktree or empty, and $2 the branch of a task that has its own.
set -euo pipefail
case $1 in
  clone)
    git remote | xargs -r git remote remove
    git reset --quiet --hard
    ;;
  fork) cp -a /source/. . ;;
  worktree)
    if git -C /source rev-parse --quiet --verify HEAD >/dev/null 2>&1; then
      git clone --quiet --no-local --single-branch --no-tags --no-checkout /source .
      git remote remove origin
      git reset --quiet
    fi
    tar --create --directory /source --exclude ./.git . | tar --extract --no-same-owner
    ;;
esac
if [[ -n $2 && -d .git ]]; then git checkout --quiet -b "$2"; fi
