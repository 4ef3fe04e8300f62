// What is known about a member, and for how long.
//
// RUN: gc-mlir-opt %s --gc-optimise | FileCheck %s
// RUN: gc-mlir-opt %s --gc-optimise=no-rules | FileCheck %s --check-prefix=OFF
// RUN: gc-mlir-opt %s --gc-optimise=slots-only | diff - <(gc-mlir-opt %s)

gc.layout @Methods fields(const (!gc.ref) -> i64)
gc.constant @methods : @Methods fields [@first_of]
gc.layout @Any
gc.layout @Left extends @Any fields(i64, i64, const i64) data(@methods)
gc.layout @Right extends @Any fields(i64)
gc.layout @View fields(i64)
gc.constant @left : @Left fields [1, 2, -3]
func.func private @work(!gc.ref)

func.func private @first_of(%object: !gc.ref) -> i64 {
  %value = gc.load %object field @Left[2] : !gc.ref -> i64
  return %value : i64
}

// CHECK-LABEL: @method_of_a_constant(
// CHECK-NEXT: arith.constant -3
// CHECK-NEXT: return
// OFF-LABEL: @method_of_a_constant(
// OFF: call_indirect
func.func @method_of_a_constant() -> i64 {
  %object = gc.reference @left : !gc.ref
  %table = gc.layout_data %object as @Left : !gc.ref -> !gc.ref
  %method = gc.load %table field @Methods[0] : !gc.ref -> (!gc.ref) -> i64
  %result = call_indirect %method(%object) : (!gc.ref) -> i64
  return %result : i64
}

// Neither another field, nor one of an unrelated class, nor a safepoint changes it.
// CHECK-LABEL: @forwarded(
// CHECK-NEXT: gc.store %arg3, %arg0 field @Left[0]
// CHECK-NOT: gc.load
// CHECK: return %arg3
func.func @forwarded(%p: !gc.ref, %q: !gc.ref, %old: i64, %new: i64) -> i64 {
  gc.store %old, %p field @Left[0] : i64, !gc.ref
  gc.store %new, %p field @Left[0] : i64, !gc.ref
  gc.store %old, %q field @Left[1] : i64, !gc.ref
  gc.store %old, %q field @Right[0] : i64, !gc.ref
  gc.poll
  %value = gc.load %p field @Left[0] : !gc.ref -> i64
  return %value : i64
}

// A layout that extends none may be a view of any object, and a call may write any field.
// CHECK-LABEL: @not_forwarded(
// CHECK-COUNT-2: gc.load
func.func @not_forwarded(%p: !gc.ref, %q: !gc.ref, %n: i64, %m: i64) -> (i64, i64) {
  gc.store %n, %p field @Left[0] : i64, !gc.ref
  gc.store %m, %q field @View[0] : i64, !gc.ref
  %first = gc.load %p field @Left[0] : !gc.ref -> i64
  call @work(%q) : (!gc.ref) -> ()
  %second = gc.load %p field @Left[0] : !gc.ref -> i64
  return %first, %second : i64, i64
}

// CHECK-LABEL: @waits_for_a_thread(
// CHECK: ^bb1:
// CHECK-NEXT: gc.load
func.func @waits_for_a_thread(%p: !gc.ref) {
  %zero = arith.constant 0 : i64
  gc.store %zero, %p field @Left[0] : i64, !gc.ref
  cf.br ^wait
^wait:
  %flag = gc.load %p field @Left[0] : !gc.ref -> i64
  %is_clear = arith.cmpi eq, %flag, %zero : i64
  cf.cond_br %is_clear, ^wait, ^done
^done:
  return
}

// CHECK-LABEL: @asked_once(
// CHECK: gc.is_instance
// CHECK: gc.load
// CHECK-NOT: gc.{{load|is_}}
func.func @asked_once(%p: !gc.ref, %n: i64) -> (i64, i64) {
  %is_left = gc.is_instance %p of @Left : !gc.ref
  cf.cond_br %is_left, ^left, ^other
^left:
  %first = gc.load %p field @Left[2] : !gc.ref -> i64
  call @work(%p) : (!gc.ref) -> ()
  %is_null = gc.is_null %p : !gc.ref
  cf.cond_br %is_null, ^other, ^object
^object:
  %is_any = gc.is_instance %p of @Any : !gc.ref
  cf.cond_br %is_any, ^any, ^other
^any:
  %second = gc.load %p field @Left[2] : !gc.ref -> i64
  return %first, %second : i64, i64
^other:
  return %n, %n : i64, i64
}
