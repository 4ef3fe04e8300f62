#!/usr/bin/env bash
# Usage: soak.sh GC_MLIR
# Runs examples/threads.mlir again and again on each collector, since a race need not show at once.
set -euo pipefail
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
sed -n 's/^CHECK[-A-Z]*: *//p' tests/runtime/threads.test >"$scratch/expected"

repeat() {
  local count=$1
  shift
  for _ in $(seq "$count"); do
    env "$@" timeout 120 "$scratch/threads" | diff "$scratch/expected" -
  done
  echo "$collector: $count runs agree with $*"
}

for collector in semispace mmtk mmtk-concurrent; do
  "$1" build examples/threads.mlir "--collector=$collector" -o "$scratch/threads"
  repeat 200 GC_MLIR_STRESS=0
  repeat 20 GC_MLIR_HEAP_LIMIT=4M
  repeat 10 GC_MLIR_STRESS=1
  repeat 1 GC_MLIR_STRESS=1 GC_MLIR_WORKERS=2
  "$1" build tests/runtime/inputs/mutation.{c,mlir} "--collector=$collector" -o "$scratch/mutation"
  for seed in 1 2 3 4 5 6; do
    GC_MLIR_WORKERS=$((seed % 3 + 1)) timeout 120 "$scratch/mutation" "$seed" 1000000 20000
  done
  echo "$collector: random changes of the heap lose nothing"
done
