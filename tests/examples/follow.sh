#!/usr/bin/env bash
# Usage: follow.sh PAGE
# Runs the commands of the page's `console` blocks here, in order. Each must succeed, and print the
# lines that stand under it, in that order and perhaps among others.
set -euo pipefail
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

awk -v scratch="$scratch" '
  /^```/ { inside = $0 == "```console"; next }
  !inside { next }
  goes_on { print > (step ".sh"); goes_on = /\\$/; next }
  /^\$ / {
    step = sprintf("%s/%03d", scratch, ++count)
    print substr($0, 3) > (step ".sh")
    goes_on = /\\$/
    next
  }
  $0 != "..." { print "CHECK{LITERAL}: " $0 > (step ".expected") }
' "$1"

for step in "$scratch"/*.sh; do
  sed 's/^/$ /; 2,$ s/^\$/ /' "$step"
  bash -eo pipefail "$step" >"$scratch/output" 2>&1 || { cat "$scratch/output"; exit 1; }
  [ ! -e "${step%.sh}.expected" ] || FileCheck "${step%.sh}.expected" <"$scratch/output"
done
