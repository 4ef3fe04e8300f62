// A barrier takes the place of each load and store of a reference, and of no other.
//
// RUN: gc-mlir-opt %s --gc-rewrite | FileCheck %s

module attributes {gc.strategy = "guarded"} {

gc.strategy @guarded extends "gc-mlir" {read_barrier = @on_read, write_barrier = @on_write}
gc.layout @Table fields(i64, !gc.ref) elements(!gc.ref)

func.func private @heal(!gc.ref) -> !gc.ref attributes {gc.leaf}
func.func private @remember(!gc.ref, !gc.ref, !gc.ref) attributes {gc.leaf}

func.func private @on_read(%object: !gc.ref, %slot: !gc.ref) -> !gc.ref {
  %pointer = gc.bitcast %slot : !gc.ref to !llvm.ptr<1>
  %loaded = llvm.load %pointer : !llvm.ptr<1> -> !llvm.ptr<1>
  %value = gc.bitcast %loaded : !llvm.ptr<1> to !gc.ref
  %absent = gc.is_null %value : !gc.ref
  cf.cond_br %absent, ^null, ^heal
^null:
  return %value : !gc.ref
^heal:
  %healed = call @heal(%value) : (!gc.ref) -> !gc.ref
  return %healed : !gc.ref
}

func.func private @on_write(%object: !gc.ref, %slot: !gc.ref, %value: !gc.ref) {
  call @remember(%object, %slot, %value) : (!gc.ref, !gc.ref, !gc.ref) -> ()
  return
}

// CHECK-LABEL: @store_of_an_element
// CHECK-NEXT: %[[SLOT:.*]] = gc.derive %arg0 element @Table[%arg1]
// CHECK-NEXT: call @remember(%arg0, %[[SLOT]], %arg2)
// CHECK-NEXT: return
func.func @store_of_an_element(%table: !gc.ref, %index: i64, %value: !gc.ref) {
  gc.store %value, %table element @Table[%index] : !gc.ref, !gc.ref
  return
}

// CHECK-LABEL: @load_of_a_field
// CHECK-NEXT: gc.derive %arg0 field @Table[1]
// CHECK: %[[HEALED:.*]] = call @heal
// CHECK-NEXT: br ^[[DONE:bb[0-9]+]](%[[HEALED]] : !gc.ref)
// CHECK-NEXT: ^[[DONE]](%[[VALUE:.*]]: !gc.ref):
// CHECK-NEXT: return %[[VALUE]]
func.func @load_of_a_field(%table: !gc.ref) -> !gc.ref {
  %value = gc.load %table field @Table[1] : !gc.ref -> !gc.ref
  return %value : !gc.ref
}

// CHECK-LABEL: @numbers_need_no_barrier
// CHECK-NEXT: gc.load
// CHECK-NEXT: gc.store
// CHECK-NEXT: return
func.func @numbers_need_no_barrier(%table: !gc.ref) {
  %number = gc.load %table field @Table[0] : !gc.ref -> i64
  gc.store %number, %table field @Table[0] : i64, !gc.ref
  return
}

}
