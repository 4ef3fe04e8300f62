// Under `statepoint-example` the output suits any runtime that reads LLVM's stack maps: this one is
// linked by the C compiler alone. There is one poll at the entry, and one on each of four trips.
//
// RUN: gc-mlir-opt %s --gc-place-safepoints --gc-rewrite --emit=llvm | llc -filetype=obj -o %t.o
// RUN: llvm-objcopy --globalize-symbol=__LLVM_StackMaps %t.o
// RUN: cc -no-pie -fno-omit-frame-pointer %S/inputs/own-runtime.c %t.o -o %t
// RUN: %t | FileCheck %s
// CHECK: sum 4321 after 5 moves

llvm.func @safepoint()

llvm.func internal @gc.safepoint_poll() {
  llvm.call @safepoint() : () -> ()
  llvm.return
}

llvm.func @sum(%words: !llvm.ptr<1>, %count: i64) -> i64
    attributes {garbageCollector = "statepoint-example"} {
  %zero = llvm.mlir.constant(0 : i64) : i64
  %end = llvm.getelementptr %words[%count] : (!llvm.ptr<1>, i64) -> !llvm.ptr<1>, i64
  llvm.br ^loop(%words, %zero : !llvm.ptr<1>, i64)
^loop(%cursor: !llvm.ptr<1>, %sum: i64):
  %word = llvm.load %cursor : !llvm.ptr<1> -> i64
  %more = llvm.add %sum, %word : i64
  %next = llvm.getelementptr %cursor[1] : (!llvm.ptr<1>) -> !llvm.ptr<1>, i64
  %finished = llvm.icmp "eq" %next, %end : !llvm.ptr<1>
  llvm.cond_br %finished, ^done, ^loop(%next, %more : !llvm.ptr<1>, i64)
^done:
  llvm.return %more : i64
}
