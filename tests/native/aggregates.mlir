// References inside struct and array values move with their objects: at any depth, through
// arguments, results, selects and loops, and interior pointers too.
//
// RUN: native %s %S/inputs/print.c --warnings-as-errors | FileCheck %s --match-full-lines
// RUN: native %s %S/inputs/print.c --warnings-as-errors --strategy=statepoint-example | FileCheck %s --match-full-lines
// RUN: gc-mlir-opt %s --gc-rewrite -o %t && gc-mlir-opt %t --gc-rewrite | diff %t -
// RUN: gc-mlir-opt %t --emit=llvm | opt -passes='verify<safepoint-ir>' -disable-output

!ref = !llvm.ptr<1>
!slice = !llvm.struct<(ptr<1>, i64)>
!nest = !llvm.struct<(struct<(i8, i64)>, array<2 x struct<(ptr<1>, i64)>>)>

gc.layout @Box fields(i64, i64)
llvm.func @print(i64)
llvm.func @gc_mlir_collect()

llvm.func @slice(%number: i64) -> !slice attributes {no_inline} {
  %box = gc.alloc @Box : !ref
  %square = llvm.mul %number, %number : i64
  gc.store %number, %box field @Box[0] : i64, !ref
  gc.store %square, %box field @Box[1] : i64, !ref
  %empty = llvm.mlir.undef : !slice
  %half = llvm.insertvalue %box, %empty[0] : !slice
  llvm.call @gc_mlir_collect() : () -> ()
  %whole = llvm.insertvalue %number, %half[1] : !slice
  llvm.return %whole : !slice
}

llvm.func @show(%slice: !slice) attributes {no_inline} {
  llvm.call @gc_mlir_collect() : () -> ()
  %box = llvm.extractvalue %slice[0] : !slice
  %first = gc.load %box field @Box[0] : !ref -> i64
  %length = llvm.extractvalue %slice[1] : !slice
  %sum = llvm.add %first, %length : i64
  llvm.call @print(%sum) : (i64) -> ()
  llvm.return
}

llvm.func @swapped(%nest: !nest, %times: i64) -> !nest attributes {no_inline} {
  %zero = llvm.mlir.constant(0 : i64) : i64
  %one = llvm.mlir.constant(1 : i64) : i64
  %last = scf.for %turn = %zero to %times step %one iter_args(%now = %nest) -> !nest : i64 {
    %left = llvm.extractvalue %now[1, 0] : !nest
    %right = llvm.extractvalue %now[1, 1] : !nest
    llvm.call @gc_mlir_collect() : () -> ()
    %0 = llvm.insertvalue %right, %now[1, 0] : !nest
    %1 = llvm.insertvalue %left, %0[1, 1] : !nest
    %2 = llvm.insertvalue %turn, %1[0, 1] : !nest
    scf.yield %2 : !nest
  }
  llvm.return %last : !nest
}

llvm.func @interior(%choice: i1, %a: !slice, %b: !slice) attributes {no_inline} {
  %first = llvm.extractvalue %a[0] : !slice
  %second = llvm.extractvalue %b[0] : !slice
  %number = llvm.getelementptr %first[1] : (!ref) -> !ref, i64
  %square = llvm.getelementptr %second[2] : (!ref) -> !ref, i64
  %one = llvm.insertvalue %number, %a[0] : !slice
  %other = llvm.insertvalue %square, %b[0] : !slice
  %chosen = llvm.select %choice, %one, %other : i1, !slice
  llvm.cond_br %choice, ^join(%other : !slice), ^join(%one : !slice)
^join(%rest: !slice):
  llvm.call @gc_mlir_collect() : () -> ()
  %0 = llvm.extractvalue %chosen[0] : !slice
  %1 = llvm.load %0 : !ref -> i64
  %2 = llvm.extractvalue %rest[0] : !slice
  %3 = llvm.load %2 : !ref -> i64
  llvm.call @print(%1) : (i64) -> ()
  llvm.call @print(%3) : (i64) -> ()
  llvm.return
}

llvm.func @main() {
  %three = llvm.mlir.constant(3 : i64) : i64
  %five = llvm.mlir.constant(5 : i64) : i64
  %a = llvm.call @slice(%three) : (i64) -> !slice
  %b = llvm.call @slice(%five) : (i64) -> !slice
  // CHECK: 6
  llvm.call @show(%a) : (!slice) -> ()

  %zeros = llvm.mlir.zero : !nest
  %half = llvm.insertvalue %a, %zeros[1, 0] : !nest
  %nest = llvm.insertvalue %b, %half[1, 1] : !nest
  %turned = llvm.call @swapped(%nest, %three) : (!nest, i64) -> !nest
  %front = llvm.extractvalue %turned[1, 0] : !nest
  // CHECK-NEXT: 10
  llvm.call @show(%front) : (!slice) -> ()
  %turn = llvm.extractvalue %turned[0, 1] : !nest
  // CHECK-NEXT: 2
  llvm.call @print(%turn) : (i64) -> ()

  %true = llvm.mlir.constant(true) : i1
  %false = llvm.mlir.constant(false) : i1
  // CHECK-NEXT: 3
  // CHECK-NEXT: 25
  llvm.call @interior(%true, %a, %b) : (i1, !slice, !slice) -> ()
  // CHECK-NEXT: 9
  // CHECK-NEXT: 5
  llvm.call @interior(%false, %b, %a) : (i1, !slice, !slice) -> ()
  llvm.return
}
