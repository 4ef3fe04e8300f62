// RUN: gc-mlir-opt %s --gc-rewrite=roots=frames --gc-verify=strict -o %t
// RUN: FileCheck %s < %t
// RUN: gc-mlir-opt %t --gc-rewrite=roots=frames | diff %t -
//
// A call that is added later gets its roots too.
// RUN: sed 's/^    return/    func.call @work() : () -> ()\n&/' %t | gc-mlir-opt --gc-rewrite --gc-verify=strict -o /dev/null
//
// RUN: not gc-mlir-opt %s --gc-rewrite=roots=heap 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// UNKNOWN: unknown root form "heap"

func.func private @work()

// CHECK-LABEL: @stored_once(
// CHECK-NEXT: %[[SPILL:.*]] = gc.spill %arg0 into 0
// CHECK-NEXT: gc.statepoint @work() slots [0] :
// CHECK-NEXT: gc.statepoint @work() slots [0] :
// CHECK-NEXT: %[[NEW:.*]] = gc.reload %[[SPILL]]
// CHECK-NEXT: return %[[NEW]]
func.func @stored_once(%p: !gc.ref) -> !gc.ref {
  call @work() : () -> ()
  call @work() : () -> ()
  return %p : !gc.ref
}

// CHECK-LABEL: @merged_pointer_keeps_its_distance(
// CHECK: %[[MERGE:.*]] = arith.select
// CHECK-NEXT: %[[BASE:.*]] = arith.select %arg2, %arg0, %arg1
// CHECK-DAG: %[[SPILL:.*]] = gc.spill %[[BASE]] into 0
// CHECK-DAG: %[[DISTANCE:.*]] = gc.distance %[[BASE]] to %[[MERGE]]
// CHECK: gc.statepoint @work() slots [0] :
// CHECK-NEXT: %[[NEW:.*]] = gc.reload %[[SPILL]]
// CHECK-NEXT: gc.derive %[[NEW]] bytes %[[DISTANCE]]
func.func @merged_pointer_keeps_its_distance(%p: !gc.ref, %q: !gc.ref, %c: i1, %n: i64) -> i64 {
  %inside = gc.derive %p bytes %n : !gc.ref -> !gc.ref
  %either = arith.select %c, %inside, %q : !gc.ref
  call @work() : () -> ()
  %value = gc.load %either : !gc.ref -> i64
  return %value : i64
}

// CHECK-LABEL: @vectors_keep_their_relocates(
// CHECK: gc.statepoint @work() live(%arg0 : vector<2x!llvm.ptr<1>>) slots [0] :
func.func @vectors_keep_their_relocates(%v: vector<2x!llvm.ptr<1>>, %p: !gc.ref)
    -> (vector<2x!llvm.ptr<1>>, !gc.ref) {
  call @work() : () -> ()
  return %v, %p : vector<2x!llvm.ptr<1>>, !gc.ref
}
