// Nothing is guessed about a foreign op.
//
// RUN: gc-mlir-opt %s --split-input-file --verify-diagnostics --allow-unregistered-dialect --gc-rewrite

func.func private @work(!gc.ref)
func.func @unknown_base_goes_to_a_call(%object: !gc.ref, %flag: i1) {
  // expected-note @+1 {{it is made here}}
  %made = "toy.unknown"(%object) : (!gc.ref) -> !gc.ref
  %either = arith.select %flag, %object, %made : !gc.ref
  // expected-error @+1 {{the base of the reference is unknown}}
  call @work(%either) : (!gc.ref) -> ()
  return
}

// -----

gc.strategy @toy extends "gc-mlir" {deriving_ops = ["toy.field"]}
func.func @derived_pointer_escapes(%object: !gc.ref) -> !gc.ref attributes {gc.strategy = "toy"} {
  // expected-note @+1 {{it is defined here}}
  %field = "toy.field"(%object) : (!gc.ref) -> !gc.ref
  // expected-error @+1 {{a derived pointer escapes without its base}}
  return %field : !gc.ref
}

// -----

gc.strategy @toy extends "gc-mlir" {deriving_ops = ["toy.between"]}
func.func @two_bases(%a: !gc.ref, %b: !gc.ref) attributes {gc.strategy = "toy"} {
  // expected-error @+1 {{takes no single reference to derive from}}
  %middle = "toy.between"(%a, %b) : (!gc.ref, !gc.ref) -> !gc.ref
  return
}

// -----

gc.strategy @toy extends "gc-mlir" {allocating_ops = ["toy.build"]}
func.func @allocation_with_a_region() attributes {gc.strategy = "toy"} {
  // expected-error @+1 {{has regions or ends a block}}
  %new = "toy.build"() ({ "toy.end"() : () -> () }) : () -> !gc.ref
  return
}

// -----

gc.strategy @toy extends "gc-mlir" {allocating_ops = ["toy.new"]}
// expected-error @+1 {{a leaf function may collect}}
func.func @leaf_that_allocates() attributes {gc.leaf, gc.strategy = "toy"} {
  // expected-note @+1 {{objects may move here}}
  %new = "toy.new"() : () -> !gc.ref
  return
}

// -----

// expected-error @+1 {{the op "toy.new" is named twice}}
gc.strategy @toy extends "gc-mlir" {allocating_ops = ["toy.new"], leaf_ops = ["toy.new"]}

// -----

// expected-error @+1 {{"gc.alloc" is not a foreign op}}
gc.strategy @toy extends "gc-mlir" {leaf_ops = ["gc.alloc"]}

// -----

// expected-error @+1 {{"box" is no type}}
gc.strategy @toy extends "gc-mlir" {references = ["box"]}
