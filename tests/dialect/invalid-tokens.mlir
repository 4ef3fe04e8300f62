// A token's producer is always visible.
//
// RUN: gc-mlir-opt %s --split-input-file --verify-diagnostics -o /dev/null

func.func @block_argument() {
  %state = gc.deopt_state()
  // expected-error @+1 {{'cf.br' op cannot take a token}}
  cf.br ^next(%state : !gc.token)
^next(%token: !gc.token):
  return
}

// -----

func.func @unreachable_block_argument() {
  return
// expected-error @+1 {{a token cannot be a block argument}}
^never(%token: !gc.token):
  return
}

// -----

func.func @selected(%condition: i1) {
  %first = gc.deopt_state()
  // expected-error @+1 {{'arith.select' op cannot take a token}}
  %either = arith.select %condition, %first, %first : !gc.token
  return
}

// -----

func.func private @work()
func.func @selected_statepoint(%condition: i1) {
  // expected-error @+1 {{has its token used by arith.select}}
  %first = gc.statepoint @work() : () -> ()
  %either = arith.select %condition, %first, %first : !gc.token
  return
}

// -----

func.func @stored(%slot: !llvm.ptr) {
  %state = gc.deopt_state()
  // expected-error @+1 {{'llvm.store' op cannot take a token}}
  llvm.store %state, %slot : !gc.token, !llvm.ptr
  return
}

// -----

func.func @loaded(%object: !gc.ref) {
  // expected-error @+1 {{gc.token}}
  %token = gc.load %object : !gc.ref -> !gc.token
  return
}

// -----

func.func @put_in_an_aggregate() {
  %state = gc.deopt_state()
  // expected-error @+1 {{'tensor.from_elements' op cannot take a token}}
  %tensor = tensor.from_elements %state : tensor<1x!gc.token>
  return
}

// -----

func.func @aggregate_of_tokens() {
  // expected-error @+1 {{a token cannot be made by tensor.empty}}
  %tensor = tensor.empty() : tensor<1x!gc.token>
  return
}

// -----

func.func @yielded() {
  %token = scf.execute_region -> !gc.token {
    %state = gc.deopt_state()
    // expected-error @+1 {{'scf.yield' op cannot take a token}}
    scf.yield %state : !gc.token
  }
  return
}

// -----

// expected-error @+1 {{a token cannot be in the type of a func.func}}
func.func private @takes_one(!gc.token)

// -----

// expected-error @+1 {{a token cannot be in the type of a func.func}}
func.func private @returns_one() -> tuple<i1, !gc.token>

// -----

func.func @indirect_call(%address: !llvm.ptr) {
  // expected-error @+1 {{a token cannot be made by builtin.unrealized_conversion_cast}}
  %callee = builtin.unrealized_conversion_cast %address : !llvm.ptr to () -> !gc.token
  // expected-error @+1 {{a token cannot be made by func.call_indirect}}
  %token = func.call_indirect %callee() : () -> !gc.token
  return
}

// -----

func.func @indirect_statepoint(%address: !llvm.ptr) {
  %call = gc.statepoint %address() : !llvm.ptr, () -> !gc.token
  // expected-error @+1 {{a token cannot be made by gc.result}}
  %token = gc.result %call : !gc.token
  return
}

// -----

func.func @poison() {
  // expected-error @+1 {{a token cannot be made by ub.poison}}
  %token = ub.poison : !gc.token
  return
}

// -----

func.func private @work()
func.func @state_from_elsewhere(%state: !gc.token) {
  // expected-error @+1 {{needs a token that comes straight from a gc.deopt_state}}
  gc.call @work() deopt %state : () -> ()
  return
}

// -----

func.func @condition_without_outcome(%value: i64, %condition: i1) {
  // expected-error @+1 {{needs a condition and an outcome of one type}}
  %copy = "gc.ssa_copy"(%value, %condition) : (i64, i1) -> i64
  return
}

// -----

func.func private @work()
func.func @odd_alignment(%object: !gc.ref) {
  %token = gc.statepoint @work() live(%object : !gc.ref) : () -> ()
  // expected-error @+1 {{has an alignment that is not a power of two}}
  %0 = gc.relocate %token[0] {alignment = 12} : !gc.ref
  return
}
