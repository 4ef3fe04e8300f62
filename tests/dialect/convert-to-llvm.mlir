// Upstream's conversion gives references LLVM's type, in signatures, branches and gc ops.
//
// RUN: gc-mlir-opt %s --convert-to-llvm --reconcile-unrealized-casts \
// RUN:   | FileCheck %s --implicit-check-not='!gc.ref' --implicit-check-not=unrealized

func.func private @pair(index) -> (!gc.ref, index)

// CHECK-LABEL: llvm.func @references_become_pointers(%arg0: !llvm.ptr<1>, %arg1: i64) -> !llvm.ptr<1>
// CHECK: gc.statepoint @pair(%arg1) live(%arg0 : !llvm.ptr<1>) : (i64) -> !llvm.struct<(ptr<1>, i64)>
// CHECK: gc.relocate %{{.*}}[0] : !llvm.ptr<1>
// CHECK: llvm.select %{{.*}} : i1, !llvm.ptr<1>
// CHECK: ^bb1(%{{.*}}: !llvm.ptr<1>):
func.func @references_become_pointers(%object: !gc.ref, %size: index) -> !gc.ref {
  %token = gc.statepoint @pair(%size) live(%object : !gc.ref) : (index) -> (!gc.ref, index)
  %other, %count = gc.result %token : !gc.ref, index
  %moved = gc.relocate %token[0] : !gc.ref
  %absent = gc.is_null %moved : !gc.ref
  %chosen = arith.select %absent, %other, %moved : !gc.ref
  cf.br ^done(%chosen : !gc.ref)
^done(%result: !gc.ref):
  return %result : !gc.ref
}
