// !gc.ref goes wherever the LLVM dialect takes a type.
//
// RUN: on_each_collector %s %S/inputs/print.c | paste -s | grep -x '1.2.3.4.5'
// RUN: gc-mlir-opt %s --mem2reg | FileCheck %s
// RUN: gc-mlir-opt %s --sroa --mem2reg --inline --canonicalize -o %t.mlir
// RUN: native %t.mlir %S/inputs/print.c | paste -s | grep -x '1.2.3.4.5'

!Box = !gc.ref<@Box>
!Pair = !llvm.struct<"pair", (i32, !Box, array<2 x !gc.tagged>)>

gc.layout @Box fields(const i64)
llvm.func @print(i64) attributes {gc.leaf}
llvm.func @gc_mlir_collect()
llvm.mlir.global internal @variable(#llvm.zero) : !Box

llvm.func internal @box(%number: i64) -> !Box {
  %box = gc.new @Box(%number) : (i64) -> !Box
  llvm.return %box : !Box
}

llvm.func internal @show(%box: !Box) {
  llvm.call @gc_mlir_collect() : () -> ()
  %number = gc.load %box field @Box[0] : !Box -> i64
  llvm.call @print(%number) : (i64) -> ()
  llvm.return
}

// CHECK-LABEL: @local
// CHECK-NOT: llvm.alloca
// CHECK: llvm.return
llvm.func internal @local(%first: !Box, %second: !Box, %change: i1) {
  %one = llvm.mlir.constant(1 : i64) : i64
  %slot = llvm.alloca %one x !Box : (i64) -> !llvm.ptr
  llvm.store %first, %slot : !Box, !llvm.ptr
  llvm.cond_br %change, ^change, ^show
^change:
  llvm.call @gc_mlir_collect() : () -> ()
  llvm.store %second, %slot : !Box, !llvm.ptr
  llvm.br ^show
^show:
  %box = llvm.load %slot : !llvm.ptr -> !Box
  llvm.call @show(%box) : (!Box) -> ()
  llvm.return
}

func.func private @pair(%first: !Box, %second: !Box) -> !Pair {
  %tagged = gc.bitcast %second : !Box to !gc.tagged
  %0 = llvm.mlir.undef : !Pair
  %1 = llvm.insertvalue %first, %0[1] : !Pair
  %2 = llvm.insertvalue %tagged, %1[2, 1] : !Pair
  llvm.call @gc_mlir_collect() : () -> ()
  return %2 : !Pair
}

func.func @main() {
  %c1 = arith.constant 1 : i64
  %c2 = arith.constant 2 : i64
  %c3 = arith.constant 3 : i64
  %c4 = arith.constant 4 : i64
  %c5 = arith.constant 5 : i64
  %true = arith.constant true
  %false = arith.constant false
  %b1 = llvm.call @box(%c1) : (i64) -> !Box
  %b2 = llvm.call @box(%c2) : (i64) -> !Box
  %b3 = llvm.call @box(%c3) : (i64) -> !Box
  %b4 = llvm.call @box(%c4) : (i64) -> !Box
  %b5 = llvm.call @box(%c5) : (i64) -> !Box
  %variable = llvm.mlir.addressof @variable : !llvm.ptr
  llvm.store %b5, %variable : !Box, !llvm.ptr
  %slot = llvm.alloca %c1 x !Pair : (i64) -> !llvm.ptr
  %pair = call @pair(%b3, %b4) : (!Box, !Box) -> !Pair
  llvm.store %pair, %slot : !Pair, !llvm.ptr
  llvm.call @local(%b1, %b2, %false) : (!Box, !Box, i1) -> ()
  llvm.call @local(%b1, %b2, %true) : (!Box, !Box, i1) -> ()
  %member = llvm.getelementptr %slot[0, 1] : (!llvm.ptr) -> !llvm.ptr, !Pair
  %third = llvm.load %member : !llvm.ptr -> !Box
  llvm.call @show(%third) : (!Box) -> ()
  %tagged = llvm.extractvalue %pair[2, 1] : !Pair
  %fourth = gc.bitcast %tagged : !gc.tagged to !Box
  llvm.call @show(%fourth) : (!Box) -> ()
  %fifth = llvm.load %variable : !llvm.ptr -> !Box
  llvm.call @show(%fifth) : (!Box) -> ()
  return
}
