; A vector of references has a vector of bases.
;
; RUN: gc-mlir-opt %s --warnings-as-errors --gc-rewrite=remat-threshold=0 -o %t && FileCheck %s < %t
; RUN: gc-mlir-opt %t --gc-rewrite | diff %t -
; RUN: gc-mlir-opt %t --emit=llvm | opt -passes='verify<safepoint-ir>' -disable-output

declare void @work()
declare void @use(...) "gc-leaf-function"

; CHECK-LABEL: @lanes_of_bases_are_bases(
; CHECK: %[[NULL:.*]] = llvm.mlir.zero : vector<2x!llvm.ptr<1>>
; CHECK: %[[ONE:.*]] = llvm.insertelement %arg0, %[[NULL]]
; CHECK: %[[BOTH:.*]] = llvm.shufflevector %[[ONE]], %arg1 [0, 0, 3]
; CHECK: gc.statepoint @work() live(%[[BOTH]] : vector<3x!llvm.ptr<1>>)
define void @lanes_of_bases_are_bases(ptr addrspace(1) %object, <2 x ptr addrspace(1)> %others) gc "coreclr" {
  %one = insertelement <2 x ptr addrspace(1)> poison, ptr addrspace(1) %object, i32 0
  %both = shufflevector <2 x ptr addrspace(1)> %one, <2 x ptr addrspace(1)> %others, <3 x i32> <i32 0, i32 poison, i32 3>
  call void @work()
  call void (...) @use(<3 x ptr addrspace(1)> %both)
  ret void
}

; CHECK-LABEL: @derived_lane(
; CHECK: %[[FIELD:.*]] = llvm.getelementptr %arg0
; CHECK-NEXT: %[[BASES:.*]] = llvm.insertelement %arg0, %arg1[%arg2
; CHECK-NEXT: %[[MIXED:.*]] = llvm.insertelement %[[FIELD]], %arg1[%arg2
; CHECK-NEXT: %[[BASE:.*]] = llvm.extractelement %[[BASES]][%arg3
; CHECK-NEXT: %[[PICKED:.*]] = llvm.extractelement %[[MIXED]][%arg3
; CHECK-NEXT: gc.statepoint @work() live(%[[BASE]], %[[PICKED]] :
; CHECK: gc.relocate %{{.*}}[1] base 0
define void @derived_lane(ptr addrspace(1) %object, <2 x ptr addrspace(1)> %others, i32 %in, i32 %out) gc "coreclr" {
  %field = getelementptr i8, ptr addrspace(1) %object, i64 8
  %mixed = insertelement <2 x ptr addrspace(1)> %others, ptr addrspace(1) %field, i32 %in
  %picked = extractelement <2 x ptr addrspace(1)> %mixed, i32 %out
  call void @work()
  call void (...) @use(ptr addrspace(1) %picked)
  ret void
}

; CHECK-LABEL: @offsets_from_one_object(
; CHECK: %[[FIRST:.*]] = llvm.insertelement %arg0
; CHECK-NEXT: %[[BASES:.*]] = llvm.shufflevector %[[FIRST]], %{{.*}} [0, 0]
; CHECK-NEXT: %[[FIELDS:.*]] = llvm.getelementptr %arg0[%arg1]
; CHECK-NEXT: gc.statepoint @work() live(%[[BASES]], %[[FIELDS]] :
define void @offsets_from_one_object(ptr addrspace(1) %object, <2 x i64> %offsets) gc "coreclr" {
  %fields = getelementptr i8, ptr addrspace(1) %object, <2 x i64> %offsets
  call void @work()
  call void (...) @use(<2 x ptr addrspace(1)> %fields)
  ret void
}

; CHECK-LABEL: @constants_do_not_move(
; CHECK: gc.statepoint @work() : () -> ()
@fixed = external addrspace(1) global i64
define void @constants_do_not_move() gc "coreclr" {
  %picked = extractelement <2 x ptr addrspace(1)> <ptr addrspace(1) @fixed, ptr addrspace(1) null>, i32 0
  call void @work()
  call void (...) @use(ptr addrspace(1) %picked)
  ret void
}

; LLVM's verifier does not see that it is one of two constants. Its base is null.
; CHECK-LABEL: @unknown_lane_of_constants(
; CHECK-COUNT-2: llvm.insertelement
; CHECK-NEXT: %[[NULL:.*]] = llvm.mlir.zero : vector
; CHECK-NEXT: %[[BASE:.*]] = llvm.extractelement %[[NULL]][%arg0
; CHECK: gc.statepoint @work() live(%[[BASE]], %
define void @unknown_lane_of_constants(i32 %lane) gc "coreclr" {
  %picked = extractelement <2 x ptr addrspace(1)> <ptr addrspace(1) @fixed, ptr addrspace(1) null>, i32 %lane
  call void @work()
  call void (...) @use(ptr addrspace(1) %picked)
  ret void
}

; CHECK-LABEL: @masked_load_gives_bases(
; CHECK: %[[NULL:.*]] = llvm.mlir.zero : vector
; CHECK-NEXT: %[[LOADED:.*]] = llvm.intr.masked.load %arg0, %arg1, %[[NULL]]
; CHECK-NEXT: gc.statepoint @work() live(%[[LOADED]] :
define void @masked_load_gives_bases(ptr addrspace(1) %array, <4 x i1> %wanted) gc "coreclr" {
  %loaded = call <4 x ptr addrspace(1)> @llvm.masked.load.v4p1.p1(ptr addrspace(1) align 8 %array, <4 x i1> %wanted, <4 x ptr addrspace(1)> poison)
  call void @work()
  call void (...) @use(<4 x ptr addrspace(1)> %loaded)
  ret void
}

; CHECK-LABEL: @passed_lanes_keep_their_bases(
; CHECK: %[[LOADED:.*]] = "llvm.intr.masked.expandload"
; CHECK-DAG: %[[BASES:.*]] = llvm.select %arg1, %[[LOADED]], %arg2
; CHECK-DAG: llvm.select %arg1, %[[LOADED]], %{{[0-9]+}}
; CHECK: gc.statepoint @work() live({{.*}}%[[BASES]]
define void @passed_lanes_keep_their_bases(ptr %roots, <4 x i1> %wanted, <4 x ptr addrspace(1)> %others) gc "coreclr" {
  %fields = getelementptr i8, <4 x ptr addrspace(1)> %others, i64 8
  %loaded = call <4 x ptr addrspace(1)> @llvm.masked.expandload(ptr %roots, <4 x i1> %wanted, <4 x ptr addrspace(1)> %fields)
  call void @work()
  call void (...) @use(<4 x ptr addrspace(1)> %loaded)
  ret void
}
