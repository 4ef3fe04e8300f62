// RUN: gc-mlir-opt %s --emit=bytecode | gc-mlir-opt --mlir-print-op-generic | gc-mlir-opt --cse | FileCheck %s
// RUN: gc-mlir-opt %s --emit=llvm | FileCheck %s --check-prefix=LLVM

func.func private @use(!gc.ref, !gc.ref, !gc.ref, i32)

// CSE merges copies only if they state the same fact.
// CHECK: %[[NULL:.*]] = gc.ssa_copy %arg0 if %arg1 is true {is_null = true} : !gc.ref
// CHECK: %[[OBJECT:.*]] = gc.ssa_copy %arg0 if %arg1 is false {is_null = false} : !gc.ref
// CHECK: %[[THREE:.*]] = gc.ssa_copy %arg2 if %arg2 is 3 : i32 : i32
// CHECK: gc.assume %arg1
// CHECK: call @use(%[[NULL]], %[[OBJECT]], %[[NULL]], %[[THREE]])
//
// LLVM: define void @copies
// LLVM-NEXT: call void @llvm.assume(i1 %1)
// LLVM-NEXT: call void @use(ptr addrspace(1) %0, ptr addrspace(1) %0, ptr addrspace(1) %0, i32 %2)
func.func @copies(%object: !gc.ref, %empty: i1, %tag: i32) {
  %null = gc.ssa_copy %object if %empty is true {is_null = true} : !gc.ref
  %other = gc.ssa_copy %object if %empty is false {is_null = false} : !gc.ref
  %again = gc.ssa_copy %object if %empty is true {is_null = true} : !gc.ref
  %three = gc.ssa_copy %tag if %tag is 3 : i32 : i32
  gc.assume %empty
  call @use(%null, %other, %again, %three) : (!gc.ref, !gc.ref, !gc.ref, i32) -> ()
  return
}
