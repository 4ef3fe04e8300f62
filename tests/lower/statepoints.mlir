// RUN: gc-mlir-opt %s --emit=llvm -o %t.ll && FileCheck %s < %t.ll
// RUN: opt -passes=verify -disable-output %t.ll

func.func private @step(i32) -> i64
func.func private @work()
// CHECK: declare void @leaf() #[[LEAF:[0-9]+]]
func.func private @leaf() attributes {gc.leaf}

// CHECK-LABEL: @every_part({{.*}}) gc "statepoint-example"
// CHECK: %[[TOKEN:.*]] = call token {{.*}} @llvm.experimental.gc.statepoint.p0(i64 7, i32 16, ptr elementtype(i64 (i32)) @step, i32 1, i32 1, i32 %2, i32 0, i32 0)
// CHECK-SAME: [ "deopt"(i32 %2), "gc-transition"(i32 %2), "gc-live"(ptr addrspace(1) %0, ptr addrspace(1) %1) ]
// CHECK-NEXT: call i64 @llvm.experimental.gc.result.i64(token %[[TOKEN]])
// CHECK-NEXT: @llvm.experimental.gc.relocate.p1(token %[[TOKEN]], i32 0, i32 1)
func.func @every_part(%base: !gc.ref, %derived: !gc.ref, %number: i32) {
  %token = gc.statepoint @step(%number) deopt(%number : i32) transition(%number : i32)
    live(%base, %derived : !gc.ref, !gc.ref) {id = 7, patch_bytes = 16 : i32} : (i32) -> i64
  %result = gc.result %token : i64
  %moved = gc.relocate %token[1] base 0 : !gc.ref
  gc.store %result, %moved : i64, !gc.ref
  return
}

// As a statepoint, it would claim that %object needs no root.
// CHECK-LABEL: @pending_statepoint_is_a_plain_call(
// CHECK-NEXT: %[[RESULT:.*]] = call i64 @step(i32 %1) [ "deopt"(i32 %1) ]
// CHECK-NEXT: store i64 %[[RESULT]], ptr addrspace(1) %0
func.func @pending_statepoint_is_a_plain_call(%object: !gc.ref, %number: i32) {
  %token = gc.statepoint @step(%number) pending deopt(%number : i32) : (i32) -> i64
  %result = gc.result %token : i64
  gc.store %result, %object : i64, !gc.ref
  return
}

// CHECK-LABEL: @collector_keeps_its_name() gc "coreclr"
func.func @collector_keeps_its_name() attributes {gc.strategy = "coreclr"} {
  %token = gc.statepoint @work() : () -> ()
  return
}

// CHECK: attributes #[[LEAF]] = { "gc-leaf-function" }
