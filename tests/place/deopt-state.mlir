// RUN: gc-mlir-opt %s --split-input-file --verify-diagnostics --gc-place-safepoints \
// RUN:   | gc-mlir-opt --split-input-file | FileCheck %s --implicit-check-not=gc.poll
// RUN: gc-mlir-opt %s --split-input-file --verify-diagnostics --gc-place-safepoints --gc-rewrite \
// RUN:   --emit=llvm | FileCheck %s --check-prefix=LLVM

module attributes {gc.strategy = "resumable"} {
  gc.strategy @resumable extends "gc-mlir" {deopt_on_polls = true}
  func.func private @work()

  // CHECK-LABEL: @entry_poll_shares_the_state_of_the_first_call
  // CHECK: gc.poll deopt(%arg0, %arg1 : !gc.ref, i32)
  // The slow path of the poll has it, and the call sees the object where the poll left it.
  // LLVM-LABEL: @entry_poll_shares_the_state_of_the_first_call
  // LLVM-DAG: @gc_mlir_{{.*}} "deopt"(ptr addrspace(1) %0, i32 %1), "gc-live"(ptr addrspace(1) %0)
  // LLVM-DAG: %[[MOVED:.*]] = phi ptr addrspace(1)
  // LLVM-DAG: @work, {{.*}} "deopt"(ptr addrspace(1) %[[MOVED]], i32 %1)
  func.func @entry_poll_shares_the_state_of_the_first_call(%object: !gc.ref, %position: i32) {
    %state = gc.deopt_state(%object, %position : !gc.ref, i32)
    gc.call @work() deopt %state : () -> ()
    return
  }

  // The state in one arm does not dominate the poll, and does not spoil the one that does.
  // CHECK-LABEL: @nearest_dominating_state
  // CHECK: gc.poll deopt()
  // CHECK: gc.poll deopt(%arg2 : i64)
  func.func @nearest_dominating_state(%slot: !llvm.ptr, %choice: i1, %position: i64) {
    %first = gc.deopt_state()
    cf.br ^loop
  ^loop:
    llvm.store %position, %slot : i64, !llvm.ptr
    %second = gc.deopt_state(%position : i64)
    cf.cond_br %choice, ^arm, ^latch
  ^arm:
    %read = llvm.load %slot : !llvm.ptr -> i32
    %third = gc.deopt_state(%read : i32)
    cf.br ^latch
  ^latch:
    cf.br ^loop
  }

  // CHECK-LABEL: @structured_loops
  // CHECK: gc.poll deopt(%arg1 : index)
  // CHECK: scf.for
  // CHECK-NEXT: gc.poll deopt(%arg1 : index)
  // CHECK: scf.for %[[I:.*]] =
  // CHECK: gc.poll deopt(%[[I]] : index)
  func.func @structured_loops(%slot: memref<index>, %n: index, %from: index) {
    %outer = gc.deopt_state(%n : index)
    scf.for %i = %from to %n step %n {}
    scf.for %i = %from to %n step %n {
      memref.store %i, %slot[] : memref<index>
      %inner = gc.deopt_state(%i : index)
    }
    return
  }
}

// -----

module attributes {gc.strategy = "resumable"} {
  gc.strategy @resumable extends "gc-mlir" {deopt_on_polls = true}

  func.func @no_state() {
    // expected-error @+1 {{a poll goes here, and strategy "resumable" needs deopt state for it}}
    return
  }

  func.func @effect_after_the_state(%slot: !llvm.ptr, %value: i64) {
    %state = gc.deopt_state()
    // expected-note @+1 {{no state follows this side effect}}
    llvm.store %value, %slot : i64, !llvm.ptr
    // expected-error @+1 {{needs deopt state}}
    return
  }

  func.func @effect_on_one_path(%slot: !llvm.ptr, %value: i64, %choice: i1) {
    %first = gc.deopt_state()
    cf.br ^loop
  ^loop:
    %second = gc.deopt_state()
    cf.cond_br %choice, ^arm, ^latch
  ^arm:
    llvm.store %value, %slot : i64, !llvm.ptr
    %third = gc.deopt_state()
    cf.br ^latch
  ^latch:
    // expected-error @+1 {{needs deopt state}}
    cf.br ^loop
  }

  func.func @effect_on_an_earlier_trip(%slot: !llvm.ptr, %value: i64, %choice: i1) {
    %state = gc.deopt_state()
    cf.br ^outer
  ^outer:
    cf.br ^inner
  ^inner:
    // expected-error @+1 {{needs deopt state}}
    cf.cond_br %choice, ^inner, ^latch
  ^latch:
    llvm.store %value, %slot : i64, !llvm.ptr
    %late = gc.deopt_state()
    cf.br ^outer
  }

  func.func @effect_later_in_a_structured_loop(%slot: memref<index>, %n: index, %from: index) {
    %state = gc.deopt_state()
    // expected-note @+1 {{no state follows this side effect}}
    scf.for %i = %from to %n step %n {
      // expected-error @+1 {{needs deopt state}}
      scf.for %j = %from to %n step %n {}
      memref.store %i, %slot[] : memref<index>
      %late = gc.deopt_state()
    }
    return
  }
}
