#!/usr/bin/env bash
# Usage: replay.sh PAGE
# Prints the page, with what each command of its `console` blocks prints now in place of what stands
# under it. The commands run in order, in an empty folder that has `examples`, and each must succeed.
set -euo pipefail
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
ln -s "$(realpath "$(dirname "$0")/../../examples")" "$scratch/examples"

inside=false
while IFS= read -r line; do
  case $inside:$line in
    'false:```console') inside=true ;;
    'true:```') inside=false ;;
    'true:$ '*)
      printf '%s\n' "$line"
      (cd "$scratch" && bash -eo pipefail -c "${line#'$ '}" </dev/null 2>&1)
      continue
      ;;
    true:*) continue ;;
  esac
  printf '%s\n' "$line"
done <"$1"
