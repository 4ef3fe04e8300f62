// Strategies that make no sense, and functions that cannot be inlined for them.
//
// RUN: gc-mlir-opt %s --split-input-file --verify-diagnostics --allow-unregistered-dialect --gc-rewrite

// expected-error @+1 {{the strategy "coreclr" is built in}}
gc.strategy @coreclr extends "gc-mlir"

// -----

// expected-error @+1 {{cannot extend the strategy "ocaml"}}
gc.strategy @mine extends "ocaml"

// -----

// expected-error @+1 {{i64 cannot be a reference}}
gc.strategy @mine extends "gc-mlir" {references = [i64]}

// -----

// expected-error @+1 {{the bundled allocator aligns objects to 8 bytes}}
gc.strategy @mine extends "gc-mlir" {alignment = 16}

// -----

gc.layout @Empty
func.func @no_allocator() attributes {gc.strategy = "coreclr"} {
  // expected-error @+1 {{the allocate function @gc.allocate of strategy "coreclr" is missing}}
  %object = gc.alloc @Empty : !gc.ref
  return
}

// -----

gc.layout @Empty
// expected-error @+1 {{the allocate function @gc.allocate of strategy "coreclr" has the wrong type}}
func.func @gc.allocate(%size: i64) -> !gc.ref {
  %null = gc.null : !gc.ref
  return %null : !gc.ref
}
func.func @allocator_without_a_layout() attributes {gc.strategy = "coreclr"} {
  %object = gc.alloc @Empty : !gc.ref
  return
}

// -----

gc.strategy @mine extends "gc-mlir" {read_barrier = @on_read}
// expected-error @+1 {{the read_barrier function @on_read of strategy "mine" has no body}}
func.func private @on_read(!gc.ref, !gc.ref) -> !gc.ref
func.func @declared_barrier(%object: !gc.ref) attributes {gc.strategy = "mine"} {
  %value = gc.load %object : !gc.ref -> !gc.ref
  return
}

// -----

gc.strategy @mine extends "gc-mlir" {write_barrier = @on_write}
func.func @on_write(%object: !gc.ref, %slot: !gc.ref, %value: !gc.ref) {
  // expected-error @+1 {{holds a gc.store, which needs one too}}
  gc.store %value, %slot : !gc.ref, !gc.ref
  return
}
func.func @barrier_needs_itself(%object: !gc.ref) attributes {gc.strategy = "mine"} {
  gc.store %object, %object : !gc.ref, !gc.ref
  return
}

// -----

gc.strategy @mine extends "gc-mlir" {poll = @check}
func.func @check() {
  // expected-error @+1 {{a function that a strategy inlines cannot hold a gc.poll}}
  gc.poll
  return
}

// -----

gc.strategy @mine extends "gc-mlir" {write_barrier = @on_write}
func.func @on_write(%object: !gc.ref, %slot: !gc.ref, %value: !gc.ref) {
  return
}
func.func @other_writes(%slot: !llvm.ptr<1>, %size: i64) attributes {gc.strategy = "mine"} {
  // expected-error @+1 {{the strategy's barrier does not see the references that this may copy}}
  "llvm.intr.memmove"(%slot, %slot, %size) <{isVolatile = false}> : (!llvm.ptr<1>, !llvm.ptr<1>, i64) -> ()
  // expected-error @+1 {{the strategy's barrier cannot stand in for this write of a reference}}
  %old = llvm.atomicrmw xchg %slot, %slot seq_cst : !llvm.ptr<1>, !llvm.ptr<1>
  return
}

// -----

// expected-error @+1 {{this name belongs to the bundled runtime}}
func.func private @gc_mlir_poll_slow(i32)
func.func @name_clash() {
  gc.poll
  return
}

// -----

func.func @poll_in_an_unknown_region() {
  // expected-error @+1 {{cannot follow the control flow of other.repeat}}
  "other.repeat"() ({
    // expected-note @+1 {{it holds this safepoint or barrier}}
    gc.poll
    "other.end"() : () -> ()
  }) : () -> ()
  return
}

// -----

// A barrier that stands in for the store cannot be run by the caller.
module attributes {gc.strategy = "mine"} {
  gc.strategy @mine extends "gc-mlir" {write_barrier = @on_write}
  gc.layout @Cell fields(!gc.ref, i64)
  func.func @on_write(%object: !gc.ref, %slot: !gc.ref, %value: !gc.ref) {
    return
  }
  func.func private @put(%slot: !gc.ref, %value: !gc.ref) attributes {gc.leaf} {
    // expected-note @below {{a reference is written through it here}}
    gc.store %value, %slot : !gc.ref, !gc.ref
    return
  }
  func.func private @pass_on(%slot: !gc.ref, %value: !gc.ref) attributes {gc.leaf} {
    call @put(%slot, %value) : (!gc.ref, !gc.ref) -> ()
    return
  }
  func.func private @give(%out: !llvm.ptr, %value: !llvm.ptr<1>) {
    // expected-note @below {{a reference is written through it here}}
    llvm.store %value, %out : !llvm.ptr<1>, !llvm.ptr
    return
  }
  func.func @interior(%cell: !gc.ref, %other: !llvm.ptr<1>, %size: i64) {
    %slot = gc.derive %cell field @Cell[0] : !gc.ref -> !gc.ref
    // expected-error @below {{this passes a derived pointer, but the callee's barrier needs the object}}
    call @pass_on(%slot, %cell) : (!gc.ref, !gc.ref) -> ()
    %raw = llvm.addrspacecast %other : !llvm.ptr<1> to !llvm.ptr
    // expected-error @below {{this passes a derived pointer, but the callee's barrier needs the object}}
    call @give(%raw, %other) : (!llvm.ptr, !llvm.ptr<1>) -> ()
    return
  }
}
