// What a pass makes has the location of what it was made for. Nothing points into a bundled hook.
//
// RUN: gc-mlir-opt %s --gc-place-safepoints --gc-rewrite --mlir-print-debuginfo \
// RUN:   --mlir-print-local-scope | tee %t | FileCheck %s
// RUN: gc-mlir-opt %s --gc-place-safepoints --gc-rewrite --gc-lower --mlir-print-debuginfo \
// RUN:   --mlir-print-local-scope | tee -a %t | FileCheck %s --check-prefix=LOWERED
// RUN: grep -o 'loc([^)]*' %t | status 1 grep -v -e '"source"' -e '"%s"'

// CHECK: gc.statepoint @gc_mlir_allocate_slow{{.*}} loc("source":1:1)
// CHECK: gc.statepoint @work{{.*}} loc("source":3:1)
// CHECK: gc.relocate {{.*}} loc("source":3:1)
// CHECK: gc.derive {{.*}} loc("source":2:1)
// CHECK: gc.load {{.*}} loc("source":4:1)

// LOWERED: llvm.mlir.global {{.*}} @"gc.layout.Box(i64)"
// LOWERED: {{^  }}} loc("source":9:1)
// LOWERED: llvm.call @llvm.experimental.gc.statepoint{{.*}} loc("source":3:1)
// LOWERED-NEXT: gc.relocate{{.*}} loc("source":3:1)
// LOWERED: llvm.getelementptr {{.*}} loc("source":2:1)
// LOWERED: llvm.load {{.*}} loc("source":4:1)

gc.layout @Box fields(i64) loc("source":9:1)
func.func private @work()

func.func @located() -> i64 {
  %box = gc.alloc @Box : !gc.ref loc("source":1:1)
  %slot = gc.derive %box field @Box[0] : !gc.ref -> !gc.ref loc("source":2:1)
  call @work() : () -> () loc("source":3:1)
  %value = gc.load %slot : !gc.ref -> i64 loc("source":4:1)
  return %value : i64
}
