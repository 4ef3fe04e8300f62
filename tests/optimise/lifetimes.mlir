// An object lives up to its last use in the input, even where that use goes, and so does what it holds.
//
// RUN: gc-mlir-opt %s --gc-optimise | FileCheck %s --implicit-check-not='gc.new @Holder' --implicit-check-not=gc.optional
// RUN: on_each_collector %s %S/../native/inputs/print.c | FileCheck %s --check-prefix=OUTPUT --match-full-lines

gc.layout @Box fields(const i64)
gc.layout @Holder fields(!gc.ref, i64)
gc.layout @Weak fields(weak !gc.ref)
func.func private @print(i64)
func.func private @gc_mlir_collect()

func.func private @report(%weak: !gc.ref) {
  call @gc_mlir_collect() : () -> ()
  %object = gc.load %weak field @Weak[0] : !gc.ref -> !gc.ref
  %has_died = gc.is_null %object : !gc.ref
  %number = arith.extui %has_died : i1 to i64
  call @print(%number) : (i64) -> ()
  return
}

// CHECK-LABEL: @main(
// OUTPUT: 0
// OUTPUT-NEXT: 7
// OUTPUT-NEXT: 0
// OUTPUT-NEXT: 7
// OUTPUT-NEXT: 1
func.func @main() {
  %seven = arith.constant 7 : i64
  %box = gc.new @Box(%seven) : (i64) -> !gc.ref
  %weak = gc.new @Weak(%box) : (!gc.ref) -> !gc.ref
  %holder = gc.new @Holder(%box, %seven) : (!gc.ref, i64) -> !gc.ref
  call @report(%weak) : (!gc.ref) -> ()
  %own = gc.load %box field @Box[0] : !gc.ref -> i64
  call @print(%own) : (i64) -> ()
  call @report(%weak) : (!gc.ref) -> ()
  %other = gc.load %holder field @Holder[1] : !gc.ref -> i64
  call @print(%other) : (i64) -> ()
  call @report(%weak) : (!gc.ref) -> ()
  return
}
