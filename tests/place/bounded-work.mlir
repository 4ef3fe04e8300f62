// The work between two polls is bounded, with as few polls as that takes.
//
// RUN: gc-mlir-opt %s --gc-place-safepoints=no-entry | FileCheck %s --implicit-check-not=gc.poll
// A poll on an inner back edge does not serve the outer loop.
// RUN: gc-mlir-opt %s --gc-place-safepoints=split-backedge --gc-verify -o /dev/null
// RUN: gc-mlir-opt %s --gc-place-safepoints --gc-rewrite --gc-verify=strict --emit=llvm \
// RUN:   | opt -O2 -mtriple=x86_64-linux -S | FileCheck %s --check-prefix=VECTOR

gc.layout @Numbers fields() elements(i64)
func.func private @work()
llvm.func @__gxx_personality_v0(...) -> i32

// CHECK-LABEL: @short_nest
func.func @short_nest() {
  affine.for %row = 0 to 200 {
    affine.for %column = 0 to 200 {
    }
  }
  return
}

// CHECK-LABEL: @long_nest_of_short_loops
// CHECK: affine.for
// CHECK-NEXT: affine.for
// CHECK-NEXT: }
// CHECK-NEXT: gc.poll
func.func @long_nest_of_short_loops() {
  affine.for %row = 0 to 300 {
    affine.for %column = 0 to 300 {
    }
  }
  return
}

// CHECK-LABEL: @inner_poll_serves_the_outer_loop
// CHECK: ^bb2:
// CHECK-NEXT: gc.poll
func.func @inner_poll_serves_the_outer_loop(%again: i1) {
  cf.br ^outer
^outer:
  cf.br ^inner
^inner:
  cf.cond_br %again, ^inner, ^outer
}

// CHECK-LABEL: @allocation_is_no_poll
// CHECK: gc.alloc
// CHECK-NEXT: gc.poll
func.func @allocation_is_no_poll(%length: i64) {
  cf.br ^loop
^loop:
  %new = gc.alloc @Numbers[%length] : !gc.ref
  cf.br ^loop
}

// CHECK-LABEL: @polls_on_one_arm(
// CHECK: gc.poll
func.func private @polls_on_one_arm(%which: i1) {
  scf.if %which {
    gc.poll
  }
  return
}

// CHECK-LABEL: @callee_may_not_poll
// CHECK: gc.poll
func.func @callee_may_not_poll(%which: i1) {
  cf.br ^loop
^loop:
  call @polls_on_one_arm(%which) : (i1) -> ()
  cf.br ^loop
}

// CHECK-LABEL: @polls_last(
// CHECK: gc.poll
llvm.func internal @polls_last() {
  func.call @work() : () -> ()
  gc.poll
  llvm.return
}

// CHECK-LABEL: @callee_may_throw_before_it_polls
// CHECK: gc.poll
llvm.func @callee_may_throw_before_it_polls() attributes {personality = @__gxx_personality_v0} {
  %any = llvm.mlir.zero : !llvm.ptr
  llvm.br ^loop
^loop:
  llvm.invoke @polls_last() to ^done unwind ^caught : () -> ()
^caught:
  %exception = llvm.landingpad (catch %any : !llvm.ptr) : !llvm.struct<(ptr, i32)>
  llvm.br ^loop
^done:
  llvm.return
}

// CHECK-LABEL: @structured_sum
// CHECK: scf.while
// CHECK: scf.for
// CHECK: } do {
// CHECK-NEXT: ^bb0
// CHECK-NEXT: gc.poll
// VECTOR-LABEL: @structured_sum
// VECTOR: add <2 x i64>
func.func @structured_sum(%array: !gc.ref, %from: i64, %to: i64) -> i64 {
  %one = arith.constant 1 : i64
  %sum = scf.for %index = %from to %to step %one iter_args(%before = %one) -> i64 : i64 {
    %number = gc.load %array element @Numbers[%index] : !gc.ref -> i64
    %after = arith.addi %before, %number : i64
    scf.yield %after : i64
  }
  return %sum : i64
}

// CHECK-LABEL: @sum_that_tests_first
// CHECK: gc.poll
// VECTOR-LABEL: @sum_that_tests_first
// VECTOR: add <2 x i64>
func.func @sum_that_tests_first(%array: !gc.ref, %from: i64, %to: i64) -> i64 {
  %one = arith.constant 1 : i64
  cf.br ^test(%from, %one : i64, i64)
^test(%index: i64, %sum: i64):
  %more = arith.cmpi slt, %index, %to : i64
  cf.cond_br %more, ^body, ^done
^body:
  %number = gc.load %array element @Numbers[%index] : !gc.ref -> i64
  %after = arith.addi %sum, %number : i64
  %next = arith.addi %index, %one : i64
  cf.br ^test(%next, %after : i64, i64)
^done:
  return %sum : i64
}

// CHECK-LABEL: @rotated_sum
// CHECK: gc.poll
// VECTOR-LABEL: @rotated_sum
// VECTOR: add <2 x i64>
llvm.func @rotated_sum(%array: !llvm.ptr<1>, %to: i64) -> i64 {
  %one = llvm.mlir.constant(1 : i64) : i64
  llvm.br ^loop(%one, %one : i64, i64)
^loop(%index: i64, %sum: i64):
  %slot = llvm.getelementptr %array[%index] : (!llvm.ptr<1>, i64) -> !llvm.ptr<1>, i64
  %number = llvm.load %slot : !llvm.ptr<1> -> i64
  %after = llvm.add %sum, %number : i64
  %next = llvm.add %index, %one : i64
  %last = llvm.icmp "eq" %next, %to : i64
  llvm.cond_br %last, ^done, ^loop(%next, %after : i64, i64)
^done:
  llvm.return %after : i64
}
