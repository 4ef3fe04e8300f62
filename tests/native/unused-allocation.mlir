// A loop keeps its poll when upstream erases its allocation. And a function stays managed when its
// last op of the dialect is folded away.
//
// RUN: gc-mlir-opt %s --gc-place-safepoints --canonicalize -o %t.mlir && FileCheck %s < %t.mlir
// RUN: status 6 gc-mlir run %t.mlir --warnings-as-errors
// RUN: echo 'func.func @main() -> i32 { %0 = gc.null : !gc.ref %1 = gc.is_null %0 : !gc.ref' \
// RUN:   '%2 = arith.extui %1 : i1 to i32 return %2 : i32 }' > %t.mlir
// RUN: gc-mlir build %t.mlir --warnings-as-errors -o %t.program && status 1 %t.program

gc.layout @Box fields(i64)

// CHECK-NOT: gc.alloc
// CHECK: gc.poll
// CHECK-NOT: gc.alloc
func.func @main(%start: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %three = arith.constant 3 : i32
  %seven = arith.constant 7 : i32
  cf.br ^power(%start, %zero : i32, i32)
^power(%value: i32, %count: i32):
  %unused = gc.alloc @Box : !gc.ref
  %product = arith.muli %value, %three : i32
  %next = arith.remui %product, %seven : i32
  %more = arith.addi %count, %one : i32
  %is_back = arith.cmpi eq, %next, %start : i32
  cf.cond_br %is_back, ^done, ^power(%next, %more : i32, i32)
^done:
  return %more : i32
}
