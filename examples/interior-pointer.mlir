// Fills an array with boxed squares through a pointer into its middle, then sums them. The array
// moves under that pointer at any allocation, and under a second one just past its end.
//
//   gc-mlir run examples/interior-pointer.mlir

!box = !gc.ref<@Box>
!boxes = !gc.ref<@Boxes>
gc.layout @Box fields(i64)
gc.layout @Boxes elements(!box)

func.func @squares(%count: i64) -> !boxes {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %stride = arith.constant 8 : i64
  %array = gc.alloc @Boxes[%count] : !boxes
  %begin = gc.derive %array element @Boxes[%zero] : !boxes -> !gc.ref
  %end = gc.derive %array element @Boxes[%count] : !boxes -> !gc.ref
  cf.br ^test(%begin, %one : !gc.ref, i64)
^test(%cursor: !gc.ref, %number: i64):
  %finished = gc.equal %cursor, %end : !gc.ref
  cf.cond_br %finished, ^done, ^step
^step:
  %box = gc.alloc @Box : !box
  %square = arith.muli %number, %number : i64
  gc.store %square, %box field @Box[0] : i64, !box
  gc.store %box, %cursor : !box, !gc.ref
  %next = gc.derive %cursor bytes %stride : !gc.ref -> !gc.ref
  %following = arith.addi %number, %one : i64
  cf.br ^test(%next, %following : !gc.ref, i64)
^done:
  return %array : !boxes
}

func.func @sum(%array: !boxes) -> i64 {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %count = gc.length %array as @Boxes : !boxes
  %total = scf.for %index = %zero to %count step %one iter_args(%sum = %zero) -> i64 : i64 {
    %box = gc.load %array element @Boxes[%index] : !boxes -> !box
    %value = gc.load %box field @Box[0] : !box -> i64
    %more = arith.addi %sum, %value : i64
    scf.yield %more : i64
  }
  return %total : i64
}

llvm.mlir.global private constant @format("the first %ld squares add up to %ld\0A\00")
llvm.func @printf(!llvm.ptr, ...) -> i32

func.func @main() {
  %count = arith.constant 100 : i64
  %array = call @squares(%count) : (i64) -> !boxes
  %sum = call @sum(%array) : (!boxes) -> i64

  %format = llvm.mlir.addressof @format : !llvm.ptr
  llvm.call @printf(%format, %count, %sum) vararg(!llvm.func<i32 (ptr, ...)>)
    : (!llvm.ptr, i64, i64) -> i32
  return
}
