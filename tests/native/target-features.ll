; Vectors are passed as the function that was written to pass them does, wherever its code ends up.
;
; RUN: grep -qw avx /proc/cpuinfo || exit 0; \
; RUN: for strategy in gc-mlir statepoint-example; do \
; RUN:   native %s %S/inputs/print.c %S/inputs/wide-vectors.c --strategy=$strategy | FileCheck %s --match-full-lines; \
; RUN: done

declare void @gc_mlir_collect()
declare void @print(i64)
declare <4 x i64> @reverse_lanes(<4 x i64>) #0

define void @print_last(<4 x i64> %lanes) noinline {
  call void @gc_mlir_collect()
  %last = extractelement <4 x i64> %lanes, i32 3
  call void @print(i64 %last)
  ret void
}

; In a caller with AVX, this call would use one register in place of two.
define internal void @without_avx() {
  call void @print_last(<4 x i64> <i64 1, i64 2, i64 3, i64 4>)
  ret void
}

; CHECK: 4
; CHECK-NEXT: 5
define void @main() #0 {
  call void @without_avx()
  %lanes = call <4 x i64> @reverse_lanes(<4 x i64> <i64 5, i64 6, i64 7, i64 8>) [ "gc-transition"() ]
  %last = extractelement <4 x i64> %lanes, i32 3
  call void @print(i64 %last)
  ret void
}

attributes #0 = { "target-features"="+avx" }
