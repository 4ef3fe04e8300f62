// What lets a landing pad that gives a token have the exception too. Both definitions are merged
// across objects, as the linker's own reference to a personality is.

llvm.func @_Unwind_GetGR(!llvm.ptr, i32) -> i64
llvm.func @_Unwind_Resume(!llvm.ptr)
llvm.func @gc_mlir_resume(!llvm.ptr)
llvm.mlir.global external thread_local @gc_mlir_mutator() : !llvm.struct<(ptr, ptr, i64)>
llvm.func @wrapped(i32, i32, i64, !llvm.ptr, !llvm.ptr) -> i32

// The exception and the selector of the pad that this thread is about to enter.
llvm.mlir.global weak hidden thread_local @gc.exception(dense<0> : tensor<2xi64>)
  {alignment = 8} : !llvm.array<2 x i64>

llvm.func weak hidden @wrapper(%version: i32, %actions: i32, %class: i64, %exception: !llvm.ptr,
    %context: !llvm.ptr) -> i32 attributes {passthrough = ["gc-leaf-function"]} {
  %wrapped = llvm.mlir.addressof @wrapped : !llvm.ptr
  %verdict = llvm.call %wrapped(%version, %actions, %class, %exception, %context)
    : !llvm.ptr, (i32, i32, i64, !llvm.ptr, !llvm.ptr) -> i32
  %install_context = llvm.mlir.constant(7 : i32) : i32
  %lands = llvm.icmp "eq" %verdict, %install_context : i32
  llvm.cond_br %lands, ^save, ^done
^save:
  %read = llvm.mlir.addressof @_Unwind_GetGR : !llvm.ptr
  %zero = llvm.mlir.constant(0 : i32) : i32
  %one = llvm.mlir.constant(1 : i32) : i32
  %pointer = llvm.call %read(%context, %zero) : !llvm.ptr, (!llvm.ptr, i32) -> i64
  %selector = llvm.call %read(%context, %one) : !llvm.ptr, (!llvm.ptr, i32) -> i64
  %variable = llvm.mlir.addressof @gc.exception : !llvm.ptr
  %first = "llvm.intr.threadlocal.address"(%variable) : (!llvm.ptr) -> !llvm.ptr
  %second = llvm.getelementptr %first[1] : (!llvm.ptr) -> !llvm.ptr, i64
  llvm.store volatile %pointer, %first : i64, !llvm.ptr
  llvm.store volatile %selector, %second : i64, !llvm.ptr
  llvm.br ^done
^done:
  llvm.return %verdict : i32
}
