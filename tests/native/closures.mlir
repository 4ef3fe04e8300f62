// An indirect call goes to the right address wherever its function pointer comes from.
//
// RUN: for strategy in gc-mlir statepoint-example; do \
// RUN:   native %s %S/inputs/print.c --strategy=$strategy \
// RUN:     | FileCheck %s --match-full-lines; \
// RUN: done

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

!code = (!box, i64) -> !box
!closure = !gc.ref<@Closure>
gc.layout @Closure fields(!code, !box)

func.func @add(%captured: !box, %argument: i64) -> !box {
  call @gc_mlir_collect() : () -> ()
  %value = gc.load %captured field @Box[0] : !box -> i64
  %sum = arith.addi %value, %argument : i64
  %result = call @box(%sum) : (i64) -> !box
  return %result : !box
}

// The function is not the first result, so calling field 0 of the aggregate would crash.
func.func @make_adder(%amount: i64) -> (!box, !code) attributes {no_inline} {
  %captured = call @box(%amount) : (i64) -> !box
  %code = constant @add : !code
  return %captured, %code : !box, !code
}

func.func @apply(%closure: !closure, %argument: i64) -> !box attributes {no_inline} {
  %code = gc.load %closure field @Closure[0] : !closure -> !code
  %captured = gc.load %closure field @Closure[1] : !closure -> !box
  %result = call_indirect %code(%captured, %argument) : !code
  return %result : !box
}

func.func @main() {
  %two = arith.constant 2 : i64
  %forty = arith.constant 40 : i64
  %captured, %code = call @make_adder(%forty) : (i64) -> (!box, !code)
  // CHECK: 42
  %direct = call_indirect %code(%captured, %two) : !code
  call @show(%direct) : (!box) -> ()

  // CHECK-NEXT: 80
  %closure = gc.alloc @Closure : !closure
  gc.store %code, %closure field @Closure[0] : !code, !closure
  gc.store %captured, %closure field @Closure[1] : !box, !closure
  %stored = call @apply(%closure, %forty) : (!closure, i64) -> !box
  call @show(%stored) : (!box) -> ()
  return
}
