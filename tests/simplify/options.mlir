// RUN: gc-mlir-opt %s --gc-simplify | FileCheck %s --check-prefix=BUILT-IN
// RUN: gc-mlir-opt %s --gc-simplify='rules=%S/inputs/mine.rules trace' 2>%t.trace | FileCheck %s
// RUN: FileCheck %s --check-prefixes=TRACE,COUNTS < %t.trace
// RUN: gc-mlir-opt %s --gc-simplify='rules=%S/inputs/mine.rules counts' 2>&1 -o /dev/null \
// RUN:   | FileCheck %s --check-prefix=COUNTS --implicit-check-not=fired
// RUN: gc-mlir-opt %s --gc-simplify=budget=0 2>&1 | FileCheck %s --check-prefix=BUDGET
//
// RUN: gc-mlir build %s -c -o %t.o --rules %S/inputs/mine.rules
// RUN: echo 'rule same: (relocate ?t ?p ?p) => ?p' > '%t a.rules'
// RUN: status 1 gc-mlir build %s -c -o %t.o --rules %S/inputs/mine.rules --rules '%t a.rules' 2>&1 \
// RUN:   | FileCheck %s --check-prefix=UNSOUND
// RUN: printf '# Mine.\nrule odd: (copy ?p) => ?q\n' > %t.rules
// RUN: status 1 gc-mlir-opt %s --gc-simplify=rules=%t.rules 2>&1 | FileCheck %s --check-prefix=UNBOUND
// RUN: status 1 gc-mlir-opt %s --gc-simplify=rules=%t.absent 2>&1 | FileCheck %s --check-prefix=ABSENT

// The rule fires twice: on the select, and on the select of casts that another rule makes.
// BUILT-IN: arith.select
// CHECK-NOT: arith.select
// BUDGET: the rules ran out of budget in this function
// BUDGET: help: its code is right
// BUDGET: gc.relocate
// UNSOUND: the rule same is unsound
// UNSOUND: ?t is a collection that moves
// UNBOUND-DAG: ?q is not bound
// UNBOUND-DAG: .rules:2:24{{[]:]}}
// UNBOUND: rule odd: (copy ?p) => ?q
// ABSENT: .absent:{{(0:0: error:)?}} cannot read these rules: No such file

gc.layout @Box fields(i64)
func.func private @work()

func.func @choose(%choice: i1, %object: !gc.ref) -> !gc.ref<@Box> {
  // TRACE: select-same fired at loc("{{.*}}options.mlir":[[@LINE+1]]:11)
  %same = arith.select %choice, %object, %object : !gc.ref
  %t = gc.statepoint @work() live(%same : !gc.ref) : () -> ()
  %new = gc.relocate %t[0] : !gc.ref
  %box = gc.bitcast %new : !gc.ref to !gc.ref<@Box>
  return %box : !gc.ref<@Box>
}
// COUNTS: {{^ +}}2 select-same
