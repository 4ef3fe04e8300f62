; An intrinsic is kept even where upstream's op for it does not take its types.
;
; RUN: gc-mlir-opt %s --emit=llvm | FileCheck %s

; CHECK-LABEL: @vectors_where_upstream_takes_scalars(
; CHECK-NEXT: %[[POWERS:.*]] = call <2 x i32> @llvm.expect.v2i32(<2 x i32> %1, <2 x i32> zeroinitializer)
; CHECK-NEXT: %[[SCALED:.*]] = tail call nnan <2 x double> @llvm.ldexp.v2f64.v2i32(<2 x double> noundef %0, <2 x i32> %[[POWERS]])
; CHECK-NEXT: %[[ROUNDED:.*]] = call <2 x i64> @llvm.llround.v2i64.v2f64(<2 x double> %[[SCALED]])
; CHECK-NEXT: call void @use() [ "deopt"(<2 x i64> %[[ROUNDED]]) ]
define void @vectors_where_upstream_takes_scalars(<2 x double> %x, <2 x i32> %n) {
  %powers = call <2 x i32> @llvm.expect(<2 x i32> %n, <2 x i32> zeroinitializer)
  %scaled = tail call nnan <2 x double> @llvm.ldexp(<2 x double> noundef %x, <2 x i32> %powers)
  %rounded = call <2 x i64> @llvm.llround.v2i64.v2f64(<2 x double> %scaled)
  call void @use() ["deopt"(<2 x i64> %rounded)]
  ret void
}

declare void @use()

; CHECK-LABEL: @parts_of_vectors_of_pointers(
; CHECK-NEXT: %[[UPPER:.*]] = call <2 x ptr> @llvm.vector.extract.v2p0.v4p0(<4 x ptr> %0, i64 2)
; CHECK-NEXT: call <4 x ptr> @llvm.vector.insert.v4p0.v2p0(<4 x ptr> %0, <2 x ptr> %[[UPPER]], i64 0)
define <4 x ptr> @parts_of_vectors_of_pointers(<4 x ptr> %all) {
  %upper = call <2 x ptr> @llvm.vector.extract.v2p0.v4p0(<4 x ptr> %all, i64 2)
  %twice = call <4 x ptr> @llvm.vector.insert.v4p0.v2p0(<4 x ptr> %all, <2 x ptr> %upper, i64 0)
  ret <4 x ptr> %twice
}
