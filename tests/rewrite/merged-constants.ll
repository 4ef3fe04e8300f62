; A constant that merges with an object is no derived pointer, also once it has been through the frame.
;
; RUN: gc-mlir-opt %s --gc-prepare=strategy=gc-mlir --gc-place-safepoints --gc-rewrite=roots=frames --gc-verify=strict | FileCheck %s

@fixed = external addrspace(1) global i64
declare void @work(ptr addrspace(1))

; CHECK-LABEL: @merged(
; CHECK: gc.reload
define void @merged(i1 %which, ptr addrspace(1) %object) {
  %either = select i1 %which, ptr addrspace(1) @fixed, ptr addrspace(1) %object
  call void @work(ptr addrspace(1) %either)
  call void @work(ptr addrspace(1) %either)
  ret void
}
