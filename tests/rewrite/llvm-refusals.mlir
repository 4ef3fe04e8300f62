// What LLVM accepts though it loses roots is refused, and so are misused intrinsics.
//
// RUN: gc-mlir-opt %s --split-input-file --verify-diagnostics --gc-rewrite=require-deopt

llvm.func @work()
llvm.func @lost_roots(%count: i64, %object: !llvm.ptr<1>) attributes {garbageCollector = "coreclr"} {
  // expected-error @+1 {{this stack memory holds references, but cannot be a root}}
  %slot = llvm.alloca %count x !llvm.struct<(i64, ptr<1>)> : (i64) -> !llvm.ptr
  // expected-error @+1 {{holds a reference across a safepoint}}
  %pair = llvm.load %slot : !llvm.ptr -> !llvm.array<1025 x ptr<1>>
  // expected-error @+1 {{the base of this reference is unknown}}
  %hidden = llvm.inline_asm "", "=r,0" %object : (!llvm.ptr<1>) -> !llvm.ptr<1>
  // expected-note @+1 {{objects may move here}}
  llvm.call @work() ["deopt"()] : () -> ()
  // expected-note @+1 {{this later use needs it}}
  llvm.store %pair, %slot : !llvm.array<1025 x ptr<1>>, !llvm.ptr
  // expected-note @+1 {{this later use needs it}}
  llvm.store %count, %hidden : i64, !llvm.ptr<1>
  llvm.return
}

// -----

llvm.func @work()
llvm.func @no_state() attributes {garbageCollector = "coreclr"} {
  // expected-error @+1 {{this call may collect, but has no deopt state}}
  llvm.call @work() : () -> ()
  llvm.return
}

// -----

llvm.func @llvm.experimental.deoptimize.isVoid(...)
llvm.func @goes_on() attributes {garbageCollector = "coreclr"} {
  // expected-error @+1 {{the function does not return right after it deoptimises}}
  llvm.call @llvm.experimental.deoptimize.isVoid() vararg(!llvm.func<void (...)>) ["deopt"()] : () -> ()
  llvm.br ^next
^next:
  llvm.return
}

// -----

llvm.func @odd_elements(%object: !llvm.ptr<1>) attributes {garbageCollector = "coreclr"} {
  %size = llvm.mlir.constant(32 : i32) : i32
  // expected-error @+1 {{no runtime function copies such elements}}
  llvm.call_intrinsic "llvm.memcpy.element.unordered.atomic"(%object, %object, %size, %size) ["deopt"()]
    : (!llvm.ptr<1>, !llvm.ptr<1>, i32, i32) -> ()
  llvm.return
}

// -----

llvm.func @base_of_a_number(%number: i64) attributes {garbageCollector = "coreclr"} {
  // expected-error @+1 {{this is not a valid call of the intrinsic}}
  %base = llvm.call_intrinsic "llvm.experimental.gc.get.pointer.base"(%number) : (i64) -> i64
  llvm.return
}
