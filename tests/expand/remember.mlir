// MMTk's barrier is left out only on an object that no safepoint can have aged.
//
// RUN: gc-mlir-opt %s --gc-place-safepoints --gc-rewrite -o %t
// RUN: FileCheck %s --implicit-check-not='call @gc_mlir_remember_slow' < %t
// A second run adds none.
// RUN: gc-mlir-opt %t --gc-rewrite | diff %t -
// Before placement a poll could still come between.
// RUN: gc-mlir-opt %s --gc-rewrite | FileCheck %s --check-prefix=UNPLACED
// RUN: gc-mlir-opt %s --gc-prepare=collector=semispace --gc-place-safepoints --gc-rewrite \
// RUN:   | FileCheck %s --check-prefix=SEMISPACE
// SEMISPACE-NOT: remember

module attributes {gc.collector = "mmtk"} {
gc.layout @Cell fields(i64, !gc.ref)
gc.layout @Array elements(!gc.ref)
gc.global @root : !gc.ref
func.func private @work()
func.func private @leaf() attributes {gc.leaf}

// UNPLACED-LABEL: func @fresh(
// UNPLACED:       call @gc_mlir_remember_slow
// UNPLACED-LABEL: func @fresh_on_every_path(
func.func @fresh(%value: !gc.ref) -> !gc.ref {
  %cell = gc.alloc @Cell : !gc.ref
  call @leaf() : () -> ()
  %slot = gc.derive %cell field @Cell[1] : !gc.ref -> !gc.ref
  gc.store %value, %slot : !gc.ref, !gc.ref
  return %cell : !gc.ref
}

func.func @fresh_on_every_path(%value: !gc.ref) -> !gc.ref {
  %four = arith.constant 4 : i64
  %array = gc.alloc @Array[%four] : !gc.ref
  affine.for %position = 0 to 4 {
    %index = arith.index_cast %position : index to i64
    gc.store %value, %array element @Array[%index] : !gc.ref, !gc.ref
  }
  return %array : !gc.ref
}

// CHECK-LABEL: func @behind_a_second_return(
// CHECK:       call @gc_mlir_remember_slow
func.func private @setjmp() attributes {gc.leaf}
func.func @behind_a_second_return(%value: !gc.ref) {
  %cell = gc.alloc @Cell : !gc.ref
  call @setjmp() : () -> ()
  gc.store %value, %cell field @Cell[1] : !gc.ref, !gc.ref
  return
}

func.func @not_a_heap_write(%cell: !gc.ref, %number: i64, %value: !llvm.ptr<1>, %plain: !llvm.ptr) {
  gc.store %number, %cell field @Cell[0] : i64, !gc.ref
  gc.store_global %cell, @root : !gc.ref
  llvm.store %value, %plain : !llvm.ptr<1>, !llvm.ptr
  return
}

// CHECK-LABEL: func @parameter(
// CHECK:       call @gc_mlir_remember_slow
func.func @parameter(%cell: !gc.ref, %value: !gc.ref) {
  gc.store %value, %cell field @Cell[1] : !gc.ref, !gc.ref
  return
}

// CHECK-LABEL: func @allocation_between(
// CHECK:       call @gc_mlir_remember_slow
func.func @allocation_between() -> !gc.ref {
  %first = gc.alloc @Cell : !gc.ref
  %second = gc.alloc @Cell : !gc.ref
  gc.store %second, %first field @Cell[1] : !gc.ref, !gc.ref
  return %first : !gc.ref
}

// CHECK-LABEL: func @call_on_one_path(
// CHECK:       call @gc_mlir_remember_slow
func.func @call_on_one_path(%value: !gc.ref, %calls: i1) -> !gc.ref {
  %cell = gc.alloc @Cell : !gc.ref
  scf.if %calls {
    func.call @work() : () -> ()
  }
  gc.store %value, %cell field @Cell[1] : !gc.ref, !gc.ref
  return %cell : !gc.ref
}

// CHECK-LABEL: func @poll_on_the_back_edge(
// CHECK:       call @gc_mlir_remember_slow
func.func @poll_on_the_back_edge(%value: !gc.ref, %again: i1) -> !gc.ref {
  %cell = gc.alloc @Cell : !gc.ref
  cf.br ^loop
^loop:
  gc.store %value, %cell field @Cell[1] : !gc.ref, !gc.ref
  cf.cond_br %again, ^loop, ^done
^done:
  return %cell : !gc.ref
}

// CHECK-LABEL: func @as_a_number(
// CHECK:       call @gc_mlir_remember_slow
func.func @as_a_number(%slot: !llvm.ptr<1>, %value: !llvm.ptr<1>) {
  %number = llvm.ptrtoint %value : !llvm.ptr<1> to i64
  %before = llvm.atomicrmw xchg %slot, %number seq_cst : !llvm.ptr<1>, i64
  return
}
}
