// Code that a moving collector cannot be right about. What LLVM accepts is only a warning in LLVM's
// spelling.
//
// RUN: gc-mlir-opt %s --split-input-file --verify-diagnostics --allow-unregistered-dialect --gc-rewrite

func.func @derived_pointer_in_an_object(%object: !gc.ref, %offset: i64) {
  // expected-note @+1 {{it is defined here}}
  %inside = gc.derive %object bytes %offset : !gc.ref -> !gc.ref
  // expected-error @+1 {{a derived pointer escapes without its base}}
  gc.store %inside, %object : !gc.ref, !gc.ref
  return
}

// -----

gc.global @root : !gc.ref
func.func @derived_pointer_in_a_root(%object: !gc.ref, %offset: i64) {
  // expected-note @+1 {{it is defined here}}
  %inside = gc.derive %object bytes %offset : !gc.ref -> !gc.ref
  // expected-error @+1 {{a derived pointer escapes without its base}}
  gc.store_global %inside, @root : !gc.ref
  return
}

// -----

func.func private @take(!gc.ref)
func.func @derived_argument(%object: !gc.ref, %offset: i64) {
  // expected-note @+1 {{it is defined here}}
  %inside = gc.derive %object bytes %offset : !gc.ref -> !gc.ref
  // expected-error @+1 {{a derived pointer escapes without its base}}
  call @take(%inside) : (!gc.ref) -> ()
  return
}

// -----

func.func @derived_result(%object: !gc.ref, %offset: i64) -> !gc.ref {
  // expected-note @+1 {{it is defined here}}
  %inside = gc.derive %object bytes %offset : !gc.ref -> !gc.ref
  // expected-error @+1 {{a derived pointer escapes without its base}}
  return %inside : !gc.ref
}

// -----

llvm.func @escape_in_llvm_spelling(%object: !llvm.ptr<1>) -> !llvm.ptr<1>
    attributes {garbageCollector = "statepoint-example"} {
  // expected-note @+1 {{it is defined here}}
  %inside = llvm.getelementptr %object[1] : (!llvm.ptr<1>) -> !llvm.ptr<1>, i64
  // expected-error @+1 {{a derived pointer escapes without its base}}
  llvm.return %inside : !llvm.ptr<1>
}

// -----

func.func private @work()
func.func @unknown_op_hides_the_base(%object: !gc.ref) {
  // expected-error @+1 {{the base of this reference is unknown}}
  %made = "other.offset"(%object) : (!gc.ref) -> !gc.ref
  call @work() : () -> ()
  // expected-note @+1 {{this later use needs it}}
  gc.keep_alive %made : !gc.ref
  return
}

// -----

func.func private @work()
func.func @aggregate_with_too_many_parts(%slot: !llvm.ptr) attributes {gc.strategy = "gc-mlir"} {
  // expected-error @+1 {{holds a reference across a safepoint}}
  %pair = llvm.load %slot : !llvm.ptr -> !llvm.array<1025 x ptr<1>>
  call @work() : () -> ()
  // expected-note @+1 {{this later use needs it}}
  %object = llvm.extractvalue %pair[1] : !llvm.array<1025 x ptr<1>>
  return
}

// -----

func.func private @work()
// expected-error @+1 {{a leaf function may collect}}
func.func @leaf_that_collects() attributes {gc.leaf} {
  // expected-note @+1 {{objects may move here}}
  call @work() : () -> ()
  return
}

// -----

llvm.func @work()
// expected-error @+1 {{a leaf function may collect}}
llvm.func @llvm_leaf() attributes {garbageCollector = "coreclr", passthrough = ["gc-leaf-function"]} {
  // expected-note @+1 {{objects may move here}}
  llvm.call @work() : () -> ()
  llvm.return
}

// -----

// The runtime of this strategy finds the object by itself.
llvm.func @interior_pointer(%object: !llvm.ptr<1>) -> !llvm.ptr<1> attributes {garbageCollector = "coreclr"} {
  %inside = llvm.getelementptr %object[1] : (!llvm.ptr<1>) -> !llvm.ptr<1>, i64
  llvm.return %inside : !llvm.ptr<1>
}

// -----

func.func private @work()
func.func @late_relocate(%object: !gc.ref) -> !gc.ref {
  %token = gc.statepoint @work() live(%object : !gc.ref) : () -> ()
  call @work() : () -> ()
  // expected-error @+1 {{this gc.relocate is separated from its statepoint}}
  %moved = gc.relocate %token[0] : !gc.ref
  return %moved : !gc.ref
}

// -----

func.func @call_in_an_unknown_region(%object: !gc.ref, %function: () -> ()) {
  // expected-error @+1 {{cannot follow the control flow of other.repeat}}
  "other.repeat"() ({
    // expected-note @+1 {{it holds this safepoint or barrier}}
    func.call_indirect %function() : () -> ()
    "other.end"() : () -> ()
  }) : () -> ()
  return
}

// -----

llvm.func @llvm.experimental.gc.statepoint.p0(i64, i32, !llvm.ptr, i32, i32, ...) -> !llvm.token
llvm.func @lowered_without_its_root(%object: !llvm.ptr<1>, %callee: !llvm.ptr) -> !llvm.ptr<1>
    attributes {garbageCollector = "statepoint-example"} {
  %id = llvm.mlir.constant(0 : i64) : i64
  %zero = llvm.mlir.constant(0 : i32) : i32
  // expected-error @+1 {{a reference is live across this statepoint, which is already lowered}}
  %token = llvm.call @llvm.experimental.gc.statepoint.p0(%id, %zero, %callee, %zero, %zero, %zero, %zero)
    vararg(!llvm.func<token (i64, i32, ptr, i32, i32, ...)>)
    : (i64, i32, !llvm.ptr, i32, i32, i32, i32) -> !llvm.token
  llvm.return %object : !llvm.ptr<1>
}

// -----

func.func private @work()
// expected-error @below {{a memref<2xi64, 1> holds a reference across a safepoint}}
func.func @view(%view: memref<2xi64, 1>) -> memref<2xi64, 1> attributes {gc.strategy = "gc-mlir"} {
  call @work() : () -> ()
  // expected-note @below {{this later use needs it}}
  return %view : memref<2xi64, 1>
}
