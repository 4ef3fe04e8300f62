// Deopt state is attached from the start of a pipeline, and stands in no pass's way.
//
// RUN: gc-mlir-opt %s --emit=bytecode | gc-mlir-opt --mlir-print-op-generic | gc-mlir-opt | FileCheck %s
// RUN: gc-mlir-opt %s --inline | FileCheck %s --check-prefix=INLINE
// RUN: gc-mlir-opt %s --pass-pipeline='builtin.module(func.func(affine-loop-unroll{unroll-factor=2}))' | FileCheck %s --check-prefix=UNROLL
// RUN: gc-mlir-opt %s --scf-for-loop-peeling | FileCheck %s --check-prefix=PEEL
// RUN: gc-mlir-opt %s --gc-rewrite | FileCheck %s --check-prefix=REWRITE
// RUN: gc-mlir-opt %s --emit=llvm | FileCheck %s --check-prefix=PLAIN
//
// Each pass that merges values must leave the two tokens of @twins apart.
// RUN: for pass in canonicalize=region-simplify=aggressive cse sccp control-flow-sink mem2reg \
// RUN:     remove-dead-values loop-invariant-code-motion lift-cf-to-scf convert-scf-to-cf; do \
// RUN:   gc-mlir-opt %s --$pass --canonicalize=region-simplify=aggressive | FileCheck %s --check-prefix=APART; done

func.func private @work(i64) -> i64
func.func private @quick() attributes {gc.leaf}

// CHECK-LABEL: @inner
// CHECK: %[[STATE:.*]] = gc.deopt_state(%arg0 : i64)
// CHECK: gc.call @work(%arg0) deopt %[[STATE]] : (i64) -> i64
func.func private @inner(%number: i64) -> i64 {
  %state = gc.deopt_state(%number : i64)
  %result = gc.call @work(%number) deopt %state : (i64) -> i64
  return %result : i64
}

// INLINE-LABEL: @outer
// INLINE: %[[BOTH:.*]] = gc.deopt_state(%arg0, %arg1, %arg2 : i32, !gc.ref, i64)
// INLINE: gc.call @work(%arg2) deopt %[[BOTH]]
// PLAIN-LABEL: @outer
// PLAIN: call i64 @inner(i64 %2) [ "deopt"(i32 %0, ptr addrspace(1) %1) ]
func.func @outer(%frame: i32, %object: !gc.ref, %number: i64) -> i64 {
  %state = gc.deopt_state(%frame, %object : i32, !gc.ref)
  %result = gc.call @inner(%number) deopt %state : (i64) -> i64
  return %result : i64
}

// UNROLL-LABEL: @unrolled
// UNROLL: affine.for {{.*}} step 2
// UNROLL: %[[FIRST:.*]] = gc.deopt_state
// UNROLL: gc.call @work(%arg0) deopt %[[FIRST]]
// UNROLL: %[[SECOND:.*]] = gc.deopt_state
// UNROLL: gc.call @work(%arg0) deopt %[[SECOND]]
func.func @unrolled(%number: i64) {
  affine.for %index = 0 to 8 {
    %state = gc.deopt_state(%index : index)
    %result = gc.call @work(%number) deopt %state : (i64) -> i64
  }
  return
}

// PEEL-LABEL: @peeled
// PEEL: scf.for %[[MAIN:[a-z0-9]*]] =
// PEEL: gc.deopt_state(%[[MAIN]]
// PEEL: scf.for %[[REST:[a-z0-9]*]] =
// PEEL: gc.deopt_state(%[[REST]]
func.func @peeled(%number: i64, %end: index) {
  %zero = arith.constant 0 : index
  %four = arith.constant 4 : index
  scf.for %index = %zero to %end step %four {
    %state = gc.deopt_state(%index : index)
    %result = gc.call @work(%number) deopt %state : (i64) -> i64
  }
  return
}

// APART-LABEL: @twins
// APART-NOT: !gc.token
// APART-COUNT-2: gc.call @work
// APART-NOT: !gc.token
func.func @twins(%condition: i1, %left: i64, %right: i64) {
  %first = gc.deopt_state(%left : i64)
  %second = gc.deopt_state(%right : i64)
  cf.cond_br %condition, ^one, ^other
^one:
  %0 = gc.call @work(%left) deopt %first : (i64) -> i64
  cf.br ^end
^other:
  %1 = gc.call @work(%left) deopt %second : (i64) -> i64
  cf.br ^end
^end:
  return
}

// The values are used at each call, not where they are bundled.
// REWRITE-LABEL: @used_at_the_call
// REWRITE: %[[ONE:.*]] = gc.statepoint @work(%arg1) deopt(%arg0 : !gc.ref) live(%arg0 : !gc.ref)
// REWRITE: %[[MOVED:.*]] = gc.relocate %[[ONE]][0]
// REWRITE: %[[TWO:.*]] = gc.statepoint @work(%arg1) deopt(%[[MOVED]] : !gc.ref)
// REWRITE: %[[AGAIN:.*]] = gc.relocate %[[TWO]][0]
// REWRITE: %[[FRESH:.*]] = gc.deopt_state(%[[AGAIN]]
// REWRITE: gc.call @quick() deopt %[[FRESH]]
func.func @used_at_the_call(%object: !gc.ref, %number: i64) {
  %state = gc.deopt_state(%object : !gc.ref)
  %0 = gc.call @work(%number) deopt %state : (i64) -> i64
  %1 = gc.call @work(%number) deopt %state : (i64) -> i64
  gc.call @quick() deopt %state : () -> ()
  return
}
