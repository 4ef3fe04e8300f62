// A derived pointer moves with its base: inside or outside the object, and whichever base it has.
//
// RUN: native %s %S/inputs/print.c | FileCheck %s --match-full-lines

!box = !gc.ref<@Box>
gc.layout @Box fields(i64)
func.func private @print(i64)
func.func private @gc_mlir_collect()

func.func private @box(%value: i64) -> !box {
  %box = gc.alloc @Box : !box
  gc.store %value, %box field @Box[0] : i64, !box
  return %box : !box
}

func.func private @show(%box: !box) {
  %value = gc.load %box field @Box[0] : !box -> i64
  call @print(%value) : (i64) -> ()
  return
}

!words = !gc.ref<@Words>
gc.layout @Words elements(i64)

// The array first, first + 1, first + 2, first + 3.
func.func @four_from(%first: i64) -> !words attributes {no_inline} {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %four = arith.constant 4 : i64
  %array = gc.alloc @Words[%four] : !words
  scf.for %index = %zero to %four step %one : i64 {
    %value = arith.addi %first, %index : i64
    gc.store %value, %array element @Words[%index] : i64, !words
  }
  return %array : !words
}

// Both pointers lie far outside their objects while those move.
func.func @exterior_select(%which: i1, %left: !words, %right: !words) attributes {no_inline} {
  %far = arith.constant 1000001 : i64
  %farther = arith.constant 1000002 : i64
  %back = arith.constant -8000000 : i64
  %from_left = gc.derive %left element @Words[%far] : !words -> !gc.ref
  %from_right = gc.derive %right element @Words[%farther] : !words -> !gc.ref
  %chosen = arith.select %which, %from_left, %from_right : !gc.ref
  call @gc_mlir_collect() : () -> ()
  %value = gc.load %chosen bytes %back : !gc.ref -> i64
  call @print(%value) : (i64) -> ()
  return
}

// Two cursors change places on each trip, so each has either array as its base.
func.func @swapping_cursors(%left: !words, %right: !words) attributes {no_inline} {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %four = arith.constant 4 : i64
  %stride = arith.constant 8 : i64
  %in_left = gc.derive %left element @Words[%zero] : !words -> !gc.ref
  %in_right = gc.derive %right element @Words[%zero] : !words -> !gc.ref
  scf.for %trip = %zero to %four step %one iter_args(%this = %in_left, %other = %in_right)
      -> (!gc.ref, !gc.ref) : i64 {
    func.call @gc_mlir_collect() : () -> ()
    %value = gc.load %this : !gc.ref -> i64
    func.call @print(%value) : (i64) -> ()
    %next = gc.derive %this bytes %stride : !gc.ref -> !gc.ref
    scf.yield %other, %next : !gc.ref, !gc.ref
  }
  return
}

func.func @null_or_interior(%which: i1, %array: !words) attributes {no_inline} {
  %three = arith.constant 3 : i64
  %null = gc.null : !gc.ref
  %last = gc.derive %array element @Words[%three] : !words -> !gc.ref
  cf.cond_br %which, ^join(%null : !gc.ref), ^join(%last : !gc.ref)
^join(%maybe: !gc.ref):
  call @gc_mlir_collect() : () -> ()
  %absent = gc.is_null %maybe : !gc.ref
  %value = scf.if %absent -> i64 {
    %none = arith.constant -1 : i64
    scf.yield %none : i64
  } else {
    %found = gc.load %maybe : !gc.ref -> i64
    scf.yield %found : i64
  }
  call @print(%value) : (i64) -> ()
  return
}

func.func @main() {
  %true = arith.constant true
  %false = arith.constant false
  %ten = arith.constant 10 : i64
  %twenty = arith.constant 20 : i64
  %left = call @four_from(%ten) : (i64) -> !words
  %right = call @four_from(%twenty) : (i64) -> !words
  // CHECK:      11
  // CHECK-NEXT: 22
  call @exterior_select(%true, %left, %right) : (i1, !words, !words) -> ()
  call @exterior_select(%false, %left, %right) : (i1, !words, !words) -> ()
  // CHECK-NEXT: 10
  // CHECK-NEXT: 20
  // CHECK-NEXT: 11
  // CHECK-NEXT: 21
  call @swapping_cursors(%left, %right) : (!words, !words) -> ()
  // CHECK-NEXT: -1
  // CHECK-NEXT: 13
  call @null_or_interior(%true, %left) : (i1, !words) -> ()
  call @null_or_interior(%false, %left) : (i1, !words) -> ()
  return
}
