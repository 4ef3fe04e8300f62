// RUN: gc-mlir-opt %s --gc-simplify | FileCheck %s

gc.layout @Pair fields(i64, i64) elements(i32)
llvm.func @work()

// CHECK-LABEL: @derived_again
// CHECK-NEXT: live(%arg0 : !gc.ref)
// CHECK-NEXT: %[[NEW:.*]] = gc.relocate
// CHECK-NEXT: %[[FIELD:.*]] = gc.derive %[[NEW]] field @Pair[1]
// CHECK-NEXT: %[[ELEMENT:.*]] = gc.derive %[[NEW]] element @Pair[%arg1]
// CHECK-NEXT: gc.keep_alive %[[FIELD]], %[[ELEMENT]]
func.func @derived_again(%pair: !gc.ref, %index: i64) {
  %field = gc.derive %pair field @Pair[1] : !gc.ref -> !gc.ref
  %element = gc.derive %pair element @Pair[%index] : !gc.ref -> !gc.ref
  %t = gc.statepoint @work() live(%pair, %field, %element : !gc.ref, !gc.ref, !gc.ref) : () -> ()
  %0 = gc.relocate %t[1] base 0 : !gc.ref
  %1 = gc.relocate %t[2] base 0 : !gc.ref
  gc.keep_alive %0, %1 : !gc.ref, !gc.ref
  return
}

// CHECK-LABEL: @exterior_gep
// CHECK-NEXT: live(%arg0 : !llvm.ptr<1>)
// CHECK-NEXT: %[[NEW:.*]] = gc.relocate
// CHECK-NEXT: llvm.getelementptr %[[NEW]][-512] {{.*}} i64
llvm.func @exterior_gep(%object: !llvm.ptr<1>) {
  %far = llvm.getelementptr %object[-512] : (!llvm.ptr<1>) -> !llvm.ptr<1>, i64
  %t = gc.statepoint @work() live(%object, %far : !llvm.ptr<1>, !llvm.ptr<1>) : () -> ()
  %0 = gc.relocate %t[1] base 0 : !llvm.ptr<1>
  gc.keep_alive %0 : !llvm.ptr<1>
  llvm.return
}

// The sum is in bounds only if every part is.
// CHECK-LABEL: @merged
// CHECK-DAG: %[[C24:.*]] = llvm.mlir.constant(24 : i64)
// CHECK-DAG: %[[INSIDE:.*]] = llvm.getelementptr inbounds %arg0[%[[C24]]] {{.*}} i8
// CHECK-DAG: %[[C20:.*]] = llvm.mlir.constant(20 : i64)
// CHECK-DAG: %[[ANYWHERE:.*]] = llvm.getelementptr %arg0[%[[C20]]] {{.*}} i8
// CHECK: gc.keep_alive %[[INSIDE]], %[[ANYWHERE]], %arg0, %arg0
llvm.func @merged(%object: !llvm.ptr<1>) {
  %first = llvm.getelementptr inbounds %object[2] : (!llvm.ptr<1>) -> !llvm.ptr<1>, i64
  %inside = llvm.getelementptr inbounds %first[8] : (!llvm.ptr<1>) -> !llvm.ptr<1>, i8
  %anywhere = llvm.getelementptr %first[1] : (!llvm.ptr<1>) -> !llvm.ptr<1>, i32
  %back = llvm.getelementptr %first[-16] : (!llvm.ptr<1>) -> !llvm.ptr<1>, i8
  %zero = llvm.getelementptr %object[0, 0] : (!llvm.ptr<1>) -> !llvm.ptr<1>, !llvm.struct<(i8, i64)>
  gc.keep_alive %inside, %anywhere, %back, %zero
      : !llvm.ptr<1>, !llvm.ptr<1>, !llvm.ptr<1>, !llvm.ptr<1>
  llvm.return
}

// A pointer is not computed from a reference that a statepoint has made stale.
// CHECK-LABEL: @never_from_a_stale_one
// CHECK: %[[NEW:.*]] = gc.relocate
// CHECK: %[[FIELD:.*]] = gc.derive %[[NEW]] field
// CHECK: gc.keep_alive %[[FIELD]]
func.func @never_from_a_stale_one(%pair: !gc.ref) {
  %before = gc.derive %pair field @Pair[1] : !gc.ref -> !gc.ref
  gc.keep_alive %before : !gc.ref
  %t = gc.statepoint @work() live(%pair : !gc.ref) : () -> ()
  %new = gc.relocate %t[0] : !gc.ref
  %after = gc.derive %new field @Pair[1] : !gc.ref -> !gc.ref
  gc.keep_alive %after : !gc.ref
  return
}

// The runtime reads deopt state, so a derived pointer in it keeps its relocate and its base.
// CHECK-LABEL: @in_deopt_state
// CHECK-NEXT: %[[FIELD:.*]] = gc.derive
// CHECK-NEXT: deopt(%[[FIELD]] : !gc.ref) live(%arg0, %[[FIELD]] :
// CHECK-NEXT: gc.relocate %{{.*}}[1] base 0
func.func @in_deopt_state(%pair: !gc.ref) {
  %field = gc.derive %pair field @Pair[1] : !gc.ref -> !gc.ref
  %t = gc.statepoint @work() deopt(%field : !gc.ref) live(%pair, %field : !gc.ref, !gc.ref) : () -> ()
  %0 = gc.relocate %t[1] base 0 : !gc.ref
  return
}
