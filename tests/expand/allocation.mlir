// An allocation becomes the strategy's function, and stores of the header and an array's length.
//
// RUN: gc-mlir-opt %s --gc-rewrite | FileCheck %s --implicit-check-not='gc.alloc '

gc.strategy @wide extends "gc-mlir" {allocate = @take, alignment = 32}
gc.layout @Box fields(i64)
gc.layout @Shorts elements(i16)

func.func private @refill(i64, !llvm.ptr) -> !gc.ref
func.func private @take(%size: i64, %layout: !llvm.ptr) -> !gc.ref {
  %object = call @refill(%size, %layout) : (i64, !llvm.ptr) -> !gc.ref
  return %object : !gc.ref
}

// CHECK-LABEL: @bundled_allocator_bumps_a_pointer_inline
// CHECK: %[[SIZE:.*]] = llvm.mlir.constant(16 : i64)
// CHECK: llvm.getelementptr %{{.*}}[%[[SIZE]]]
// CHECK: cond_br
// CHECK: gc.statepoint @gc_mlir_allocate_slow(%[[SIZE]]) live(%arg0 : !gc.ref)
func.func @bundled_allocator_bumps_a_pointer_inline(%kept: !gc.ref) -> (!gc.ref, !gc.ref) {
  %box = gc.alloc @Box : !gc.ref
  return %box, %kept : !gc.ref, !gc.ref
}

// CHECK-LABEL: @size_is_rounded_up_to_the_alignment
// CHECK-NEXT: %[[SIZE:.*]] = llvm.mlir.constant(32 : i64)
// CHECK-NEXT: %[[LAYOUT:.*]] = gc.layout_address @Box
// CHECK-NEXT: gc.statepoint @refill(%[[SIZE]], %[[LAYOUT]])
// CHECK-NEXT: %[[OBJECT:.*]] = gc.result
// CHECK-NEXT: gc.store %[[LAYOUT]], %[[OBJECT]] :
// CHECK-NEXT: return %[[OBJECT]]
func.func @size_is_rounded_up_to_the_alignment() -> !gc.ref attributes {gc.strategy = "wide"} {
  %box = gc.alloc @Box : !gc.ref
  return %box : !gc.ref
}

// CHECK-LABEL: @array_gets_its_length
// CHECK: gc.statepoint @refill
// CHECK-NEXT: %[[ARRAY:.*]] = gc.result
// CHECK: %[[OFFSET:.*]] = llvm.mlir.constant(8 : i64)
// CHECK-NEXT: gc.store %arg0, %[[ARRAY]] bytes %[[OFFSET]]
func.func @array_gets_its_length(%length: i64) -> !gc.ref attributes {gc.strategy = "wide"} {
  %array = gc.alloc @Shorts[%length] : !gc.ref
  return %array : !gc.ref
}
