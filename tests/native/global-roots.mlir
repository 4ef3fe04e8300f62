// A global root starts as null, keeps its object alive and follows it, in every module.
//
// RUN: native %s %S/inputs/print.c %S/inputs/other-module.mlir | FileCheck %s --match-full-lines

!box = !gc.ref<@Box>
gc.layout @Box fields(i64)
func.func private @print(i64)
func.func private @gc_mlir_collect()

func.func private @box(%value: i64) -> !box {
  %box = gc.alloc @Box : !box
  gc.store %value, %box field @Box[0] : i64, !box
  return %box : !box
}

func.func private @show(%box: !box) {
  %value = gc.load %box field @Box[0] : !box -> i64
  call @print(%value) : (i64) -> ()
  return
}

gc.global @shared : !box
gc.global private @own : !box
func.func private @increment_shared()

func.func @main() {
  // CHECK: 1
  %initial = gc.load_global @own : !box
  %absent = gc.is_null %initial : !box
  %flag = arith.extui %absent : i1 to i64
  call @print(%flag) : (i64) -> ()

  %five = arith.constant 5 : i64
  %box = call @box(%five) : (i64) -> !box
  gc.store_global %box, @own : !box
  gc.store_global %box, @shared : !box
  call @increment_shared() : () -> ()
  call @gc_mlir_collect() : () -> ()
  call @increment_shared() : () -> ()

  // CHECK-NEXT: 5
  // CHECK-NEXT: 7
  %own = gc.load_global @own : !box
  call @show(%own) : (!box) -> ()
  %shared = gc.load_global @shared : !box
  call @show(%shared) : (!box) -> ()
  return
}
