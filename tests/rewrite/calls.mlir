// Direct and indirect calls, with any number of results and with operand bundles.
//
// RUN: gc-mlir-opt %s --gc-rewrite -o %t && FileCheck %s < %t
// RUN: gc-mlir-opt %t --gc-rewrite | diff %t -

func.func private @make() -> !gc.ref
func.func private @three() -> (!gc.ref, i64, !gc.ref)
func.func private @leaf() attributes {gc.leaf}
llvm.func @work()

// A result is fresh at its own statepoint, and stale at the next.
// CHECK-LABEL: @results_become_roots
// CHECK-NEXT: gc.statepoint @make() : () -> !gc.ref
// CHECK-NEXT: %[[ONE:.*]] = gc.result
// CHECK-NEXT: gc.statepoint @three() live(%[[ONE]] : !gc.ref)
// CHECK-DAG: %[[ALL:.*]]:3 = gc.result
// CHECK-DAG: %[[MOVED:.*]] = gc.relocate
// CHECK: gc.statepoint @work() live(%[[MOVED]], %[[ALL]]#2 :
// CHECK: return %{{.*}}, %[[ALL]]#1, %
func.func @results_become_roots() -> (!gc.ref, i64, !gc.ref) {
  %one = call @make() : () -> !gc.ref
  %all:3 = call @three() : () -> (!gc.ref, i64, !gc.ref)
  llvm.call @work() : () -> ()
  return %one, %all#1, %all#2 : !gc.ref, i64, !gc.ref
}

// CHECK-LABEL: @indirect_calls
// CHECK-NEXT: gc.statepoint %arg0() live(%arg2 : !llvm.ptr<1>) : () -> (i1, i8), () -> (i1, i8)
// CHECK: %[[MOVED:.*]] = gc.relocate
// CHECK: gc.statepoint %arg1(%[[MOVED]]) : !llvm.ptr, (!llvm.ptr<1>) -> ()
func.func @indirect_calls(%function: () -> (i1, i8), %pointer: !llvm.ptr, %object: !llvm.ptr<1>) {
  %results:2 = call_indirect %function() : () -> (i1, i8)
  llvm.call %pointer(%object) : !llvm.ptr, (!llvm.ptr<1>) -> ()
  return
}

// CHECK-LABEL: @leaf_moves_nothing
// CHECK-NEXT: call @leaf()
// CHECK-NEXT: return %arg0
func.func @leaf_moves_nothing(%object: !gc.ref) -> !gc.ref {
  call @leaf() : () -> ()
  return %object : !gc.ref
}

// The runtime may read deopt state while the call runs, so it is a root even if nothing follows.
// CHECK-LABEL: @deopt_state_is_a_root
// CHECK-NEXT: gc.statepoint @work() deopt(%arg0, %arg1 : !llvm.ptr<1>, i32) live(%arg0 : !llvm.ptr<1>)
llvm.func @deopt_state_is_a_root(%object: !llvm.ptr<1>, %number: i32) {
  llvm.call @work() ["deopt"(%object, %number : !llvm.ptr<1>, i32)] : () -> ()
  llvm.return
}

// CHECK-LABEL: @transition_sets_its_flag
// CHECK-NEXT: gc.statepoint @work() deopt() transition(%arg0 : i32) {call_attrs = {gc.native}, flags = 1 : i32}
llvm.func @transition_sets_its_flag(%number: i32) {
  llvm.call @work() ["gc-transition"(%number : i32), "deopt"()] : () -> ()
  llvm.return
}
