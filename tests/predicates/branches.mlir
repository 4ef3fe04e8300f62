// RUN: gc-mlir-opt %s --gc-predicate-info -o %t && FileCheck %s --implicit-check-not=gc.ssa_copy < %t
// RUN: gc-mlir-opt %t --gc-predicate-info | diff %t -
// RUN: gc-mlir-opt %s --gc-predicate-info=null-tests-only | grep -c gc.ssa_copy | grep -x 2
//
// Copies go without a trace.
// RUN: gc-mlir-opt %t --gc-strip-copies | diff - <(gc-mlir-opt %s)
// RUN: gc-mlir-opt %t --emit=llvm | diff - <(gc-mlir-opt %s --emit=llvm)

func.func private @use(i32)
func.func private @flag(i1)

// Only what is used gets a copy: %y gets none, and the condition only on one arm.
// CHECK-LABEL: @both_arms
// CHECK: %[[LESS:.*]] = arith.cmpi
// CHECK-DAG: %[[SMALL:.*]] = gc.ssa_copy %arg0 if %[[LESS]] is true : i32
// CHECK-DAG: %[[LARGE:.*]] = gc.ssa_copy %arg0 if %[[LESS]] is false : i32
// CHECK-DAG: %[[NO:.*]] = gc.ssa_copy %[[LESS]] if %[[LESS]] is false : i1
// CHECK: call @use(%[[SMALL]])
// CHECK: call @use(%[[LARGE]])
// CHECK: call @flag(%[[NO]])
// CHECK: call @use(%arg0)
func.func @both_arms(%x: i32, %y: i32) {
  %less = arith.cmpi slt, %x, %y : i32
  cf.cond_br %less, ^then, ^else
^then:
  call @use(%x) : (i32) -> ()
  cf.br ^join
^else:
  call @use(%x) : (i32) -> ()
  call @flag(%less) : (i1) -> ()
  cf.br ^join
^join:
  call @use(%x) : (i32) -> ()
  return
}

// The edge is not split, and only its operands use the copy.
// CHECK-LABEL: @critical_edge
// CHECK: %[[ZERO:.*]] = gc.ssa_copy %arg0 if %{{.*}} is true : i32
// CHECK-NEXT: llvm.cond_br %{{.*}}, ^bb2(%[[ZERO]] : i32), ^bb1
// CHECK: ^bb2(%[[EITHER:.*]]: i32):
// CHECK-NEXT: llvm.add %[[EITHER]], %arg0
llvm.func @critical_edge(%x: i32) -> i32 {
  %zero = llvm.mlir.constant(0 : i32) : i32
  %same = llvm.icmp "eq" %x, %zero : i32
  llvm.cond_br %same, ^join(%x : i32), ^other
^other:
  llvm.br ^join(%zero : i32)
^join(%either: i32):
  %sum = llvm.add %either, %x : i32
  llvm.return %sum : i32
}

// Two cases lead to one block, so nothing is known in it.
// CHECK-LABEL: @cases
// CHECK: %[[ONE:.*]] = gc.ssa_copy %arg0 if %arg0 is 1 : i32 : i32
// CHECK: call @use(%[[ONE]])
// CHECK-COUNT-2: call @use(%arg0)
func.func @cases(%x: i32) {
  cf.switch %x : i32, [default: ^other, 1: ^one, 2: ^shared, 3: ^shared]
^one:
  call @use(%x) : (i32) -> ()
  return
^shared:
  call @use(%x) : (i32) -> ()
  return
^other:
  call @use(%x) : (i32) -> ()
  return
}

// Both parts hold if their `and` does, and nothing is known of either if it does not.
// CHECK-LABEL: @conjunction
// CHECK: %[[ABOVE:.*]] = arith.cmpi sgt
// CHECK: %[[BELOW:.*]] = arith.cmpi slt
// CHECK: %[[X1:.*]] = gc.ssa_copy %arg0 if %[[ABOVE]] is true
// CHECK: %[[X2:.*]] = gc.ssa_copy %[[X1]] if %[[BELOW]] is true
// CHECK: call @use(%[[X2]])
// CHECK: call @use(%arg0)
func.func @conjunction(%x: i32, %low: i32, %high: i32) {
  %above = arith.cmpi sgt, %x, %low : i32
  %below = arith.cmpi slt, %x, %high : i32
  %between = arith.andi %above, %below : i1
  cf.cond_br %between, ^inside, ^outside
^inside:
  call @use(%x) : (i32) -> ()
  return
^outside:
  call @use(%x) : (i32) -> ()
  return
}

// CHECK-LABEL: @disjunctions
// CHECK: %[[A:.*]] = gc.ssa_copy %arg0 if %arg0 is false
// CHECK: %[[B:.*]] = gc.ssa_copy %arg1 if %arg1 is false
// CHECK: %[[C:.*]] = gc.ssa_copy %arg2 if %arg2 is true
// CHECK: call @flag(%arg0)
// CHECK: call @flag(%[[A]])
// CHECK: call @flag(%[[B]])
// CHECK: call @flag(%[[C]])
func.func @disjunctions(%a: i1, %b: i1, %c: i1) {
  %true = arith.constant true
  %not_c = arith.xori %c, %true : i1
  %lazy = arith.select %b, %true, %not_c : i1
  %any = arith.ori %a, %lazy : i1
  cf.cond_br %any, ^some, ^none
^some:
  call @flag(%a) : (i1) -> ()
  return
^none:
  call @flag(%a) : (i1) -> ()
  call @flag(%b) : (i1) -> ()
  call @flag(%c) : (i1) -> ()
  return
}

// CHECK-LABEL: @assumes
// CHECK: call @use(%arg0)
// CHECK: %[[X1:.*]] = gc.ssa_copy %arg0 if %{{.*}} is true
// CHECK-NEXT: gc.assume
// CHECK: call @use(%[[X1]])
// CHECK: %[[X2:.*]] = gc.ssa_copy %[[X1]] if %{{.*}} is true
// CHECK-NEXT: llvm.intr.assume
// CHECK: call @use(%[[X2]])
func.func @assumes(%x: i32, %y: i32) {
  %first = arith.cmpi ne, %x, %y : i32
  %second = arith.cmpi ult, %x, %y : i32
  call @use(%x) : (i32) -> ()
  gc.assume %first
  call @use(%x) : (i32) -> ()
  llvm.intr.assume %second : i1
  cf.br ^later
^later:
  call @use(%x) : (i32) -> ()
  return
}

// A loop that is entered in one way only is governed by that edge.
// CHECK-LABEL: @guarded_loop
// CHECK: %[[PRESENT:.*]] = gc.ssa_copy %arg0 if %{{.*}} is false {is_null = false}
// CHECK: gc.keep_alive %[[PRESENT]]
func.func @guarded_loop(%object: !gc.ref, %again: i1) {
  %absent = gc.is_null %object : !gc.ref
  cf.cond_br %absent, ^done, ^loop
^loop:
  gc.keep_alive %object : !gc.ref
  cf.cond_br %again, ^loop, ^done
^done:
  return
}

// CHECK-LABEL: @structured
// CHECK: %[[NULL:.*]] = gc.ssa_copy %arg0 if %{{.*}} is false {is_null = true}
// CHECK-NEXT: scf.if
// CHECK: gc.keep_alive %[[NULL]]
// CHECK: gc.keep_alive %arg0
func.func @structured(%object: !llvm.ptr<1>) {
  %null = llvm.mlir.zero : !llvm.ptr<1>
  %present = llvm.icmp "ne" %null, %object : !llvm.ptr<1>
  scf.if %present {
  } else {
    gc.keep_alive %object : !llvm.ptr<1>
  }
  gc.keep_alive %object : !llvm.ptr<1>
  return
}
