// MMTk's write barrier. It remembers an old object the first time that it is given a reference.

// The start and the size of the heap, and a bit for each word, which is set for an old object that
// has not been remembered. `runtime/mmtk/src/lib.rs` defines it.
!barrier = !llvm.struct<(i64, i64, ptr)>

llvm.mlir.global external @gc_mlir_barrier() : !barrier
llvm.func @gc_mlir_remember_slow(!llvm.ptr<1>) attributes {passthrough = ["cold", "gc-leaf-function"]}

llvm.func internal @remember(%object: !llvm.ptr<1>) {
  %barrier = llvm.mlir.addressof @gc_mlir_barrier : !llvm.ptr
  %size_slot = llvm.getelementptr inbounds %barrier[0, 1] : (!llvm.ptr) -> !llvm.ptr, !barrier
  %start = llvm.load %barrier : !llvm.ptr -> i64
  %size = llvm.load %size_slot : !llvm.ptr -> i64
  %address = llvm.ptrtoint %object : !llvm.ptr<1> to i64
  // A constant or an object on the stack has no bit.
  %offset = llvm.sub %address, %start : i64
  %in_heap = llvm.icmp "ult" %offset, %size : i64
  llvm.cond_br %in_heap weights([2000, 1]), ^test, ^done
^test:
  %zero = llvm.mlir.constant(0 : i32) : i32
  %one = llvm.mlir.constant(1 : i32) : i32
  %three = llvm.mlir.constant(3 : i64) : i64
  %eight = llvm.mlir.constant(8 : i64) : i64
  %last_bit = llvm.mlir.constant(31 : i32) : i32
  %bits_slot = llvm.getelementptr inbounds %barrier[0, 2] : (!llvm.ptr) -> !llvm.ptr, !barrier
  %bits = llvm.load %bits_slot : !llvm.ptr -> !llvm.ptr
  %group = llvm.lshr %address, %eight : i64
  %group_slot = llvm.getelementptr %bits[%group] : (!llvm.ptr, i64) -> !llvm.ptr, i32
  %group_bits = llvm.load %group_slot atomic unordered {alignment = 4} : !llvm.ptr -> i32
  %word = llvm.lshr %address, %three : i64
  %low = llvm.trunc %word : i64 to i32
  %position = llvm.and %low, %last_bit : i32
  %mask = llvm.shl %one, %position : i32
  %bit = llvm.and %group_bits, %mask : i32
  %unlogged = llvm.icmp "ne" %bit, %zero : i32
  llvm.cond_br %unlogged weights([1, 2000]), ^slow, ^done
^slow:
  llvm.call @gc_mlir_remember_slow(%object) {gc.leaf} : (!llvm.ptr<1>) -> ()
  llvm.br ^done
^done:
  llvm.return
}
