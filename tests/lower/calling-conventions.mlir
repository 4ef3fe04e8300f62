// A statepoint passes its arguments as the call would have.
//
// RUN: gc-mlir-opt %s --gc-rewrite --emit=llvm -o %t.ll && FileCheck %s < %t.ll
// RUN: llc %t.ll -o /dev/null

llvm.func fastcc @narrow(i8 {llvm.signext}, !llvm.ptr {llvm.byval = i64}) -> (i8 {llvm.zeroext})

// CHECK-LABEL: @attributes_come_from_the_callee(
// CHECK: call fastcc token {{.*}} @narrow, i32 2, i32 0, i8 signext %0, ptr byval(i64) %1,
llvm.func @attributes_come_from_the_callee(%byte: i8, %pointer: !llvm.ptr) -> i8
    attributes {gc.strategy = "gc-mlir"} {
  %result = llvm.call fastcc @narrow(%byte, %pointer) : (i8, !llvm.ptr) -> i8
  llvm.return %result : i8
}
