// A structured loop that placement leaves without a poll is lowered by the rewrite if it carries a
// reference. The verifier must still see its bound.
//
// RUN: gc-mlir-opt %s --gc-place-safepoints --gc-rewrite --gc-verify=strict -o /dev/null

// Its limit takes more steps to work out than the analysis follows.
func.func @strip_with_a_long_limit(%p: !gc.ref, %n: i64) -> !gc.ref {
  %zero = arith.constant 0 : i64
  %three = arith.constant 3 : i64
  %0 = arith.addi %n, %n : i64
  %1 = arith.addi %0, %0 : i64
  %2 = arith.addi %1, %1 : i64
  %3 = arith.addi %2, %2 : i64
  %4 = arith.addi %3, %3 : i64
  %limit = arith.addi %4, %4 : i64
  %last = scf.for %i = %zero to %limit step %three iter_args(%q = %p) -> !gc.ref : i64 {
    %next = gc.load %q : !gc.ref -> !gc.ref
    scf.yield %next : !gc.ref
  }
  return %last : !gc.ref
}

func.func @fixed_span(%p: !gc.ref, %from: i64) -> !gc.ref {
  %three = arith.constant 3 : i64
  %ten = arith.constant 10 : i64
  %to = arith.addi %from, %ten overflow<nsw> : i64
  %last = scf.for %i = %from to %to step %three iter_args(%q = %p) -> !gc.ref : i64 {
    %next = gc.load %q : !gc.ref -> !gc.ref
    scf.yield %next : !gc.ref
  }
  return %last : !gc.ref
}

func.func @fixed_affine_span(%p: !gc.ref, %from: index) -> !gc.ref {
  %last = affine.for %i = affine_map<()[s] -> (s)>()[%from] to affine_map<()[s] -> (s + 10)>()[%from]
      step 3 iter_args(%q = %p) -> !gc.ref {
    %next = gc.load %q : !gc.ref -> !gc.ref
    affine.yield %next : !gc.ref
  }
  return %last : !gc.ref
}

func.func @equal_bounds(%p: !gc.ref, %from: i64, %step: i64) -> !gc.ref {
  %last = scf.for %i = %from to %from step %step iter_args(%q = %p) -> !gc.ref : i64 {
    %next = gc.load %q : !gc.ref -> !gc.ref
    scf.yield %next : !gc.ref
  }
  return %last : !gc.ref
}

func.func @narrow_counter(%p: !gc.ref, %from: i8, %to: i8, %step: i8) -> !gc.ref {
  %last = scf.for %i = %from to %to step %step iter_args(%q = %p) -> !gc.ref : i8 {
    %next = gc.load %q : !gc.ref -> !gc.ref
    scf.yield %next : !gc.ref
  }
  return %last : !gc.ref
}

func.func @capped_limit(%p: !gc.ref, %n: i64, %step: i64) -> !gc.ref {
  %zero = arith.constant 0 : i64
  %cap = arith.constant 100 : i64
  %to = arith.minui %n, %cap : i64
  %last = scf.for %i = %zero to %to step %step iter_args(%q = %p) -> !gc.ref : i64 {
    %next = gc.load %q : !gc.ref -> !gc.ref
    scf.yield %next : !gc.ref
  }
  return %last : !gc.ref
}
