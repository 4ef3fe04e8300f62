; Under LLVM's strategies, claims about any pointer go, in functions that are not managed too.
;
; RUN: gc-mlir-opt %s --gc-rewrite --emit=llvm | FileCheck %s --implicit-check-not='call {{.*}}invariant.start'

declare void @work()

; CHECK-LABEL: define void @managed(ptr addrspace(1) nonnull %0, ptr %1) gc
; CHECK-NEXT: load ptr addrspace(1), ptr addrspace(1) %0, align 8, !nonnull !{{[0-9]*}}{{$}}
; CHECK-NEXT: load i32, ptr addrspace(1) %0, align 4, !tbaa ![[TAG:[0-9]*]], !range !{{[0-9]*}}{{$}}
; CHECK: @llvm.invariant.end.p1(ptr poison,
define void @managed(ptr addrspace(1) nonnull nofree %object, ptr noalias readonly %native) nosync memory(read) gc "coreclr" {
  %promise = call ptr @llvm.invariant.start.p1(i64 8, ptr addrspace(1) %object)
  %next = load ptr addrspace(1), ptr addrspace(1) %object, !nonnull !0, !noundef !0, !dereferenceable !1, !custom !0
  %number = load i32, ptr addrspace(1) %object, !tbaa !2, !range !5
  call void @work()
  call void @llvm.invariant.end.p1(ptr %promise, i64 8, ptr addrspace(1) %object)
  ret void
}

; CHECK-LABEL: define i64 @may_be_inlined(
; CHECK-NEXT: load i64, ptr addrspace(1) %0, align 8{{$}}
define i64 @may_be_inlined(ptr addrspace(1) %object) {
  %value = load i64, ptr addrspace(1) %object, !invariant.load !0
  ret i64 %value
}

; CHECK: ![[TAG]] = !{![[TYPE:[0-9]*]], ![[TYPE]], i64 0}
!0 = !{}
!1 = !{i64 16}
!2 = !{!3, !3, i64 0, i64 1}
!3 = !{!"number", !4, i64 0}
!4 = !{!"root"}
!5 = !{i32 0, i32 10}
