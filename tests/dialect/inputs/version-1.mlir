
gc.layout @Empty
gc.layout @Node fields(i64, !gc.ref<@Node>, !llvm.ptr<1>)
gc.layout @Bytes elements(i8)
gc.layout @Table fields(f32, index, !llvm.ptr, (i1) -> i1) elements(!gc.ref)

gc.global @root : !gc.ref<@Node>
gc.global private @hidden : !llvm.ptr<1>
gc.global extern @elsewhere : !gc.ref

gc.strategy @same extends "coreclr"
gc.strategy @changed extends "gc-mlir" {
  references = [!llvm.ptr<2>], polls = false, counted_loop_trip_width = 8, poll = @work,
  allocate = @work, read_barrier = @work, write_barrier = @work, alignment = 16,
  null_survives = false, undef_survives = false, constants_move = true, roots = "relocates"
}

func.func private @work()
func.func private @pair(i64) -> (!gc.ref, f64)

func.func @references(%object: !gc.ref, %number: i32) {
  %null = gc.null : !gc.ref
  %absent = gc.is_null %object : !gc.ref
  %same = gc.equal %object, %null : !gc.ref
  %pointer = gc.bitcast %object : !gc.ref to !llvm.ptr<1>
  %copy = gc.ssa_copy %number : i32
  gc.keep_alive %object, %pointer : !gc.ref, !llvm.ptr<1>
  return
}

func.func @heap(%count: i64) {
  %node = gc.alloc @Node : !gc.ref<@Node>
  %bytes = gc.alloc @Bytes[%count] : !gc.ref
  %length = gc.length %bytes as @Bytes : !gc.ref
  %descriptor = gc.layout_address @Node : !llvm.ptr
  gc.store_global %node, @root : !gc.ref<@Node>
  %again = gc.load_global @root : !gc.ref
  return
}

func.func @places(%object: !gc.ref, %index: i64) {
  %field = gc.derive %object field @Node[1] : !gc.ref -> !gc.ref
  %element = gc.derive %object element @Bytes[%index] : !gc.ref -> !llvm.ptr<1>
  %offset = gc.derive %object bytes %index : !gc.ref -> !gc.ref
  %here = gc.load %object : !gc.ref -> f64
  %number = gc.load %object field @Node[0] : !gc.ref -> i64
  %byte = gc.load %object element @Bytes[%index] : !gc.ref -> i8
  gc.store %byte, %object bytes %index : i8, !gc.ref
  gc.store %object, %object field @Node[1] : !gc.ref, !gc.ref
  return
}

func.func @safepoints(%base: !gc.ref, %derived: !gc.ref, %number: i64, %pointer: !llvm.ptr,
                      %function: () -> i1) {
  gc.poll
  %pending = gc.statepoint @work() pending : () -> ()
  %empty_deopt = gc.statepoint @work() deopt() : () -> ()
  %full = gc.statepoint @pair(%number) deopt(%number : i64) transition(%pointer : !llvm.ptr)
    live(%base, %derived : !gc.ref, !gc.ref) {id = 7, patch_bytes = 16 : i32, flags = 1 : i32}
    : (i64) -> (!gc.ref, f64)
  %results:2 = gc.result %full : !gc.ref, f64
  %new_base = gc.relocate %full[0] : !gc.ref
  %new_derived = gc.relocate %full[1] base 0 : !gc.ref
  %by_pointer = gc.statepoint %pointer(%number) : !llvm.ptr, (i64) -> i32
  %by_value = gc.statepoint %function() : () -> i1, () -> i1
  return
}
gc.layout @Own fields(i8) {sym_visibility = "private"}
