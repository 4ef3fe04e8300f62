// Deopt state, ids and calling conventions change a stack map record, but not which roots it has.
//
// RUN: native %s %S/inputs/print.c | FileCheck %s --match-full-lines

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

llvm.func fastcc @collect_fast(%number: i64) -> i64 attributes {no_inline, gc.strategy = "gc-mlir"} {
  llvm.call @collect() : () -> ()
  llvm.return %number : i64
}

llvm.func @collect() attributes {no_inline} {
  func.call @gc_mlir_collect() : () -> ()
  llvm.return
}

func.func @main() {
  %four = arith.constant 4 : i64
  %large = arith.constant 0x123456789 : i64
  %box = call @box(%four) : (i64) -> !box
  %only_in_deopt = call @box(%large) : (i64) -> !box
  %null = gc.null : !box
  %token = gc.statepoint @gc_mlir_collect() pending
    deopt(%four, %large, %only_in_deopt, %null, %box : i64, i64, !box, !box, !box) {id = 7} : () -> ()
  // CHECK: 4
  call @show(%box) : (!box) -> ()
  // CHECK-NEXT: 4886718345
  // CHECK-NEXT: 4
  %same = llvm.call fastcc @collect_fast(%large) : (i64) -> i64
  call @print(%same) : (i64) -> ()
  call @show(%box) : (!box) -> ()
  return
}
