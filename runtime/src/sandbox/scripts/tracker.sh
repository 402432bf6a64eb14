#!/usr/bin/env bash
# Tracks the directory from a repository that agents never see, so nothing they do to .git can hide a change.
# $1 is begin, or at the end names and then diff, diff-small or omitted.
set -euo pipefail
ledger() { git --git-dir /ledger --work-tree /work --literal-pathspecs "$@"; }

# Git takes a folder with a .git of its own for a submodule, unless the index already has a file in it.
open_inner_repositories() {
  local empty folders folder
  empty=$(ledger hash-object -w /dev/null)
  for _ in {1..20}; do
    mapfile -d '' folders < <(ledger ls-files -z --others --exclude-standard | grep -z '/$')
    ((${#folders[@]})) || break
    for folder in "${folders[@]}"; do ledger update-index --add --replace --cacheinfo 100644 "$empty" "$folder.absent"; done
  done
}

take_in() {
  open_inner_repositories
  ledger add --all --ignore-errors --no-warn-embedded-repo || (($? == 1))
  ledger ls-files -z --others --modified --exclude-standard >/ledger/omitted
}

changes() { ledger diff --cached --no-renames "$@" "$(</ledger/start)"; }

case $1 in
  begin)
    git init --quiet --bare --template= /ledger
    if [[ -d .git ]]; then
      git ls-files -z --cached --ignored --exclude-standard | ledger update-index -z --add --remove --stdin
    fi
    take_in
    ledger write-tree >/ledger/start
    ;;
  names)
    take_in
    changes --name-only -z
    ;;
  diff) changes --binary ;;
  diff-small)
    changes --name-only -z | while IFS= read -r -d '' file; do
      if [[ ! -e $file && ! -L $file ]]; then
        size=$(ledger cat-file -s "$(</ledger/start):$file")
      else
        size=$(stat --format %s -- "$file")
      fi
      if ((size > 256 * 1024)); then printf '%s\0' "$file"; fi
    done >/ledger/large
    if [[ -s /ledger/large ]]; then
      ledger reset --quiet --pathspec-from-file /ledger/large --pathspec-file-nul "$(</ledger/start)"
    fi
    cat /ledger/large >>/ledger/omitted
    changes --binary
    ;;
  omitted) cat /ledger/omitted ;;
esac
