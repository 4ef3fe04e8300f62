// LLVM's back end crashes on a statepoint that returns an x87 value after another one. The third
// of three doubles is one too.
//
// RUN: native %s
// RUN: gc-mlir-opt %s --gc-pipeline | FileCheck %s
// CHECK-LABEL: llvm.func @main
// CHECK-COUNT-2: llvm.mlir.addressof @gc.adapter.{{[0-9]}}.main
// CHECK: llvm.func internal @gc.adapter.0.main
// CHECK-NOT: statepoint
// CHECK: llvm.store %{{.*}} : !llvm.struct<(i64, f80)>, !llvm.ptr

gc.layout @Box fields(i64)
func.func private @gc_mlir_collect()

func.func @both(%integer: i64, %float: f80) -> (i64, f80) attributes {no_inline} {
  call @gc_mlir_collect() : () -> ()
  return %integer, %float : i64, f80
}

func.func @three(%box: !gc.ref, %float: f64) -> (f64, f64, f64, !gc.ref) attributes {no_inline} {
  call @gc_mlir_collect() : () -> ()
  return %float, %float, %float, %box : f64, f64, f64, !gc.ref
}

llvm.func @array(%float: f32) -> !llvm.array<3 x f32> attributes {no_inline} {
  %zeros = llvm.mlir.zero : !llvm.array<3 x f32>
  %array = llvm.insertvalue %float, %zeros[2] : !llvm.array<3 x f32>
  llvm.return %array : !llvm.array<3 x f32>
}

func.func @main() -> i32 {
  %integer = arith.constant 13 : i64
  %box = gc.alloc @Box : !gc.ref
  gc.store %integer, %box field @Box[0] : i64, !gc.ref

  %long = arith.constant 13.0 : f80
  %pair:2 = call @both(%integer, %long) : (i64, f80) -> (i64, f80)
  %first = arith.fptosi %pair#1 : f80 to i64

  %double = arith.constant 13.0 : f64
  %callee = func.constant @three : (!gc.ref, f64) -> (f64, f64, f64, !gc.ref)
  %four:4 = func.call_indirect %callee(%box, %double) : (!gc.ref, f64) -> (f64, f64, f64, !gc.ref)
  %second = arith.fptosi %four#2 : f64 to i64
  %third = gc.load %four#3 field @Box[0] : !gc.ref -> i64
  %fourth = gc.load %box field @Box[0] : !gc.ref -> i64

  %float = arith.constant 13.0 : f32
  %array = llvm.call @array(%float) : (f32) -> !llvm.array<3 x f32>
  %last = llvm.extractvalue %array[2] : !llvm.array<3 x f32>
  %fifth = arith.fptosi %last : f32 to i64

  %0 = arith.addi %pair#0, %first : i64
  %1 = arith.addi %0, %second : i64
  %2 = arith.addi %1, %third : i64
  %3 = arith.addi %2, %fourth : i64
  %sum = arith.addi %3, %fifth : i64
  %expected = arith.constant 78 : i64
  %wrong = arith.cmpi ne, %sum, %expected : i64
  %status = arith.extui %wrong : i1 to i32
  return %status : i32
}
