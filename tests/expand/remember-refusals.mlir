// A write that cannot be given MMTk's barrier is refused.
//
// RUN: gc-mlir-opt %s --split-input-file --verify-diagnostics --gc-prepare=collector=mmtk --gc-rewrite

!p = !llvm.ptr<1>
llvm.func @scatter(%values: vector<2x!p>, %slots: vector<2x!p>, %mask: vector<2xi1>)
    attributes {gc.strategy = "gc-mlir"} {
  // expected-error @below {{the barrier cannot tell to which object}}
  llvm.intr.masked.scatter %values, %slots, %mask {alignment = 8 : i32}
    : vector<2x!p>, vector<2xi1> into vector<2x!p>
  llvm.return
}

// -----

!p = !llvm.ptr<1>
llvm.func @heap_or_not(%object: !p, %other: !llvm.ptr, %which: i1) attributes {gc.strategy = "gc-mlir"} {
  %plain = llvm.addrspacecast %object : !p to !llvm.ptr
  %slot = llvm.select %which, %plain, %other : i1, !llvm.ptr
  // expected-error @below {{the barrier cannot tell to which object}}
  llvm.store %object, %slot : !p, !llvm.ptr
  llvm.return
}

// -----

!p = !llvm.ptr<1>
llvm.func @assembly(%slot: !p, %value: !p) attributes {gc.strategy = "gc-mlir"} {
  // expected-error @below {{llvm.inline_asm may write a reference to the heap, with no barrier}}
  llvm.inline_asm has_side_effects "movq $1, ($0)", "r,r" %slot, %value : (!p, !p) -> ()
  llvm.return
}

// -----

!p = !llvm.ptr<1>
llvm.func @managed() attributes {gc.strategy = "gc-mlir"} {
  llvm.return
}
llvm.func @unmanaged(%slot: !p, %value: !p) {
  // expected-error @below {{this write needs a barrier, but its function has no strategy}}
  llvm.store %value, %slot : !p, !p
  llvm.return
}


