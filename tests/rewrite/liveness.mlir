// A statepoint lists exactly the references that are needed after it.
//
// RUN: gc-mlir-opt %s --gc-rewrite -o %t && FileCheck %s < %t
// RUN: gc-mlir-opt %t --gc-rewrite | diff %t -

func.func private @work()
func.func private @take(!gc.ref)

// The callee keeps its own arguments alive.
// CHECK-LABEL: @last_use_is_not_a_root
// CHECK-NEXT: gc.statepoint @take(%arg0) live(%arg1 : !gc.ref)
// CHECK-NEXT: %[[MOVED:.*]] = gc.relocate %{{.*}}[0] :
// CHECK-NEXT: gc.statepoint @take(%[[MOVED]]) : (!gc.ref) -> ()
func.func @last_use_is_not_a_root(%first: !gc.ref, %second: !gc.ref, %unused: !gc.ref) {
  call @take(%first) : (!gc.ref) -> ()
  call @take(%second) : (!gc.ref) -> ()
  return
}

// CHECK-LABEL: @relocates_chain
// CHECK-NEXT: gc.statepoint @work() live(%arg0 : !gc.ref)
// CHECK-NEXT: %[[ONCE:.*]] = gc.relocate
// CHECK-NEXT: gc.statepoint @work() live(%[[ONCE]] : !gc.ref)
// CHECK-NEXT: %[[TWICE:.*]] = gc.relocate
// CHECK-NEXT: gc.keep_alive %[[TWICE]]
// CHECK-NEXT: return %arg1
func.func @relocates_chain(%object: !gc.ref, %native: !llvm.ptr) -> !llvm.ptr {
  call @work() : () -> ()
  call @work() : () -> ()
  gc.keep_alive %object : !gc.ref
  return %native : !llvm.ptr
}

// CHECK-LABEL: @use_on_another_path_is_not_a_root
// CHECK: gc.statepoint @work() : () -> ()
// CHECK: gc.keep_alive %arg0
func.func @use_on_another_path_is_not_a_root(%object: !gc.ref, %which: i1) {
  cf.cond_br %which, ^calls, ^uses
^calls:
  call @work() : () -> ()
  return
^uses:
  gc.keep_alive %object : !gc.ref
  return
}

// The use precedes the call in the text, and follows it on the next trip.
// CHECK-LABEL: @live_around_a_loop
// CHECK-NEXT: cf.br ^bb1(%arg0 : !gc.ref)
// CHECK-NEXT: ^bb1(%[[CURRENT:.*]]: !gc.ref):
// CHECK-NEXT: gc.keep_alive %[[CURRENT]]
// CHECK-NEXT: gc.statepoint @work() live(%[[CURRENT]] : !gc.ref)
// CHECK-NEXT: %[[MOVED:.*]] = gc.relocate
// CHECK-NEXT: cf.br ^bb1(%[[MOVED]] : !gc.ref)
func.func @live_around_a_loop(%object: !gc.ref) {
  cf.br ^loop
^loop:
  gc.keep_alive %object : !gc.ref
  call @work() : () -> ()
  cf.br ^loop
}

// CHECK-LABEL: @loop_without_a_safepoint_gets_no_argument
// CHECK: %[[MOVED:.*]] = gc.relocate
// CHECK: ^bb1:
// CHECK-NEXT: gc.keep_alive %[[MOVED]]
func.func @loop_without_a_safepoint_gets_no_argument(%object: !gc.ref) {
  call @work() : () -> ()
  cf.br ^loop
^loop:
  gc.keep_alive %object : !gc.ref
  cf.br ^loop
}

// CHECK-LABEL: @null_undef_and_poison_do_not_move
// CHECK: gc.statepoint @work() : () -> ()
// CHECK-NEXT: gc.keep_alive %0, %1, %2, %3
func.func @null_undef_and_poison_do_not_move() {
  %null = gc.null : !gc.ref
  %zero = llvm.mlir.zero : !llvm.ptr<1>
  %undef = llvm.mlir.undef : !llvm.ptr<1>
  %poison = ub.poison : !gc.ref
  call @work() : () -> ()
  gc.keep_alive %null, %zero, %undef, %poison : !gc.ref, !llvm.ptr<1>, !llvm.ptr<1>, !gc.ref
  return
}
