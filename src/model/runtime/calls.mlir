// What lowered code may call. `runtime/include/gc_mlir.h` says what each does.

llvm.func @gc_mlir_attach() attributes {no_unwind}
llvm.func @gc_mlir_detach() attributes {no_unwind}
llvm.func @gc_mlir_enter_native(!llvm.ptr, i64) attributes {no_unwind}
llvm.func @gc_mlir_leave_native() attributes {no_unwind}
llvm.func @gc_mlir_expect_pins() attributes {no_unwind}
llvm.func @gc_mlir_throw(!llvm.ptr<1>) attributes {passthrough = ["noreturn"]}
llvm.func @gc_mlir_catch(!llvm.ptr) -> !llvm.ptr<1> attributes {no_unwind}
llvm.func @gc_mlir_personality(...) -> i32
