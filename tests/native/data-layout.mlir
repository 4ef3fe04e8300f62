// A module that states no data layout, or part of one, is compiled under the target's.
//
// RUN: native %s %S/inputs/print.c | FileCheck %s --match-full-lines
// RUN: for stated in 'llvm.data_layout = "e-ni:1"' 'dlti.dl_spec = #dlti.dl_spec<"dlti.endianness" = "little">'; do \
// RUN:   { echo "module attributes {$stated} {"; cat %s; echo '}'; } > %t.mlir; \
// RUN:   native %t.mlir %S/inputs/print.c | FileCheck %s --match-full-lines; \
// RUN: done
//
// Upstream's passes see it too, and so does whatever translates the lowered module.
// RUN: gc-mlir-opt %s --sroa --mem2reg -o %t.promoted && not grep -q dlti %t.promoted
// RUN: native %t.promoted %S/inputs/print.c | FileCheck %s --match-full-lines
// RUN: gc-mlir-opt %s --gc-pipeline | mlir-translate --mlir-to-llvmir | FileCheck %s --check-prefix=LLVM
// LLVM: target datalayout = "{{.*}}-i64:64-i128:128-f80:128-
// LLVM: @print, i32 1, i32 0, i64 16,
//
// RUN: for stated in 'llvm.data_layout = "i64:32"' 'dlti.dl_spec = #dlti.dl_spec<i64 = dense<32> : vector<2xi64>>'; do \
// RUN:   { echo "module attributes {$stated} {"; cat %s; echo '}'; } > %t.mlir; \
// RUN:   status 1 gc-mlir build -c %t.mlir -o %t.o 2>&1 | FileCheck %s --check-prefix=OTHER; \
// RUN: done
// OTHER: error: {{.*}}the data layout says i64:32{{.*}}, which is not so on x86-64 Linux

gc.layout @Box fields(i64)
func.func private @print(i64)
llvm.mlir.global internal @pair(#llvm.zero) : !llvm.struct<(i8, i128)>

func.func @main() {
  // CHECK: 16
  %pair = llvm.mlir.addressof @pair : !llvm.ptr
  %second = llvm.getelementptr %pair[0, 1] : (!llvm.ptr) -> !llvm.ptr, !llvm.struct<(i8, i128)>
  %start = llvm.ptrtoint %pair : !llvm.ptr to i64
  %end = llvm.ptrtoint %second : !llvm.ptr to i64
  %offset = arith.subi %end, %start : i64
  call @print(%offset) : (i64) -> ()

  // The slot has a reference, so it is taken apart. Its number is at byte 8.
  // CHECK-NEXT: 16
  %one = llvm.mlir.constant(1 : i64) : i64
  %slot = llvm.alloca %one x !llvm.struct<(i32, i64, ptr<1>)> : (i64) -> !llvm.ptr
  %number = llvm.getelementptr %slot[0, 1] : (!llvm.ptr) -> !llvm.ptr, !llvm.struct<(i32, i64, ptr<1>)>
  %reference = llvm.getelementptr %slot[0, 2] : (!llvm.ptr) -> !llvm.ptr, !llvm.struct<(i32, i64, ptr<1>)>
  llvm.store %offset, %number : i64, !llvm.ptr
  %box = gc.alloc @Box : !llvm.ptr<1>
  llvm.store %box, %reference : !llvm.ptr<1>, !llvm.ptr
  %byte = llvm.getelementptr %slot[8] : (!llvm.ptr) -> !llvm.ptr, i8
  %found = llvm.load %byte : !llvm.ptr -> i64
  call @print(%found) : (i64) -> ()
  return
}
