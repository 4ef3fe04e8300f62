// The dumps, and clobbering.
//
// RUN: dump() { gc-mlir-opt %s "--gc-rewrite=remat-threshold=0 $1" 2>&1 >/dev/null; }; \
// RUN:   dump print-liveset | FileCheck %s --check-prefixes=DUMP,LIST --match-full-lines; \
// RUN:   dump print-liveset-size | FileCheck %s --check-prefixes=DUMP,SIZE --match-full-lines; \
// RUN:   dump print-base-pointers | FileCheck %s --check-prefixes=DUMP,BASES --match-full-lines
// RUN: gc-mlir-opt %s --gc-rewrite='remat-threshold=0 print-liveset-size print-base-pointers' \
// RUN:   2>&1 >/dev/null | FileCheck %s --check-prefixes=DUMP,SIZE,BASES --match-full-lines
// RUN: gc-mlir-opt %s --gc-rewrite=clobber-non-live | FileCheck %s

func.func private @work()

// DUMP: @complete: statepoint %1 calls @work
// LIST-NEXT: live: [%arg0, %0]
// SIZE-NEXT: live values: 2
// BASES-NEXT: derived %arg0 base %arg0
// BASES-NEXT: derived %0 base %arg0
// DUMP-NEXT: @forgets_one: statepoint %0 calls @work
// CHECK-LABEL: @complete
// CHECK-NOT: gc.null
// CHECK: gc.relocate
// CHECK-NOT: gc.null
func.func @complete(%object: !gc.ref, %offset: i64) {
  %field = gc.derive %object bytes %offset : !gc.ref -> !gc.ref
  call @work() : () -> ()
  gc.keep_alive %field : !gc.ref
  return
}

// CHECK-LABEL: @forgets_one
// CHECK-NEXT: gc.statepoint @work() live(%arg0 : !gc.ref)
// CHECK-NEXT: %[[MOVED:.*]] = gc.relocate
// CHECK-NEXT: %[[NULL:.*]] = gc.null
// CHECK-NEXT: gc.keep_alive %[[MOVED]], %[[NULL]]
func.func @forgets_one(%kept: !gc.ref, %forgotten: !gc.ref) {
  %t = gc.statepoint @work() live(%kept : !gc.ref) : () -> ()
  %moved = gc.relocate %t[0] : !gc.ref
  gc.keep_alive %moved, %forgotten : !gc.ref, !gc.ref
  return
}
