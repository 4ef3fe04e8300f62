; The rewrite strips the false claims that the import keeps on calls of intrinsics, and no others.
;
; RUN: gc-mlir-opt %s --gc-rewrite --emit=llvm | FileCheck %s

; CHECK: call void @llvm.memcpy.p1.p1.i64(ptr addrspace(1) align 8 %0, ptr addrspace(1) nonnull %1,
; CHECK: call void @llvm.prefetch.p1(ptr addrspace(1) nonnull %0,
define void @copy(ptr addrspace(1) %to, ptr addrspace(1) %from) gc "coreclr" {
  call void @llvm.memcpy.p1.p1.i64(ptr addrspace(1) noalias align 8 dereferenceable(16) %to, ptr addrspace(1) nonnull dereferenceable(16) %from, i64 16, i1 false)
  call void @llvm.prefetch.p1(ptr addrspace(1) nonnull dereferenceable(16) %to, i32 0, i32 3, i32 1)
  ret void
}
