// What the ops on classes, constants and tags cannot be compiled to.
//
// RUN: gc-mlir-opt %s --split-input-file --verify-diagnostics --gc-place-safepoints --gc-rewrite --gc-lower

gc.layout @A fields(const i64)
func.func @f(%p: !llvm.ptr<1>, %n: i64) {
  %field = gc.derive %p field @A[0] : !llvm.ptr<1> -> !llvm.ptr<1>
  // expected-error @+1 {{this writes a member that is const}}
  llvm.store %n, %field : i64, !llvm.ptr<1>
  return
}

// -----

gc.layout @A fields(!gc.tagged)
// expected-error @+1 {{8 : i64 is neither a number nor a tag under the module's strategy}}
gc.constant @a : @A fields [8]
func.func @f(%p: !gc.ref) { return }

// -----

module attributes {gc.strategy = "tags"} {
  gc.strategy @tags extends "gc-mlir" {tag_bits = 6}
  func.func @f(%value: !gc.tagged) -> !gc.ref {
    // expected-error @+1 {{this takes a tagged value for an address, but the strategy gives references tags}}
    %object = gc.bitcast %value : !gc.tagged to !gc.ref
    return %object : !gc.ref
  }
}

// -----

gc.strategy @low extends "gc-mlir" {tag_bits = 6}
gc.strategy @high extends "gc-mlir" {tag_bits = 0xFF00000000000000}
func.func @f() attributes {gc.strategy = "low"} { return }
// expected-error @+1 {{this function's strategy tags words in another way than an earlier one}}
func.func @g() attributes {gc.strategy = "high"} { return }

// -----

gc.layout @A fields(!gc.ref)
// expected-error @+1 {{this constant can be given a reference, but only the bundled runtime updates it}}
gc.constant @a : @A fields [0]
gc.strategy @own extends "statepoint-example" {polls = false}
func.func @f() attributes {gc.strategy = "own"} { return }

// -----

func.func private @g(i64, i64, i64, i64, i64, i64, !gc.ref)
func.func @f(%n: i64, %p: !gc.ref) {
  // expected-error @+1 {{this cannot be a tail call: it has arguments on the stack}}
  call @g(%n, %n, %n, %n, %n, %n, %p) {gc.tail} : (i64, i64, i64, i64, i64, i64, !gc.ref) -> ()
  return
}

// -----

func.func private @g(!gc.ref) attributes {CConv = #llvm.cconv<tailcc>}
func.func @f(%p: !gc.ref) {
  // expected-error @+1 {{this cannot be a tail call: its callee has another calling convention}}
  call @g(%p) {gc.tail} : (!gc.ref) -> ()
  return
}

// -----

func.func private @g() -> (i64, i64, i64, i64, i64)
func.func @f(%p: !gc.ref) -> (i64, i64, i64, i64, i64) {
  // expected-error @+1 {{this cannot be a tail call: its results do not fit in registers}}
  %0:5 = call @g() {gc.tail} : () -> (i64, i64, i64, i64, i64)
  return %0#0, %0#1, %0#2, %0#3, %0#4 : i64, i64, i64, i64, i64
}
