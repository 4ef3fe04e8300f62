// RUN: gc-mlir-opt %s --inline | FileCheck %s

gc.layout @Box fields(i64)

func.func private @make() -> !gc.ref {
  gc.poll
  %box = gc.alloc @Box : !gc.ref
  return %box : !gc.ref
}

func.func private @make_for_coreclr() -> !gc.ref attributes {gc.strategy = "coreclr"} {
  %box = gc.alloc @Box : !gc.ref
  return %box : !gc.ref
}

// CHECK-LABEL: @same_strategy_is_inlined
// CHECK-NEXT: gc.poll
// CHECK-NEXT: gc.alloc
// CHECK-NEXT: return
func.func @same_strategy_is_inlined() -> !gc.ref {
  %box = call @make() : () -> !gc.ref
  return %box : !gc.ref
}

// The allocation would go to another collector.
// CHECK-LABEL: @other_strategy_is_not_inlined
// CHECK-NEXT: call @make_for_coreclr
func.func @other_strategy_is_not_inlined() -> !gc.ref {
  %box = call @make_for_coreclr() : () -> !gc.ref
  return %box : !gc.ref
}
