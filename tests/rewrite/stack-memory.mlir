// RUN: gc-mlir-opt %s --split-input-file --gc-rewrite --gc-verify --verify-diagnostics | FileCheck %s

llvm.func @work(!llvm.ptr)

// CHECK-LABEL: @only_while_it_lives
// CHECK: gc.root_slot %{{.*}}[%{{.*}} x !llvm.struct<(i64, ptr<1>)>] as 0
// CHECK: gc.statepoint @work(%{{[0-9]+}}) :
// CHECK: lifetime.start
// CHECK: llvm.intr.memset
// CHECK: gc.statepoint @work({{.*}}) slots [0] :
// CHECK: gc.statepoint @work(%{{[0-9]+}}) :
llvm.func @only_while_it_lives() attributes {gc.strategy = "gc-mlir"} {
  %one = llvm.mlir.constant(1 : i64) : i64
  %null = llvm.mlir.zero : !llvm.ptr
  %slot = llvm.alloca %one x !llvm.struct<(i64, ptr<1>)> : (i64) -> !llvm.ptr
  llvm.call @work(%null) : (!llvm.ptr) -> ()
  llvm.intr.lifetime.start %slot : !llvm.ptr
  llvm.call @work(%slot) : (!llvm.ptr) -> ()
  llvm.intr.lifetime.end %slot : !llvm.ptr
  llvm.call @work(%null) : (!llvm.ptr) -> ()
  llvm.return
}

// CHECK-LABEL: @private_slot_leaves_its_loop
// CHECK: llvm.alloca
// CHECK: llvm.br
// CHECK: gc.statepoint @work({{.*}}) slots [0] :
llvm.func @private_slot_leaves_its_loop(%p: !llvm.ptr<1>) attributes {gc.strategy = "gc-mlir"} {
  %one = llvm.mlir.constant(1 : i64) : i64
  %null = llvm.mlir.zero : !llvm.ptr
  llvm.br ^loop
^loop:
  llvm.call @work(%null) : (!llvm.ptr) -> ()
  %slot = llvm.alloca %one x !llvm.ptr<1> : (i64) -> !llvm.ptr
  llvm.store %p, %slot : !llvm.ptr<1>, !llvm.ptr
  llvm.br ^loop
}

// -----

llvm.func @work(!llvm.ptr)

llvm.func @one_more_each_trip() attributes {gc.strategy = "gc-mlir"} {
  %one = llvm.mlir.constant(1 : i64) : i64
  llvm.br ^loop
^loop:
  // expected-error @+1 {{cannot be a root: it is not the same memory on every way to a safepoint}}
  %slot = llvm.alloca %one x !llvm.ptr<1> : (i64) -> !llvm.ptr
  // expected-note @+1 {{objects may move here}}
  llvm.call @work(%slot) : (!llvm.ptr) -> ()
  llvm.br ^loop
}

llvm.func @misaligned() attributes {gc.strategy = "gc-mlir"} {
  %one = llvm.mlir.constant(1 : i64) : i64
  // expected-error @+1 {{cannot be a root: its references are not aligned, or lie too far apart}}
  %slot = llvm.alloca %one x !llvm.struct<packed (i8, ptr<1>)> : (i64) -> !llvm.ptr
  // expected-note @+1 {{objects may move here}}
  llvm.call @work(%slot) : (!llvm.ptr) -> ()
  llvm.return
}

// -----

llvm.func @work(!llvm.ptr)

llvm.func @beyond_llvms_format() attributes {garbageCollector = "statepoint-example"} {
  %one = llvm.mlir.constant(1 : i64) : i64
  // expected-error @+1 {{cannot be a root: LLVM's stack maps describe only a fixed slot of one reference}}
  %slot = llvm.alloca %one x !llvm.array<2 x ptr<1>> : (i64) -> !llvm.ptr
  // expected-note @+1 {{objects may move here}}
  llvm.call @work(%slot) : (!llvm.ptr) -> ()
  llvm.return
}

// -----

llvm.func @work()

llvm.func @variadic(%list: !llvm.ptr, ...) -> !llvm.ptr<1> attributes {gc.strategy = "coreclr"} {
  llvm.intr.vastart %list : !llvm.ptr
  llvm.call @work() : () -> ()
  // expected-error @+1 {{a reference among variadic arguments is not updated}}
  %p = llvm.va_arg %list : (!llvm.ptr) -> !llvm.ptr<1>
  llvm.return %p : !llvm.ptr<1>
}

llvm.func @caller(%list: !llvm.ptr, %p: !llvm.ptr<1>) attributes {gc.strategy = "coreclr"} {
  %null = llvm.mlir.zero : !llvm.ptr<1>
  // expected-error @+1 {{a reference among variadic arguments is not updated}}
  %a = llvm.call @variadic(%list, %p) vararg(!llvm.func<ptr<1> (ptr, ...)>)
    : (!llvm.ptr, !llvm.ptr<1>) -> !llvm.ptr<1>
  %b = llvm.call @variadic(%list, %null) vararg(!llvm.func<ptr<1> (ptr, ...)>)
    : (!llvm.ptr, !llvm.ptr<1>) -> !llvm.ptr<1>
  llvm.return
}
