// Relocated values reach their uses through every kind of branch.
//
// RUN: gc-mlir-opt %s --gc-rewrite -o %t && FileCheck %s < %t
// RUN: gc-mlir-opt %t --gc-rewrite | diff %t -

llvm.func @work()

// CHECK-LABEL: @small_switch
// CHECK-NEXT: llvm.switch %arg1 : i32, ^bb2(%arg0 : !llvm.ptr<1>) [
// CHECK-NEXT: 0: ^bb1,
// CHECK-NEXT: 1: ^bb2(%arg0 : !llvm.ptr<1>)
// CHECK: %[[MOVED:.*]] = gc.relocate
// CHECK-NEXT: llvm.br ^bb2(%[[MOVED]] : !llvm.ptr<1>)
// CHECK-NEXT: ^bb2(%[[EITHER:.*]]: !llvm.ptr<1>):
// CHECK-NEXT: llvm.return %[[EITHER]]
llvm.func @small_switch(%object: !llvm.ptr<1>, %key: i32) -> !llvm.ptr<1> {
  llvm.switch %key : i32, ^join [0: ^call, 1: ^join]
^call:
  llvm.call @work() : () -> ()
  llvm.br ^join
^join:
  llvm.return %object : !llvm.ptr<1>
}

// CHECK-LABEL: @wide_switch
// CHECK: %[[MOVED:.*]] = gc.relocate
// CHECK-NEXT: br ^[[JOIN:bb[0-9]+]](%arg1, %[[MOVED]] : i32, !gc.ref)
// CHECK: ^[[JOIN]](%[[KEY:.*]]: i32, %[[EITHER:.*]]: !gc.ref):
// CHECK-NEXT: return %[[EITHER]], %[[KEY]]
func.func @wide_switch(%object: !gc.ref, %key: i32) -> (!gc.ref, i32) {
  cf.switch %key : i32, [
    default: ^join(%key : i32), 0: ^call, 1: ^join(%key : i32), 2: ^join(%key : i32),
    3: ^join(%key : i32), 4: ^join(%key : i32), 5: ^join(%key : i32), 6: ^join(%key : i32),
    7: ^join(%key : i32), 8: ^join(%key : i32), 9: ^call]
^call:
  llvm.call @work() : () -> ()
  cf.br ^join(%key : i32)
^join(%number: i32):
  return %object, %number : !gc.ref, i32
}

// Dominance means nothing in such blocks: this pointer is derived from itself.
// CHECK-LABEL: @unreachable_blocks_add_no_roots
// CHECK-NOT: gc.statepoint
// CHECK: return %arg0
func.func @unreachable_blocks_add_no_roots(%object: !gc.ref, %offset: i64, %which: i1) -> !gc.ref {
  cf.br ^done
^dead:
  %circular = gc.derive %circular bytes %offset : !gc.ref -> !gc.ref
  llvm.call @work() : () -> ()
  gc.keep_alive %circular : !gc.ref
  cf.cond_br %which, ^dead, ^done
^done:
  return %object : !gc.ref
}
