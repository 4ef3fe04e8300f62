// A pointer behind an object may be the next object, so the callee's barrier would log that one.
//
// RUN: gc-mlir-opt %s --verify-diagnostics --gc-prepare=collector=mmtk-concurrent --gc-rewrite
// RUN: gc-mlir-opt %s --gc-prepare=collector=mmtk --gc-rewrite

!p = !llvm.ptr<1>
module attributes {gc.strategy = "gc-mlir"} {
  llvm.func @set(%slot: !p, %value: !p) attributes {gc.leaf} {
    llvm.store %value, %slot : !p, !p
    llvm.return
  }
  llvm.func @set_last(%end: !p, %value: !p) attributes {gc.leaf} {
    %slot = llvm.getelementptr %end[-1] : (!p) -> !p, !p
    // expected-note @below {{a reference is written through it here}}
    llvm.store %value, %slot : !p, !p
    llvm.return
  }
  llvm.func @caller(%object: !p, %value: !p) {
    %end = llvm.getelementptr %object[4] : (!p) -> !p, !p
    llvm.call @set(%end, %value) : (!p, !p) -> ()
    // expected-error @below {{this passes a derived pointer, but the callee's barrier needs the object}}
    llvm.call @set_last(%end, %value) : (!p, !p) -> ()
    llvm.return
  }
}
