// Arrays of each element size start as zeros, and are copied whole, up to an odd last element.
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

gc.layout @I8 fields(i8, !box) elements(i8)

func.func @elements_i8(%length: i64, %box: !box) attributes {no_inline} {
  %two = arith.constant 2 : i64
  %last = arith.constant 4 : i64
  %value = arith.constant -8 : i8
  %array = gc.alloc @I8[%length] : !gc.ref
  gc.store %box, %array field @I8[1] : !box, !gc.ref
  gc.store %value, %array element @I8[%last] : i8, !gc.ref
  call @gc_mlir_collect() : () -> ()
  %written = gc.load %array element @I8[%last] : !gc.ref -> i8
  %untouched = gc.load %array element @I8[%two] : !gc.ref -> i8
  %sum = arith.addi %written, %untouched : i8
  %wide = arith.extsi %sum : i8 to i64
  call @print(%wide) : (i64) -> ()
  %held = gc.load %array field @I8[1] : !gc.ref -> !box
  call @show(%held) : (!box) -> ()
  return
}

gc.layout @I16 fields(i8, !box) elements(i16)

func.func @elements_i16(%length: i64, %box: !box) attributes {no_inline} {
  %two = arith.constant 2 : i64
  %last = arith.constant 4 : i64
  %value = arith.constant -16 : i16
  %array = gc.alloc @I16[%length] : !gc.ref
  gc.store %box, %array field @I16[1] : !box, !gc.ref
  gc.store %value, %array element @I16[%last] : i16, !gc.ref
  call @gc_mlir_collect() : () -> ()
  %written = gc.load %array element @I16[%last] : !gc.ref -> i16
  %untouched = gc.load %array element @I16[%two] : !gc.ref -> i16
  %sum = arith.addi %written, %untouched : i16
  %wide = arith.extsi %sum : i16 to i64
  call @print(%wide) : (i64) -> ()
  %held = gc.load %array field @I16[1] : !gc.ref -> !box
  call @show(%held) : (!box) -> ()
  return
}

gc.layout @I32 fields(i8, !box) elements(i32)

func.func @elements_i32(%length: i64, %box: !box) attributes {no_inline} {
  %two = arith.constant 2 : i64
  %last = arith.constant 4 : i64
  %value = arith.constant -32 : i32
  %array = gc.alloc @I32[%length] : !gc.ref
  gc.store %box, %array field @I32[1] : !box, !gc.ref
  gc.store %value, %array element @I32[%last] : i32, !gc.ref
  call @gc_mlir_collect() : () -> ()
  %written = gc.load %array element @I32[%last] : !gc.ref -> i32
  %untouched = gc.load %array element @I32[%two] : !gc.ref -> i32
  %sum = arith.addi %written, %untouched : i32
  %wide = arith.extsi %sum : i32 to i64
  call @print(%wide) : (i64) -> ()
  %held = gc.load %array field @I32[1] : !gc.ref -> !box
  call @show(%held) : (!box) -> ()
  return
}

gc.layout @I64 fields(i8, !box) elements(i64)

func.func @elements_i64(%length: i64, %box: !box) attributes {no_inline} {
  %two = arith.constant 2 : i64
  %last = arith.constant 4 : i64
  %value = arith.constant -64 : i64
  %array = gc.alloc @I64[%length] : !gc.ref
  gc.store %box, %array field @I64[1] : !box, !gc.ref
  gc.store %value, %array element @I64[%last] : i64, !gc.ref
  call @gc_mlir_collect() : () -> ()
  %written = gc.load %array element @I64[%last] : !gc.ref -> i64
  %untouched = gc.load %array element @I64[%two] : !gc.ref -> i64
  %sum = arith.addi %written, %untouched : i64
  call @print(%sum) : (i64) -> ()
  %held = gc.load %array field @I64[1] : !gc.ref -> !box
  call @show(%held) : (!box) -> ()
  return
}

gc.layout @Boxes elements(!box)
gc.layout @Nothing

func.func @main() {
  %zero = arith.constant 0 : i64
  %five = arith.constant 5 : i64
  %box = call @box(%five) : (i64) -> !box
  // CHECK:      -8
  // CHECK-NEXT: 5
  // CHECK-NEXT: -16
  // CHECK-NEXT: 5
  // CHECK-NEXT: -32
  // CHECK-NEXT: 5
  // CHECK-NEXT: -64
  // CHECK-NEXT: 5
  call @elements_i8(%five, %box) : (i64, !box) -> ()
  call @elements_i16(%five, %box) : (i64, !box) -> ()
  call @elements_i32(%five, %box) : (i64, !box) -> ()
  call @elements_i64(%five, %box) : (i64, !box) -> ()

  // An empty array keeps its length, and objects without fields keep their identity.
  %empty = gc.alloc @Boxes[%zero] : !gc.ref
  %this = gc.alloc @Nothing : !gc.ref
  %that = gc.alloc @Nothing : !gc.ref
  call @gc_mlir_collect() : () -> ()
  // CHECK-NEXT: 0
  %length = gc.length %empty as @Boxes : !gc.ref
  call @print(%length) : (i64) -> ()
  // CHECK-NEXT: 0
  %same = gc.equal %this, %that : !gc.ref
  %flag = arith.extui %same : i1 to i64
  call @print(%flag) : (i64) -> ()
  return
}
