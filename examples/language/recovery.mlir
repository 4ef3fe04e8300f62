// Runs out of stack and out of heap, on the first thread, on another and on a fiber, and goes on.

gc.layout @Error elements(const i8)
gc.layout @Link fields(const !gc.ref)
gc.layout @Bytes elements(i8)

gc.constant private @out_of_heap : @Error elements "out of heap\00"
gc.constant private @out_of_stack : @Error elements "out of stack\00"

func.func private @gc_mlir_throw_when_exhausted(!gc.ref, !gc.ref)
func.func private @gc_mlir_spawn((!gc.ref) -> !gc.ref, !gc.ref) -> !llvm.ptr
func.func private @gc_mlir_join(!llvm.ptr) -> !gc.ref
func.func private @gc_mlir_new_fiber((!gc.ref) -> !gc.ref, i64) -> !llvm.ptr
func.func private @gc_mlir_switch(!llvm.ptr, !gc.ref) -> !gc.ref
func.func private @gc_mlir_drop_fiber(!llvm.ptr)
llvm.func @gc_mlir_personality(...) -> i32

llvm.mlir.global private constant @format("%s\0A\00")
llvm.func @printf(!llvm.ptr, ...) -> i32

func.func private @print(%text: !llvm.ptr) {
  %format = llvm.mlir.addressof @format : !llvm.ptr
  llvm.call @printf(%format, %text) vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr, !llvm.ptr) -> i32
  return
}

func.func private @descend(%above: !gc.ref) -> !gc.ref {
  %here = gc.new @Link(%above) : (!gc.ref) -> !gc.ref
  %below = call @descend(%here) : (!gc.ref) -> !gc.ref
  gc.keep_alive %here : !gc.ref
  return %below : !gc.ref
}

func.func private @ask_for_a_petabyte(%unused: !gc.ref) -> !gc.ref {
  %length = arith.constant 0x4000000000000 : i64
  %bytes = gc.alloc @Bytes[%length] : !gc.ref
  return %bytes : !gc.ref
}

// An allocation or a call that fails leaves its function, so the handler is in the caller.
func.func private @expect_error(%work: (!gc.ref) -> !gc.ref, %expected: !gc.ref)
    attributes {personality = @gc_mlir_personality} {
  %any = llvm.mlir.zero : !llvm.ptr
  %mine = gc.new @Link(%expected) : (!gc.ref) -> !gc.ref
  %token = gc.invoke %work(%mine) pending to ^returned unwind ^pad : (!gc.ref) -> !gc.ref, (!gc.ref) -> !gc.ref
^returned:
  %false = arith.constant false
  cf.assert %false, "nothing has run out"
  return
^pad:
  %unwound, %exception = gc.landingpad %token clauses(%any : !llvm.ptr) : !llvm.struct<(ptr, i32)>
  %pointer = llvm.extractvalue %exception[0] : !llvm.struct<(ptr, i32)>
  %error = gc.catch %pointer : !llvm.ptr -> !gc.ref
  %kept = gc.load %mine field @Link[0] : !gc.ref -> !gc.ref
  %is_right = gc.equal %error, %kept : !gc.ref
  cf.assert %is_right, "the wrong error has been thrown"
  %zero = arith.constant 0 : i64
  %start = gc.derive %error element @Error[%zero] : !gc.ref -> !llvm.ptr<1>
  %text = llvm.addrspacecast %start : !llvm.ptr<1> to !llvm.ptr
  call @print(%text) : (!llvm.ptr) -> ()
  return
}

func.func private @run_out(%unused: !gc.ref) -> !gc.ref {
  %out_of_heap = gc.reference @out_of_heap : !gc.ref
  %out_of_stack = gc.reference @out_of_stack : !gc.ref
  %descend = constant @descend : (!gc.ref) -> !gc.ref
  %ask = constant @ask_for_a_petabyte : (!gc.ref) -> !gc.ref
  call @expect_error(%descend, %out_of_stack) : ((!gc.ref) -> !gc.ref, !gc.ref) -> ()
  call @expect_error(%ask, %out_of_heap) : ((!gc.ref) -> !gc.ref, !gc.ref) -> ()
  call @expect_error(%descend, %out_of_stack) : ((!gc.ref) -> !gc.ref, !gc.ref) -> ()
  return %unused : !gc.ref
}

func.func @main() {
  %out_of_heap = gc.reference @out_of_heap : !gc.ref
  %out_of_stack = gc.reference @out_of_stack : !gc.ref
  call @gc_mlir_throw_when_exhausted(%out_of_heap, %out_of_stack) : (!gc.ref, !gc.ref) -> ()

  %null = gc.null : !gc.ref
  %run_out = constant @run_out : (!gc.ref) -> !gc.ref
  call @run_out(%null) : (!gc.ref) -> !gc.ref

  %thread = call @gc_mlir_spawn(%run_out, %null) : ((!gc.ref) -> !gc.ref, !gc.ref) -> !llvm.ptr
  call @gc_mlir_join(%thread) : (!llvm.ptr) -> !gc.ref

  %default_size = arith.constant 0 : i64
  %fiber = call @gc_mlir_new_fiber(%run_out, %default_size) : ((!gc.ref) -> !gc.ref, i64) -> !llvm.ptr
  call @gc_mlir_switch(%fiber, %null) : (!llvm.ptr, !gc.ref) -> !gc.ref
  call @gc_mlir_drop_fiber(%fiber) : (!llvm.ptr) -> ()
  return
}
