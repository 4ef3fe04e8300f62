// The verifier does not take placement's word for a leaf.
//
// RUN: gc-mlir-opt %s --gc-verify --verify-diagnostics -o /dev/null

module attributes {gc.strategy = "gc-mlir"} {

func.func private @work()

func.func private @true_leaf() attributes {gc.inferred_leaf} {
  return
}

// expected-error @+1 {{a leaf function may collect}}
func.func private @collects() attributes {gc.inferred_leaf} {
  call @true_leaf() : () -> ()
  // expected-note @+1 {{objects may move here}}
  call @work() : () -> ()
  return
}

func.func private @loops() attributes {gc.inferred_leaf} {
  cf.br ^again
^again:
  // expected-error @+1 {{go around this loop}}
  cf.br ^again
}

func.func private @recurses() attributes {gc.inferred_leaf} {
  // expected-error @+1 {{go around this recursion}}
  call @recurses() : () -> ()
  return
}

// expected-error @+1 {{its calls may reach code that is not checked}}
func.func private @has_no_body() attributes {gc.inferred_leaf}

// expected-error @+1 {{its calls may reach code that is not checked}}
llvm.func weak @replaceable() attributes {dso_local, gc.inferred_leaf} {
  llvm.return
}

// expected-error @+1 {{its calls may reach code that is not checked}}
llvm.func @interposable() attributes {gc.inferred_leaf} {
  llvm.return
}

}
