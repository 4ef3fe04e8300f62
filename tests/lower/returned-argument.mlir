// `returned` would say that the result has the address that the argument had before the call. It
// is also invalid on a statepoint, which returns a token.
//
// RUN: gc-mlir-opt %s --gc-rewrite --emit=llvm -o %t.ll
// RUN: FileCheck %s --implicit-check-not=' returned' < %t.ll

llvm.func @same(!llvm.ptr<1> {llvm.returned}) -> !llvm.ptr<1>

// CHECK: @llvm.experimental.gc.statepoint.p0({{.*}} @same
llvm.func @caller(%object: !llvm.ptr<1>) -> !llvm.ptr<1> attributes {gc.strategy = "gc-mlir"} {
  %result = llvm.call @same(%object) : (!llvm.ptr<1> {llvm.returned}) -> !llvm.ptr<1>
  llvm.return %result : !llvm.ptr<1>
}
