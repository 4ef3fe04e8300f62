// RUN: gc-mlir-opt %s --split-input-file --gc-rewrite --verify-diagnostics | FileCheck %s

// A coroutine's frame is in no stack map.
func.func @suspended(%save: !llvm.token, %object: !gc.ref) -> !gc.ref {
  // expected-note@-1 {{it is defined here}}
  %final = arith.constant false
  // expected-error@+1 {{may resume here after a collection, with a stale reference}}
  %how = llvm.intr.coro.suspend %save, %final : i8
  return %object : !gc.ref
}

// -----

func.func @in_memory(%save: !llvm.token, %object: !llvm.ptr<1>) attributes {gc.strategy = "gc-mlir"} {
  %one = arith.constant 1 : i64
  // expected-note@+1 {{it is defined here}}
  %slot = llvm.alloca %one x !llvm.ptr<1> : (i64) -> !llvm.ptr
  llvm.store %object, %slot : !llvm.ptr<1>, !llvm.ptr
  %final = arith.constant false
  // expected-error@+1 {{may resume here after a collection}}
  %how = llvm.intr.coro.suspend %save, %final : i8
  return
}

// -----

func.func @built_in(%buffer: !llvm.ptr, %object: !gc.ref) -> !gc.ref {
  // expected-note@-1 {{it is defined here}}
  // expected-error@+1 {{may resume here after a collection}}
  %code = llvm.call_intrinsic "llvm.eh.sjlj.setjmp"(%buffer) : (!llvm.ptr) -> i32
  return %object : !gc.ref
}

// -----

llvm.func @save() -> i32 attributes {passthrough = ["returns_twice"]}

// expected-note@+1 {{it is defined here}}
llvm.func @lanes(%objects: vector<2x!llvm.ptr<1>>) -> vector<2x!llvm.ptr<1>> attributes {gc.strategy = "gc-mlir"} {
  // expected-error@+1 {{cannot be kept across a call that returns twice}}
  %code = llvm.call @save() : () -> i32
  llvm.return %objects : vector<2x!llvm.ptr<1>>
}

// -----

func.func private @use(!gc.ref)

// With no reference across it, a suspension leaves no trace.
// CHECK-LABEL: @nothing_kept
// CHECK:       gc.statepoint @use
// CHECK-NOT:   gc.statepoint
// CHECK:       return
func.func @nothing_kept(%save: !llvm.token, %object: !gc.ref) {
  call @use(%object) : (!gc.ref) -> ()
  %final = arith.constant false
  %how = llvm.intr.coro.suspend %save, %final : i8
  return
^unreachable:
  %never = llvm.intr.coro.suspend %save, %final : i8
  return
}
