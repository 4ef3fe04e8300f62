// References that no collection changes are not relocated, unless the strategy says otherwise.
//
// RUN: gc-mlir-opt %s --gc-simplify | FileCheck %s
// RUN: sed 's/{polls = true}/{null_survives = false, undef_survives = false, constants_move = true}/' %s \
// RUN:   | gc-mlir-opt --gc-simplify | FileCheck %s --check-prefix=KEPT

module attributes {gc.strategy = "mine"} {
  gc.strategy @mine extends "gc-mlir" {polls = true}
  llvm.func @work()
  llvm.func @use(!llvm.ptr<1>)
  llvm.mlir.global @fixed(0 : i64) {addr_space = 1 : i32} : i64

  // CHECK-LABEL: @each_kind
  // CHECK-DAG: %[[NULL:.*]] = llvm.mlir.zero
  // CHECK-DAG: %[[UNDEF:.*]] = llvm.mlir.undef
  // CHECK-DAG: %[[POISON:.*]] = llvm.mlir.poison
  // CHECK-DAG: %[[FIXED:.*]] = llvm.mlir.addressof
  // CHECK-DAG: %[[PAST:.*]] = llvm.getelementptr %[[NULL]][8]
  // CHECK: gc.statepoint @work() : () -> ()
  // CHECK-NEXT: gc.keep_alive %[[NULL]], %[[UNDEF]], %[[POISON]], %[[FIXED]], %[[PAST]]
  // KEPT-LABEL: @each_kind
  // KEPT-COUNT-4: gc.relocate
  llvm.func @each_kind() {
    %null = llvm.mlir.zero : !llvm.ptr<1>
    %undef = llvm.mlir.undef : !llvm.ptr<1>
    %poison = llvm.mlir.poison : !llvm.ptr<1>
    %fixed = llvm.mlir.addressof @fixed : !llvm.ptr<1>
    %past = llvm.getelementptr %null[8] : (!llvm.ptr<1>) -> !llvm.ptr<1>, i8
    %t = gc.statepoint @work() live(%null, %undef, %poison, %fixed, %past
        : !llvm.ptr<1>, !llvm.ptr<1>, !llvm.ptr<1>, !llvm.ptr<1>, !llvm.ptr<1>) : () -> ()
    %0 = gc.relocate %t[0] : !llvm.ptr<1>
    %1 = gc.relocate %t[1] : !llvm.ptr<1>
    %2 = gc.relocate %t[2] : !llvm.ptr<1>
    %3 = gc.relocate %t[3] : !llvm.ptr<1>
    %4 = gc.relocate %t[4] base 0 : !llvm.ptr<1>
    gc.keep_alive %0, %1, %2, %3, %4
        : !llvm.ptr<1>, !llvm.ptr<1>, !llvm.ptr<1>, !llvm.ptr<1>, !llvm.ptr<1>
    llvm.return
  }

  // CHECK-LABEL: @null_around_a_loop
  // CHECK-NEXT: %[[NULL:.*]] = gc.null
  // CHECK-NEXT: cf.br ^bb1{{$}}
  // CHECK-NOT: gc.relocate
  // CHECK: return %[[NULL]]
  // KEPT-LABEL: @null_around_a_loop
  // KEPT: gc.relocate
  func.func @null_around_a_loop(%again: i1) -> !gc.ref {
    %null = gc.null : !gc.ref
    cf.br ^loop(%null : !gc.ref)
  ^loop(%old: !gc.ref):
    %t = gc.statepoint @work() live(%old : !gc.ref) : () -> ()
    %new = gc.relocate %t[0] : !gc.ref
    cf.cond_br %again, ^loop(%new : !gc.ref), ^done
  ^done:
    return %new : !gc.ref
  }

  // Undef is never united with a defined value.
  // CHECK-LABEL: @undef_on_one_edge
  // CHECK: ^bb1(%[[EITHER:.*]]: !llvm.ptr<1>):
  // CHECK-NEXT: live(%[[EITHER]]
  llvm.func @undef_on_one_edge(%choice: i1, %object: !llvm.ptr<1>) -> !llvm.ptr<1> {
    %undef = llvm.mlir.undef : !llvm.ptr<1>
    llvm.cond_br %choice, ^join(%undef : !llvm.ptr<1>), ^join(%object : !llvm.ptr<1>)
  ^join(%either: !llvm.ptr<1>):
    %t = gc.statepoint @work() live(%either : !llvm.ptr<1>) : () -> ()
    %new = gc.relocate %t[0] : !llvm.ptr<1>
    llvm.return %new : !llvm.ptr<1>
  }

  // Only LLVM's strategies promise that null is never derived from an object.
  // CHECK-LABEL: @derived_null_here
  // CHECK: gc.relocate %{{.*}}[1] base 0
  func.func @derived_null_here(%object: !gc.ref) -> !gc.ref {
    %null = gc.null : !gc.ref
    %t = gc.statepoint @work() live(%object, %null : !gc.ref, !gc.ref) : () -> ()
    %new = gc.relocate %t[1] base 0 : !gc.ref
    return %new : !gc.ref
  }

  // CHECK-LABEL: @derived_null_in_llvm
  // CHECK-NOT: gc.relocate
  func.func @derived_null_in_llvm(%object: !gc.ref) -> !gc.ref attributes {gc.strategy = "coreclr"} {
    %null = gc.null : !gc.ref
    %t = gc.statepoint @work() live(%object, %null : !gc.ref, !gc.ref) : () -> ()
    %new = gc.relocate %t[1] base 0 : !gc.ref
    return %new : !gc.ref
  }
}
