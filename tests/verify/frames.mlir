// RUN: gc-mlir-opt %s --split-input-file --gc-verify --verify-diagnostics -o /dev/null

func.func private @work()

func.func @left_out_on_one_path(%p: !gc.ref, %c: i1) -> !gc.ref {
  // expected-note @+1 {{it is stored here}}
  %s = gc.spill %p into 0 : !gc.ref
  cf.cond_br %c, ^forgetful, ^join
^forgetful:
  // expected-note @+1 {{its object may move here}}
  %t = gc.statepoint @work() : () -> ()
  cf.br ^join
^join:
  // expected-error @+1 {{this reads a stale reference from slot 0}}
  %q = gc.reload %s : !gc.ref
  return %q : !gc.ref
}

func.func @listed_before_its_spill(%p: !gc.ref, %c: i1) {
  cf.cond_br %c, ^spill, ^join
^spill:
  %s = gc.spill %p into 3 : !gc.ref
  cf.br ^join
^join:
  // expected-error @+1 {{slot 3 may be empty here}}
  %t = gc.statepoint @work() slots [3] : () -> ()
  return
}

func.func @shared_too_early(%p: !gc.ref, %q: !gc.ref) -> !gc.ref {
  // expected-note @+1 {{its own is stored here}}
  %first = gc.spill %p into 0 : !gc.ref
  // expected-note @+1 {{the other is stored here}}
  %second = gc.spill %q into 0 : !gc.ref
  %t = gc.statepoint @work() slots [0] : () -> ()
  // expected-error @+1 {{this may reload another reference from slot 0}}
  %r = gc.reload %first : !gc.ref
  return %r : !gc.ref
}

func.func @number_of_stack_memory(%p: !gc.ref, %memory: !llvm.ptr, %n: i64) {
  // expected-note @+1 {{it is taken here}}
  gc.root_slot %memory[%n x !llvm.ptr<1>] as 0 : !llvm.ptr, i64
  // expected-error @+1 {{slot 0 is taken}}
  %s = gc.spill %p into 0 : !gc.ref
  %t = gc.statepoint @work() slots [0] : () -> ()
  return
}

func.func @derived_pointer_in_a_slot(%p: !gc.ref, %n: i64) {
  // expected-note @+1 {{the pointer is defined here}}
  %inside = gc.derive %p bytes %n : !gc.ref -> !gc.ref
  // expected-error @+1 {{this spills a derived pointer as if it were a base}}
  %s = gc.spill %inside into 0 : !gc.ref
  %t = gc.statepoint @work() slots [0] : () -> ()
  return
}

func.func @distance_from_another_object(%p: !gc.ref, %q: !gc.ref, %n: i64) -> i64 {
  %s = gc.spill %q into 0 : !gc.ref
  %first = gc.statepoint @work() live(%p : !gc.ref) slots [0] : () -> ()
  // expected-note @+1 {{its supposed base is defined here}}
  %moved = gc.relocate %first[0] : !gc.ref
  %other = gc.reload %s : !gc.ref
  // expected-note @+1 {{the pointer is defined here}}
  %inside = gc.derive %other bytes %n : !gc.ref -> !gc.ref
  // expected-error @+1 {{this measures a pointer from a base that is not its own}}
  %distance = gc.distance %moved to %inside : !gc.ref, !gc.ref
  return %distance : i64
}

func.func @reload_goes_stale_too(%p: !gc.ref) -> !gc.ref {
  %s = gc.spill %p into 0 : !gc.ref
  // expected-note @+1 {{it is defined here}}
  %q = gc.reload %s : !gc.ref
  // expected-note @+1 {{its object may move here}}
  %t = gc.statepoint @work() slots [0] : () -> ()
  // expected-error @+1 {{this uses a stale reference}}
  return %q : !gc.ref
}
