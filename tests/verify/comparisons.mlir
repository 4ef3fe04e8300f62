// A comparison is right if no collection can change its result.
//
// RUN: gc-mlir-opt %s --gc-verify --verify-diagnostics -o /dev/null

func.func private @work()

func.func @harmless(%a: !llvm.ptr<1>, %b: !llvm.ptr<1>, %choice: i1) {
  %null = llvm.mlir.zero : !llvm.ptr<1>
  %t = gc.statepoint @work() live(%a : !llvm.ptr<1>) : () -> ()
  %new = gc.relocate %t[0] : !llvm.ptr<1>
  %0 = llvm.icmp "ult" %a, %b : !llvm.ptr<1>
  %1 = llvm.icmp "eq" %null, %a : !llvm.ptr<1>
  cf.cond_br %choice, ^join(%a : !llvm.ptr<1>), ^join(%new : !llvm.ptr<1>)
^join(%poisoned: !llvm.ptr<1>):
  %2 = gc.is_null %poisoned : !llvm.ptr<1>
  return
}

// expected-note @+1 {{it is defined here}}
func.func @old_with_new(%a: !gc.ref) {
  // expected-note @+1 {{its object may move here}}
  %t = gc.statepoint @work() live(%a : !gc.ref) : () -> ()
  %new = gc.relocate %t[0] : !gc.ref
  // expected-error @+1 {{this uses a stale reference}}
  %same = gc.equal %new, %a : !gc.ref
  return
}

// expected-note @+1 {{it is defined here}}
func.func @old_with_a_constant(%a: !llvm.ptr<1>) {
  %address = llvm.mlir.constant(4096 : i64) : i64
  %fixed = llvm.inttoptr %address : i64 to !llvm.ptr<1>
  // expected-note @+1 {{its object may move here}}
  gc.statepoint @work() : () -> ()
  // expected-error @+1 {{this uses a stale reference}}
  %same = llvm.icmp "eq" %a, %fixed : !llvm.ptr<1>
  return
}

// expected-note @+1 {{it is defined here}}
func.func @poisoned_with_old(%a: !gc.ref, %choice: i1) {
  // expected-note @+1 {{its object may move here}}
  %t = gc.statepoint @work() live(%a : !gc.ref) : () -> ()
  %new = gc.relocate %t[0] : !gc.ref
  cf.cond_br %choice, ^join(%a : !gc.ref), ^join(%new : !gc.ref)
^join(%poisoned: !gc.ref):
  // expected-error @+1 {{this uses a stale reference}}
  %same = gc.equal %poisoned, %a : !gc.ref
  return
}
