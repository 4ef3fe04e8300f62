// Code that never collects, so that all its GC support is overhead.

gc.layout @Numbers fields() elements(i64)
gc.layout @Node fields(i64, !gc.ref<@Node>, !gc.ref<@Node>)
!node = !gc.ref<@Node>

func.func @kernel_array_sum(%array: !gc.ref) -> i64 {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %length = gc.length %array as @Numbers : !gc.ref
  %sum = scf.for %index = %zero to %length step %one iter_args(%before = %zero) -> i64 : i64 {
    %number = gc.load %array element @Numbers[%index] : !gc.ref -> i64
    %after = arith.addi %before, %number : i64
    scf.yield %after : i64
  }
  return %sum : i64
}

func.func @kernel_tree_sum(%node: !node) -> i64 {
  %is_empty = gc.is_null %node : !node
  %sum = scf.if %is_empty -> i64 {
    %zero = arith.constant 0 : i64
    scf.yield %zero : i64
  } else {
    %left = gc.load %node field @Node[1] : !node -> !node
    %left_sum = func.call @kernel_tree_sum(%left) : (!node) -> i64
    %value = gc.load %node field @Node[0] : !node -> i64
    %so_far = arith.addi %left_sum, %value : i64
    %right = gc.load %node field @Node[2] : !node -> !node
    %right_sum = func.call @kernel_tree_sum(%right) : (!node) -> i64
    %all = arith.addi %so_far, %right_sum : i64
    scf.yield %all : i64
  }
  return %sum : i64
}

// As binary-trees checks a tree: it stops at the leaves, not below them.
func.func @kernel_tree_size(%node: !node) -> i64 {
  %one = arith.constant 1 : i64
  %left = gc.load %node field @Node[1] : !node -> !node
  %is_leaf = gc.is_null %left : !node
  %size = scf.if %is_leaf -> i64 {
    scf.yield %one : i64
  } else {
    %left_size = func.call @kernel_tree_size(%left) : (!node) -> i64
    %right = gc.load %node field @Node[2] : !node -> !node
    %right_size = func.call @kernel_tree_size(%right) : (!node) -> i64
    %both = arith.addi %left_size, %right_size : i64
    %all = arith.addi %both, %one : i64
    scf.yield %all : i64
  }
  return %size : i64
}
