// RUN: gc-mlir-opt %s --split-input-file --verify-diagnostics --gc-rewrite

func.func private @make() -> !gc.ref attributes {gc.native}
func.func @result() -> !gc.ref {
  // expected-error @below {{a native call cannot return a reference}}
  %object = call @make() : () -> !gc.ref
  return %object : !gc.ref
}

// -----

!pair = !llvm.struct<(ptr<1>, i64)>
llvm.func @take(!pair) attributes {gc.native}
llvm.func @inside(%pair: !pair) attributes {gc.strategy = "gc-mlir"} {
  // expected-error @below {{cannot pin a reference inside another value}}
  llvm.call @take(%pair) : (!pair) -> ()
  llvm.return
}

// -----

func.func private @take(!gc.ref) attributes {gc.native}
func.func @finished(%object: !gc.ref) {
  // expected-error @below {{a finished statepoint cannot pin the arguments}}
  %token = gc.statepoint @take(%object) : (!gc.ref) -> ()
  return
}

// -----

func.func private @wait() attributes {gc.native}
func.func @both() {
  // expected-error @below {{so it cannot be a leaf}}
  call @wait() {gc.leaf} : () -> ()
  return
}

// -----

// expected-error @below {{a callback cannot take or return a reference}}
func.func @callback(%object: !gc.ref) attributes {gc.callback} {
  return
}

// -----

// expected-error @below {{unknown collector "boehm"}}
module attributes {gc.collector = "boehm"} {
  func.func @managed(%object: !gc.ref) {
    return
  }
}
