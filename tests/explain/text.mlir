// RUN: gc-mlir explain %s | FileCheck %s --match-full-lines
// RUN: gc-mlir explain %s --format=json | jq -c '.version, (.functions[0].safepoints[] | select(.kind == "call"))' \
// RUN:   | FileCheck %s --check-prefix=JSON
// RUN: gc-mlir explain %s --format=dot -o %t.dot && dot -Tplain %t.dot | sed -z 's/\\\n//g' | FileCheck %s --check-prefix=DOT
// RUN: status 2 gc-mlir explain %t.dot -o %t.dot
// RUN: gc-mlir-opt %s --gc-pipeline=level=0 | status 1 gc-mlir explain - 2>&1 | grep 'lowered already'

gc.layout @Pair fields(i64, !gc.ref)
func.func private @work()
func.func private @two() -> (!gc.ref, !gc.ref)

// JSON:      1
// JSON-NEXT: "rematerialised":[{"base":null,"later_use":{"location":{"column":12,"file":"{{.*}}text.mlir","line":[[@LINE+13]]},"op":"gc.load","through":null},"value":{{.*}}"name":"%field","type":"!gc.ref"}}]
// DOT:      node f0b{{.*}}a call of @work{{.*}}live %pair{{.*}} filled
// DOT:      edge f0b0
// CHECK:      @remat at {{.*}}text.mlir:[[@LINE+7]]:1, strategy gc-mlir: 2 safepoints
// CHECK-NEXT:   safepoint at [[@LINE+8]]:3: the poll at the entry, so that recursion can be stopped
// CHECK:        safepoint at [[@LINE+7]]:3: a call of @work, which is not declared a leaf
// CHECK-NEXT:     live %pair ([[@LINE+4]]:18): used by gc.load at [[@LINE+7]]:12, through %field
// CHECK-NEXT:     rematerialised %field ([[@LINE+4]]:12): used by gc.load at [[@LINE+6]]:12
// CHECK-EMPTY:

func.func @remat(%pair: !gc.ref, %dead: !gc.ref) -> i64 {
  %field = gc.derive %pair field @Pair[0] : !gc.ref -> !gc.ref
  call @work() : () -> ()
  %value = gc.load %field : !gc.ref -> i64
  return %value : i64
}

// A pointer is not rematerialised across a safepoint that comes before it.
// CHECK-LABEL: @results at {{.*}}
// CHECK:        safepoint at {{.*}}: a call of @two, which is not declared a leaf
// CHECK-NEXT:   safepoint at {{.*}}: the allocation of @Pair may collect
// CHECK-NEXT:     live %both#1 ({{.*}}): used by gc.derive at {{.*}}
// CHECK-NEXT:   safepoint at {{.*}}: a call of @work, which is not declared a leaf
// CHECK-NEXT:     live %both#1 ({{.*}}): used by gc.load at {{.*}}, through %field
// CHECK-NEXT:     live %new ({{.*}}): used by func.return at {{.*}}
// CHECK-NEXT:     rematerialised %field ({{.*}}): used by gc.load at {{.*}}
// CHECK-EMPTY:
func.func @results() -> (!gc.ref, i64) {
  %both:2 = call @two() : () -> (!gc.ref, !gc.ref)
  %new = gc.alloc @Pair : !gc.ref
  %field = gc.derive %both#1 field @Pair[0] : !gc.ref -> !gc.ref
  call @work() : () -> ()
  %value = gc.load %field : !gc.ref -> i64
  return %new, %value : !gc.ref, i64
}

// CHECK-LABEL: @loops at {{.*}}
// CHECK-DAG:    loop at [[@LINE+10]]:3: no poll: it repeats at most 10 times
// CHECK-DAG:    loop at [[@LINE+11]]:3: no poll: every trip has a safepoint
// CHECK-DAG:    loop at [[@LINE+19]]:3: polled: {{.*}}
// CHECK:        safepoint at {{.*}}: a poll that the input has
// CHECK:        safepoint at [[@LINE+17]]:3: the poll of a loop, {{.*}}
// CHECK-NEXT:     live %cell ({{.*}}): used by {{.*}}
func.func @loops(%list: !gc.ref, %count: index) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %ten = arith.constant 10 : index
  scf.for %i = %zero to %ten step %one {
  }
  scf.for %i = %zero to %count step %one {
    gc.poll
  }
  cf.br ^next(%list : !gc.ref)
^next(%rest: !gc.ref):
  %cell = gc.load %rest field @Pair[1] : !gc.ref -> !gc.ref
  %end = gc.is_null %cell : !gc.ref
  // The back edge.
  //
  cf.cond_br %end, ^done, ^next(%cell : !gc.ref)
^done:
  return
}

// CHECK-LABEL: @leaf at {{.*}}: 0 safepoints
// CHECK-NEXT:   no entry poll: {{.*}}leaf{{.*}}
func.func @leaf() attributes {gc.leaf} {
  return
}

// CHECK-LABEL: @settled at {{.*}}: 2 safepoints
// CHECK:        safepoint at {{.*}}: a call of @work, which is not declared a leaf
// CHECK-NEXT:     live %object ({{.*}}): used by func.return at {{.*}}
// CHECK-NEXT:   safepoint at {{.*}}: a call of @work, which is not declared a leaf
// CHECK-NEXT:     live %moved ({{.*}}): used by func.return at {{.*}}
func.func @settled(%object: !gc.ref) -> !gc.ref attributes {gc.placed} {
  %call = gc.statepoint @work() live(%object : !gc.ref) : () -> ()
  %moved = gc.relocate %call[0] : !gc.ref
  call @work() : () -> ()
  return %moved : !gc.ref
}
