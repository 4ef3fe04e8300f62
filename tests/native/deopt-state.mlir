// The runtime reads deopt values from the stack map, after it has moved every object. References
// that only the state holds stay alive, and a derived pointer moves with its true base.
//
// RUN: native %s %S/inputs/deopt.c | FileCheck %s --match-full-lines

// CHECK: id 7: -3 81985529216486895 -41 2.50 [11] [22]
// CHECK-NEXT: id 8: 2 [33]
// CHECK-NEXT: a third frame: 0
// CHECK-NEXT: reason 5
// CHECK-NEXT: id 2882400000: [44] 5

gc.layout @Pair fields(i64, i64)
llvm.func @inspect()
llvm.func @llvm.experimental.deoptimize.isVoid(...)

func.func private @pair(%first: i64, %second: i64) -> !gc.ref {
  %pair = gc.alloc @Pair : !gc.ref
  gc.store %first, %pair field @Pair[0] : i64, !gc.ref
  gc.store %second, %pair field @Pair[1] : i64, !gc.ref
  return %pair : !gc.ref
}

func.func @inner(%number: i32, %real: f64) {
  %small = arith.constant -3 : i32
  %large = arith.constant 0x0123456789abcdef : i64
  %eleven = arith.constant 11 : i64
  %twenty_two = arith.constant 22 : i64
  %other = call @pair(%eleven, %twenty_two) : (i64, i64) -> !gc.ref
  %field = gc.derive %other field @Pair[1] : !gc.ref -> !gc.ref
  %object = call @pair(%eleven, %eleven) : (i64, i64) -> !gc.ref
  %t = gc.statepoint @inspect() pending deopt(%small, %large, %number, %real, %object, %field
    : i32, i64, i32, f64, !gc.ref, !gc.ref) {id = 7} : () -> ()
  return
}

func.func @give_up(%object: !gc.ref, %reason: i64) {
  %field = gc.derive %object field @Pair[1] : !gc.ref -> !gc.ref
  %pointer = gc.bitcast %field : !gc.ref to !llvm.ptr<1>
  llvm.call @llvm.experimental.deoptimize.isVoid(%reason) vararg(!llvm.func<void (...)>)
    ["deopt"(%pointer, %reason : !llvm.ptr<1>, i64)] : (i64) -> ()
  return
}

func.func @main() -> i32 {
  %number = arith.constant -41 : i32
  %real = arith.constant 2.5 : f64
  %two = arith.constant 2 : i64
  %five = arith.constant 5 : i64
  %first = arith.constant 33 : i64
  %second = arith.constant 44 : i64
  %object = call @pair(%first, %second) : (i64, i64) -> !gc.ref
  %t = gc.statepoint @inner(%number, %real) pending deopt(%two, %object : i64, !gc.ref) {id = 8}
    : (i32, f64) -> ()
  call @give_up(%object, %five) : (!gc.ref, i64) -> ()
  return %number : i32
}
