// What every program starts with. `!ref` is any reference, and an odd one is an i31.

// The roots of the types. A cast is a test of the layout.
gc.layout private @Eq
gc.layout private @Struct extends @Eq
gc.layout private @Array extends @Eq
gc.layout private @Function
gc.layout private @Exception

// Mutable globals, tables and segments are constant objects, so their references are roots.
gc.layout private @Cell
gc.layout private @Cell.i32 extends @Cell fields(i32)
gc.layout private @Cell.i64 extends @Cell fields(i64)
gc.layout private @Cell.f32 extends @Cell fields(f32)
gc.layout private @Cell.f64 extends @Cell fields(f64)
gc.layout private @Cell.ref extends @Cell fields(!ref)
gc.layout private @Table extends @Cell.ref fields(const i64) // its @References, and the most of them
gc.layout private @References elements(!ref)
gc.layout private @Bytes elements(const i8)
// An empty array of either kind.
gc.constant private @nothing : @References

// host.c has these. A memory is its start, its size and the most that it may grow to.
llvm.func @wasm_trap(!llvm.ptr) attributes {gc.leaf, no_unwind, passthrough = ["cold", "noreturn"]}
llvm.func @wasm_grow_memory(!llvm.ptr, i32) -> i32 attributes {gc.leaf, no_unwind}
llvm.func @gc_mlir_personality(...) -> i32

// Returns the old size, or -1.
func.func private @grow_table(%table: !ref, %filler: !ref, %more: i64) -> i32 {
  %old = gc.load %table field @Table[0] : !ref -> !ref
  %most = gc.load %table field @Table[1] : !ref -> i64
  %size = gc.length %old as @References : !ref
  %wanted = arith.addi %size, %more : i64
  %fits = arith.cmpi ule, %wanted, %most : i64
  cf.cond_br %fits, ^grow, ^refuse
^grow:
  %new = gc.alloc @References[%wanted] : !ref
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  scf.for %at = %zero to %size step %one : i64 {
    %element = gc.load %old element @References[%at] : !ref -> !ref
    gc.store %element, %new element @References[%at] : !ref, !ref
  }
  scf.for %at = %size to %wanted step %one : i64 {
    gc.store %filler, %new element @References[%at] : !ref, !ref
  }
  gc.store %new, %table field @Table[0] : !ref, !ref
  %result = arith.trunci %size : i64 to i32
  return %result : i32
^refuse:
  %failure = arith.constant -1 : i32
  return %failure : i32
}
