#!/usr/bin/env bash
# Tracks the directory from a repository that agents never see, so nothing they do to .git can hide a change.
# $1 is begin, names or diff.
set -euo pipefail
ledger() { git --git-dir /ledger --work-tree /work --literal-pathspecs "$@"; }
if [[ $1 == begin ]]; then
  git init --quiet --bare --template= /ledger
  if [[ -d .git ]]; then
    git ls-files -z --cached --ignored --exclude-standard | ledger update-index -z --add --remove --stdin
  fi
fi
ledger add --all --ignore-errors --no-warn-embedded-repo || (($? == 1))
case $1 in
  begin) ledger write-tree >/ledger/start ;;
  names) ledger diff --cached --no-renames --name-only -z "$(</ledger/start)" ;;
  diff) ledger diff --cached --no-renames --binary "$(</ledger/start)" ;;
esac
