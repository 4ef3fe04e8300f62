// A thrown object stays a root while cleanups collect, also on its way through a native call.
//
// RUN: for form in frames relocates; do \
// RUN:   GC_MLIR_STRESS=1 gc-mlir run %s %S/inputs/throw.c %S/../native/inputs/print.c --roots=$form \
// RUN:     | FileCheck %s --match-full-lines; \
// RUN: done
// RUN: on_each_collector %s %S/inputs/throw.c %S/../native/inputs/print.c \
// RUN:   | FileCheck %s --match-full-lines
// RUN: status 1 gc-mlir run %s %S/inputs/throw.c %S/../native/inputs/print.c -- uncaught 2>&1 \
// RUN:   | FileCheck %s --check-prefix=UNCAUGHT
// UNCAUGHT: gc-mlir: an object was thrown, and nothing catches it

!exception = !llvm.struct<(ptr, i32)>
gc.layout @Box fields(i64)
llvm.func @gc_mlir_personality(...) -> i32
func.func private @gc_mlir_collect()
func.func private @print(i64)
func.func private @call_back(i64, !gc.ref) attributes {gc.native}
func.func private @throw_foreign()

func.func private @box(%value: i64) -> !gc.ref {
  %box = gc.alloc @Box : !gc.ref
  gc.store %value, %box field @Box[0] : i64, !gc.ref
  return %box : !gc.ref
}

func.func private @show(%box: !gc.ref) {
  %value = gc.load %box field @Box[0] : !gc.ref -> i64
  call @print(%value) : (i64) -> ()
  return
}

func.func @fail(%value: i64) attributes {gc.callback} {
  %box = call @box(%value) : (i64) -> !gc.ref
  gc.throw %box : !gc.ref
  return
}

func.func private @clean_up(%value: i64) attributes {personality = @gc_mlir_personality} {
  %two = arith.constant 2 : i64
  %own = call @box(%two) : (i64) -> !gc.ref
  %token = gc.invoke @call_back(%value, %own) pending to ^done unwind ^pad : (i64, !gc.ref) -> ()
^done:
  return
^pad:
  %unwound, %exception = gc.landingpad %token cleanup : !exception
  call @gc_mlir_collect() : () -> ()
  call @show(%own) : (!gc.ref) -> ()
  llvm.resume %exception : !exception
}

func.func private @catching(%body: (i64) -> (), %value: i64) -> !gc.ref
    attributes {personality = @gc_mlir_personality} {
  %any = llvm.mlir.zero : !llvm.ptr
  %token = gc.invoke %body(%value) pending to ^done unwind ^pad : (i64) -> (), (i64) -> ()
^done:
  %nothing = call @box(%value) : (i64) -> !gc.ref
  return %nothing : !gc.ref
^pad:
  %unwound, %exception = gc.landingpad %token clauses(%any : !llvm.ptr) : !exception
  call @gc_mlir_collect() : () -> ()
  %pointer = llvm.extractvalue %exception[0] : !exception
  %object = gc.catch %pointer : !llvm.ptr -> !gc.ref
  return %object : !gc.ref
}

func.func private @throw_again(%value: i64) {
  %clean_up = constant @clean_up : (i64) -> ()
  %object = call @catching(%clean_up, %value) : ((i64) -> (), i64) -> !gc.ref
  call @gc_mlir_collect() : () -> ()
  gc.throw %object : !gc.ref
  return
}

func.func private @foreign(%value: i64) {
  call @throw_foreign() : () -> ()
  return
}

func.func @main(%count: i32) {
  %one = arith.constant 1 : i64
  %answer = arith.constant 42 : i64
  %kept = call @box(%one) : (i64) -> !gc.ref

  // CHECK:      2
  // CHECK-NEXT: 42
  %throw_again = constant @throw_again : (i64) -> ()
  %object = call @catching(%throw_again, %answer) : ((i64) -> (), i64) -> !gc.ref
  call @gc_mlir_collect() : () -> ()
  call @show(%object) : (!gc.ref) -> ()

  // CHECK-NEXT: destroyed
  // CHECK-NEXT: 1
  %foreign = constant @foreign : (i64) -> ()
  %null = call @catching(%foreign, %answer) : ((i64) -> (), i64) -> !gc.ref
  %is_null = gc.is_null %null : !gc.ref
  scf.if %is_null {
    func.call @show(%kept) : (!gc.ref) -> ()
  }

  %alone = arith.constant 1 : i32
  %has_argument = arith.cmpi sgt, %count, %alone : i32
  scf.if %has_argument {
    gc.throw %kept : !gc.ref
  }
  return
}
