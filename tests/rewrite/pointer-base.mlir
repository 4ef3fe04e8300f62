// The rewrite answers every question about a base or an offset.
//
// RUN: gc-mlir-opt %s --gc-rewrite -o %t && FileCheck %s --implicit-check-not=gc.pointer_ < %t
// RUN: gc-mlir-opt %t --gc-rewrite | diff %t -
// RUN: gc-mlir-opt %s --emit=llvm | FileCheck %s --check-prefix=LOWERED

gc.layout @Pair fields(i64, i64)
func.func private @work()

// The base may be returned, and the derived pointer is not kept for its sake.
// CHECK-LABEL: @base_after_a_call
// CHECK: gc.statepoint @work() live(%arg0 : !gc.ref<@Pair>)
// CHECK-NEXT: %[[MOVED:.*]] = gc.relocate
// CHECK-NEXT: %[[BASE:.*]] = gc.bitcast %[[MOVED]]
// CHECK-NEXT: return %[[BASE]]
// LOWERED: call ptr addrspace(1) @llvm.experimental.gc.get.pointer.base
func.func @base_after_a_call(%pair: !gc.ref<@Pair>) -> !gc.ref {
  %field = gc.derive %pair field @Pair[1] : !gc.ref<@Pair> -> !gc.ref
  call @work() : () -> ()
  %base = gc.pointer_base %field : !gc.ref
  return %base : !gc.ref
}

// The answer and the relocate share one merge of bases.
// CHECK-LABEL: @base_of_a_merge
// CHECK: %[[BASE:.*]] = arith.select %arg0, %arg1, %arg2
// CHECK-NEXT: %[[EITHER:.*]] = arith.select
// CHECK-NEXT: gc.statepoint @work() live(%[[BASE]], %[[EITHER]] : !gc.ref, !gc.ref)
func.func @base_of_a_merge(%which: i1, %left: !gc.ref, %right: !gc.ref) {
  %field = gc.derive %left field @Pair[1] : !gc.ref -> !gc.ref
  %either = arith.select %which, %field, %right : !gc.ref
  %base = gc.pointer_base %either : !gc.ref
  %again = gc.pointer_base %base : !gc.ref
  call @work() : () -> ()
  gc.keep_alive %either, %base, %again : !gc.ref, !gc.ref, !gc.ref
  return
}

// CHECK-LABEL: @offset_without_a_safepoint
// CHECK: %[[FIELD:.*]] = llvm.getelementptr
// CHECK-NEXT: %[[ADDRESS:.*]] = llvm.ptrtoint %[[FIELD]]
// CHECK-NEXT: %[[START:.*]] = llvm.ptrtoint %arg0
// CHECK-NEXT: llvm.sub %[[ADDRESS]], %[[START]]
// LOWERED: call i64 @llvm.experimental.gc.get.pointer.offset
func.func @offset_without_a_safepoint(%object: !llvm.ptr<1>, %index: i64) -> i64 {
  %field = llvm.getelementptr %object[%index] : (!llvm.ptr<1>, i64) -> !llvm.ptr<1>, i64
  %offset = gc.pointer_offset %field : !llvm.ptr<1>
  return %offset : i64
}

// CHECK-LABEL: @base_of_a_constant
// CHECK: %[[NULL:.*]] = llvm.mlir.zero
// CHECK-NEXT: return %[[NULL]]
func.func @base_of_a_constant() -> !llvm.ptr<1> {
  %tag = llvm.mlir.constant(3 : i64) : i64
  %immediate = llvm.inttoptr %tag : i64 to !llvm.ptr<1>
  %base = llvm.call_intrinsic "llvm.experimental.gc.get.pointer.base"(%immediate)
    : (!llvm.ptr<1>) -> !llvm.ptr<1>
  return %base : !llvm.ptr<1>
}
