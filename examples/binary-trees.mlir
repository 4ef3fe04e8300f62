// The binary-trees benchmark: many short-lived trees beside one that lives long. It prints the
// number of nodes in each batch. The argument is the depth of the long-lived tree, by default 10.
//
//   gc-mlir run examples/binary-trees.mlir -- 16

!node = !gc.ref<@Node>
gc.layout @Node fields(!node, !node) // left, right

func.func private @tree(%depth: i32) -> !node {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %is_leaf = arith.cmpi sle, %depth, %zero : i32
  %tree = scf.if %is_leaf -> !node {
    %leaf = gc.alloc @Node : !node
    scf.yield %leaf : !node
  } else {
    %below = arith.subi %depth, %one : i32
    %left = func.call @tree(%below) : (i32) -> !node
    %right = func.call @tree(%below) : (i32) -> !node
    %parent = gc.alloc @Node : !node
    gc.store %left, %parent field @Node[0] : !node, !node
    gc.store %right, %parent field @Node[1] : !node, !node
    scf.yield %parent : !node
  }
  return %tree : !node
}

func.func private @count(%tree: !node) -> i32 {
  %one = arith.constant 1 : i32
  %left = gc.load %tree field @Node[0] : !node -> !node
  %is_leaf = gc.is_null %left : !node
  %count = scf.if %is_leaf -> i32 {
    scf.yield %one : i32
  } else {
    %on_left = func.call @count(%left) : (!node) -> i32
    %right = gc.load %tree field @Node[1] : !node -> !node
    %on_right = func.call @count(%right) : (!node) -> i32
    %below = arith.addi %on_left, %on_right : i32
    %all = arith.addi %below, %one : i32
    scf.yield %all : i32
  }
  return %count : i32
}

// Builds and counts `%trees` trees, one after the other, and prints the total.
func.func private @batch(%trees: i32, %depth: i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %total = scf.for %turn = %zero to %trees step %one iter_args(%sum = %zero) -> i32 : i32 {
    %tree = func.call @tree(%depth) : (i32) -> !node
    %count = func.call @count(%tree) : (!node) -> i32
    %more = arith.addi %sum, %count : i32
    scf.yield %more : i32
  }
  call @print(%total) : (i32) -> ()
  return
}

func.func @main(%argc: i32, %argv: !llvm.ptr) {
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  %shallowest = arith.constant 4 : i32
  %has_argument = arith.cmpi sgt, %argc, %one : i32
  %deepest = scf.if %has_argument -> i32 {
    %slot = llvm.getelementptr %argv[1] : (!llvm.ptr) -> !llvm.ptr, !llvm.ptr
    %text = llvm.load %slot : !llvm.ptr -> !llvm.ptr
    %number = llvm.call @atoi(%text) : (!llvm.ptr) -> i32
    scf.yield %number : i32
  } else {
    %default = arith.constant 10 : i32
    scf.yield %default : i32
  }
  %stretched = arith.addi %deepest, %one : i32
  call @batch(%one, %stretched) : (i32, i32) -> ()

  %long_lived = call @tree(%deepest) : (i32) -> !node
  scf.for %depth = %shallowest to %stretched step %two : i32 {
    %gap = arith.subi %deepest, %depth : i32
    %doublings = arith.addi %gap, %shallowest : i32
    %trees = arith.shli %one, %doublings : i32
    func.call @batch(%trees, %depth) : (i32, i32) -> ()
  }
  %count = call @count(%long_lived) : (!node) -> i32
  call @print(%count) : (i32) -> ()
  return
}

llvm.mlir.global private constant @format("%d\0A\00")
llvm.func @printf(!llvm.ptr, ...) -> i32
llvm.func @atoi(!llvm.ptr) -> i32

func.func private @print(%number: i32) {
  %format = llvm.mlir.addressof @format : !llvm.ptr
  llvm.call @printf(%format, %number) vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr, i32) -> i32
  return
}
