// Every derived pointer is relocated with its base. A merge gets a base of its own only where its
// inputs really have different ones.
//
// RUN: gc-mlir-opt %s --gc-rewrite=remat-threshold=0 -o %t && FileCheck %s < %t
// RUN: gc-mlir-opt %t --gc-rewrite=remat-threshold=0 | diff %t -
// RUN: gc-mlir-opt %t --gc-rewrite | diff %t -

func.func private @work()

// CHECK-LABEL: @through_offsets_and_casts
// CHECK: %[[LAST:.*]] = gc.ssa_copy
// CHECK-NEXT: gc.statepoint @work() live(%arg0, %[[LAST]] : !gc.ref, !llvm.ptr<1>)
// CHECK: %[[MOVED:.*]] = gc.relocate %{{.*}}[1] base 0
// CHECK-NEXT: gc.keep_alive %[[MOVED]]
func.func @through_offsets_and_casts(%object: !gc.ref, %offset: i64) {
  %inside = gc.derive %object bytes %offset : !gc.ref -> !gc.ref
  %pointer = gc.bitcast %inside : !gc.ref to !llvm.ptr<1>
  %further = llvm.getelementptr %pointer[%offset] : (!llvm.ptr<1>, i64) -> !llvm.ptr<1>, i32
  %copy = gc.ssa_copy %further : !llvm.ptr<1>
  call @work() : () -> ()
  gc.keep_alive %copy : !llvm.ptr<1>
  return
}

// CHECK-LABEL: @select_of_bases_is_a_base
// CHECK-NEXT: %[[CHOSEN:.*]] = arith.select
// CHECK-NEXT: gc.statepoint @work() live(%[[CHOSEN]] : !gc.ref)
func.func @select_of_bases_is_a_base(%left: !gc.ref, %right: !gc.ref, %which: i1) {
  %chosen = arith.select %which, %left, %right : !gc.ref
  call @work() : () -> ()
  gc.keep_alive %chosen : !gc.ref
  return
}

// CHECK-LABEL: @select_within_one_object
// CHECK-NEXT: gc.derive
// CHECK-NEXT: %[[CHOSEN:.*]] = arith.select
// CHECK-NEXT: gc.statepoint @work() live(%arg0, %[[CHOSEN]] :
func.func @select_within_one_object(%object: !gc.ref, %offset: i64, %which: i1) {
  %inside = gc.derive %object bytes %offset : !gc.ref -> !gc.ref
  %chosen = arith.select %which, %object, %inside : !gc.ref
  call @work() : () -> ()
  gc.keep_alive %chosen : !gc.ref
  return
}

// CHECK-LABEL: @select_with_a_conflict
// CHECK-NEXT: %[[INSIDE:.*]] = gc.derive
// CHECK-DAG: %[[BASE:.*]] = {{.*}}select %arg3, %arg0, %arg1
// CHECK-DAG: %[[CHOSEN:.*]] = arith.select %arg3, %arg0, %[[INSIDE]]
// CHECK: gc.statepoint @work() live(%[[BASE]], %[[CHOSEN]] :
// CHECK: gc.relocate %{{.*}}[1] base 0
func.func @select_with_a_conflict(%left: !gc.ref, %right: !gc.ref, %offset: i64, %which: i1) {
  %inside = gc.derive %right bytes %offset : !gc.ref -> !gc.ref
  %chosen = arith.select %which, %left, %inside : !gc.ref
  call @work() : () -> ()
  gc.keep_alive %chosen : !gc.ref
  return
}

// CHECK-LABEL: @cursor_keeps_one_base_around_a_loop
// CHECK: ^bb1(%{{[0-9]+}}: !gc.ref):
// CHECK-NEXT: %[[NEXT:.*]] = gc.derive
// CHECK: gc.statepoint @work() live(%arg0, %[[NEXT]] :
func.func @cursor_keeps_one_base_around_a_loop(%array: !gc.ref, %stride: i64, %again: i1) {
  cf.br ^loop(%array : !gc.ref)
^loop(%cursor: !gc.ref):
  %next = gc.derive %cursor bytes %stride : !gc.ref -> !gc.ref
  cf.cond_br %again, ^loop(%next : !gc.ref), ^done
^done:
  call @work() : () -> ()
  gc.keep_alive %next : !gc.ref
  return
}

// Both edges come from one branch, and the bases have different types.
// CHECK-LABEL: @block_argument_with_a_conflict
// CHECK: ^bb1(%[[MERGED:[0-9]+]]: !gc.ref, %[[BASE:[0-9]+]]: !{{[^,]*}}):
// CHECK-NEXT: gc.statepoint @work() live(%[[BASE]], %[[MERGED]] :
// CHECK: gc.relocate %{{.*}}[1] base 0
func.func @block_argument_with_a_conflict(%left: !gc.ref, %right: !llvm.ptr<1>, %offset: i64,
                                          %which: i1) {
  %inside = gc.derive %right bytes %offset : !llvm.ptr<1> -> !gc.ref
  cf.cond_br %which, ^join(%left : !gc.ref), ^join(%inside : !gc.ref)
^join(%merged: !gc.ref):
  call @work() : () -> ()
  gc.keep_alive %merged : !gc.ref
  return
}

// CHECK-LABEL: @conflict_that_crosses_no_safepoint
// CHECK: ^bb1(%{{[0-9]+}}: !gc.ref):
func.func @conflict_that_crosses_no_safepoint(%left: !gc.ref, %right: !gc.ref, %offset: i64,
                                              %which: i1) {
  %inside = gc.derive %right bytes %offset : !gc.ref -> !gc.ref
  cf.cond_br %which, ^join(%left : !gc.ref), ^join(%inside : !gc.ref)
^join(%merged: !gc.ref):
  gc.keep_alive %merged : !gc.ref
  call @work() : () -> ()
  return
}
