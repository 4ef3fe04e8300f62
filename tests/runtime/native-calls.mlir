// During a native call other threads collect, and the objects that it was given stay where they
// are. It can call back, to any depth, and so can a thread that the runtime has never seen.
//
// RUN: for form in frames relocates; do \
// RUN:   GC_MLIR_STRESS=1 gc-mlir run %s %S/inputs/native-calls.c --roots=$form \
// RUN:     | FileCheck %s --match-full-lines; \
// RUN: done
// RUN: on_each_collector %s %S/inputs/native-calls.c | FileCheck %s --match-full-lines

gc.layout @Box fields(i64)
llvm.func @printf(!llvm.ptr, ...) -> i32 attributes {gc.native}
func.func private @gc_mlir_collect()
func.func private @add_while_others_collect(!gc.ref, i64) attributes {gc.native}
func.func private @call_back(!gc.ref, i64) -> i64 attributes {gc.native}
func.func private @weigh(i64, i64, i64, i64, i64, i64, i64, f64, !gc.ref) -> f64
func.func private @call_from_threads() -> i64 attributes {gc.native}
llvm.func @mark_while_others_collect(!llvm.ptr<1>)

llvm.mlir.global private constant @format("%ld %.1f\0A\00")
func.func private @show(%box: !gc.ref, %real: f64) {
  %value = gc.load %box field @Box[0] : !gc.ref -> i64
  %format = llvm.mlir.addressof @format : !llvm.ptr
  llvm.call @printf(%format, %value, %real) vararg(!llvm.func<i32 (ptr, ...)>)
    : (!llvm.ptr, i64, f64) -> i32
  return
}

func.func private @box(%value: i64) -> !gc.ref {
  %box = gc.alloc @Box : !gc.ref
  gc.store %value, %box field @Box[0] : i64, !gc.ref
  return %box : !gc.ref
}

// Each level keeps one box that moves, and pins another. It returns the sum of the levels, twice.
func.func @descend(%depth: i64) -> i64 attributes {gc.callback} {
  %moving = call @box(%depth) : (i64) -> !gc.ref
  %pinned = call @box(%depth) : (i64) -> !gc.ref
  call @gc_mlir_collect() : () -> ()
  %below = call @call_back(%pinned, %depth) : (!gc.ref, i64) -> i64
  %own = gc.load %moving field @Box[0] : !gc.ref -> i64
  %sum = arith.addi %below, %own : i64
  return %sum : i64
}

func.func @main() {
  %one = arith.constant 1 : i64
  %ten = arith.constant 10 : i64
  %half = arith.constant 0.5 : f64
  %kept = call @box(%one) : (i64) -> !gc.ref
  %box = call @box(%ten) : (i64) -> !gc.ref

  // CHECK: 20 0.5
  %field = gc.derive %box field @Box[0] : !gc.ref -> !gc.ref
  call @add_while_others_collect(%field, %ten) : (!gc.ref, i64) -> ()
  call @show(%box, %half) : (!gc.ref, f64) -> ()

  // LLVM's spelling.
  // CHECK-NEXT: 77 0.5
  %pointer = gc.bitcast %box : !gc.ref to !llvm.ptr<1>
  llvm.call @mark_while_others_collect(%pointer) ["gc-transition"()] : (!llvm.ptr<1>) -> ()
  call @show(%box, %half) : (!gc.ref, f64) -> ()

  // One call alone is native, and some of its arguments are on the stack.
  // CHECK-NEXT: 1 93.5
  %weight = call @weigh(%one, %one, %one, %one, %one, %one, %ten, %half, %box) {gc.native}
    : (i64, i64, i64, i64, i64, i64, i64, f64, !gc.ref) -> f64
  call @show(%kept, %weight) : (!gc.ref, f64) -> ()

  // CHECK-NEXT: 110 0.5
  %nested = call @descend(%ten) : (i64) -> i64
  %first = call @box(%nested) : (i64) -> !gc.ref
  call @show(%first, %half) : (!gc.ref, f64) -> ()

  // CHECK-NEXT: 440 0.5
  %parallel = call @call_from_threads() : () -> i64
  %second = call @box(%parallel) : (i64) -> !gc.ref
  call @show(%second, %half) : (!gc.ref, f64) -> ()
  // CHECK-NEXT: 1 0.5
  call @show(%kept, %half) : (!gc.ref, f64) -> ()
  return
}
