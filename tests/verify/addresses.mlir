// No rewrite can make these right, so the rewrite reports them as the verifier does.
//
// RUN: gc-mlir-opt %s --gc-verify --verify-diagnostics -o /dev/null
// RUN: gc-mlir-opt %s --gc-rewrite --verify-diagnostics -o /dev/null

llvm.func @work()
llvm.func @note(i64) attributes {gc.leaf}

func.func @tagged(%object: !gc.ref) -> !llvm.ptr<1> {
  %one = arith.constant 1 : i64
  %pointer = gc.bitcast %object : !gc.ref to !llvm.ptr<1>
  %bits = llvm.ptrtoint %pointer : !llvm.ptr<1> to i64
  // expected-note @+1 {{it is defined here}}
  %word = arith.ori %bits, %one : i64
  // expected-note @+1 {{its object may move here}}
  gc.statepoint @work() : () -> ()
  %address = arith.subi %word, %one : i64
  // expected-error @+1 {{this uses an address that has crossed a safepoint outside a reference}}
  %back = llvm.inttoptr %address : i64 to !llvm.ptr<1>
  return %back : !llvm.ptr<1>
}

// In LLVM's spelling it is a warning.
llvm.func @raw_pointer(%object: !llvm.ptr<1>) -> i64 {
  %raw = llvm.addrspacecast %object : !llvm.ptr<1> to !llvm.ptr
  llvm.br ^later(%raw : !llvm.ptr)
// expected-note @+1 {{it is defined here}}
^later(%same: !llvm.ptr):
  // expected-note @+1 {{its object may move here}}
  gc.statepoint @work() : () -> ()
  // expected-error @+1 {{this uses an address that has crossed a safepoint}}
  %value = llvm.load %same : !llvm.ptr -> i64
  llvm.return %value : i64
}

llvm.func @old_minus_new(%object: !llvm.ptr<1>) -> i64 {
  // expected-note @+1 {{it is defined here}}
  %old = llvm.ptrtoint %object : !llvm.ptr<1> to i64
  // expected-note @+1 {{its object may move here}}
  %t = gc.statepoint @work() live(%object : !llvm.ptr<1>) : () -> ()
  %moved = gc.relocate %t[0] : !llvm.ptr<1>
  %new = llvm.ptrtoint %moved : !llvm.ptr<1> to i64
  // expected-error @+1 {{this uses an address that has crossed a safepoint}}
  %distance = llvm.sub %new, %old : i64
  llvm.return %distance : i64
}

// A distance and a tag are no addresses, and one that is used at once is right.
llvm.func @harmless(%start: !llvm.ptr<1>, %end: !llvm.ptr<1>) {
  %seven = llvm.mlir.constant(7 : i64) : i64
  %low = llvm.ptrtoint %start : !llvm.ptr<1> to i64
  %high = llvm.ptrtoint %end : !llvm.ptr<1> to i64
  llvm.call @note(%low) : (i64) -> ()
  %before = llvm.sub %high, %low : i64
  %tag = llvm.and %low, %seven : i64
  gc.statepoint @work() : () -> ()
  %after = llvm.sub %high, %low : i64
  llvm.call @note(%before) : (i64) -> ()
  llvm.call @note(%after) : (i64) -> ()
  llvm.call @note(%tag) : (i64) -> ()
  llvm.return
}
