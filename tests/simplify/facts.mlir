// What is known about a reference crosses a statepoint, as far as it stays true.
//
// RUN: gc-mlir-opt %s --gc-simplify | FileCheck %s
// RUN: gc-mlir-opt %s --gc-simplify --emit=llvm | FileCheck %s --check-prefix=LLVM

gc.layout @Box fields(i64)
llvm.func @work()

// Alignment is carried up to that of objects, and dereferenceability never.
// CHECK-LABEL: @stated
// CHECK: gc.relocate %{{.*}}[0] {alignment = 8 : i64, non_null} :
// CHECK: gc.relocate %{{.*}}[1] {alignment = 4 : i64} :
// LLVM: call nonnull align 8 ptr addrspace(1) @llvm.experimental.gc.relocate
// LLVM: call align 4 ptr addrspace(1) @llvm.experimental.gc.relocate
llvm.func @stated(%a: !llvm.ptr<1> {llvm.nonnull, llvm.align = 64, llvm.dereferenceable = 8},
                  %b: !llvm.ptr<1> {llvm.align = 4}) {
  %t = gc.statepoint @work() live(%a, %b : !llvm.ptr<1>, !llvm.ptr<1>) : () -> ()
  %0 = gc.relocate %t[0] : !llvm.ptr<1>
  %1 = gc.relocate %t[1] : !llvm.ptr<1>
  gc.keep_alive %0, %1 : !llvm.ptr<1>, !llvm.ptr<1>
  llvm.return
}

// A derived pointer that is not null may become null, unless it is in bounds.
// CHECK-LABEL: @derived
// CHECK: %[[FALSE:.*]] = llvm.mlir.constant(false)
// CHECK: %[[NEW:.*]] = gc.relocate %{{.*}}[1] base 0 : !llvm.ptr<1>
// CHECK: %[[TEST:.*]] = llvm.icmp "eq" %[[NEW]]
// CHECK: llvm.or %[[TEST]], %[[FALSE]]
llvm.func @derived(%base: !llvm.ptr<1> {llvm.nonnull}, %any: !llvm.ptr<1> {llvm.nonnull}) -> i1 {
  %null = llvm.mlir.zero : !llvm.ptr<1>
  %inside = llvm.getelementptr inbounds %base[8] : (!llvm.ptr<1>) -> !llvm.ptr<1>, i8
  %t = gc.statepoint @work() live(%base, %any, %inside : !llvm.ptr<1>, !llvm.ptr<1>, !llvm.ptr<1>) : () -> ()
  %0 = gc.relocate %t[1] base 0 : !llvm.ptr<1>
  %1 = gc.relocate %t[2] base 0 : !llvm.ptr<1>
  %2 = llvm.icmp "eq" %0, %null : !llvm.ptr<1>
  %3 = llvm.icmp "eq" %1, %null : !llvm.ptr<1>
  %4 = llvm.or %2, %3 : i1
  llvm.return %4 : i1
}

// CHECK-LABEL: @fresh_object
// CHECK: %[[FALSE:.*]] = arith.constant false
// CHECK: return %[[FALSE]]
func.func @fresh_object() -> i1 {
  %box = gc.alloc @Box : !gc.ref
  %absent = gc.is_null %box : !gc.ref
  return %absent : i1
}

// CHECK-LABEL: @test_moves_ahead
// CHECK: %[[PRESENT:.*]] = llvm.icmp "ne" %arg0
// CHECK-NEXT: gc.statepoint @work() : () -> ()
// CHECK-NEXT: gc.statepoint @work() : () -> ()
// CHECK-NEXT: llvm.return %[[PRESENT]]
llvm.func @test_moves_ahead(%object: !llvm.ptr<1>) -> i1 {
  %t = gc.statepoint @work() live(%object : !llvm.ptr<1>) : () -> ()
  %0 = gc.relocate %t[0] : !llvm.ptr<1>
  %u = gc.statepoint @work() live(%0 : !llvm.ptr<1>) : () -> ()
  %1 = gc.relocate %u[0] : !llvm.ptr<1>
  %null = llvm.mlir.zero : !llvm.ptr<1>
  %present = llvm.icmp "ne" %null, %1 : !llvm.ptr<1>
  llvm.return %present : i1
}

// CHECK-LABEL: @test_stays_if_no_relocate_dies
// CHECK: %[[NEW:.*]] = gc.relocate
// CHECK-NEXT: gc.is_null %[[NEW]]
func.func @test_stays_if_no_relocate_dies(%object: !gc.ref) -> (i1, !gc.ref) {
  %t = gc.statepoint @work() live(%object : !gc.ref) : () -> ()
  %new = gc.relocate %t[0] : !gc.ref
  %absent = gc.is_null %new : !gc.ref
  return %absent, %new : i1, !gc.ref
}

// An old address is never compared with a new one.
// CHECK-LABEL: @comparison_stays
// CHECK-COUNT-2: gc.relocate
// CHECK-NEXT: gc.equal
func.func @comparison_stays(%a: !gc.ref, %b: !gc.ref) -> i1 {
  %t = gc.statepoint @work() live(%a, %b : !gc.ref, !gc.ref) : () -> ()
  %0 = gc.relocate %t[0] : !gc.ref
  %1 = gc.relocate %t[1] : !gc.ref
  %same = gc.equal %0, %1 : !gc.ref
  return %same : i1
}
