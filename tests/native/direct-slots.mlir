// Under LLVM's strategies a slot of one reference is a Direct location. It stays one through LLVM's
// optimiser, ours or the user's.
//
// RUN: native %s %S/inputs/print.c --warnings-as-errors | FileCheck %s --match-full-lines
// RUN: gc-mlir-opt %s --gc-rewrite --emit=llvm | opt -O2 | llc -O2 -relocation-model=pic -filetype=obj -o %t.o
// RUN: llvm-readobj --stackmap %t.o | FileCheck %s --check-prefix=MAP
// RUN: COLLECTOR=semispace native %t.o %S/inputs/print.c | FileCheck %s --match-full-lines

// Another runtime has to say that it updates those.
// RUN: sed 's/gc_mlir_/own_/' %s > %t.own.mlir
// RUN: status 1 gc-mlir-opt %t.own.mlir --gc-rewrite 2>&1 | FileCheck %s --check-prefix=REFUSED
// RUN: sed 's/^module.*/module attributes {gc.strategy = "own"} { gc.strategy @own extends "coreclr" {direct_roots = true}/' \
// RUN:   %t.own.mlir | gc-mlir-opt --gc-rewrite --warnings-as-errors | grep 'gc.root_slot'

// CHECK: 42
// REFUSED: error: this slot goes into the stack map as a Direct location
// MAP: Direct R#

module attributes {gc.strategy = "statepoint-example"} {
  llvm.mlir.global internal constant @layout(dense<[1, 16, 0, 0, 0]> : tensor<5xi32>)
    {alignment = 8} : !llvm.array<5 x i32>
  llvm.func @gc_mlir_allocate_slow(i64) -> !llvm.ptr<1>
  llvm.func @gc_mlir_collect()
  llvm.func @print(i64)

  llvm.func @fill(%slot: !llvm.ptr) attributes {no_inline} {
    %size = llvm.mlir.constant(16 : i64) : i64
    %value = llvm.mlir.constant(42 : i64) : i64
    %layout = llvm.mlir.addressof @layout : !llvm.ptr
    %box = llvm.call @gc_mlir_allocate_slow(%size) : (i64) -> !llvm.ptr<1>
    llvm.store %layout, %box : !llvm.ptr, !llvm.ptr<1>
    %field = llvm.getelementptr %box[1] : (!llvm.ptr<1>) -> !llvm.ptr<1>, i64
    llvm.store %value, %field : i64, !llvm.ptr<1>
    llvm.store %box, %slot : !llvm.ptr<1>, !llvm.ptr
    llvm.return
  }

  llvm.func @main() -> i32 {
    %one = llvm.mlir.constant(1 : i64) : i64
    %zero = llvm.mlir.constant(0 : i32) : i32
    %slot = llvm.alloca %one x !llvm.ptr<1> : (i64) -> !llvm.ptr
    llvm.call @fill(%slot) : (!llvm.ptr) -> ()
    llvm.call @gc_mlir_collect() : () -> ()
    %box = llvm.load %slot : !llvm.ptr -> !llvm.ptr<1>
    %field = llvm.getelementptr %box[1] : (!llvm.ptr<1>) -> !llvm.ptr<1>, i64
    %value = llvm.load %field : !llvm.ptr<1> -> i64
    llvm.call @print(%value) : (i64) -> ()
    llvm.return %zero : i32
  }
}
