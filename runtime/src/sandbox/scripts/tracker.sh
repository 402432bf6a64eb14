#!/usr/bin/env bash
# Tracks the directory from a repository that agents never see, so nothing they do to .git can hide a change.
# $1 is begin, or at the end names and then diff, diff-small or omitted.
set -euo pipefail
tracker() { git --git-dir /tracker --work-tree /work --literal-pathspecs "$@"; }

# Git takes a folder with a .git of its own for a submodule, unless the index already has a file in it.
open_inner_repositories() {
  local empty folders folder
  empty=$(tracker hash-object -w /dev/null)
  for _ in {1..20}; do
    mapfile -d '' folders < <(tracker ls-files -z --others --exclude-standard | grep -z '/$')
    ((${#folders[@]})) || break
    for folder in "${folders[@]}"; do tracker update-index --add --replace --cacheinfo 100644 "$empty" "$folder.absent"; done
  done
}

take_in() {
  # The link to the run's files is the platform's, and no change.
  mkdir -p /tracker/info
  if [[ $(readlink files) == /files ]]; then echo /files; fi >/tracker/info/exclude
  open_inner_repositories
  tracker add --all --ignore-errors --no-warn-embedded-repo || (($? == 1))
  tracker ls-files -z --others --modified --exclude-standard >/tracker/omitted
}

changes() { tracker diff --cached --no-renames "$@" "$(</tracker/start)"; }

case $1 in
  begin)
    git init --quiet --bare --template= /tracker
    if [[ -d .git ]]; then
      git ls-files -z --cached --ignored --exclude-standard | tracker update-index -z --add --remove --stdin
    fi
    take_in
    tracker write-tree >/tracker/start
    ;;
  names)
    take_in
    changes --name-only -z
    ;;
  diff) changes --binary ;;
  diff-small)
    changes --name-only -z | while IFS= read -r -d '' file; do
      if [[ ! -e $file && ! -L $file ]]; then
        size=$(tracker cat-file -s "$(</tracker/start):$file")
      else
        size=$(stat --format %s -- "$file")
      fi
      if ((size > 256 * 1024)); then printf '%s\0' "$file"; fi
    done >/tracker/large
    if [[ -s /tracker/large ]]; then
      tracker reset --quiet --pathspec-from-file /tracker/large --pathspec-file-nul "$(</tracker/start)"
    fi
    cat /tracker/large >>/tracker/omitted
    changes --binary
    ;;
  omitted) cat /tracker/omitted ;;
esac
