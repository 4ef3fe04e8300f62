// RUN: gc-mlir-opt %s --gc-simplify | FileCheck %s

llvm.func @work()
llvm.func @count() -> i64
llvm.func @personality(...) -> i32

// CHECK-LABEL: @duplicates
// CHECK-NEXT: %[[T:.*]] = gc.statepoint @count() live(%arg1 : !gc.ref)
// CHECK-NEXT: %[[NEW:.*]] = gc.relocate %[[T]][0]
// CHECK-NEXT: arith.constant
// CHECK-NEXT: return %[[NEW]], %[[NEW]]
func.func @duplicates(%unused: !gc.ref, %twice: !gc.ref) -> (!gc.ref, !gc.ref) {
  %t = gc.statepoint @count() live(%unused, %twice, %twice : !gc.ref, !gc.ref, !gc.ref) : () -> i64
  %result = gc.result %t : i64
  %0 = gc.relocate %t[0] : !gc.ref
  %1 = gc.relocate %t[1] : !gc.ref
  %between = arith.constant 0 : i64
  %2 = gc.relocate %t[2] base 1 : !gc.ref
  return %1, %2 : !gc.ref, !gc.ref
}

// CHECK-LABEL: @cycle
// CHECK-NEXT: cf.br ^bb1(%arg1 : !gc.ref)
// CHECK-NEXT: ^bb1(%[[NEEDED:.*]]: !gc.ref):
// CHECK-NEXT: live(%[[NEEDED]] : !gc.ref)
// CHECK-NEXT: %[[NEW:.*]] = gc.relocate
// CHECK-NEXT: cf.cond_br %arg2, ^bb1(%[[NEW]] : !gc.ref), ^bb2
func.func @cycle(%first: !gc.ref, %second: !gc.ref, %again: i1) -> !gc.ref {
  cf.br ^loop(%first, %second : !gc.ref, !gc.ref)
^loop(%idle: !gc.ref, %needed: !gc.ref):
  %t = gc.statepoint @work() live(%idle, %needed : !gc.ref, !gc.ref) : () -> ()
  %0 = gc.relocate %t[0] : !gc.ref
  %1 = gc.relocate %t[1] : !gc.ref
  cf.cond_br %again, ^loop(%0, %1 : !gc.ref, !gc.ref), ^done
^done:
  return %1 : !gc.ref
}

// Relocates of different statepoints are never merged, and none is dropped for its operand.
// CHECK-LABEL: @two_tokens
// CHECK-COUNT-2: gc.relocate
func.func @two_tokens(%object: !gc.ref, %choice: i1) -> !gc.ref {
  cf.cond_br %choice, ^left, ^right
^left:
  %t = gc.statepoint @work() live(%object : !gc.ref) : () -> ()
  %0 = gc.relocate %t[0] : !gc.ref
  return %0 : !gc.ref
^right:
  %u = gc.statepoint @work() live(%object : !gc.ref) : () -> ()
  %1 = gc.relocate %u[0] : !gc.ref
  return %1 : !gc.ref
}

// A use inside a region counts, and an entry that is no reference stays.
// CHECK-LABEL: @other_entries
// CHECK-NEXT: live(%arg3, %arg1 : !llvm.ptr, vector<2x!llvm.ptr<1>>)
// CHECK-NEXT: %[[NEW:.*]] = gc.relocate %{{.*}}[1]
// CHECK-NEXT: scf.if
// CHECK-NEXT: llvm.store %[[NEW]]
func.func @other_entries(%unused: !gc.ref, %lanes: vector<2x!llvm.ptr<1>>, %choice: i1, %slot: !llvm.ptr) {
  %t = gc.statepoint @work() live(%unused, %lanes, %slot : !gc.ref, vector<2x!llvm.ptr<1>>, !llvm.ptr) : () -> ()
  %0 = gc.relocate %t[1] : vector<2x!llvm.ptr<1>>
  scf.if %choice {
    llvm.store %0, %slot : vector<2x!llvm.ptr<1>>, !llvm.ptr
  }
  return
}

// Both edges of an invoke share its live list.
// CHECK-LABEL: @both_edges
// CHECK-NEXT: %[[T:.*]] = gc.invoke @work() live(%arg{{[12]}}, %arg{{[12]}} :
// CHECK-NEXT: ^bb1:
// CHECK-NEXT: %[[NORMAL:.*]] = gc.relocate %[[T]]
// CHECK-NEXT: llvm.return %[[NORMAL]]
// CHECK-NEXT: ^bb2:
// CHECK-NEXT: %[[PAD:.*]] = gc.landingpad
// CHECK-NEXT: %[[CAUGHT:.*]] = gc.relocate %[[PAD]]
// CHECK-NEXT: llvm.getelementptr %[[CAUGHT]][8]
llvm.func @both_edges(%unused: !llvm.ptr<1>, %a: !llvm.ptr<1>, %b: !llvm.ptr<1>) -> !llvm.ptr<1>
    attributes {personality = @personality} {
  %field = llvm.getelementptr %b[8] : (!llvm.ptr<1>) -> !llvm.ptr<1>, i8
  %t = gc.invoke @work() live(%unused, %a, %b, %field : !llvm.ptr<1>, !llvm.ptr<1>, !llvm.ptr<1>, !llvm.ptr<1>)
      to ^normal unwind ^handler : () -> ()
^normal:
  %0 = gc.relocate %t[0] : !llvm.ptr<1>
  %1 = gc.relocate %t[1] : !llvm.ptr<1>
  llvm.return %1 : !llvm.ptr<1>
^handler:
  %pad = gc.landingpad %t cleanup
  %2 = gc.relocate %pad[1] : !llvm.ptr<1>
  %3 = gc.relocate %pad[3] base 2 : !llvm.ptr<1>
  llvm.return %3 : !llvm.ptr<1>
}
