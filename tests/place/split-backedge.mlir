// RUN: gc-mlir-opt %s --gc-place-safepoints='no-entry split-backedge' \
// RUN:   | FileCheck %s --implicit-check-not=gc.poll

// CHECK-LABEL: @leaving_the_loop_does_not_poll
// CHECK: ^[[LOOP:bb1]](%{{.*}}: !gc.ref):
// CHECK-NEXT: gc.load
// CHECK-NEXT: gc.is_null
// CHECK-NEXT: cf.cond_br %{{.*}}, ^{{bb[0-9]+}}, ^[[EDGE:bb[0-9]+]]
// CHECK: ^[[EDGE]]
// CHECK-NEXT: gc.poll
// CHECK-NEXT: cf.br ^[[LOOP]](%{{.*}} : !gc.ref)
func.func @leaving_the_loop_does_not_poll(%list: !gc.ref) {
  cf.br ^loop(%list : !gc.ref)
^loop(%cell: !gc.ref):
  %next = gc.load %cell : !gc.ref -> !gc.ref
  %last = gc.is_null %next : !gc.ref
  cf.cond_br %last, ^done, ^loop(%next : !gc.ref)
^done:
  return
}

// CHECK-LABEL: @unconditional_edge_needs_no_block
// CHECK: ^bb1:
// CHECK-NEXT: gc.poll
// CHECK-NEXT: cf.br ^bb1
// CHECK-NEXT: }
func.func @unconditional_edge_needs_no_block() {
  cf.br ^forever
^forever:
  cf.br ^forever
}
