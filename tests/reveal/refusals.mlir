// A reference that no collector could find is refused, and its twin that is right is not.
//
// RUN: gc-mlir-opt %s --split-input-file --verify-diagnostics --gc-rewrite --gc-verify -o /dev/null
// With --allow-unsafe each is a warning.
// RUN: sed 's/expected-[e]rror/expected-warning/' %s > %t.mlir
// RUN: gc-mlir-opt %t.mlir --allow-unsafe --split-input-file --verify-diagnostics --gc-rewrite --gc-verify -o /dev/null
// RUN: gc-mlir-opt %s --split-input-file --gc-prepare=allow-unsafe --gc-rewrite -o /dev/null

gc.layout @Pair fields(i64, !gc.ref)
llvm.mlir.global internal @word(0 : i64) : i64
func.func @in_a_number(%value: !llvm.ptr<1>) {
  %pair = gc.alloc @Pair : !llvm.ptr<1>
  %first = llvm.getelementptr %pair[8] : (!llvm.ptr<1>) -> !llvm.ptr<1>, i8
  // expected-error @below {{this stores a reference in a place that its layout gives to a number}}
  llvm.store %value, %first : !llvm.ptr<1>, !llvm.ptr<1>
  %second = llvm.getelementptr %pair[16] : (!llvm.ptr<1>) -> !llvm.ptr<1>, i8
  llvm.store %value, %second : !llvm.ptr<1>, !llvm.ptr<1>
  %word = llvm.mlir.addressof @word : !llvm.ptr
  // expected-error @below {{this stores a reference in a global variable of another type}}
  llvm.store %value, %word : !llvm.ptr<1>, !llvm.ptr
  %static = llvm.addrspacecast %word : !llvm.ptr to !llvm.ptr<1>
  // expected-error @below {{this stores a reference in a global variable of another type}}
  gc.store %value, %static field @Pair[1] : !llvm.ptr<1>, !llvm.ptr<1>
  return
}

// -----

module attributes {gc.strategy = "gc-mlir"} {
  llvm.func @malloc(i64) -> !llvm.ptr
  llvm.func @free(!llvm.ptr)
  llvm.func @work()
  llvm.func @glance(!llvm.ptr) attributes {gc.leaf}
  llvm.func @kept(%value: !llvm.ptr<1>, %size: i64) -> !llvm.ptr {
    %memory = llvm.call @malloc(%size) : (i64) -> !llvm.ptr
    // expected-error @below {{this stores a reference in memory that the collector does not manage}}
    llvm.store %value, %memory : !llvm.ptr<1>, !llvm.ptr
    llvm.return %memory : !llvm.ptr
  }
  llvm.func @read_later(%value: !llvm.ptr<1>, %size: i64) {
    %memory = llvm.call @malloc(%size) : (i64) -> !llvm.ptr
    // expected-error @below {{this stores a reference in memory that the collector does not manage}}
    llvm.store %value, %memory : !llvm.ptr<1>, !llvm.ptr
    llvm.call @work() : () -> ()
    llvm.call @glance(%memory) : (!llvm.ptr) -> ()
    llvm.return
  }
  llvm.func @read_at_once(%value: !llvm.ptr<1>, %size: i64) {
    %memory = llvm.call @malloc(%size) : (i64) -> !llvm.ptr
    llvm.store %value, %memory : !llvm.ptr<1>, !llvm.ptr
    llvm.call @glance(%memory) : (!llvm.ptr) -> ()
    llvm.call @work() : () -> ()
    llvm.call @free(%memory) : (!llvm.ptr) -> ()
    llvm.return
  }
}

// -----

module attributes {gc.strategy = "gc-mlir", llvm.data_layout = "e-i64:64-i128:128-f80:128-ni:1:10"} {
  llvm.func @work()
  // expected-error @below {{this !llvm.ptr<10> crosses a safepoint, but is no reference}}
  llvm.func @non_integral(%object: !llvm.ptr<10>) -> !llvm.ptr<10> {
    // expected-note @below {{objects may move here}}
    llvm.call @work() : () -> ()
    llvm.return %object : !llvm.ptr<10>
  }
  // expected-error @below {{this !llvm.ptr<3> crosses a safepoint, but is no reference}}
  llvm.func @widened_late(%narrow: !llvm.ptr<3>) -> !llvm.ptr<1> {
    // expected-note @below {{objects may move here}}
    llvm.call @work() : () -> ()
    %wide = llvm.addrspacecast %narrow : !llvm.ptr<3> to !llvm.ptr<1>
    llvm.return %wide : !llvm.ptr<1>
  }
  llvm.func @widened_at_once(%narrow: !llvm.ptr<3>) -> !llvm.ptr<1> {
    %wide = llvm.addrspacecast %narrow : !llvm.ptr<3> to !llvm.ptr<1>
    llvm.call @work() : () -> ()
    llvm.return %wide : !llvm.ptr<1>
  }
  }

// -----

gc.layout @Cell fields(!gc.ref)
func.func private @keep(%cell: !gc.ref, %value: !gc.ref) attributes {gc.leaf} {
  // expected-note @below {{the callee stores it here}}
  gc.store %value, %cell field @Cell[0] : !gc.ref, !gc.ref
  return
}
func.func @kept_by_a_leaf(%cell: !gc.ref, %offset: i64) {
  %inside = gc.derive %cell bytes %offset : !gc.ref -> !gc.ref
  call @keep(%inside, %cell) : (!gc.ref, !gc.ref) -> ()
  // expected-error @below {{a derived pointer escapes without its base}}
  call @keep(%cell, %inside) : (!gc.ref, !gc.ref) -> ()
  return
}

// -----

llvm.func @work()
llvm.func @unions(%value: !llvm.ptr<1>, %index: i64) attributes {gc.strategy = "gc-mlir"} {
  %four = llvm.mlir.constant(4 : i64) : i64
  // expected-error @below {{a word of this stack memory holds both references and numbers}}
  %memory = llvm.alloca %four x i64 : (i64) -> !llvm.ptr
  llvm.store %index, %memory : i64, !llvm.ptr
  %element = llvm.getelementptr %memory[%index] : (!llvm.ptr, i64) -> !llvm.ptr, i64
  // expected-note @below {{it gets a reference here}}
  llvm.store %value, %element : !llvm.ptr<1>, !llvm.ptr
  llvm.call @work() : () -> ()
  llvm.return
}

// -----

// One pin cannot hold the objects of two trips.
llvm.func @next() -> !llvm.ptr<1>
llvm.func @carried(%again: i1, %first: !llvm.ptr) attributes {gc.strategy = "gc-mlir"} {
  llvm.br ^loop(%first : !llvm.ptr)
// expected-note @below {{it is defined here}}
^loop(%earlier: !llvm.ptr):
  // expected-note @below {{its object may move here}}
  %object = llvm.call @next() : () -> !llvm.ptr<1>
  %raw = llvm.addrspacecast %object : !llvm.ptr<1> to !llvm.ptr
  // expected-error @below {{this uses an address that has crossed a safepoint}}
  %value = llvm.load %earlier : !llvm.ptr -> i64
  llvm.cond_br %again, ^loop(%raw : !llvm.ptr), ^done
^done:
  llvm.return
}

// -----

// The caller cannot pin an object that only the callee has seen.
module attributes {gc.strategy = "gc-mlir"} {
  llvm.func @work()
  llvm.func @characters(%string: !llvm.ptr<1>) -> !llvm.ptr {
    %bytes = llvm.load %string : !llvm.ptr<1> -> !llvm.ptr<1>
    // expected-note @below {{the address is taken here}}
    %raw = llvm.addrspacecast %bytes : !llvm.ptr<1> to !llvm.ptr
    llvm.return %raw : !llvm.ptr
  }
  llvm.func @first(%string: !llvm.ptr<1>) -> i8 {
    %early = llvm.call @characters(%string) : (!llvm.ptr<1>) -> !llvm.ptr
    %at_once = llvm.load %early : !llvm.ptr -> i8
    // expected-error @below {{this gives an address in the heap, which is needed after objects may have moved}}
    %raw = llvm.call @characters(%string) : (!llvm.ptr<1>) -> !llvm.ptr
    llvm.call @work() : () -> ()
    %later = llvm.load %raw : !llvm.ptr -> i8
    llvm.return %later : i8
  }
}

// -----

// Another runtime cannot pin.
llvm.func @sort(!llvm.ptr)
llvm.func @passed(%array: !llvm.ptr<1>) attributes {gc.strategy = "statepoint-example"} {
  // expected-note @below {{it is defined here}}
  %raw = llvm.addrspacecast %array : !llvm.ptr<1> to !llvm.ptr
  // expected-error @below {{this uses an address that has crossed a safepoint}}
  // expected-note @below {{its object may move here}}
  llvm.call @sort(%raw) : (!llvm.ptr) -> ()
  llvm.return
}
