// RUN: gc-mlir-opt %s --gc-verify --verify-diagnostics -o /dev/null

module attributes {gc.strategy = "gc-mlir"} {
llvm.func @work()
llvm.func @personality(...) -> i32

// expected-note @+1 {{it is defined here}}
func.func @straight(%object: !gc.ref) -> i64 {
  // expected-note @+1 {{its object may move here}}
  gc.statepoint @work() : () -> ()
  // expected-error @+1 {{this uses a stale reference}}
  %value = gc.load %object : !gc.ref -> i64
  return %value : i64
}

// An offset, a cast and a block argument only pass it along.
// expected-note @+1 {{it is defined here}}
func.func @on_one_path(%object: !gc.ref, %choice: i1, %step: i64) -> !gc.ref {
  %null = gc.null : !gc.ref
  cf.cond_br %choice, ^collect, ^join(%null : !gc.ref)
^collect:
  // expected-note @+1 {{its object may move here}}
  gc.statepoint @work() : () -> ()
  %inside = gc.derive %object bytes %step : !gc.ref -> !gc.ref
  cf.br ^join(%inside : !gc.ref)
^join(%either: !gc.ref):
  %copy = gc.ssa_copy %either : !gc.ref
  // expected-error @+1 {{this uses a stale reference}}
  return %copy : !gc.ref
}

// The live list is a use, so a relocate that is not carried around the loop is found.
// expected-note @+1 {{it is defined here}}
func.func @second_trip(%object: !gc.ref) {
  cf.br ^loop
^loop:
  // expected-error @+2 {{this uses a stale reference}}
  // expected-note @+1 {{its object may move here}}
  %t = gc.statepoint @work() live(%object : !gc.ref) : () -> ()
  cf.br ^loop
}

// expected-note @+1 {{it is defined here}}
func.func @in_a_structured_loop(%object: !gc.ref, %end: i64) {
  scf.for %index = %end to %end step %end : i64 {
    // expected-error @+1 {{this uses a stale reference}}
    gc.keep_alive %object : !gc.ref
    // expected-note @+1 {{its object may move here}}
    gc.statepoint @work() : () -> ()
  }
  return
}

func.func @in_the_other_region(%object: !gc.ref, %choice: i1) {
  scf.if %choice {
    gc.statepoint @work() : () -> ()
  } else {
    gc.keep_alive %object : !gc.ref
  }
  return
}

func.func @behind_a_dead_edge(%object: !gc.ref) -> !gc.ref {
  %never = arith.constant false
  cf.cond_br %never, ^collect, ^done
^collect:
  gc.statepoint @work() : () -> ()
  cf.br ^done
^done:
  return %object : !gc.ref
}

llvm.func @in_an_aggregate(%object: !llvm.ptr<1>) -> !llvm.ptr<1> {
  %empty = llvm.mlir.zero : !llvm.struct<(i64, array<2 x ptr<1>>)>
  // expected-note @+1 {{it is defined here}}
  %full = llvm.insertvalue %object, %empty[1, 0] : !llvm.struct<(i64, array<2 x ptr<1>>)>
  // expected-note @+1 {{its object may move here}}
  gc.statepoint @work() : () -> ()
  %null = llvm.extractvalue %empty[1, 0] : !llvm.struct<(i64, array<2 x ptr<1>>)>
  // expected-error @+1 {{this uses a stale reference inside a !llvm.struct}}
  %back = llvm.extractvalue %full[1, 0] : !llvm.struct<(i64, array<2 x ptr<1>>)>
  llvm.return %back : !llvm.ptr<1>
}

llvm.func @constants_do_not_move(%choice: i1, %step: i64) -> !llvm.ptr<1> {
  %null = llvm.mlir.zero : !llvm.ptr<1>
  %tag = llvm.mlir.constant(85 : i64) : i64
  %small = llvm.inttoptr %tag : i64 to !llvm.ptr<1>
  %past = llvm.getelementptr %small[%step] : (!llvm.ptr<1>, i64) -> !llvm.ptr<1>, i8
  %either = llvm.select %choice, %null, %past : i1, !llvm.ptr<1>
  gc.statepoint @work() : () -> ()
  llvm.return %either : !llvm.ptr<1>
}

gc.strategy @restless extends "gc-mlir" {null_survives = false}
func.func @unless_the_strategy_says_so() -> !gc.ref attributes {gc.strategy = "restless"} {
  // expected-note @+1 {{it is defined here}}
  %null = gc.null : !gc.ref
  // expected-note @+1 {{its object may move here}}
  gc.statepoint @work() : () -> ()
  // expected-error @+1 {{this uses a stale reference}}
  return %null : !gc.ref
}

func.func @late_relocate(%object: !gc.ref) -> !gc.ref {
  // expected-note @+1 {{it is defined here}}
  %t = gc.statepoint @work() live(%object : !gc.ref) : () -> ()
  // expected-note @+1 {{its object may move here}}
  gc.statepoint @work() : () -> ()
  %late = gc.relocate %t[0] : !gc.ref
  // expected-error @+1 {{this uses what a token gave after another statepoint}}
  return %late : !gc.ref
}

// expected-note @+1 {{it is defined here}}
llvm.func @in_a_handler(%object: !llvm.ptr<1>) -> !llvm.ptr<1> attributes {personality = @personality} {
  // expected-note @+1 {{its object may move here}}
  %t = gc.invoke @work() live(%object : !llvm.ptr<1>) to ^normal unwind ^handler : () -> ()
^normal:
  %new = gc.relocate %t[0] : !llvm.ptr<1>
  llvm.return %new : !llvm.ptr<1>
^handler:
  %pad = gc.landingpad %t cleanup
  // expected-error @+1 {{this uses a stale reference}}
  llvm.return %object : !llvm.ptr<1>
}
}
