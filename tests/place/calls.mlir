// A call that may collect becomes a pending statepoint. A call of a leaf stays as it is.
//
// RUN: gc-mlir-opt %s --gc-place-safepoints=no-entry | FileCheck %s

func.func private @pair(!gc.ref) -> (!gc.ref, i64)
func.func private @ours() attributes {gc.leaf}
llvm.func @theirs() attributes {passthrough = ["gc-leaf-function"]}
llvm.func @work()
llvm.func @strlen(!llvm.ptr) -> i64
llvm.func @qsort(!llvm.ptr, i64, i64, !llvm.ptr)
llvm.func @puts(f64)
func.func private @sqrt(f64) -> f64

// References are still plain values.
// CHECK-LABEL: @relocations_are_pending
// CHECK-NEXT: %[[TOKEN:.*]] = gc.statepoint @pair(%arg0) pending : (!gc.ref) -> (!gc.ref, i64)
// CHECK-NEXT: %[[RESULT:.*]]:2 = gc.result %[[TOKEN]]
// CHECK-NEXT: return %arg0, %[[RESULT]]#1
func.func @relocations_are_pending(%object: !gc.ref) -> (!gc.ref, i64) {
  %results:2 = call @pair(%object) : (!gc.ref) -> (!gc.ref, i64)
  return %object, %results#1 : !gc.ref, i64
}

// CHECK-LABEL: @declared_leaves
// CHECK-NEXT: call @ours()
// CHECK-NEXT: llvm.call @theirs()
// CHECK-NEXT: llvm.call @work() {gc.leaf}
// CHECK-NEXT: gc.statepoint @work() pending
func.func @declared_leaves() {
  call @ours() : () -> ()
  llvm.call @theirs() : () -> ()
  llvm.call @work() {gc.leaf} : () -> ()
  llvm.call @work() : () -> ()
  return
}

// qsort calls back, and this @puts only shares a name with the library's.
// CHECK-LABEL: @library_functions
// CHECK-NEXT: llvm.call @strlen
// CHECK-NEXT: call @sqrt
// CHECK-NEXT: gc.statepoint @qsort
// CHECK-NEXT: gc.statepoint @puts
func.func @library_functions(%pointer: !llvm.ptr, %number: f64) {
  %length = llvm.call @strlen(%pointer) : (!llvm.ptr) -> i64
  %root = call @sqrt(%number) : (f64) -> f64
  llvm.call @qsort(%pointer, %length, %length, %pointer) : (!llvm.ptr, i64, i64, !llvm.ptr) -> ()
  llvm.call @puts(%root) : (f64) -> ()
  return
}
