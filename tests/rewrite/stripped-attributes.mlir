// Claims that a moving heap makes false are removed. All others stay.
//
// RUN: gc-mlir-opt %s --gc-rewrite -o %t && FileCheck %s < %t
// RUN: gc-mlir-opt %t --gc-rewrite | diff %t -

// CHECK: llvm.func @work(){{$}}
llvm.func @work() attributes {memory_effects = #llvm.memory_effects<other = none, argMem = none,
  inaccessibleMem = none, errnoMem = none, targetMem0 = none, targetMem1 = none>}
// CHECK: llvm.func @take(!llvm.ptr<1>) attributes {passthrough = ["cold"]}
llvm.func @take(!llvm.ptr<1> {llvm.readonly}) attributes {passthrough = ["nofree", "cold", "nosync"]}

// CHECK-LABEL: llvm.func @claims(
// CHECK-SAME: %arg0: !llvm.ptr<1> {llvm.nonnull}, %arg1: !llvm.ptr {llvm.noalias}) -> !llvm.ptr<1> attributes
// CHECK-NEXT: llvm.load %arg0 : !llvm.ptr<1> -> !llvm.ptr<1>
// CHECK-NEXT: gc.statepoint @take
// CHECK-SAME: arg_attrs = [{llvm.noundef}]
llvm.func @claims(%object: !llvm.ptr<1> {llvm.noalias, llvm.nonnull, llvm.dereferenceable = 8 : i64},
                  %native: !llvm.ptr {llvm.noalias}) -> (!llvm.ptr<1> {llvm.noalias})
    attributes {gc.strategy = "gc-mlir"} {
  %field = llvm.load %object invariant : !llvm.ptr<1> -> !llvm.ptr<1>
  llvm.call @take(%field) : (!llvm.ptr<1> {llvm.noundef, llvm.dereferenceable = 8 : i64}) -> ()
  llvm.return %object : !llvm.ptr<1>
}
