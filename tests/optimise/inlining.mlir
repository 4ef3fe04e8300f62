// RUN: gc-mlir-opt %s --gc-optimise | FileCheck %s
// RUN: native %s %S/../native/inputs/print.c | FileCheck %s --check-prefix=OUTPUT

gc.layout @Box fields(i64)
func.func private @print(i64)

func.func private @box(%value: i64) -> !gc.ref {
  %box = gc.alloc @Box : !gc.ref
  gc.store %value, %box field @Box[0] : i64, !gc.ref
  return %box : !gc.ref
}

func.func private @either(%c: i1, %a: i64, %b: i64) -> !gc.ref {
  cf.cond_br %c, ^first, ^second
^first:
  %x = call @box(%a) : (i64) -> !gc.ref
  return %x : !gc.ref
^second:
  %y = call @box(%b) : (i64) -> !gc.ref
  return %y : !gc.ref
}

func.func private @kept(%value: i64) -> !gc.ref attributes {no_inline} {
  %box = call @box(%value) : (i64) -> !gc.ref
  return %box : !gc.ref
}

func.func @replaceable(%value: i64) -> i64 attributes {llvm.linkage = #llvm.linkage<weak>} {
  return %value : i64
}

func.func private @foreign(%value: i64) -> i64 attributes {gc.strategy = "shadow-stack"} {
  return %value : i64
}

// CHECK-LABEL: func.func private @recursive
// CHECK: call @recursive
func.func private @recursive(%value: i64) {
  call @recursive(%value) : (i64) -> ()
  return
}

// CHECK-LABEL: func.func @main
// CHECK-NOT: llvm.alloca
// CHECK-NOT: gc.alloc
// CHECK: call @replaceable
// CHECK: call @foreign
// CHECK: call @kept
// CHECK: scf.if
// CHECK-NEXT: call @either
// CHECK: } else {
// CHECK-NEXT: call @kept
// OUTPUT: 7
func.func @main() {
  %one = arith.constant 1 : i64
  %seven = arith.constant 7 : i64
  %no = arith.constant false
  %slot = llvm.alloca %one x !llvm.ptr<1> : (i64) -> !llvm.ptr
  %first = call @either(%no, %one, %seven) : (i1, i64, i64) -> !gc.ref
  %stored = gc.bitcast %first : !gc.ref to !llvm.ptr<1>
  llvm.store %stored, %slot : !llvm.ptr<1>, !llvm.ptr
  %a = call @replaceable(%one) : (i64) -> i64
  %b = call @foreign(%a) : (i64) -> i64
  %second = call @kept(%b) : (i64) -> !gc.ref
  %third = scf.if %no -> !gc.ref {
    %x = func.call @either(%no, %one, %one) {no_inline} : (i1, i64, i64) -> !gc.ref
    scf.yield %x : !gc.ref
  } else {
    %y = func.call @kept(%one) : (i64) -> !gc.ref
    scf.yield %y : !gc.ref
  }
  %loaded = llvm.load %slot : !llvm.ptr -> !llvm.ptr<1>
  %value = gc.load %loaded field @Box[0] : !llvm.ptr<1> -> i64
  call @print(%value) : (i64) -> ()
  return
}
