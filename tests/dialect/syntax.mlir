// Every op and type reads back as it was printed: as text, in the generic form and as bytecode.
//
// RUN: gc-mlir-opt %s -o %t && FileCheck %s < %t
// RUN: gc-mlir-opt %t | diff %t -
// RUN: gc-mlir-opt %s --mlir-print-op-generic | gc-mlir-opt | diff %t -
// RUN: gc-mlir-opt %s --emit=bytecode | gc-mlir-opt | diff %t -

// CHECK:      gc.layout @Empty{{$}}
// CHECK-NEXT: gc.layout @Node fields(i64, !gc.ref<@Node>, !llvm.ptr<1>)
// CHECK-NEXT: gc.layout @Bytes elements(i8)
// CHECK-NEXT: gc.layout @Table fields(f32, index, !llvm.ptr, (i1) -> i1) elements(!gc.ref)
gc.layout @Empty
gc.layout @Node fields(i64, !gc.ref<@Node>, !llvm.ptr<1>)
gc.layout @Bytes elements(i8)
gc.layout @Table fields(f32, index, !llvm.ptr, (i1) -> i1) elements(!gc.ref)

// CHECK-NEXT: gc.global @root : !gc.ref<@Node>
// CHECK-NEXT: gc.global private @hidden : !llvm.ptr<1>
// CHECK-NEXT: gc.global extern @elsewhere : !gc.ref
gc.global @root : !gc.ref<@Node>
gc.global private @hidden : !llvm.ptr<1>
gc.global extern @elsewhere : !gc.ref

// CHECK-NEXT: gc.strategy @same extends "coreclr"{{$}}
// CHECK-NEXT: gc.strategy @changed extends "gc-mlir" {alignment = 16 : i64, allocate = @work, constants_move = true, counted_loop_trip_width = 8 : i64, null_survives = false, poll = @work, polls = false, read_barrier = @work, references = [!llvm.ptr<2>], roots = "relocates", undef_survives = false, write_barrier = @work}
gc.strategy @same extends "coreclr"
gc.strategy @changed extends "gc-mlir" {
  references = [!llvm.ptr<2>], polls = false, counted_loop_trip_width = 8, poll = @work,
  allocate = @work, read_barrier = @work, write_barrier = @work, alignment = 16,
  null_survives = false, undef_survives = false, constants_move = true, roots = "relocates"
}

func.func private @work()
func.func private @pair(i64) -> (!gc.ref, f64)

// CHECK-LABEL: @references
// CHECK-NEXT: %0 = gc.null : !gc.ref
// CHECK-NEXT: gc.is_null %arg0 : !gc.ref
// CHECK-NEXT: gc.equal %arg0, %0 : !gc.ref
// CHECK-NEXT: %3 = gc.bitcast %arg0 : !gc.ref to !llvm.ptr<1>
// CHECK-NEXT: gc.ssa_copy %arg1 : i32
// CHECK-NEXT: gc.keep_alive %arg0, %3 : !gc.ref, !llvm.ptr<1>
func.func @references(%object: !gc.ref, %number: i32) {
  %null = gc.null : !gc.ref
  %absent = gc.is_null %object : !gc.ref
  %same = gc.equal %object, %null : !gc.ref
  %pointer = gc.bitcast %object : !gc.ref to !llvm.ptr<1>
  %copy = gc.ssa_copy %number : i32
  gc.keep_alive %object, %pointer : !gc.ref, !llvm.ptr<1>
  return
}

// CHECK-LABEL: @heap
// CHECK-NEXT: %0 = gc.alloc @Node : !gc.ref<@Node>
// CHECK-NEXT: %1 = gc.alloc @Bytes[%arg0] : !gc.ref
// CHECK-NEXT: gc.length %1 as @Bytes : !gc.ref
// CHECK-NEXT: gc.layout_address @Node : !llvm.ptr
// CHECK-NEXT: gc.store_global %0, @root : !gc.ref<@Node>
// CHECK-NEXT: gc.load_global @root : !gc.ref
func.func @heap(%count: i64) {
  %node = gc.alloc @Node : !gc.ref<@Node>
  %bytes = gc.alloc @Bytes[%count] : !gc.ref
  %length = gc.length %bytes as @Bytes : !gc.ref
  %descriptor = gc.layout_address @Node : !llvm.ptr
  gc.store_global %node, @root : !gc.ref<@Node>
  %again = gc.load_global @root : !gc.ref
  return
}

// CHECK-LABEL: @places
// CHECK-NEXT: gc.derive %arg0 field @Node[1] : !gc.ref -> !gc.ref
// CHECK-NEXT: gc.derive %arg0 element @Bytes[%arg1] : !gc.ref -> !llvm.ptr<1>
// CHECK-NEXT: gc.derive %arg0 bytes %arg1 : !gc.ref -> !gc.ref
// CHECK-NEXT: gc.load %arg0 : !gc.ref -> f64
// CHECK-NEXT: gc.load %arg0 field @Node[0] : !gc.ref -> i64
// CHECK-NEXT: %5 = gc.load %arg0 element @Bytes[%arg1] : !gc.ref -> i8
// CHECK-NEXT: gc.store %5, %arg0 bytes %arg1 : i8, !gc.ref
// CHECK-NEXT: gc.store %arg0, %arg0 field @Node[1] : !gc.ref, !gc.ref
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

// CHECK-LABEL: @safepoints
// CHECK-NEXT: gc.poll
// CHECK-NEXT: gc.statepoint @work() pending : () -> ()
// CHECK-NEXT: gc.statepoint @work() deopt() : () -> ()
// CHECK-NEXT: %2 = gc.statepoint @pair(%arg2) deopt(%arg2 : i64) transition(%arg3 : !llvm.ptr) live(%arg0, %arg1 : !gc.ref, !gc.ref) {flags = 1 : i32, id = 7 : i64, patch_bytes = 16 : i32} : (i64) -> (!gc.ref, f64)
// CHECK-NEXT: gc.result %2 : !gc.ref, f64
// CHECK-NEXT: gc.relocate %2[0] : !gc.ref
// CHECK-NEXT: gc.relocate %2[1] base 0 : !gc.ref
// CHECK-NEXT: gc.statepoint %arg3(%arg2) : !llvm.ptr, (i64) -> i32
// CHECK-NEXT: gc.statepoint %arg4() : () -> i1, () -> i1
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
