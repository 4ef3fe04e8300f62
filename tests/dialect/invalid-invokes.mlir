// RUN: gc-mlir-opt %s --split-input-file --verify-diagnostics

func.func @relocate_on_the_wrong_edge(%f: () -> (), %object: !gc.ref) attributes {personality = @p} {
  %t = gc.invoke %f() live(%object : !gc.ref) to ^done unwind ^pad : () -> (), () -> ()
^done:
  return
^pad:
  %u = gc.landingpad %t cleanup
  // expected-error @+1 {{is not in a block that only its gc.invoke returns to}}
  %moved = gc.relocate %t[0] : !gc.ref
  return
}

// -----

func.func @result_of_a_throw(%f: () -> i64) attributes {personality = @p} {
  %t = gc.invoke %f() to ^done unwind ^pad : () -> i64, () -> i64
^done:
  return
^pad:
  // expected-error @+1 {{has its token used by gc.result}}
  %u = gc.landingpad %t cleanup
  %number = gc.result %u : i64
  return
}

// -----

func.func @successor_with_arguments(%f: () -> ()) attributes {personality = @p} {
  // expected-error @+1 {{has a successor with arguments}}
  %t = gc.invoke %f() to ^done unwind ^pad : () -> (), () -> ()
^done(%number: i64):
  return
^pad:
  %u = gc.landingpad %t cleanup
  return
}

// -----

func.func @shared_pad(%f: () -> ()) attributes {personality = @p} {
  // expected-error @+1 {{does not unwind to a gc.landingpad of its own}}
  %t = gc.invoke %f() to ^next unwind ^pad : () -> (), () -> ()
^next:
  cf.br ^pad
^pad:
  %u = gc.landingpad %t cleanup
  return
}

// -----

func.func @no_personality(%f: () -> ()) {
  // expected-error @+1 {{is in a function without a personality}}
  %t = gc.invoke %f() to ^done unwind ^pad : () -> (), () -> ()
^done:
  return
^pad:
  %u = gc.landingpad %t cleanup
  return
}

// -----

func.func @pad_on_the_normal_edge(%f: () -> ()) attributes {personality = @p} {
  %t = gc.invoke %f() to ^done unwind ^pad : () -> (), () -> ()
^done:
  // expected-error @+1 {{does not start the block that its gc.invoke unwinds to}}
  %v = gc.landingpad %t cleanup
  return
^pad:
  %u = gc.landingpad %t cleanup
  return
}

// -----

func.func @pad_without_a_clause(%f: () -> ()) attributes {personality = @p} {
  %t = gc.invoke %f() to ^done unwind ^pad : () -> (), () -> ()
^done:
  return
^pad:
  // expected-error @+1 {{is never entered}}
  %u = gc.landingpad %t
  return
}

// -----

// expected-error @+1 {{write it as an array of strings and pairs of strings}}
llvm.func @numbers_in_passthrough() attributes {gc.passthrough = [["statepoint-id", 3]]}

// -----

// expected-error @+1 {{write it as an i32 below 1024}}
llvm.func @convention_out_of_range() attributes {gc.cconv = 1024 : i32}
