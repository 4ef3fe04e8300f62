// A function has both spills and a root slot. In mlir-opt the C library spoils freed memory here, so
// that reading an erased op cannot go unnoticed.
//
// RUN: GLIBC_TUNABLES=glibc.malloc.perturb=165:glibc.malloc.tcache_count=0 \
// RUN:   gc-mlir-opt %s --gc-rewrite=roots=frames --emit=llvm | FileCheck %s
// CHECK: alloca [1 x ptr addrspace(1)]

func.func private @fill(!llvm.ptr)

func.func @both(%object: !gc.ref) -> !gc.ref {
  %one = arith.constant 1 : i64
  %slot = llvm.alloca %one x !llvm.ptr<1> : (i64) -> !llvm.ptr
  call @fill(%slot) : (!llvm.ptr) -> ()
  return %object : !gc.ref
}
