// RUN: gc-mlir-opt %s --split-input-file --gc-verify --verify-diagnostics

func.func private @setjmp()

func.func @relocated(%object: !gc.ref) -> !gc.ref {
  // expected-error@+1 {{returns twice, and a root of it is stale the second time}}
  %token = gc.statepoint @setjmp() live(%object : !gc.ref) : () -> ()
  // expected-note@+1 {{this is the root}}
  %moved = gc.relocate %token[0] : !gc.ref
  return %moved : !gc.ref
}

// -----

func.func private @setjmp()

func.func @spilled(%object: !gc.ref) -> !gc.ref {
  // expected-note@+1 {{this is the root}}
  %spill = gc.spill %object into 0 : !gc.ref
  // expected-error@+1 {{returns twice, and a root of it is stale the second time}}
  %token = gc.statepoint @setjmp() slots [0] : () -> ()
  %moved = gc.reload %spill : !gc.ref
  return %moved : !gc.ref
}
