# shellcheck shell=bash
# Checks the random programs in $t.mlir against $t.expected, after MLIR's own passes.

for passes in '--inline --canonicalize --cse' \
  '--sroa --mem2reg --sccp --loop-invariant-code-motion --canonicalize'; do
  # shellcheck disable=SC2086 # It holds several flags.
  gc-mlir-opt "${t:?}.mlir" $passes --mlir-print-op-generic -o "$t.upstream"
  GC_MLIR_STRESS=1 gc-mlir run "$t.upstream" "$(cxx_library)" -O0 | diff "$t.expected" -
done
