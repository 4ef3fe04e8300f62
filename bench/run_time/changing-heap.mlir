// A large tree that lives long and keeps changing. Each step builds and counts three small trees
// that die at once, puts a fourth in place of a random subtree, and swaps two other subtrees. The
// arguments are the depth of the large tree and the number of steps. It prints a checksum.

!node = !gc.ref<@Node>
gc.layout @Node fields(!node, !node, i64) // left, right, value

func.func private @tree(%depth: i64, %value: i64) -> !node {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %is_leaf = arith.cmpi sle, %depth, %zero : i64
  %tree = scf.if %is_leaf -> !node {
    %leaf = gc.alloc @Node : !node
    gc.store %value, %leaf field @Node[2] : i64, !node
    scf.yield %leaf : !node
  } else {
    %below = arith.subi %depth, %one : i64
    %next = arith.addi %value, %one : i64
    %left = func.call @tree(%below, %value) : (i64, i64) -> !node
    %right = func.call @tree(%below, %next) : (i64, i64) -> !node
    %parent = gc.alloc @Node : !node
    gc.store %left, %parent field @Node[0] : !node, !node
    gc.store %right, %parent field @Node[1] : !node, !node
    gc.store %value, %parent field @Node[2] : i64, !node
    scf.yield %parent : !node
  }
  return %tree : !node
}

func.func private @sum(%tree: !node) -> i64 {
  %value = gc.load %tree field @Node[2] : !node -> i64
  %left = gc.load %tree field @Node[0] : !node -> !node
  %is_leaf = gc.is_null %left : !node
  %sum = scf.if %is_leaf -> i64 {
    scf.yield %value : i64
  } else {
    %on_left = func.call @sum(%left) : (!node) -> i64
    %right = gc.load %tree field @Node[1] : !node -> !node
    %on_right = func.call @sum(%right) : (!node) -> i64
    %below = arith.addi %on_left, %on_right : i64
    %all = arith.addi %below, %value : i64
    scf.yield %all : i64
  }
  return %sum : i64
}

// The node that lies `%levels` below the root, on a way that is a hash of `%seed`.
func.func private @descend(%root: !node, %levels: i64, %seed: i64) -> !node {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %mixer = arith.constant 0x9E3779B97F4A7C15 : i64
  %way = arith.muli %seed, %mixer : i64
  %found:2 = scf.for %level = %zero to %levels step %one
      iter_args(%node = %root, %turns = %way) -> (!node, i64) : i64 {
    %goes_right = arith.cmpi slt, %turns, %zero : i64
    %left = gc.load %node field @Node[0] : !node -> !node
    %right = gc.load %node field @Node[1] : !node -> !node
    %child = arith.select %goes_right, %right, %left : !node
    %rest = arith.shli %turns, %one : i64
    scf.yield %child, %rest : !node, i64
  }
  return %found#0 : !node
}

func.func @main(%argc: i32, %argv: !llvm.ptr) {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %three = arith.constant 3 : i64
  %small = arith.constant 5 : i64
  %seven = arith.constant 7 : i64
  %eleven = arith.constant 11 : i64
  %first = llvm.getelementptr %argv[1] : (!llvm.ptr) -> !llvm.ptr, !llvm.ptr
  %second = llvm.getelementptr %argv[2] : (!llvm.ptr) -> !llvm.ptr, !llvm.ptr
  %depth_text = llvm.load %first : !llvm.ptr -> !llvm.ptr
  %steps_text = llvm.load %second : !llvm.ptr -> !llvm.ptr
  %depth = llvm.call @atol(%depth_text) : (!llvm.ptr) -> i64
  %steps = llvm.call @atol(%steps_text) : (!llvm.ptr) -> i64
  %above = arith.subi %depth, %small : i64
  %levels = arith.subi %above, %one : i64

  %root = call @tree(%depth, %zero) : (i64, i64) -> !node
  %passed = scf.for %step = %zero to %steps step %one iter_args(%before = %zero) -> i64 : i64 {
    %after = scf.for %turn = %zero to %three step %one iter_args(%total = %before) -> i64 : i64 {
      %brief = func.call @tree(%small, %turn) : (i64, i64) -> !node
      %sum = func.call @sum(%brief) : (!node) -> i64
      %more = arith.addi %total, %sum : i64
      scf.yield %more : i64
    }
    %new = func.call @tree(%small, %step) : (i64, i64) -> !node
    %parent = func.call @descend(%root, %levels, %step) : (!node, i64, i64) -> !node
    gc.store %new, %parent field @Node[0] : !node, !node

    %seed_a = arith.muli %step, %seven : i64
    %seed_b = arith.muli %step, %eleven : i64
    %a = func.call @descend(%root, %levels, %seed_a) : (!node, i64, i64) -> !node
    %b = func.call @descend(%root, %levels, %seed_b) : (!node, i64, i64) -> !node
    %of_a = gc.load %a field @Node[0] : !node -> !node
    %of_b = gc.load %b field @Node[1] : !node -> !node
    gc.store %of_b, %a field @Node[0] : !node, !node
    gc.store %of_a, %b field @Node[1] : !node, !node
    scf.yield %after : i64
  }
  %kept = call @sum(%root) : (!node) -> i64
  %format = llvm.mlir.addressof @format : !llvm.ptr
  llvm.call @printf(%format, %passed, %kept) vararg(!llvm.func<i32 (ptr, ...)>)
    : (!llvm.ptr, i64, i64) -> i32
  return
}

llvm.mlir.global private constant @format("%ld %ld\0A\00")
llvm.func @printf(!llvm.ptr, ...) -> i32
llvm.func @atol(!llvm.ptr) -> i64
