// Returns 42 from an exception, by way of a thread-local root.

gc.layout @Box fields(i32)
llvm.func @gc_mlir_personality(...) -> i32
func.func private @gc_mlir_collect()
llvm.mlir.global thread_local @kept() : !llvm.ptr<1> {
  %null = llvm.mlir.zero : !llvm.ptr<1>
  llvm.return %null : !llvm.ptr<1>
}

func.func @fail() attributes {no_inline} {
  %box = gc.alloc @Box : !llvm.ptr<1>
  %number = arith.constant 42 : i32
  gc.store %number, %box field @Box[0] : i32, !llvm.ptr<1>
  gc.throw %box : !llvm.ptr<1>
  llvm.unreachable
}

func.func @main() -> i32 attributes {personality = @gc_mlir_personality} {
  %any = llvm.mlir.zero : !llvm.ptr
  %token = gc.invoke @fail() pending to ^returned unwind ^pad : () -> ()
^returned:
  llvm.unreachable
^pad:
  %unwound, %exception = gc.landingpad %token clauses(%any : !llvm.ptr) : !llvm.struct<(ptr, i32)>
  %pointer = llvm.extractvalue %exception[0] : !llvm.struct<(ptr, i32)>
  %box = gc.catch %pointer : !llvm.ptr -> !llvm.ptr<1>
  %kept = llvm.mlir.addressof @kept : !llvm.ptr
  llvm.store %box, %kept : !llvm.ptr<1>, !llvm.ptr
  call @gc_mlir_collect() : () -> ()
  %moved = llvm.load %kept : !llvm.ptr -> !llvm.ptr<1>
  %number = gc.load %moved field @Box[0] : !llvm.ptr<1> -> i32
  return %number : i32
}
