// Arguments past the sixth go on the stack, which shifts the frame while the call runs.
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

func.func @show_some(%a: !box, %b: !box, %c: !box, %d: !box, %e: !box, %f: !box, %g: !box,
                     %number: i64, %h: !box) attributes {no_inline} {
  call @gc_mlir_collect() : () -> ()
  call @show(%h) : (!box) -> ()
  call @show(%g) : (!box) -> ()
  call @print(%number) : (i64) -> ()
  call @show(%f) : (!box) -> ()
  call @show(%a) : (!box) -> ()
  return
}

func.func @main() {
  %one = arith.constant 1 : i64
  %two = arith.constant 2 : i64
  %three = arith.constant 3 : i64
  %four = arith.constant 4 : i64
  %a = call @box(%one) : (i64) -> !box
  %b = call @box(%two) : (i64) -> !box
  %c = call @box(%three) : (i64) -> !box
  // CHECK:      3
  // CHECK-NEXT: 2
  // CHECK-NEXT: 4
  // CHECK-NEXT: 3
  // CHECK-NEXT: 1
  call @show_some(%a, %b, %c, %a, %b, %c, %b, %four, %c)
    : (!box, !box, !box, !box, !box, !box, !box, i64, !box) -> ()
  // The caller's own copies have moved too.
  // CHECK-NEXT: 1
  // CHECK-NEXT: 2
  // CHECK-NEXT: 3
  call @show(%a) : (!box) -> ()
  call @show(%b) : (!box) -> ()
  call @show(%c) : (!box) -> ()
  return
}
