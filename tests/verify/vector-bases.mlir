// Each lane of a vector has a base of its own.
//
// RUN: gc-mlir-opt %s --gc-verify --verify-diagnostics -o /dev/null

!p = !llvm.ptr<1>
!v = vector<2x!llvm.ptr<1>>
func.func private @work()

func.func @same_moves_on_both(%a: !p, %objects: !v, %steps: vector<2xi64>, %lane: i32) {
  %inside = llvm.getelementptr %objects[%steps] : (!v, vector<2xi64>) -> !v, i8
  %bases = llvm.insertelement %a, %objects[%lane : i32] : !v
  %pointers = llvm.insertelement %a, %inside[%lane : i32] : !v
  %swapped_bases = llvm.shufflevector %bases, %objects [2, 0] : !v
  %swapped = llvm.shufflevector %pointers, %inside [2, 0] : !v
  %t = gc.statepoint @work() live(%swapped_bases, %swapped : !v, !v) : () -> ()
  %0 = gc.relocate %t[1] base 0 : !v
  return
}

func.func @its_own_base(%objects: !v, %steps: vector<2xi64>) {
  // expected-note @+1 {{the pointer is defined here}}
  %inside = llvm.getelementptr %objects[%steps] : (!v, vector<2xi64>) -> !v, i8
  %t = gc.statepoint @work() live(%inside : !v) : () -> ()
  // expected-error @+1 {{as if it were a base}}
  %0 = gc.relocate %t[0] : !v
  return
}

// expected-note @+1 {{its supposed base is defined here}}
func.func @one_lane_is_wrong(%objects: !v) {
  // expected-note @+1 {{the pointer is defined here}}
  %first_twice = llvm.shufflevector %objects, %objects [0, 0] : !v
  %t = gc.statepoint @work() live(%objects, %first_twice : !v, !v) : () -> ()
  // expected-error @+1 {{a base that is not its own}}
  %0 = gc.relocate %t[1] base 0 : !v
  return
}

func.func @inserted_in_another_lane(%a: !p, %objects: !v, %one: i32, %other: i32) {
  // expected-note @+1 {{its supposed base is defined here}}
  %bases = llvm.insertelement %a, %objects[%one : i32] : !v
  // expected-note @+1 {{the pointer is defined here}}
  %pointers = llvm.insertelement %a, %objects[%other : i32] : !v
  %t = gc.statepoint @work() live(%bases, %pointers : !v, !v) : () -> ()
  // expected-error @+1 {{a base that is not its own}}
  %0 = gc.relocate %t[1] base 0 : !v
  return
}

func.func @derived_pointer_out_of_a_vector(%a: !p, %steps: vector<2xi64>, %lane: i32) {
  %inside = llvm.getelementptr %a[%steps] : (!p, vector<2xi64>) -> !v, i8
  // expected-note @+1 {{the pointer is defined here}}
  %pointer = llvm.extractelement %inside[%lane : i32] : !v
  %t = gc.statepoint @work() live(%a, %pointer : !p, !p) : () -> ()
  %right = gc.relocate %t[1] base 0 : !p
  // expected-error @+1 {{as if it were a base}}
  %wrong = gc.relocate %t[1] : !p
  return
}
