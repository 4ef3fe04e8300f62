# shellcheck shell=bash
# Writes what the random programs in $t.mlir should print to $t.expected.

# With no statepoints and nothing to collect, the result does not depend on the passes under test.
echo 'void gc_mlir_collect(void) {}
void *gc_mlir_allocate_slow(unsigned long n) { return __builtin_calloc(n, 1); }
void gc_mlir_poll_slow(void) {}
__thread long gc_mlir_mutator[3];' >"${t:?}.still.c"
sed -E 's|= gc.pointer_.* // |= |' "$t.mlir" | gc-mlir-opt --emit=llvm |
  llc -O0 -relocation-model=pic -filetype=obj -o "$t.still.o"
cc "$t.still.o" "$t.still.c" "$(cxx_library)" -o "$t.still"
"$t.still" >"$t.expected"
