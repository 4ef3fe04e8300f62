// What a script's program has besides its instances. `src/script/outcome.rs` has the words for references.

gc.layout private @Host fields(const i64)
gc.layout private @Actions elements(const (!llvm.ptr) -> i32)
gc.constant private @no_heap : @Host fields [0]
gc.constant private @no_stack : @Host fields [0]
func.func private @gc_mlir_throw_when_exhausted(!ref, !ref)

func.func private @read_reference(%slot: !llvm.ptr) -> !ref {
  %word = llvm.load %slot : !llvm.ptr -> i64
  %zero = arith.constant 0 : i64
  %is_null = arith.cmpi eq, %word, %zero : i64
  %null = gc.null : !ref
  %host = gc.new @Host(%word) : (i64) -> !ref
  %reference = arith.select %is_null, %null, %host : !ref
  return %reference : !ref
}

func.func private @describe(%reference: !ref) -> i64 {
  %object = gc.unpack %reference : !ref -> !ref
  %is_host = gc.is_instance %object of @Host : !ref
  cf.cond_br %is_host, ^host, ^own
^host:
  %word = gc.load %object field @Host[0] : !ref -> i64
  return %word : i64
^own:
  %null = arith.constant 0 : i64
  %i31 = arith.constant 1 : i64
  %struct = arith.constant 2 : i64
  %array = arith.constant 3 : i64
  %function = arith.constant 4 : i64
  %other = arith.constant 5 : i64
  %is_null = gc.is_null %reference : !ref
  %is_i31 = gc.is_integer %reference : !ref
  %is_struct = gc.is_instance %object of @Struct : !ref
  %is_array = gc.is_instance %object of @Array : !ref
  %is_function = gc.is_instance %object of @Function : !ref
  %0 = arith.select %is_null, %null, %other : i64
  %1 = arith.select %is_i31, %i31, %0 : i64
  %2 = arith.select %is_struct, %struct, %1 : i64
  %3 = arith.select %is_array, %array, %2 : i64
  %4 = arith.select %is_function, %function, %3 : i64
  return %4 : i64
}

func.func @script_start() {
  %heap = gc.reference @no_heap : !ref
  %stack = gc.reference @no_stack : !ref
  call @gc_mlir_throw_when_exhausted(%heap, %stack) : (!ref, !ref) -> ()
  call @start_host() : () -> ()
  return
}

// Returns the number of results, or -1 for an exception, -2 for the stack and -3 for the heap.
func.func @script_perform(%number: i64, %words: !llvm.ptr) -> i32 attributes {personality = @gc_mlir_personality} {
  %actions = gc.reference @actions : !ref
  %action = gc.load %actions element @Actions[%number] : !ref -> (!llvm.ptr) -> i32
  %any = llvm.mlir.zero : !llvm.ptr
  %token = gc.invoke %action(%words) pending to ^returned unwind ^pad : (!llvm.ptr) -> i32, (!llvm.ptr) -> i32
^returned:
  %count = gc.result %token : i32
  return %count : i32
^pad:
  %unwound, %exception = gc.landingpad %token clauses(%any : !llvm.ptr) : !llvm.struct<(ptr, i32)>
  %pointer = llvm.extractvalue %exception[0] : !llvm.struct<(ptr, i32)>
  %thrown = gc.catch %pointer : !llvm.ptr -> !ref
  %no_stack = gc.reference @no_stack : !ref
  %is_exception = gc.is_instance %thrown of @Exception : !ref
  %is_stack = gc.equal %thrown, %no_stack : !ref
  %for_exception = arith.constant -1 : i32
  %for_stack = arith.constant -2 : i32
  %for_heap = arith.constant -3 : i32
  %exhausted = arith.select %is_stack, %for_stack, %for_heap : i32
  %code = arith.select %is_exception, %for_exception, %exhausted : i32
  return %code : i32
}
