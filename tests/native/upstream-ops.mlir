// Ops of upstream's dialects that `--convert-to-llvm` does not take are lowered too, while a
// reference is live across them.
//
// RUN: native %s %S/inputs/print.c | FileCheck %s --match-full-lines

gc.layout @Box fields(i64)
func.func private @print(i64)
func.func private @print_double(f64)
memref.global "private" constant @grid : memref<2x3xi64> = dense<[[1, 2, 3], [4, 5, 6]]>

func.func @views(%one: index) {
  %grid = memref.get_global @grid : memref<2x3xi64>
  // CHECK: 6
  %corner = memref.subview %grid[0, %one] [2, 2] [1, 1]
    : memref<2x3xi64> to memref<2x2xi64, strided<[3, 1], offset: ?>>
  %last = memref.load %corner[%one, %one] : memref<2x2xi64, strided<[3, 1], offset: ?>>
  call @print(%last) : (i64) -> ()
  // CHECK-NEXT: 4
  %flat = memref.collapse_shape %grid [[0, 1]] : memref<2x3xi64> into memref<6xi64>
  %pairs = memref.expand_shape %flat [[0, 1]] output_shape [3, 2]
    : memref<6xi64> into memref<3x2xi64>
  %fourth = memref.load %pairs[%one, %one] : memref<3x2xi64>
  call @print(%fourth) : (i64) -> ()
  // CHECK-NEXT: 2
  %row, %column = affine.delinearize_index %one into (2, 3) : index, index
  %second = memref.load %grid[%row, %column] : memref<2x3xi64>
  call @print(%second) : (i64) -> ()
  return
}

func.func @growth(%one: index, %number: i64) {
  // CHECK-NEXT: 42
  %short = memref.alloc() : memref<2xi64>
  memref.store %number, %short[%one] : memref<2xi64>
  %long = memref.realloc %short : memref<2xi64> to memref<4096xi64>
  %kept = memref.load %long[%one] : memref<4096xi64>
  memref.dealloc %long : memref<4096xi64>
  call @print(%kept) : (i64) -> ()
  return
}

func.func @vectors(%zero: index, %one: index) {
  %grid = memref.get_global @grid : memref<2x3xi64>
  %padding = arith.constant 100 : i64
  // CHECK-NEXT: 211
  %edge = vector.transfer_read %grid[%one, %one], %padding : memref<2x3xi64>, vector<4xi64>
  %sum = vector.reduction <add>, %edge : vector<4xi64> into i64
  call @print(%sum) : (i64) -> ()
  // CHECK-NEXT: 4
  %all = vector.transfer_read %grid[%zero, %zero], %padding : memref<2x3xi64>, vector<2x3xi64>
  %turned = vector.transpose %all, [1, 0] : vector<2x3xi64> to vector<3x2xi64>
  %copy = memref.alloca() : memref<3x2xi64>
  vector.transfer_write %turned, %copy[%zero, %zero] : vector<3x2xi64>, memref<3x2xi64>
  %moved = memref.load %copy[%zero, %one] : memref<3x2xi64>
  call @print(%moved) : (i64) -> ()
  // CHECK-NEXT: 121
  %total = vector.multi_reduction <add>, %all, %padding [0, 1] : vector<2x3xi64> to i64
  call @print(%total) : (i64) -> ()
  // CHECK-NEXT: 191
  %flat = vector.shape_cast %all : vector<2x3xi64> to vector<6xi64>
  %squares = vector.contract {
    indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>, affine_map<(i) -> ()>],
    iterator_types = ["reduction"]
  } %flat, %flat, %padding : vector<6xi64>, vector<6xi64> into i64
  call @print(%squares) : (i64) -> ()
  // CHECK-NEXT: 1
  %mask = vector.create_mask %one : vector<6xi1>
  %first = vector.mask %mask { vector.reduction <add>, %flat : vector<6xi64> into i64 }
    : vector<6xi1> -> i64
  call @print(%first) : (i64) -> ()
  return
}

func.func @numbers(%eight: f64) {
  // CHECK-NEXT: 2.00
  %root = math.cbrt %eight : f64
  call @print_double(%root) : (f64) -> ()
  // CHECK-NEXT: 7.39
  %z = complex.create %root, %eight : complex<f64>
  %power = complex.exp %z : complex<f64>
  %one = complex.constant [1.0, 0.0] : complex<f64>
  %same = complex.div %power, %one : complex<f64>
  %length = complex.abs %same : complex<f64>
  call @print_double(%length) : (f64) -> ()
  return
}

func.func @main() {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %answer = arith.constant 42 : i64
  %box = gc.alloc @Box : !gc.ref
  gc.store %answer, %box field @Box[0] : i64, !gc.ref
  call @views(%one) : (index) -> ()
  call @growth(%one, %answer) : (index, i64) -> ()
  call @vectors(%zero, %one) : (index, index) -> ()
  %eight = arith.constant 8.0 : f64
  call @numbers(%eight) : (f64) -> ()
  // CHECK-NEXT: 42
  %kept = gc.load %box field @Box[0] : !gc.ref -> i64
  call @print(%kept) : (i64) -> ()
  return
}
