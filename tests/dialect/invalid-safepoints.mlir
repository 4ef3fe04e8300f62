// What the verifier says about statepoints and their projections.
//
// RUN: gc-mlir-opt %s --split-input-file --verify-diagnostics

func.func @no_callee() {
  // expected-error @+1 {{needs exactly one callee}}
  %0 = "gc.statepoint"() <{operandSegmentSizes = array<i32: 0, 0, 0, 0, 0>, result_types = []}>
    : () -> !gc.token
  return
}

// -----

func.func private @work()
func.func @unannounced_deopt(%state: i64) {
  // expected-error @+1 {{has deopt operands but no has_deopt}}
  %0 = "gc.statepoint"(%state) <{callee = @work, operandSegmentSizes = array<i32: 0, 0, 1, 0, 0>,
                                 result_types = []}> : (i64) -> !gc.token
  return
}

// -----

func.func private @work()
func.func @pending_with_roots(%object: !gc.ref) {
  // expected-error @+1 {{is pending, so it cannot have a live list}}
  %0 = gc.statepoint @work() pending live(%object : !gc.ref) : () -> ()
  return
}

// -----

func.func private @work()
func.func @copied_token() {
  // expected-error @+1 {{has its token used by gc.ssa_copy}}
  %token = gc.statepoint @work() : () -> ()
  %copy = gc.ssa_copy %token : !gc.token
  return
}

// -----

func.func @integer_callee(%address: i64) {
  // expected-error @+1 {{cannot call a value of type 'i64'}}
  %0 = gc.statepoint %address() : i64, () -> ()
  return
}

// -----

func.func @unknown_callee() {
  // expected-error @+1 {{names @missing, which is not a function}}
  %0 = gc.statepoint @missing() : () -> ()
  return
}

// -----

func.func private @work()
func.func @extra_argument(%number: i64) {
  // expected-error @+1 {{calls a function of type '() -> ()' as '(i64) -> ()'}}
  %0 = gc.statepoint @work(%number) : (i64) -> ()
  return
}

// -----

func.func @other_result(%function: () -> i1) {
  // expected-error @+1 {{calls a function of type '() -> i1' as '() -> i8'}}
  %0 = gc.statepoint %function() : () -> i1, () -> i8
  return
}

// -----

llvm.func @variadic(i32, ...)
func.func @fixed_argument_missing() {
  // expected-error @+1 {{calls a function of type}}
  %0 = gc.statepoint @variadic() : () -> ()
  return
}

// -----

func.func @hidden_producer(%token: !gc.token) {
  // expected-error @+1 {{needs a token that comes straight from a gc.statepoint}}
  %0 = gc.relocate %token[0] : !gc.ref
  return
}

// -----

func.func private @work()
func.func @derived_past_the_list(%object: !gc.ref) {
  %token = gc.statepoint @work() live(%object : !gc.ref) : () -> ()
  // expected-error @+1 {{names entry 1 of a live list of 1}}
  %0 = gc.relocate %token[1] base 0 : !gc.ref
  return
}

// -----

func.func private @work()
func.func @negative_base(%object: !gc.ref) {
  %token = gc.statepoint @work() live(%object : !gc.ref) : () -> ()
  // expected-error @+1 {{names entry -1 of a live list of 1}}
  %0 = gc.relocate %token[0] base -1 : !gc.ref
  return
}

// -----

func.func private @work()
func.func @retyping_relocate(%object: !gc.ref) {
  %token = gc.statepoint @work() live(%object : !gc.ref) : () -> ()
  // expected-error @+1 {{turns '!gc.ref' into '!llvm.ptr<1>'}}
  %0 = gc.relocate %token[0] : !llvm.ptr<1>
  return
}

// -----

func.func private @work()
func.func @relocated_integer(%number: i64) {
  %token = gc.statepoint @work() live(%number : i64) : () -> ()
  // expected-error @+1 {{relocates 'i64', which is no reference}}
  %0 = gc.relocate %token[0] : i64
  return
}

// -----

func.func private @pair() -> (i1, i8)
func.func @partial_result() {
  %token = gc.statepoint @pair() : () -> (i1, i8)
  // expected-error @+1 {{gives ('i1'), but the callee returns ('i1', 'i8')}}
  %0 = gc.result %token : i1
  return
}

// -----

func.func private @work()
func.func @unknown_flag() {
  // expected-error @+1 {{attribute 'flags' failed to satisfy constraint}}
  %0 = gc.statepoint @work() {flags = 4 : i32} : () -> ()
  return
}
