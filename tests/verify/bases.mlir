// RUN: gc-mlir-opt %s --gc-verify --verify-diagnostics -o /dev/null

func.func private @work()

func.func @cursor_and_parallel_merges(%a: !gc.ref, %b: !gc.ref, %choice: i1, %step: i64) {
  %inside = gc.derive %a bytes %step : !gc.ref -> !gc.ref
  %object = arith.select %choice, %a, %b : !gc.ref
  %start = arith.select %choice, %inside, %b : !gc.ref
  cf.br ^loop(%object, %start : !gc.ref, !gc.ref)
^loop(%base: !gc.ref, %cursor: !gc.ref):
  %next = gc.derive %cursor bytes %step : !gc.ref -> !gc.ref
  %t = gc.statepoint @work() live(%base, %next : !gc.ref, !gc.ref) : () -> ()
  %0 = gc.relocate %t[0] : !gc.ref
  %1 = gc.relocate %t[1] base 0 : !gc.ref
  cf.br ^loop(%0, %1 : !gc.ref, !gc.ref)
}

func.func @its_own_base(%a: !gc.ref, %step: i64) {
  // expected-note @+1 {{the pointer is defined here}}
  %inside = gc.derive %a bytes %step : !gc.ref -> !gc.ref
  %t = gc.statepoint @work() live(%inside : !gc.ref) : () -> ()
  // expected-error @+1 {{this relocates a derived pointer as if it were a base}}
  %0 = gc.relocate %t[0] : !gc.ref
  return
}

// expected-note @+1 {{its supposed base is defined here}}
func.func @another_object(%a: !gc.ref, %b: !gc.ref, %step: i64) {
  // expected-note @+1 {{the pointer is defined here}}
  %inside = gc.derive %a bytes %step : !gc.ref -> !gc.ref
  %t = gc.statepoint @work() live(%b, %inside : !gc.ref, !gc.ref) : () -> ()
  // expected-error @+1 {{this relocates a pointer with a base that is not its own}}
  %0 = gc.relocate %t[1] base 0 : !gc.ref
  return
}

func.func @null_for_an_object(%a: !gc.ref, %step: i64) {
  // expected-note @+1 {{its supposed base is defined here}}
  %null = gc.null : !gc.ref
  // expected-note @+1 {{the pointer is defined here}}
  %inside = gc.derive %a bytes %step : !gc.ref -> !gc.ref
  %t = gc.statepoint @work() live(%null, %inside : !gc.ref, !gc.ref) : () -> ()
  // expected-error @+1 {{a base that is not its own}}
  %0 = gc.relocate %t[1] base 0 : !gc.ref
  return
}

func.func @crossed_on_one_edge(%a: !gc.ref, %b: !gc.ref, %choice: i1) {
  cf.cond_br %choice, ^join(%a, %a : !gc.ref, !gc.ref), ^join(%a, %b : !gc.ref, !gc.ref)
// expected-note @+2 {{the pointer is defined here}}
// expected-note @+1 {{its supposed base is defined here}}
^join(%base: !gc.ref, %pointer: !gc.ref):
  %t = gc.statepoint @work() live(%base, %pointer : !gc.ref, !gc.ref) : () -> ()
  // expected-error @+1 {{a base that is not its own}}
  %0 = gc.relocate %t[1] base 0 : !gc.ref
  return
}

func.func @chosen_by_another_condition(%a: !gc.ref, %b: !gc.ref, %one: i1, %other: i1) {
  // expected-note @+1 {{its supposed base is defined here}}
  %base = arith.select %one, %a, %b : !gc.ref
  // expected-note @+1 {{the pointer is defined here}}
  %pointer = arith.select %other, %a, %b : !gc.ref
  %t = gc.statepoint @work() live(%base, %pointer : !gc.ref, !gc.ref) : () -> ()
  // expected-error @+1 {{a base that is not its own}}
  %0 = gc.relocate %t[1] base 0 : !gc.ref
  return
}

func.func @derived_on_a_later_trip(%a: !gc.ref, %step: i64) {
  cf.br ^loop(%a : !gc.ref)
// expected-note @+1 {{the pointer is defined here}}
^loop(%cursor: !gc.ref):
  %t = gc.statepoint @work() live(%cursor : !gc.ref) : () -> ()
  // expected-error @+1 {{as if it were a base}}
  %0 = gc.relocate %t[0] : !gc.ref
  %next = gc.derive %0 bytes %step : !gc.ref -> !gc.ref
  cf.br ^loop(%next : !gc.ref)
}
