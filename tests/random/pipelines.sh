# shellcheck shell=bash
# Checks the random programs in $t.mlir against $t.expected, after unusual pipelines.

# Freed memory is spoilt, so that reading an erased op shows. That takes the C library's allocator,
# which mlir-opt has and our commands do not.
export GLIBC_TUNABLES=glibc.malloc.perturb=165:glibc.malloc.tcache_count=0

# Without stress, allocations take their fast path.
gc-mlir run "${t:?}.mlir" "$(cxx_library)" -O1 | diff "$t.expected" -
sed -E 's|= .* // alone: |= |' "$t.mlir" >"$t.alone.mlir"
GC_MLIR_STRESS=1 gc-mlir run "$t.alone.mlir" "$(cxx_library)" -O2 --strategy=statepoint-example \
  | diff "$t.expected" -

# What has been lowered can be built, and passes the verifier on the way.
for form in mlir llvm; do
  gc-mlir-opt "$t.mlir" --gc-pipeline "--emit=$form" -o "$t.lowered"
  GC_MLIR_STRESS=1 gc-mlir run "$t.lowered" "$(cxx_library)" -O1 | diff "$t.expected" -
done

# MLIR cannot read back its own custom form of a cf.switch whose default takes a numbered result.
passes() { gc-mlir-opt --mlir-print-op-generic "$@"; }
# shellcheck source=tests/support/stock-mlir-opt.sh
source tests/support/stock-mlir-opt.sh

# Relocating every derived pointer is as right as recomputing it, and a second run changes nothing.
passes "$t.mlir" --gc-place-safepoints=split-backedge --gc-rewrite=remat-threshold=0 -o "$t.1"
passes "$t.1" --gc-place-safepoints --gc-rewrite | diff "$t.1" -
gc-mlir-opt "$t.1" --emit=llvm | opt -passes='verify<safepoint-ir>' -disable-output
GC_MLIR_STRESS=1 gc-mlir run "$t.1" "$(cxx_library)" -O0 | diff "$t.expected" -

# Polls that are placed late add safepoints to code that is already relocated.
passes "$t.mlir" --gc-rewrite=no-remat-at-uses --gc-place-safepoints=all-backedges \
  --gc-rewrite=no-remat-at-uses -o "$t.2"
GC_MLIR_STRESS=1 gc-mlir run "$t.2" "$(cxx_library)" -O0 | diff "$t.expected" -

# Rules keep programs right whatever is extracted, wherever they run, and if they are cut short.
for pipeline in '--gc-predicate-info --gc-simplify' \
  '--gc-predicate-info --gc-simplify=extract-worst' '--gc-simplify=budget=0'; do
  # shellcheck disable=SC2086 # It holds several flags.
  passes "$t.1" $pipeline -o "$t.3" 2>/dev/null
  GC_MLIR_STRESS=1 gc-mlir run "$t.3" "$(cxx_library)" -O0 | diff "$t.expected" -
  passes "$t.3" --gc-strip-copies -o "$t.4"
  passes "$t.4" --gc-rewrite | diff "$t.4" -
done
passes "$t.mlir" --gc-predicate-info -o "$t.5"
passes "$t.5" --gc-predicate-info | diff "$t.5" -
passes "$t.5" --gc-simplify=extract-worst --gc-predicate-info --gc-rewrite --gc-simplify -o "$t.6"
GC_MLIR_STRESS=1 gc-mlir run "$t.6" "$(cxx_library)" -O0 | diff "$t.expected" -
passes "$t.5" --gc-simplify=extract-worst --gc-predicate-info --gc-rewrite --gc-simplify \
  --mlir-disable-threading | diff "$t.6" -
