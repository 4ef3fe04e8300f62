# shellcheck shell=bash
# Checks the random programs in $t.mlir against $t.expected, under stress, at -O0 and -O2, on each
# collector.

for collector in ${COLLECTORS:?}; do
  for level in 0 2; do
    GC_MLIR_STRESS=1 timeout 600 gc-mlir run "${t:?}.mlir" "$(cxx_library)" "-O$level" \
      "--collector=$collector" --warnings-as-errors | diff "$t.expected" -
  done
done
