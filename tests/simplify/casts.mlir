// RUN: gc-mlir-opt %s --gc-simplify | FileCheck %s

gc.layout @A fields(i64)
gc.layout @B fields(f64)
func.func private @work()

// CHECK-LABEL: @chain
// CHECK-NEXT: %[[B:.*]] = gc.bitcast %arg0 : !gc.ref to !gc.ref<@B>
// CHECK-NEXT: return %[[B]], %arg0
func.func @chain(%object: !gc.ref) -> (!gc.ref<@B>, !gc.ref) {
  %a = gc.bitcast %object : !gc.ref to !gc.ref<@A>
  %b = gc.bitcast %a : !gc.ref<@A> to !gc.ref<@B>
  %same = gc.bitcast %b : !gc.ref<@B> to !gc.ref
  return %b, %same : !gc.ref<@B>, !gc.ref
}

// CHECK-LABEL: @llvm_identity
// CHECK-NEXT: llvm.return %arg0
llvm.func @llvm_identity(%object: !llvm.ptr<1>) -> !llvm.ptr<1> {
  %same = llvm.bitcast %object : !llvm.ptr<1> to !llvm.ptr<1>
  llvm.return %same : !llvm.ptr<1>
}

// CHECK-LABEL: @literals
// CHECK-DAG: %[[NULL:.*]] = gc.null : !gc.ref<@A>
// CHECK-DAG: %[[POISON:.*]] = llvm.mlir.poison : !llvm.ptr<1>
// CHECK-NEXT: return %[[NULL]], %[[POISON]]
func.func @literals() -> (!gc.ref<@A>, !llvm.ptr<1>) {
  %null = gc.null : !gc.ref
  %poison = ub.poison : !gc.ref
  %0 = gc.bitcast %null : !gc.ref to !gc.ref<@A>
  %1 = gc.bitcast %poison : !gc.ref to !llvm.ptr<1>
  return %0, %1 : !gc.ref<@A>, !llvm.ptr<1>
}

// CHECK-LABEL: @through_select
// CHECK-NEXT: %[[CHOSEN:.*]] = arith.select %arg0, %arg1, %arg2 : !gc.ref<@A>
// CHECK-NEXT: return %[[CHOSEN]]
func.func @through_select(%choice: i1, %left: !gc.ref<@A>, %right: !gc.ref<@A>) -> !gc.ref<@A> {
  %0 = gc.bitcast %left : !gc.ref<@A> to !gc.ref
  %1 = gc.bitcast %right : !gc.ref<@A> to !gc.ref
  %either = arith.select %choice, %0, %1 : !gc.ref
  %typed = gc.bitcast %either : !gc.ref to !gc.ref<@A>
  return %typed : !gc.ref<@A>
}

// All uses agree on the type, so the cast moves to the definition.
// CHECK-LABEL: @one_view
// CHECK-NEXT: %[[A:.*]] = gc.bitcast %arg0 : !gc.ref to !gc.ref<@A>
// CHECK-NEXT: live(%[[A]] : !gc.ref<@A>)
// CHECK-NEXT: %[[FIRST:.*]] = gc.relocate
// CHECK-NEXT: live(%[[FIRST]] : !gc.ref<@A>)
// CHECK-NEXT: %[[SECOND:.*]] = gc.relocate
// CHECK-NEXT: return %[[SECOND]], %[[SECOND]]
func.func @one_view(%object: !gc.ref) -> (!gc.ref<@A>, !gc.ref<@A>) {
  %t = gc.statepoint @work() live(%object : !gc.ref) : () -> ()
  %first = gc.relocate %t[0] : !gc.ref
  %u = gc.statepoint @work() live(%first : !gc.ref) : () -> ()
  %second = gc.relocate %u[0] : !gc.ref
  %0 = gc.bitcast %second : !gc.ref to !gc.ref<@A>
  %1 = gc.bitcast %second : !gc.ref to !gc.ref<@A>
  return %0, %1 : !gc.ref<@A>, !gc.ref<@A>
}

// One relocate serves all views of an object.
// CHECK-LABEL: @three_views
// CHECK-NEXT: live(%arg0 : !gc.ref)
// CHECK-NEXT: %[[NEW:.*]] = gc.relocate
// CHECK-NEXT: %[[A:.*]] = gc.bitcast %[[NEW]] : !gc.ref to !gc.ref<@A>
// CHECK-NEXT: %[[B:.*]] = gc.bitcast %[[NEW]] : !gc.ref to !gc.ref<@B>
// CHECK-NEXT: return %[[NEW]], %[[A]], %[[B]]
func.func @three_views(%object: !gc.ref) -> (!gc.ref, !gc.ref<@A>, !gc.ref<@B>) {
  %a = gc.bitcast %object : !gc.ref to !gc.ref<@A>
  %b = gc.bitcast %object : !gc.ref to !gc.ref<@B>
  %t = gc.statepoint @work() live(%object, %a, %b : !gc.ref, !gc.ref<@A>, !gc.ref<@B>) : () -> ()
  %0 = gc.relocate %t[0] : !gc.ref
  %1 = gc.relocate %t[1] : !gc.ref<@A>
  %2 = gc.relocate %t[2] base 0 : !gc.ref<@B>
  return %0, %1, %2 : !gc.ref, !gc.ref<@A>, !gc.ref<@B>
}

// CHECK-LABEL: @two_casts_at_the_uses
// CHECK-COUNT-1: gc.relocate
// CHECK-NOT: gc.relocate
func.func @two_casts_at_the_uses(%object: !gc.ref) -> (!gc.ref<@A>, !gc.ref<@B>) {
  %t = gc.statepoint @work() live(%object : !gc.ref) : () -> ()
  %new = gc.relocate %t[0] : !gc.ref
  %a = gc.bitcast %new : !gc.ref to !gc.ref<@A>
  %b = gc.bitcast %new : !gc.ref to !gc.ref<@B>
  return %a, %b : !gc.ref<@A>, !gc.ref<@B>
}

// CHECK-LABEL: @two_views_without_the_object
// CHECK-COUNT-1: gc.relocate
// CHECK-NOT: gc.relocate
func.func @two_views_without_the_object(%object: !gc.ref) -> (!gc.ref<@A>, !gc.ref<@B>) {
  %a = gc.bitcast %object : !gc.ref to !gc.ref<@A>
  %b = gc.bitcast %object : !gc.ref to !gc.ref<@B>
  %t = gc.statepoint @work() live(%a, %b : !gc.ref<@A>, !gc.ref<@B>) : () -> ()
  %0 = gc.relocate %t[0] : !gc.ref<@A>
  %1 = gc.relocate %t[1] : !gc.ref<@B>
  return %0, %1 : !gc.ref<@A>, !gc.ref<@B>
}

// CHECK-LABEL: @through_a_copy
// CHECK-NEXT: live(%arg0 : !gc.ref)
// CHECK-NEXT: %[[NEW:.*]] = gc.relocate
// CHECK-NEXT: return %[[NEW]], %[[NEW]]
func.func @through_a_copy(%object: !gc.ref) -> (!gc.ref, !gc.ref) {
  %copy = gc.ssa_copy %object : !gc.ref
  %t = gc.statepoint @work() live(%object, %copy : !gc.ref, !gc.ref) : () -> ()
  %0 = gc.relocate %t[0] : !gc.ref
  %1 = gc.relocate %t[1] : !gc.ref
  return %0, %1 : !gc.ref, !gc.ref
}
