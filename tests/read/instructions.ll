; Metadata and flags of instructions come back out.
;
; RUN: gc-mlir-opt %s --warnings-as-errors --emit=llvm | FileCheck %s
; RUN: gc-mlir-opt %s | gc-mlir-opt --emit=llvm | FileCheck %s

; CHECK-LABEL: @metadata(
; CHECK: load ptr, ptr %0, align 8, !nonnull ![[EMPTY:[0-9]+]], !dereferenceable !{{[0-9]+}}, !dereferenceable_or_null
; CHECK: load i8, ptr %0, align 1, !range ![[RANGE:[0-9]+]], !own ![[CYCLE:[0-9]+]]
; CHECK: store i8 0, ptr %0, align 1, !own ![[CYCLE]]
; CHECK: br label %{{.*}}, !llvm.loop ![[LOOP:[0-9]+]]
define void @metadata(ptr %slot) {
  %object = load ptr, ptr %slot, !nonnull !{}, !dereferenceable !{i64 4}, !dereferenceable_or_null !{i64 8}
  %flag = load i8, ptr %slot, !range !{i8 0, i8 2}, !own !0
  store i8 0, ptr %slot, !own !0
  br label %again
again:
  br label %again, !llvm.loop !2
}

; CHECK-LABEL: @flags(
; CHECK: ptrtoaddr ptr %0 to i64
; CHECK: icmp samesign ult
define i1 @flags(ptr %pointer) {
  %address = ptrtoaddr ptr %pointer to i64
  %low = icmp samesign ult i64 %address, 4096
  ret i1 %low
}

; CHECK-DAG: ![[EMPTY]] = !{}
; CHECK-DAG: ![[RANGE]] = !{i8 0, i8 2}
; CHECK-DAG: ![[CYCLE]] = distinct !{![[CYCLE]], ![[INNER:[0-9]+]]}
; CHECK-DAG: ![[INNER]] = !{!"text", null, ptr @flags, float 2.500000e+00, ![[CYCLE]]}
; CHECK-DAG: ![[LOOP]] = distinct !{![[LOOP]], !{{[0-9]+}}, ![[HINT:[0-9]+]]}
; CHECK-DAG: ![[HINT]] = !{!"own.hint"}
!0 = distinct !{!0, !1}
!1 = !{!"text", null, ptr @flags, float 2.5, !0}
!2 = distinct !{!2, !{!"llvm.loop.mustprogress"}, !{!"own.hint"}}
