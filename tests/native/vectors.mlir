// Every lane of a vector of references moves with its own base, at widths that fit no register too.
//
// RUN: native %s %S/inputs/print.c | FileCheck %s --match-full-lines
// RUN: gc-mlir-opt %s --gc-rewrite=remat-threshold=0 -o %t.mlir
// RUN: native %t.mlir %S/inputs/print.c | FileCheck %s --match-full-lines

!p = !llvm.ptr<1>
gc.layout @Pair fields(i64, i64)
func.func private @print(i64)
func.func private @gc_mlir_collect()

func.func private @pair(%first: i64) -> !p {
  %second = arith.addi %first, %first : i64
  %pair = gc.alloc @Pair : !p
  gc.store %first, %pair field @Pair[0] : i64, !p
  gc.store %second, %pair field @Pair[1] : i64, !p
  return %pair : !p
}

func.func @main() {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %ten = arith.constant 10 : i64
  %hundred = arith.constant 100 : i64
  %a = call @pair(%ten) : (i64) -> !p
  %b = call @pair(%hundred) : (i64) -> !p

  // The third lane is never written.
  %none = llvm.mlir.poison : vector<3x!p>
  %half = llvm.insertelement %a, %none[%zero : i32] : vector<3x!p>
  %objects = llvm.insertelement %b, %half[%one : i32] : vector<3x!p>
  %steps = arith.constant dense<[1, 2, 2]> : vector<3xi64>
  %fields_of_a = llvm.getelementptr %a[%steps] : (!p, vector<3xi64>) -> vector<3x!p>, i64
  call @gc_mlir_collect() : () -> ()
  %fields = llvm.getelementptr %objects[%steps] : (vector<3x!p>, vector<3xi64>) -> vector<3x!p>, i64
  %wide = llvm.shufflevector %fields, %fields_of_a [1, 0, 4, 3, 1, 1, 0, -1] : vector<3x!p>
  call @gc_mlir_collect() : () -> ()

  // CHECK: 200
  // CHECK-NEXT: 10
  // CHECK-NEXT: 20
  // CHECK-NEXT: 10
  // CHECK-NEXT: 200
  // CHECK-NEXT: 200
  // CHECK-NEXT: 10
  %count = arith.constant 7 : i32
  scf.for %lane = %zero to %count step %one : i32 {
    %field = llvm.extractelement %wide[%lane : i32] : vector<8x!p>
    func.call @gc_mlir_collect() : () -> ()
    %value = llvm.load %field : !p -> i64
    func.call @print(%value) : (i64) -> ()
  }
  return
}
