// The ops on references, objects and global roots, as LLVM IR.
//
// RUN: gc-mlir-opt %s --emit=llvm | FileCheck %s

// The lineage, the data and the name lie in front. Then come the version with the length of the lineage,
// the fixed size, the element size, whether elements are references, and the reference fields.
// CHECK: [[MIXED:@"gc.layout.Mixed\(i8,i32,ref,i16\)"]] = weak_odr constant
// CHECK-SAME: [[MIXED]], i64 24), [8 x i8] zeroinitializer, {{.*}} [[MIXED]], i64 48),
// CHECK-SAME: c"\02\01\00\00 \00\00\00\00\00\00\00\00\00\00\00\01\00\00\00\10\00\00\00Mixed\00"
// CHECK: @"gc.layout.Shorts(i8)[i16]" = weak_odr constant
// CHECK-SAME: c"\02\01\00\00\18\00\00\00\02\00\00\00\00\00\00\00\00\00\00\00Shorts\00"
gc.layout @Mixed fields(i8, i32, !gc.ref, i16)
gc.layout @Shorts fields(i8) elements(i16)

// CHECK: @shared = global ptr addrspace(1) null, section "gc_mlir_roots"
// CHECK: @own = internal global ptr addrspace(1) null, section "gc_mlir_roots"
// CHECK: @elsewhere = external global ptr addrspace(1){{$}}
gc.global @shared : !gc.ref
gc.global private @own : !gc.ref
gc.global extern @elsewhere : !gc.ref

// CHECK-LABEL: define i1 @comparisons(ptr addrspace(1) %0, ptr addrspace(1) %1)
// CHECK-NEXT: icmp eq ptr addrspace(1) %0, null
// CHECK-NEXT: icmp eq ptr addrspace(1) %0, %1
func.func @comparisons(%left: !gc.ref, %right: !gc.ref<@Mixed>) -> i1 {
  %absent = gc.is_null %left : !gc.ref
  %untyped = gc.bitcast %right : !gc.ref<@Mixed> to !gc.ref
  %copy = gc.ssa_copy %untyped : !gc.ref
  %same = gc.equal %left, %copy : !gc.ref
  %either = arith.ori %absent, %same : i1
  return %either : i1
}

// CHECK-LABEL: @fields(
// CHECK-NEXT: %[[FROM:.*]] = getelementptr i8, ptr addrspace(1) %0, i64 12
// CHECK-NEXT: load i32, ptr addrspace(1) %[[FROM]]
// CHECK-NEXT: %[[TO:.*]] = getelementptr i8, ptr addrspace(1) %0, i64 16
// CHECK-NEXT: store ptr addrspace(1) null, ptr addrspace(1) %[[TO]]
// CHECK-NEXT: ret ptr getelementptr {{.*}}[[MIXED]], i64 24)
func.func @fields(%object: !gc.ref) -> !llvm.ptr {
  %number = gc.load %object field @Mixed[1] : !gc.ref -> i32
  %null = gc.null : !gc.ref
  gc.store %null, %object field @Mixed[2] : !gc.ref, !gc.ref
  %layout = gc.layout_address @Mixed : !llvm.ptr
  return %layout : !llvm.ptr
}

// A derived pointer may leave its object, so no offset is `inbounds`.
// CHECK-LABEL: @elements(
// CHECK-NEXT: %[[SLOT:.*]] = getelementptr i8, ptr addrspace(1) %0, i64 8
// CHECK-NEXT: %[[LENGTH:.*]] = load i64, ptr addrspace(1) %[[SLOT]]
// CHECK-NEXT: %[[FIRST:.*]] = getelementptr i8, ptr addrspace(1) %0, i64 24
// CHECK-NEXT: %[[END:.*]] = getelementptr {{i16|\[2 x i8\]}}, ptr addrspace(1) %[[FIRST]], i64 %[[LENGTH]]
// CHECK-NEXT: getelementptr {{i8|\[1 x i8\]}}, ptr addrspace(1) %[[END]], i64 %[[LENGTH]]
func.func @elements(%array: !gc.ref) {
  %length = gc.length %array as @Shorts : !gc.ref
  %end = gc.derive %array element @Shorts[%length] : !gc.ref -> !gc.ref
  %beyond = gc.derive %end bytes %length : !gc.ref -> !gc.ref
  return
}

// CHECK-LABEL: @roots(
// CHECK-NEXT: %[[OBJECT:.*]] = load volatile ptr addrspace(1), ptr @elsewhere
// CHECK-NEXT: store volatile ptr addrspace(1) %[[OBJECT]], ptr @own
// CHECK-NEXT: asm sideeffect "", "r"(ptr addrspace(1) %[[OBJECT]])
func.func @roots() {
  %object = gc.load_global @elsewhere : !gc.ref
  gc.store_global %object, @own : !gc.ref
  gc.keep_alive %object : !gc.ref
  return
}
