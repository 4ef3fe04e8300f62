// What objects.c needs of managed code.

gc.layout @Node fields(!gc.ref, i64)
gc.layout @Entry fields(weak !gc.ref, ephemeral !gc.ref, !gc.ref)
gc.layout @WeakArray elements(weak !gc.ref)
gc.layout @Any
gc.layout @Error extends @Any
gc.constant @error : @Error

func.func @node_layout() -> !llvm.ptr {
  %layout = gc.layout_address @Node : !llvm.ptr
  return %layout : !llvm.ptr
}

func.func @entry_layout() -> !llvm.ptr {
  %layout = gc.layout_address @Entry : !llvm.ptr
  return %layout : !llvm.ptr
}

func.func @weak_array_layout() -> !llvm.ptr {
  %layout = gc.layout_address @WeakArray : !llvm.ptr
  return %layout : !llvm.ptr
}

func.func @is_any(%object: !gc.ref) -> i32 {
  %is = gc.is_instance %object of @Any : !gc.ref
  %number = arith.extui %is : i1 to i32
  return %number : i32
}

// Fills the heap with a list.
func.func @hoard(%unused: !gc.ref) -> !gc.ref {
  %zero = arith.constant 0 : i64
  cf.br ^more(%unused : !gc.ref)
^more(%list: !gc.ref):
  %longer = gc.new @Node(%list, %zero) : (!gc.ref, i64) -> !gc.ref
  cf.br ^more(%longer : !gc.ref)
}

func.func private @recurse_in_c(!gc.ref) -> !gc.ref

func.func @recurse(%object: !gc.ref) -> !gc.ref {
  %result = call @recurse_in_c(%object) : (!gc.ref) -> !gc.ref
  gc.keep_alive %object : !gc.ref
  return %result : !gc.ref
}

func.func private @fill(!llvm.ptr)

// Its frame is larger than a fiber's stack and its guard together.
func.func @leap(%object: !gc.ref) -> !gc.ref {
  %size = arith.constant 600000 : i64
  %frame = llvm.alloca %size x i8 : (i64) -> !llvm.ptr
  call @fill(%frame) : (!llvm.ptr) -> ()
  return %object : !gc.ref
}

llvm.func @gc_mlir_personality(...) -> i32
func.func private @clean_up(!gc.ref)

// Calls `%work`, and cleans up if that throws.
func.func @finally(%work: (!gc.ref) -> !gc.ref, %object: !gc.ref) -> !gc.ref
    attributes {personality = @gc_mlir_personality} {
  %token = gc.invoke %work(%object) pending to ^done unwind ^pad : (!gc.ref) -> !gc.ref, (!gc.ref) -> !gc.ref
^done:
  %result = gc.result %token : !gc.ref
  return %result : !gc.ref
^pad:
  %unwound, %exception = gc.landingpad %token cleanup : !llvm.struct<(ptr, i32)>
  call @clean_up(%object) : (!gc.ref) -> ()
  llvm.resume %exception : !llvm.struct<(ptr, i32)>
}

// Returns what `%work` throws.
func.func @try(%work: (!gc.ref) -> !gc.ref, %object: !gc.ref) -> !gc.ref
    attributes {personality = @gc_mlir_personality} {
  %any = llvm.mlir.zero : !llvm.ptr
  %token = gc.invoke %work(%object) pending to ^done unwind ^pad : (!gc.ref) -> !gc.ref, (!gc.ref) -> !gc.ref
^done:
  %null = gc.null : !gc.ref
  return %null : !gc.ref
^pad:
  %unwound, %exception = gc.landingpad %token clauses(%any : !llvm.ptr) : !llvm.struct<(ptr, i32)>
  %pointer = llvm.extractvalue %exception[0] : !llvm.struct<(ptr, i32)>
  %thrown = gc.catch %pointer : !llvm.ptr -> !gc.ref
  return %thrown : !gc.ref
}

// Holds `%object` across `%work`.
func.func @hold(%work: () -> (), %object: !gc.ref) -> !gc.ref {
  call_indirect %work() : () -> ()
  return %object : !gc.ref
}
